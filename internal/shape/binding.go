package shape

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A binding says how the records of one header fill the table.
type binding struct {
	*fieldSet
	mappings []mapping // one for each column of the layout
	leftOut  []leftOut
	// mismatch is the error if the names are likely a mistake. A later JSON record
	// may lift it.
	mismatch *report.Error

	unsettled []*input // its openInputs, once a row was only observed
}

// A mapping is a filler, with the places of the values that it needs.
type mapping struct {
	*filler
	inputs []input
	// direct is the field's position when the value needs no cleaning, or none.
	direct  int
	encoder *convert.Encoder
}

// fed reports whether the header gives the mapping anything.
func (m *mapping) fed() bool {
	return m.constant != nil || m.compute != nil ||
		slices.ContainsFunc(m.inputs, func(in input) bool { return in.field != none })
}

// A leftOut is a field that fills nothing.
type leftOut struct {
	field     int
	behind    int  // the field that it stands in for when that is absent, or none
	generated bool // its column is
	count     int64
}

func (o leftOut) unused() bool { return o.behind == none && !o.generated }

// bind matches a header's fields to the table. Its error has no place.
func (s *Shaper) bind(h *record.Header) (*binding, *report.Error) {
	b := &binding{fieldSet: newFieldSet(h, s.opts)}
	matches, err := b.matches(s.table, s.columns, func(c int) bool { return s.fillers[c].flag != "" })
	if err = cmp.Or(b.checkListed(s.opts), err); err != nil {
		return nil, err
	}
	s.meetListed(b.fieldSet)
	used := make([]bool, len(h.Fields))
	unfilled := make([]bool, len(s.fillers))
	for c, f := range s.fillers {
		m, err := s.mappingOf(f, matches[c], b.fieldSet)
		if err != nil {
			return nil, err
		}
		b.account(m, used)
		inJSON := !h.Tabular && f.filled
		if !f.column.Generated && (m.fed() || f.key || inJSON) {
			b.mappings = append(b.mappings, m)
		}
		unfilled[c] = !f.column.Generated && !m.fed() && !inJSON && !f.filledLater
	}
	if err := s.checkMadeFields(b, used); err != nil {
		return nil, err
	}
	others, elsewhere := false, s.takenElsewhere(h)
	for i := range h.Fields {
		if used[i] || b.ignored[i] || s.tested.has(b.labels[i]) {
			continue
		}
		others = true
		if !elsewhere[i] && !b.unlisted[i] {
			b.leftOut = append(b.leftOut, leftOut{field: i, behind: none})
			if b.mismatch == nil {
				b.mismatch = b.misspelling(i, s.columns, unfilled)
			}
		}
	}
	if b.mismatch == nil && others && !slices.Contains(used, true) && !s.matchedLater {
		b.mismatch = s.noMatch(b.fieldSet)
	}
	if b.mismatch == nil {
		b.mismatch = s.onlyKey(b, unfilled)
	}
	return b, nil
}

// onlyKey returns an error if a merge would take nothing but its key from the
// input, though fields and columns are left over: one of them was likely renamed.
func (s *Shaper) onlyKey(b *binding, unfilled []bool) *report.Error {
	var fields, columns []string
	for _, out := range b.leftOut {
		if out.unused() && !unnamed(b.header.Fields[out.field]) {
			fields = append(fields, b.labels[out.field])
		}
	}
	if len(fields) == 0 || len(s.opts.Key) == 0 || len(s.opts.OnUpdate) > 0 {
		return nil
	}
	for c, f := range s.fillers {
		switch {
		case f.key, f.column.Generated, f.constant != nil, slices.Contains(s.columns.find(s.opts.Newer).at, c):
		case !unfilled[c]:
			return nil
		case !f.column.DrawsIDs:
			columns = append(columns, f.column.Name)
		}
	}
	if len(columns) == 0 {
		return nil
	}
	mapping, ignored := "COL=FIELD", strconv.Quote(strings.Join(fields, ","))
	if len(fields) == 1 && len(columns) == 1 {
		mapping = strconv.Quote(columns[0] + "=" + fields[0])
	}
	if len(fields) > namesShown || strings.ContainsAny(strings.Join(fields, ""), ",\"\n$`") {
		ignored = "FIELD,…"
	}
	return report.Usagef("the input fills only the key of %s: no column is named %s, and no field %s", s.table, listNames(fields), listNames(columns)).
		Because(report.OnlyKey, fields...).Try("if a name has changed, use --map %s; to load only keys, --ignore %s", mapping, ignored)
}

