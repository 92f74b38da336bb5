package shape

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Warnings returns what the user should know of the rows so far. It must not
// be called beside Next or Complete.
func (s *Shaper) Warnings() report.Warnings {
	warnings := slices.Clone(s.warnings)
	s.binding.report(&warnings)
	for _, f := range s.fillers {
		for _, o := range f.origins {
			switch {
			case s.rows == 0 || !errors.Is(s.err, io.EOF):
			case !o.met:
				warnings.Add(report.Warning{Code: "missing_field", Message: fmt.Sprintf("%s: no record has a field %q", f.directive, o.field)})
			case o.path != nil && o.path.steps != nil && !o.path.matched:
				warnings.Add(report.Warning{Code: "missing_field", Message: fmt.Sprintf("%s: no record has a value at that path", f.directive)})
			}
		}
		if f.lookup != nil && f.lookup.created > 0 {
			warnings.Add(report.Warning{Code: "created_parent", Message: "--create-parents added rows to " + f.lookup.parent.String(), Count: f.lookup.created})
		}
	}
	return warnings
}

// countLeftOut counts the values of rec that fill nothing.
func (b *binding) countLeftOut(rec *record.Record) {
	for i := range b.leftOut {
		out := &b.leftOut[i]
		v := rec.Values[out.field]
		switch {
		case v.Kind == record.Absent:
		case len(v.Data) == 0 && unnamed(b.header.Fields[out.field]):
		case out.behind != none && rec.Values[out.behind].Kind == record.Absent:
		default:
			out.count++
		}
	}
}

// report adds the fields that were left out to warnings. The binding may be nil.
func (b *binding) report(warnings *report.Warnings) {
	if b == nil {
		return
	}
	for _, out := range b.leftOut {
		if out.count == 0 && (!b.header.Tabular || unnamed(b.header.Fields[out.field])) {
			continue
		}
		w := report.Warning{Code: "unused_field", Count: out.count, File: b.header.File, Line: b.header.Line}
		label := report.Quote([]byte(b.labels[out.field]))
		w.Message = fmt.Sprintf("field %s fills no column and was left out", label)
		if out.generated {
			w.Code, w.Message = "generated_column", fmt.Sprintf("field %s was left out, since the server generates its column", label)
		}
		warnings.Add(w)
	}
}
