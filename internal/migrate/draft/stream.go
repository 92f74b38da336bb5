package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/phrase"
)

const streamIndent = "    "

func (d *draft) writeStream(s *sketch) {
	var selected, leftOut []*mysql.Column
	for _, c := range s.Columns {
		switch {
		case slices.ContainsFunc(s.links, func(l *link) bool { return l.late && l.column == c }):
		case s.target == nil || s.filled[c] != nil:
			selected = append(selected, c)
		default:
			leftOut = append(leftOut, c)
		}
	}
	if selected == nil {
		selected, leftOut = leftOut, nil
	}
	fmt.Fprintf(d, "\n  %s:\n", scalar(s.Name))
	d.writeSelect(s, selected, "")
	if leftOut != nil {
		d.comment(streamIndent, "TODO: %s has no column for %s; select each AS its column, or leave it out",
			s.into, phrase.List(leftOut, func(c *mysql.Column) string { return c.Name }))
	}
	if s.target == nil {
		d.WriteString("    into: # TODO: the target has no table of this name; name one, or remove the stream\n")
	} else {
		fmt.Fprintf(d, "    into: %s\n", scalar(s.into))
		d.writeUnfilled(s)
	}
	if s.id != nil {
		fmt.Fprintf(d, "    id: %s # whatever refers to this stream follows its rows to their new ids\n", scalar(s.field(s.id)))
	}
	d.writeMatches(s)
	d.writeRefs(s, selected)
	for _, l := range s.links {
		if l.late {
			d.writeLateLink(s, l)
		}
	}
}

func (d *draft) writeUnfilled(s *sketch) {
	for _, column := range s.target.Columns {
		if column.Required() && s.filler(column) == nil {
			d.comment(streamIndent, "TODO: nothing fills %s (%s, NOT NULL); select a value AS %[1]s, or give one with const", column.Name, column.Declared)
		}
	}
}

// writeMatches only suggests: that two rows with the same value are the same
// thing is not in either catalog.
func (d *draft) writeMatches(s *sketch) {
	if s.target == nil {
		return
	}
	for _, key := range s.target.UniqueKeys() {
		if !slices.ContainsFunc(key, func(c *catalog.Column) bool { return s.filler(c) == nil || c.Sequence != nil }) {
			d.comment(streamIndent, "match: [%s] # keeps a row that exists already; without it, a duplicate is a bad row",
				phrase.List(key, func(c *catalog.Column) string { return scalar(c.Name) }))
		}
	}
}

func (d *draft) writeRefs(s *sketch, selected []*mysql.Column) {
	var refs, notes []string
	for _, c := range s.Columns {
		at := slices.IndexFunc(s.links, func(l *link) bool { return l.column == c })
		stem, isID := strings.CutSuffix(c.Target, "_id")
		kind := slices.IndexFunc(s.Columns, func(other *mysql.Column) bool { return other.Target == stem+"_type" })
		switch field := scalar(s.field(c)); {
		case at >= 0 && s.links[at].late, c == s.id:
		case at >= 0 && slices.Contains(selected, c):
			refs = append(refs, field+": "+scalar(s.links[at].parent.Name))
		case at >= 0:
			notes = append(notes, fmt.Sprintf("once %s is selected, add it to refs, as COLUMN: %s", c.Name, scalar(s.links[at].parent.Name)))
		case !slices.Contains(selected, c):
		case isID && kind >= 0:
			notes = append(notes, fmt.Sprintf("if %s is a reference, add to refs %[1]s: {by: %s, to: {VALUE: STREAM}}", field, scalar(s.field(s.Columns[kind]))))
		case isID || s.targetKey(c) != nil:
			if parent := d.parentInTarget(s, c); parent != nil {
				refs = append(refs, field+": "+scalar(parent.Name))
			} else {
				notes = append(notes, fmt.Sprintf("if %s is a reference, add to refs %[1]s: STREAM", field))
			}
		}
	}
	if refs != nil {
		fmt.Fprintf(d, "    refs: {%s}\n", strings.Join(refs, ", "))
	}
	for _, note := range notes {
		d.comment(streamIndent, "TODO: %s", note)
	}
}

// targetKey returns the target's foreign key on the column that c fills, or nil.
func (s *sketch) targetKey(c *mysql.Column) *catalog.ForeignKey {
	for i := 0; s.filled[c] != nil && i < len(s.target.ForeignKeys); i++ {
		if k := &s.target.ForeignKeys[i]; slices.Equal(k.Columns, []int16{s.filled[c].Number}) {
			return k
		}
	}
	return nil
}

// parentInTarget follows a foreign key that only the target has.
func (d *draft) parentInTarget(s *sketch, c *mysql.Column) *sketch {
	k := cmp.Or(s.targetKey(c), new(catalog.ForeignKey))
	for _, parent := range d.sketches {
		if parent.target != nil && parent.id != nil && parent.target.OID == k.ParentOID && parent.field(parent.id) == k.ParentColumns[0] {
			return parent
		}
	}
	return nil
}

func (d *draft) writeLateLink(s *sketch, l *link) {
	id, field := scalar(s.field(s.id)), scalar(s.field(l.column))
	d.WriteString("\n")
	d.comment("  ", "%s and %s refer to each other, so this fills %s afterwards, in matched rows too.", s.Name, l.parent.Name, field)
	fmt.Fprintf(d, "  %s:\n", scalar(s.Name+"."+l.column.Name))
	d.writeSelect(s, []*mysql.Column{s.id, l.column}, " WHERE "+d.snapshot.Quote(l.column.Name)+" IS NOT NULL")
	fmt.Fprintf(d, "    into: %s\n    key: [%s]\n    on_missing: skip\n    refs: {%[2]s: %[3]s, %[4]s: %[5]s}\n",
		scalar(s.into), id, scalar(s.Name), field, scalar(l.parent.Name))
}