// account marks the fields that a mapping reads, and lists those that it may not store.
func (b *binding) account(m mapping, used []bool) {
	for _, in := range m.inputs {
		if in.field == none {
			continue
		}
		used[in.field] = true
		if m.column.Generated {
			b.leftOut = append(b.leftOut, leftOut{field: in.field, behind: none, generated: true})
		}
		if in.alt != none {
			used[in.alt] = true
			b.leftOut = append(b.leftOut, leftOut{field: in.alt, behind: in.field})
		}
	}
}

func (s *Shaper) mappingOf(f *filler, byName match, fields *fieldSet) (mapping, *report.Error) {
	m := mapping{filler: f, direct: none}
	if f.flag == "" {
		m.inputs = []input{newInput(byName, nil, f.encoders[0])}
	}
	for i, o := range f.origins {
		field, err := o.locate(fields, f.directive)
		if err != nil {
			return m, err
		}
		m.inputs = append(m.inputs, newInput(match{field, none}, o.path, f.encoders[i]))
	}
	for i := range m.inputs {
		m.inputs[i].nulls = f.nulls[i]
	}
	if f.flag != "" && f.flag != MapFlag {
		return m, nil
	}
	in := &m.inputs[0]
	in.split = f.column.Type.Element != nil && slices.Contains(fields.header.Sets, in.field)
	if in.path == nil && !in.split && s.cleaner.idle(in) {
		m.direct, m.encoder = m.inputs[0].field, f.encoders[0]
	}
	return m, nil
}

func newInput(at match, p *path, e *convert.Encoder) input {
	return input{match: at, path: p, encoder: e, textual: e.Type().Category == 'S', json: convert.IsJSON(e.Type())}
}

func (s *Shaper) noMatch(fields *fieldSet) *report.Error {
	err := report.Usagef("none of the fields %s is a column of %s, which has %s",
		listNames(fields.header.Fields), s.table, listNames(columnNames(s.table)))
	if fields.header.Tabular {
		return err.Try("if the input has no header, give --no-header or --names A,B; otherwise --map COL=FIELD")
	}
	return err.Try("give the path of the records with --records, or --map COL=FIELD")
}

// missingRequired returns the error for a tabular header that lacks a column
// that the load cannot do without, or nil.
func (s *Shaper) missingRequired(b *binding) *report.Error {
	for _, f := range s.fillers {
		fed := slices.ContainsFunc(b.mappings, func(m mapping) bool { return m.filler == f && m.fed() })
		if f.required && !fed && b.header.Tabular && len(b.labels) > 0 {
			return report.Usagef("the input has no field for column %q, which --key, --newer or --delete-within needs", f.column.Name).
				Try("fill it with --map %s=FIELD; the fields are %s", f.column.Name, listNames(b.labels))
		}
	}
	return nil
}

// A layout is a record.Layout with what fills each of its columns.
type layout struct {
	record.Layout
	fillers []*filler
	// signature is what a digest takes in of the layout.
	signature string
}

// layoutOf returns the one layout that has the binding's columns.
func (s *Shaper) layoutOf(b *binding) *layout {
	if len(b.mappings) == 0 { // a statement needs a column, even for a row of defaults
		if i := slices.IndexFunc(s.fillers, func(f *filler) bool { return !f.column.Generated }); i >= 0 {
			f := s.fillers[i]
			b.mappings = []mapping{{filler: f, inputs: []input{newInput(match{none, none}, nil, f.encoders[0])}, direct: none}}
		}
	}
	l := &layout{}
	var signature strings.Builder
	for _, m := range b.mappings {
		l.Columns, l.fillers = append(l.Columns, m.column), append(l.fillers, m.filler)
		signature.WriteString(m.column.Name + "\x00")
		if m.compute != nil || m.lookup != nil {
			signature.WriteString(m.value + "\x00")
		}
	}
	l.signature = signature.String()
	if s.layouts[l.signature] == nil {
		s.layouts[l.signature] = l
	}
	return s.layouts[l.signature]
}
