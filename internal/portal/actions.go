package portal

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pgpour/pgpour/internal/portal/upload"
)

// stall is for how long a sender may send nothing. A slow link may take hours.
const stall = 2 * time.Minute

// formOverhead is allowed for around a file.
const formOverhead = 64 << 10

// receive stores the part "file" of a request, and queues it.
func (v *visit) receive() error {
	d, err := v.dataset()
	if err != nil {
		return err
	}
	query := v.r.URL.Query()
	query.Del("lang")
	u := &upload.Upload{Org: v.user.Org, Dataset: d.Name, Sender: v.user.Name, Language: v.lang}
	confirm, err := takeSwitch(query, "confirm")
	if confirm {
		u.ConfirmedBy = v.user.Name
	}
	if err == nil {
		u.WithoutRejects, err = takeSwitch(query, "without_rejects")
	}
	if err != nil {
		return err
	}
	if u.Answers, err = upload.ParseAnswers(d, query); err != nil {
		return badRequest(err.Error())
	}

	tooLarge := refusal{http.StatusRequestEntityTooLarge, "too_large", v.lang.Size(v.Config.MaxUpload)}
	if v.r.ContentLength > v.Config.MaxUpload+formOverhead {
		return tooLarge
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, v.Config.MaxUpload+formOverhead)
	part, err := v.filePart()
	if err != nil {
		return err
	}
	u.FileName = cleanName(part.FileName())
	file := &patient{Reader: http.MaxBytesReader(nil, part, v.Config.MaxUpload), link: http.NewResponseController(v.w)}
	err = v.uploads.Receive(v.r.Context(), u, file, v.Config.MaxStored)
	if _, over := errors.AsType[*http.MaxBytesError](file.err); over {
		return tooLarge
	} else if file.err != nil {
		return refusal{status: http.StatusBadRequest, code: "cut_short"}
	} else if err != nil {
		return err
	}
	v.metrics.bytes.Add(float64(u.Size))
	return v.accepted(u, nil)
}

func (v *visit) filePart() (*multipart.Part, error) {
	parts, err := v.r.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == nil && part.FormName() == "file" && (part.FileName() != "" || v.api) {
			return part, nil
		}
	}
	return nil, refusal{status: http.StatusBadRequest, code: "no_file"}
}

// A patient reader gives a sender more time for as long as bytes arrive.
type patient struct {
	io.Reader
	link *http.ResponseController
	err  error // the sender's fault
}

func (p *patient) Read(b []byte) (int, error) {
	_ = p.link.SetReadDeadline(time.Now().Add(stall)) // our servers support it
	n, err := p.Reader.Read(b)
	if err == io.EOF { //nolint:errorlint // as Read returns it
		_ = p.link.SetReadDeadline(time.Time{}) // or it would end the request while S3 takes the file
	} else {
		p.err = err
	}
	return n, err
}

// cleanName leaves of a file's name what can be shown as it is.
func cleanName(name string) string {
	const most = 150
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name[strings.LastIndexByte(name, '\\')+1:])
	if letters := []rune(name); len(letters) > most {
		name = string(letters[:most-20]) + "…" + string(letters[len(letters)-19:])
	}
	return cmp.Or(name, "file")
}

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
