package portal

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/pgpour/pgpour/internal/portal/submission"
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
	u := &submission.Submission{Org: v.user.Org, Dataset: d.Name, Sender: v.user.Name, Language: v.lang}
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
	if u.Answers, err = submission.ParseAnswers(d, query); err != nil {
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
