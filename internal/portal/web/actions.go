package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// actions handles what people and programs alike do with a submission.
type actions struct{ store *submission.Store }

// An actionParser reads an action from a request's Form.
type actionParser func(*request) (submission.Action, error)

func always(action submission.Action) actionParser {
	return func(*request) (submission.Action, error) { return action, nil }
}

func confirm(r *request) (submission.Action, error) {
	withoutRejects, err := takeBool(r.Form, "without_rejects")
	return submission.Confirm(r.Form.Get("preview"), withoutRejects), cmp.Or(r.checkOpen(), err)
}

func answer(r *request) (submission.Action, error) {
	if err := r.checkOpen(); err != nil {
		return submission.Action{}, err
	}
	answers, err := submission.ParseAnswers(r.dataset, r.Form)
	if err != nil {
		return submission.Action{}, badRequest(err.Error())
	}
	return submission.Answer(answers), nil
}

var errClosed = httpError{status: http.StatusConflict, code: "closed"}

// checkOpen fails unless the submission in the path may still be saved in its dataset.
func (r *request) checkOpen() error {
	if viewOf(r.sub, r.dataset).Closed {
		return errClosed
	}
	return nil
}

// takeBool removes a parameter that is true or false, and returns it.
func takeBool(values url.Values, name string) (bool, error) {
	defer values.Del(name)
	on, err := strconv.ParseBool(cmp.Or(values.Get(name), "false"))
	if err != nil {
		return false, badRequest(name)
	}
	return on, nil
}

// do acts on the submission in the path. A person who was too late sees how it stands.
func (a actions) do(parse actionParser) handler {
	return func(w *response, r *request) error {
		if err := r.readForm(); err != nil {
			return err
		}
		action, err := parse(r)
		if err == nil {
			err = a.store.Do(r.Context(), r.sub, r.user.Name, action)
		}
		switch otherPreview := errors.Is(err, submission.ErrOtherPreview); {
		case otherPreview && r.api:
			return httpError{status: http.StatusConflict, code: "other_preview"}
		case otherPreview:
			return w.redirect("/uploads/" + r.sub.ID + "?seen=" + url.QueryEscape(r.Form.Get("preview")))
		case err == nil, !r.api && (errors.Is(err, submission.ErrWrongState) || errors.Is(err, errClosed)):
			return accepted(w, r, r.sub)
		}
		return err
	}
}

func accepted(w *response, r *request, s *submission.Submission) error {
	if r.api {
		w.Header().Set("Location", "/api/v1/uploads/"+s.ID)
	} else if !r.scripted() {
		return w.redirect("/uploads/" + s.ID)
	}
	return w.json(http.StatusAccepted, apiState{s.ID, s.State})
}

func (a actions) downloadRejects(w *response, r *request) error {
	s, extension := r.sub, path.Ext(r.Pattern)
	asWorkbook := extension == ".xlsx"
	if !s.HasRejects() || asWorkbook && !s.HasWorkbook() {
		return httpError{status: http.StatusNotFound, code: "no_rejects"}
	}
	file, err := a.store.Rejects(r.Context(), s, asWorkbook)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.Result.JSONRejects {
		extension = ".jsonl"
	}
	w.attach(s.RejectsName(r.lang) + cmp.Or(extension, ".csv"))
	_, _ = io.Copy(w, file) // it is too late for an error page
	return nil
}

// downloadFile returns a file as it was sent, as bytes that no browser shows.
func (a actions) downloadFile(w *response, r *request) error {
	if r.sub.Expired {
		return errExpired
	}
	file, err := a.store.File(r.Context(), r.sub)
	if err != nil {
		return err
	}
	defer file.Close()
	w.attach(r.sub.FileName)
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(r.sub.Size, 10))
	_, _ = io.Copy(w, file) // it is too late for an error page
	return nil
}

var errExpired = httpError{status: http.StatusNotFound, code: "expired"}
