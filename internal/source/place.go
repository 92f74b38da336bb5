package source

import (
	"bytes"
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// A placeField is a field that a row has for where it was read.
type placeField struct {
	name  string
	value record.Value
	own   int // the position of the record's own field of that name, or -1
}

// isNamed reports whether name is a spelling of the field's.
func (f placeField) isNamed(name string) bool {
	if f.name == record.FileField || f.name == record.LineField {
		return name == f.name
	}
	return SameName(name, f.name)
}

// SameName reports whether two names are spellings of one field's.
func SameName(a, b string) bool { return strings.EqualFold(gaps.Replace(a), gaps.Replace(b)) }

var gaps = strings.NewReplacer(" ", "", "_", "", "-", "")

var partition = regexp.MustCompile(`^([\pL_][\pL\pN_ -]*)=(.*)$`)

// directoryFields returns a field for each directory such as region=north/ above
// a file, as Hive, Spark and DuckDB write them, if the load has a use for it.
func directoryFields(file string, opts Options) (fields []placeField) {
	directories := strings.Split(filepath.ToSlash(file), "/")
	for _, directory := range directories[:len(directories)-1] {
		match := partition.FindStringSubmatch(directory)
		if match == nil || opts.Known != nil && !opts.Evolve && !opts.Known(match[1]) {
			continue
		}
		text, err := url.PathUnescape(match[2])
		if err != nil {
			text = match[2]
		}
		value := record.Value{Kind: record.Cell, Data: []byte(strings.ToValidUTF8(text, "\uFFFD"))}
		if text == "" || text == "__HIVE_DEFAULT_PARTITION__" || text == "NULL" {
			value = record.Value{Kind: record.Null}
		}
		fields = slices.DeleteFunc(fields, func(f placeField) bool { return f.name == match[1] })
		fields = append(fields, placeField{name: match[1], value: value})
	}
	return fields
}

// WithPlaces returns the records of r, which is of one file, with the fields
// that opts.Places lists. A record's own field of that name is kept in their stead.
func WithPlaces(r record.Reader, opts Options) record.Reader { return withFields(r, opts, nil) }

// Given are fields that all records of an input get, unless they have their own of that name.
type Given struct {
	Names  []string
	Values []record.Value
}

// WithGiven is WithPlaces, with those fields too.
func WithGiven(r record.Reader, opts Options, given Given) record.Reader {
	fields := make([]placeField, len(given.Names))
	for i, name := range given.Names {
		fields[i] = placeField{name: name, value: given.Values[i]}
	}
	return withFields(r, opts, fields)
}

// Overruled reports whether a record has another value of its own for field i.
func (g Given) Overruled(i int, rec *record.Record) bool {
	for own, v := range rec.Values {
		if v.Kind != record.Absent && !bytes.Equal(v.Data, g.Values[i].Data) && SameName(rec.Header.Fields[own], g.Names[i]) {
			return true
		}
	}
	return false
}

func withFields(r record.Reader, opts Options, fields []placeField) record.Reader {
	for _, name := range opts.Places {
		fields = append(fields, placeField{name: name})
	}
	if len(fields) == 0 {
		return r
	}
	return &placeReader{Reader: r, fields: fields}
}

// A placeReader puts its fields before the others, where they stay when a
// header grows, and where a row of the wrong length leaves them in line.
type placeReader struct {
	record.Reader
	fields       []placeField
	read, header *record.Header

	rec    record.Record
	values []record.Value
	line   []byte
}

func (r *placeReader) Next() (*record.Record, error) {
	rec, err := r.Reader.Next()
	if err != nil || rec.Header.Rejects { // whose rows have brought their places along
		return rec, err
	}
	if rec.Header != r.read {
		r.adopt(rec.Header)
	}
	r.rec = *rec
	r.rec.Header = r.header
	if rec.HeaderOnly {
		return &r.rec, nil
	}
	r.values = r.values[:0]
	for _, f := range r.fields {
		switch {
		case f.own >= 0 && f.own < len(rec.Values) && rec.Values[f.own].Kind != record.Absent:
			f.value = rec.Values[f.own]
		case f.name == record.LineField:
			r.line = strconv.AppendInt(r.line[:0], rec.Line, 10)
			f.value = record.Value{Kind: record.Number, Data: r.line}
		}
		r.values = append(r.values, f.value)
	}
	if rec.Bad != nil {
		r.rec.Raw = r.prefixed(rec.Raw)
		return &r.rec, nil
	}
	for i, v := range rec.Values {
		if !r.stands(i) {
			r.values = append(r.values, v)
		}
	}
	r.rec.Values = r.values
	return &r.rec, nil
}

// stands reports whether one of the fields stands for the records' own field i.
func (r *placeReader) stands(i int) bool {
	return slices.ContainsFunc(r.fields, func(f placeField) bool { return f.own == i })
}

// adopt drops the fields that the first header has itself. A key of JSON that
// comes later shares the field, which gives its value to the records that lack it.
func (r *placeReader) adopt(h *record.Header) {
	for i := range r.fields {
		f := &r.fields[i]
		f.own = slices.IndexFunc(h.Fields, f.isNamed)
		if f.name == record.FileField {
			f.value = record.Value{Kind: record.String, Data: []byte(strings.ToValidUTF8(h.File, "\uFFFD"))}
		}
	}
	if r.read == nil && h.Tabular {
		r.fields = slices.DeleteFunc(r.fields, func(f placeField) bool { return f.own >= 0 })
	}
	header := *h
	header.Fields = nil
	for _, f := range r.fields {
		header.Fields = append(header.Fields, f.name)
	}
	for i, name := range h.Fields {
		if !r.stands(i) {
			header.Fields = append(header.Fields, name)
		}
	}
	r.read, r.header = h, &header
}

// prefixed returns the text of a row that could not be parsed with the fields at
// its start, so that it has them once it is mended in a rejects file.
func (r *placeReader) prefixed(raw []byte) []byte {
	if len(r.fields) == 0 {
		return raw
	}
	if r.header.Tabular {
		delimiter := string(cmp.Or(r.header.Delimiter, ','))
		return slices.Concat(csv.AppendRow(nil, delimiter, r.values), []byte(delimiter), raw)
	}
	text := []byte{'{'}
	for i, f := range r.fields {
		if key := scalar.AppendString(nil, f.name); !bytes.Contains(raw, append(key, ':')) {
			text = append(scalar.AppendJSON(append(append(text, key...), ':'), r.values[i]), ',')
		}
	}
	return append(text, bytes.TrimPrefix(bytes.TrimSpace(raw), []byte("{"))...)
}
