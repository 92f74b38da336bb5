package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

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
