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

	"github.com/pgpour/pgpour/internal/portal/upload"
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
func (v *visit) accepted(u *upload.Upload, err error) error {
	switch {
	case err != nil && (v.api || !errors.Is(err, upload.ErrWrongState)):
		return err
	case v.api:
		v.w.Header().Set("Location", "/api/v1/uploads/"+u.ID)
	case !v.scripted():
		return v.redirect("/uploads/" + u.ID)
	}
	return v.json(http.StatusAccepted, struct {
		ID    string       `json:"id"`
		State upload.State `json:"state"`
	}{u.ID, u.State})
}

// act does something to the upload in the path.
func (v *visit) act(action func(*upload.Upload, url.Values) error) error {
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
	return v.act(func(u *upload.Upload, form url.Values) error {
		withoutRejects, err := takeSwitch(form, "without_rejects")
		if err != nil {
			return err
		}
		return v.uploads.Confirm(v.r.Context(), u, v.user.Name, withoutRejects)
	})
}

func (v *visit) cancel() error {
	return v.act(func(u *upload.Upload, _ url.Values) error { return v.uploads.Cancel(v.r.Context(), u) })
}

func (v *visit) restart() error {
	return v.act(func(u *upload.Upload, _ url.Values) error { return v.uploads.Restart(v.r.Context(), u) })
}

func (v *visit) answer() error {
	return v.act(func(u *upload.Upload, form url.Values) error {
		d := v.datasets.Named(u.Dataset)
		if d == nil {
			return upload.ErrWrongState
		}
		answers, err := upload.ParseAnswers(d, form)
		if err != nil {
			return badRequest(err.Error())
		}
		return v.uploads.Answer(v.r.Context(), u, answers)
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
	switch name := v.lang.Say("mend.file", strings.TrimSuffix(u.FileName, path.Ext(u.FileName))); {
	case asWorkbook:
		v.attach(name+".xlsx", workbookType)
	case u.Findings.JSONRejects:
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
