package submission

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Mistakes are what a submission's last check left to fix, as it is offered for mending.
// Of very many they are the first, and the next check brings more.
type Mistakes struct {
	Version int // the length of the log that the check applied
	Applied mend.Applied

	Sheet   string
	Columns map[string]int // of each field that the file has

	Causes []Problem
	Groups [][]BadRow   // each is one row, or the first of those that share a key
	Values []WrongValue // that several rows have
	Shared []SharedKey  // all rows that share a key
}

// A BadRow is a row to fix.
type BadRow struct {
	Row    int64
	Cells  map[string]record.Value // by field
	Causes []int
	Text   string // of a row whose cells do not line up with the headings
}

// Has reports whether the file has a column for the field.
func (r BadRow) Has(field string) bool {
	_, has := r.Cells[field]
	return has
}

// A WrongValue is one that is a mistake wherever it stands among the rows to fix.
type WrongValue struct {
	Field string
	Value record.Value
	Cause int
	Rows  []int64
}

// A SharedKey is a row, and a number that it has in common with those of the same key.
type SharedKey struct {
	Row int64
	Key int
}

// Seen names the mistakes as a page shows them, for Store.Mend.
func (m *Mistakes) Seen() string { return fmt.Sprintf("%d.%s", m.Version, m.reading()) }

// reading changes if a row's number or a field comes to mean another cell.
func (m *Mistakes) reading() string {
	return strconv.FormatUint(xxh3.HashString(fmt.Sprint(m.Sheet, m.Columns)), 36)
}

// rowCauses are those that say nothing about other rows with the same value.
var rowCauses = []report.Code{repeatedKey, taken, malformed, missingColumn, noStoredRow, storedInLocked}

// A gatherer makes Mistakes of a load's bad rows.
type gatherer struct {
	Mistakes
	size    int               // of the cells so far
	groupOf map[int]int       // by SharedKey.Key
	valueOf map[[2]string]int // by field and value
}

// mendable reports whether each row that a load sees is one of a table's, whose cells a page can show.
func (in *input) mendable() bool { return in.binding.original.Tabular && !in.expansion.Expands() }

// add takes a restored row, with its problems and their places among the causes.
func (g *gatherer) add(b *binding, rec *record.Record, problems []Problem, causes []int) {
	const maxGroups, maxTwins, maxSize = 2000, 10, 2 << 20
	if g.groupOf == nil {
		g.groupOf, g.valueOf = map[int]int{}, map[[2]string]int{}
	}
	for i, p := range problems {
		if len(p.Fields) == 1 && !slices.Contains(rowCauses, p.Code) {
			g.addValue(b, rec, p.Fields[0], causes[i])
		}
	}
	key := sharedKeyOf(rec.Bad)
	if key != 0 {
		g.Shared = append(g.Shared, SharedKey{rec.Line, key})
	}
	group, known := g.groupOf[key]
	if !known {
		if len(g.Groups) == maxGroups || g.size > maxSize {
			return
		}
		group, g.Groups = len(g.Groups), append(g.Groups, nil)
	}
	if key != 0 {
		g.groupOf[key] = group
	}
	if len(g.Groups[group]) == maxTwins {
		return
	}
	row := BadRow{Row: rec.Line, Cells: map[string]record.Value{}, Causes: causes, Text: string(mend.Clip(record.Value{Data: rec.Raw}).Data)}
	cells := b.aligned(rec)
	for f, at := range b.at {
		row.Cells[f.Name] = mend.Clip(cells[at])
		g.size += len(f.Name) + len(row.Cells[f.Name].Data)
	}
	g.Groups[group] = append(g.Groups[group], row)
}

func (g *gatherer) addValue(b *binding, rec *record.Record, field string, cause int) {
	const maxValues = 5000
	at, read := b.columns[field]
	if !read || at >= len(rec.Values) || len(rec.Values[at].Data) > mend.MaxShown {
		return
	}
	key := [2]string{field, string(rec.Values[at].Data)}
	i, known := g.valueOf[key]
	if !known {
		if len(g.Values) == maxValues {
			return
		}
		i, g.Values = len(g.Values), append(g.Values, WrongValue{Field: field, Value: mend.Clip(rec.Values[at]), Cause: cause})
		g.valueOf[key] = i
	}
	if v := &g.Values[i]; len(v.Rows) == 0 || v.Rows[len(v.Rows)-1] != rec.Line {
		v.Rows = append(v.Rows, rec.Line)
	}
}

// sharedKeyOf returns the number that a reader gave a row for its repeated key, or 0.
func sharedKeyOf(bad *report.Error) (key int) {
	for _, e := range bad.Mistakes() {
		if e.Code == repeatedKey && len(e.Examples) > 0 {
			key, _ = strconv.Atoi(e.Examples[0])
		}
	}
	return key
}

// finish returns the mistakes, once a file has been read to its end.
func (g *gatherer) finish(in *input, causes []Problem) *Mistakes {
	m := &g.Mistakes
	m.Sheet, m.Columns = in.layout.Sheet, in.binding.columns
	for _, p := range causes {
		m.Causes = append(m.Causes, p.readAs(in.reading))
	}
	m.Values = slices.DeleteFunc(m.Values, func(v WrongValue) bool { return len(v.Rows) == 1 })
	slices.SortStableFunc(m.Values, func(a, b WrongValue) int { return cmp.Compare(a.Rows[0], b.Rows[0]) })
	return m
}
