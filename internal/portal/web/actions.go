package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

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
	return submission.Confirm(r.user.Name, withoutRejects), err
}

func answer(r *request) (submission.Action, error) {
	if r.dataset == nil {
		return nil, submission.ErrWrongState
	}
	answers, err := submission.ParseAnswers(r.dataset, r.Form)
	if err != nil {
		return nil, badRequest(err.Error())
	}
	return submission.Answer(answers), nil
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
			err = a.store.Do(r.Context(), r.sub, action)
		}
		if err != nil && (r.api || !errors.Is(err, submission.ErrWrongState)) {
			return err
		}
		return accepted(w, r, r.sub)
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
	w.attach(r.lang.Say("rejects.file", strings.TrimSuffix(s.FileName, path.Ext(s.FileName))) + cmp.Or(extension, ".csv"))
	_, _ = io.Copy(w, file) // it is too late for an error page
	return nil
}
