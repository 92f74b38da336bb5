package web

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// ReadTimeout is for how long a client may send nothing. A slow link may take hours.
const ReadTimeout = 2 * time.Minute

// formOverhead is allowed for around a file.
const formOverhead = 64 << 10

// nonce matches what tells one showing of the form from another.
var nonce = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w{1,64}$`) })

// A receiver takes in files.
type receiver struct {
	store                *submission.Store
	maxUpload, maxStored int64
	received             prometheus.Counter
}

// receive stores the part "file" of a request, and queues it.
func (rc receiver) receive(w *response, r *request) error {
	query := r.URL.Query()
	form := query.Get("form")
	query.Del("form")
	query.Del("lang")
	if r.dataset.PeriodField != nil {
		query.Del("period")
	}
	confirmed, errConfirm := takeBool(query, "confirm")
	withoutRejects, errWithout := takeBool(query, "without_rejects")
	answers, err := submission.ParseAnswers(r.dataset, query)
	if err != nil {
		err = badRequest(err.Error())
	}
	if err := cmp.Or(errConfirm, errWithout, err); err != nil {
		return err
	}
	s := &submission.Submission{Org: r.user.Org, Dataset: r.dataset.Name, Sender: r.user.Name, Language: r.lang, WithoutRejects: withoutRejects, Answers: answers}
	s.Period = r.period.Name
	if !r.api && nonce().MatchString(form) {
		s.Form = form
	}
	if confirmed {
		s.ConfirmedBy = r.user.Name
	}

	tooLarge := httpError{http.StatusRequestEntityTooLarge, "too_large", r.lang.Size(rc.maxUpload)}
	if r.ContentLength > rc.maxUpload+formOverhead {
		return tooLarge
	}
	r.Body = http.MaxBytesReader(w, r.Body, rc.maxUpload+formOverhead)
	part, err := filePart(r)
	if err != nil {
		return err
	}
	s.FileName = cleanName(part.FileName())
	file := &deadlineReader{Reader: http.MaxBytesReader(nil, part, rc.maxUpload), link: http.NewResponseController(w)}
	err = rc.store.Receive(r.Context(), s, file, rc.maxStored)
	if errors.Is(err, storage.ErrUnavailable) {
		_, _ = io.Copy(io.Discard, file) // a browser shows no answer that comes before it has sent all
		return err
	}
	switch _, over := errors.AsType[*http.MaxBytesError](file.err); {
	case over:
		return tooLarge
	case file.err != nil:
		return httpError{status: http.StatusBadRequest, code: "cut_short"}
	case err != nil:
		return err
	}
	rc.received.Add(float64(s.Size))
	return accepted(w, r, s)
}

func filePart(r *request) (*multipart.Part, error) {
	parts, err := r.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == nil && part.FormName() == "file" && (part.FileName() != "" || r.api) {
			return part, nil
		}
	}
	return nil, httpError{status: http.StatusBadRequest, code: "no_file"}
}

// A deadlineReader gives a sender more time for as long as bytes arrive.
type deadlineReader struct {
	io.Reader
	link *http.ResponseController
	err  error // the sender's fault
}

func (d *deadlineReader) Read(b []byte) (int, error) {
	_ = d.link.SetReadDeadline(time.Now().Add(ReadTimeout)) // our servers support it
	n, err := d.Reader.Read(b)
	if err == io.EOF { //nolint:errorlint // as Read returns it
		_ = d.link.SetReadDeadline(time.Time{}) // or it would end the request while S3 takes the file
	} else {
		d.err = err
	}
	return n, err
}

// cleanName leaves of a file's name what can be shown as it is.
func cleanName(name string) string {
	const maxLetters = 150
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name[strings.LastIndexByte(name, '\\')+1:])
	letters := []rune(name)
	if len(letters) > maxLetters {
		name = string(letters[:maxLetters-20]) + "…" + string(letters[len(letters)-19:])
	}
	return cmp.Or(name, "file")
}
