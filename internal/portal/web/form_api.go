package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A rowWriter takes programs' writes of one row.
type rowWriter struct{ saver *submission.Saver }

type (
	apiRowWrite struct {
		Version string                     `json:"version"`
		Values  map[string]json.RawMessage `json:"values"`
		Combine bool                       `json:"combine"`
	}
	apiMistake struct {
		Field   string      `json:"field"` // "" for the row as a whole
		Code    report.Code `json:"code"`
		Message string      `json:"message"`
	}
)

func (rw rowWriter) add(w *response, r *request) error {
	write, err := readRowWrite(r)
	if err != nil {
		return err
	}
	if f := r.dataset.PeriodField; f != nil && r.period.Name != "" && write.Values[f.Name].Kind == record.Absent {
		write.Values[f.Name] = submission.Given{Value: record.Value{Kind: record.Cell, Data: []byte(r.period.Name)}}
	}
	row, err := rw.saver.Save(r.Context(), write)
	if err != nil {
		return w.refuseRow(err)
	}
	if row.ID != "" {
		w.Header().Set("Location", r.URL.EscapedPath()+"/"+row.ID)
	}
	return w.json(http.StatusCreated, describeRow(r.dataset, row))
}

func (rw rowWriter) change(w *response, r *request) error {
	write, err := readRowWrite(r)
	if err != nil {
		return err
	}
	row, err := rw.saver.Save(r.Context(), write)
	if err != nil {
		return w.refuseRow(unlessVersionless(write, err))
	}
	return w.json(http.StatusOK, describeRow(r.dataset, row))
}

func (rw rowWriter) delete(w *response, r *request) error {
	write := rowWriteOf(r)
	write.Version = r.URL.Query().Get("version")
	if err := rw.saver.Delete(r.Context(), write); err != nil {
		return w.refuseRow(unlessVersionless(write, err))
	}
	return w.json(http.StatusOK, map[string]string{"id": write.Row})
}

// unlessVersionless keeps a program that sent no version from looking for a change that nobody made.
func unlessVersionless(write submission.RowWrite, err error) error {
	if _, changed := errors.AsType[*submission.ChangedError](err); changed && write.Version == "" {
		return badRequest("version")
	}
	return err
}

func rowWriteOf(r *request) submission.RowWrite {
	write := submission.RowWrite{Dataset: r.dataset, Org: r.org, Sender: r.user.Name, Row: r.PathValue("row")}
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		write.Token = fmt.Sprintf("%x", sha256.Sum256([]byte(r.Method+" "+key)))
	}
	return write
}

func readRowWrite(r *request) (submission.RowWrite, error) {
	write := rowWriteOf(r)
	text, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxForm))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return write, errTooLong
	}
	var body apiRowWrite
	if err != nil || !utf8.Valid(text) || json.Unmarshal(text, &body) != nil || body.Values == nil {
		return write, badRequest(`{"values": {…}}`)
	}
	write.Version, write.Combine, write.Values = body.Version, body.Combine, map[string]submission.Given{}
	for name, value := range body.Values {
		write.Values[name] = submission.Given{Value: valueOf(r.dataset.Field(name), value)}
	}
	return write, nil
}

var plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?\d+(\.\d+)?$`) })

// valueOf reads a string as a file's cell, since that is how a row's values are given out.
func valueOf(f *dataset.Field, value json.RawMessage) record.Value {
	value = bytes.TrimSpace(value)
	switch value[0] {
	case 'n':
		return record.Value{Kind: record.Null}
	case 't', 'f':
		return record.Value{Kind: record.Bool, Data: value}
	case '{', '[':
		return record.Value{Kind: record.JSON, Data: value}
	case '"':
		var text string
		_ = json.Unmarshal(value, &text) // it has been parsed once
		switch {
		case text == "" && f != nil && f.Required:
			return record.Value{Kind: record.Blank}
		case f != nil && f.Type.Category == 'N' && plainNumber().MatchString(text):
			return record.Value{Kind: record.Number, Data: []byte(text)}
		}
		return record.Value{Kind: record.Cell, Data: []byte(text)}
	}
	return record.Value{Kind: record.Number, Data: value}
}

// refuseRow answers for a write that was not saved, or returns the error if that is for fail.
func (w *response) refuseRow(err error) error {
	d, l := w.to.dataset, w.to.lang
	var problems []apiMistake
	if e, ok := errors.AsType[*submission.RefusedError](err); ok {
		for _, m := range e.Mistakes {
			if len(m.Fields) == 0 {
				m.Fields = []string{""}
			}
			for _, field := range m.Fields {
				problems = append(problems, apiMistake{field, m.Code, m.Message(d, l)})
			}
		}
	}
	if e, ok := errors.AsType[*submission.CombinedError](err); ok {
		for _, f := range e.Fields {
			result := cmp.Or(e.After[slices.Index(d.Fields, f)], new("null"))
			problems = append(problems, apiMistake{f.Name, "combined", l.Say("mistake.combined", *result)})
		}
	}
	if problems == nil {
		return rowError(err)
	}
	return w.json(http.StatusUnprocessableEntity, map[string][]apiMistake{"problems": problems})
}

// rowError returns what the user is told of a write's error.
func rowError(err error) error {
	switch {
	case is[*submission.TakenError](err):
		return httpError{status: http.StatusConflict, code: "key_stored"}
	case is[*submission.ChangedError](err):
		return httpError{status: http.StatusConflict, code: "changed"}
	case is[*submission.ResavedError](err):
		return httpError{status: http.StatusConflict, code: "key_reused"}
	case errors.Is(err, submission.ErrBusy):
		return httpError{status: http.StatusConflict, code: "busy"}
	case errors.Is(err, submission.ErrNotAllowed):
		return errNotAllowed
	case errors.Is(err, rowstore.ErrNotFound):
		return errNotFound
	case errors.Is(err, form.ErrTooMany):
		return httpError{status: http.StatusConflict, code: "too_many_drafts"}
	}
	return err
}

var errNotAllowed = httpError{status: http.StatusForbidden, code: "not_allowed"}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
