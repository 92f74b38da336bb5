package portal

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// takeSwitch removes a parameter that is true or false, and returns it.
func takeSwitch(values url.Values, name string) (bool, error) {
	defer values.Del(name)
	on, err := strconv.ParseBool(cmp.Or(values.Get(name), "false"))
	if err != nil {
		return false, badRequest(name)
	}
	return on, nil
}

// accepted answers an action on an upload. A person who was too late sees how it stands.
func (v *visit) accepted(u *submission.Submission, err error) error {
	switch {
	case err != nil && (v.api || !errors.Is(err, submission.ErrWrongState)):
		return err
	case v.api:
		v.w.Header().Set("Location", "/api/v1/uploads/"+u.ID)
	case !v.scripted():
		return v.redirect("/uploads/" + u.ID)
	}
	return v.json(http.StatusAccepted, struct {
		ID    string           `json:"id"`
		State submission.State `json:"state"`
	}{u.ID, u.State})
}

// act does something to the upload in the path.
func (v *visit) act(action func(*submission.Submission, url.Values) error) error {
	u, err := v.upload()
	if err != nil {
		return err
	}
	form, err := v.form()
	if err != nil {
		return err
	}
	return v.accepted(u, action(u, form))
}

func (v *visit) confirm() error {
	return v.act(func(u *submission.Submission, form url.Values) error {
		withoutRejects, err := takeSwitch(form, "without_rejects")
		if err != nil {
			return err
		}
		return v.uploads.Do(v.r.Context(), u, submission.Confirm(v.user.Name, withoutRejects))
	})
}

func (v *visit) cancel() error {
	return v.act(func(u *submission.Submission, _ url.Values) error {
		return v.uploads.Do(v.r.Context(), u, submission.Cancel)
	})
}

func (v *visit) restart() error {
	return v.act(func(u *submission.Submission, _ url.Values) error {
		return v.uploads.Do(v.r.Context(), u, submission.Restart)
	})
}

func (v *visit) answer() error {
	return v.act(func(u *submission.Submission, form url.Values) error {
		d := v.datasets.Named(u.Dataset)
		if d == nil {
			return submission.ErrWrongState
		}
		answers, err := submission.ParseAnswers(d, form)
		if err != nil {
			return badRequest(err.Error())
		}
		return v.uploads.Do(v.r.Context(), u, submission.Answer(answers))
	})
}

func (v *visit) rejects() error {
	u, err := v.upload()
	if err != nil {
		return err
	}
	asWorkbook := path.Ext(v.r.Pattern) == ".xlsx"
	if !u.HasRejects() || asWorkbook && !u.HasWorkbook() {
		return refusal{status: http.StatusNotFound, code: "no_rejects"}
	}
	file, err := v.uploads.Rejects(v.r.Context(), u, asWorkbook)
	if err != nil {
		return err
	}
	defer file.Close()
	switch name := v.lang.Say("rejects.file", strings.TrimSuffix(u.FileName, path.Ext(u.FileName))); {
	case asWorkbook:
		v.attach(name+".xlsx", workbookType)
	case u.Result.JSONRejects:
		v.attach(name+".jsonl", "application/jsonl")
	default:
		v.attach(name+".csv", csvType)
	}
	_, _ = io.Copy(v.w, file) // it is too late for an error page
	return nil
}

const (
	csvType      = "text/csv; charset=utf-8"
	workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

func (v *visit) attach(name, contentType string) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
