package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

func httpInput(u *url.URL) *byteInput {
	in := &byteInput{name: (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()}
	in.size.Store(-1)
	var version string
	in.open = func(ctx context.Context) (io.ReadCloser, error) {
		return download(ctx, func(ctx context.Context) (io.ReadCloser, error) {
			resp, err := get(ctx, u) //nolint:bodyclose // the caller closes it
			if err != nil {
				return nil, err
			}
			served := versionOf(resp)
			if version != "" && (served != version || resp.ContentLength != in.Size() && min(resp.ContentLength, in.Size()) >= 0) {
				return nil, errors.Join(errChanged(), resp.Body.Close())
			}
			version = served
			in.unstable.Store(served == "")
			in.unframed.Store(resp.ProtoMajor == 1 && resp.ContentLength < 0 && len(resp.TransferEncoding) == 0 && !resp.Uncompressed)
			in.size.Store(resp.ContentLength)
			return resp.Body, nil
		})
	}
	return in
}

// versionOf returns what shows that a later download has the same bytes, or "". A weak
// ETag does not. Nor does anything about a file that was modified just now: it may
// be made for each request, or change again within the second.
func versionOf(resp *http.Response) string {
	now, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	modified, err := http.ParseTime(resp.Header.Get("Last-Modified"))
	switch etag := resp.Header.Get("ETag"); {
	case err == nil && now.Sub(modified) < time.Minute:
		return ""
	case etag != "" && !strings.HasPrefix(etag, "W/"):
		return etag
	case err == nil:
		return etag + modified.String()
	}
	return ""
}

// get starts a download on connections of its own, which end with ctx. So it never
// meets one that has gone silent. Asking for Connection: close would do that too, but
// lets a server leave out the framing that shows a body to be cut.
func get(ctx context.Context, u *url.URL) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("User-Agent", "pgpour")
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it would hand the query string to another host
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}}
	if usual, ok := http.DefaultTransport.(*http.Transport); ok {
		own := usual.Clone()
		client.Transport = own
		context.AfterFunc(ctx, own.CloseIdleConnections)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close() // nothing was read
		return nil, report.Failuref("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)).Plainly()
	}
	return resp, nil
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// patience is how long a server may keep silent, before or during its answer.
var patience = time.Minute

// A watchedBody gives up on a server that keeps silent while it is being read.
type watchedBody struct {
	body   io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

func download(ctx context.Context, request func(context.Context) (io.ReadCloser, error)) (io.ReadCloser, error) {
	w := new(watchedBody)
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	silent := fmt.Errorf("the server sent nothing for %v", patience)
	w.timer = time.AfterFunc(patience, func() { w.cancel(silent) })
	defer w.timer.Stop()
	var err error
	w.body, err = request(w.ctx)
	if err != nil {
		defer w.cancel(nil)
		return nil, cmp.Or(context.Cause(w.ctx), err)
	}
	return &explained{ReadCloser: w, what: "download"}, nil
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.timer.Reset(patience)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if err != nil {
		err = cmp.Or(context.Cause(w.ctx), err)
	}
	return n, err
}

func (w *watchedBody) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

func errChanged() error {
	return report.Failuref("the file changed on the server during the load").Try("run the command again")
}
