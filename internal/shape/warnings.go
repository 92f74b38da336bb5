package shape

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Warnings returns what the user should know of the rows so far. It must not
// be called beside Next or Complete.
func (s *Shaper) Warnings() report.Warnings {
	warnings := slices.Clone(s.warnings)
	s.omitted.with(s.binding).report(&warnings)
	readAll := s.rows > 0 && errors.Is(s.err, io.EOF)
	if readAll && len(s.unmetFields) > 0 {
		warnings.Add(report.Warning{Code: "missing_field", Message: "--fields: no record has " + listNames(s.unmetFields)})
	}
	for _, f := range s.fillers {
		for _, o := range f.origins {
			switch {
			case !readAll:
			case !o.met:
				warnings.Add(report.Warning{Code: "missing_field", Message: fmt.Sprintf("%s: no record has a field %q", f.directive, o.field)})
			case o.path != nil && o.path.steps != nil && !o.path.matched && s.converted:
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

// omissions are the fields that were left out, over any number of headers.
type omissions struct{ unused, generated omission }

type omission struct {
	labels []string
	rows   map[string]int64 // that had a value, by label
	file   string           // where the first was met
	line   int64
}

// with returns o and what b has left out, which may be nil.
func (o omissions) with(b *binding) omissions {
	if b == nil || len(b.leftOut) == 0 {
		return o
	}
	for _, kind := range []*omission{&o.unused, &o.generated} {
		kind.labels, kind.rows = slices.Clip(kind.labels), maps.Clone(kind.rows)
	}
	for _, out := range b.leftOut {
		if out.count == 0 && (!b.header.Tabular || unnamed(b.header.Fields[out.field])) {
			continue
		}
		kind, label := &o.unused, b.labels[out.field]
		if out.generated {
			kind = &o.generated
		}
		if kind.rows == nil {
			kind.rows, kind.file, kind.line = map[string]int64{}, b.header.File, b.header.Line
		}
		if _, known := kind.rows[label]; !known {
			kind.labels = append(kind.labels, label)
		}
		kind.rows[label] += out.count
	}
	return o
}

func (o omissions) report(warnings *report.Warnings) {
	o.unused.report(warnings, "unused_field", "field %s fills no column and was left out", "%d fields fill no column and were left out: %s")
	o.generated.report(warnings, "generated_column",
		"field %s was left out, since the server generates its column", "%d fields were left out, since the server generates their columns: %s")
}

// report adds one warning for all the fields, which counts the rows that had the commonest.
func (o omission) report(warnings *report.Warnings, code, one, several string) {
	if len(o.labels) == 0 {
		return
	}
	message := fmt.Sprintf(several, len(o.labels), listNames(o.labels))
	if len(o.labels) == 1 {
		message = fmt.Sprintf(one, report.Quote([]byte(o.labels[0])))
	}
	warnings.Add(report.Warning{Code: code, Message: message, Count: slices.Max(slices.Collect(maps.Values(o.rows))), File: o.file, Line: o.line})
}
