package write

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// Of a key's updates in a row, folding writes only the last. It must not hide
// an error, so those in between are put to the checks that can be asked, and
// must equal the last in every column that something else judges.

// largestFolded is the size of row below which no index can refuse it as too
// large, so that not writing it hides no error.
const largestFolded = 2000

// errFails means that a row which folding would not write fails a check.
var errFails = errors.New("a row fails a check")

// watchedPlaces returns the places of the assigned columns that a constraint
// reads which cannot be put to an incoming row alone.
func (p *Plan) watchedPlaces() []int {
	// An update leaves the other columns as they are stored.
	kept := func(c *catalog.Column) bool { return !p.updates(c) && !slices.Contains(p.Key, c) }
	var read []int16
	for _, check := range p.table.Checks {
		if !p.screens(check.Columns) || p.anyOf(check.Columns, kept) {
			read = append(read, check.Columns...)
		}
	}
	for _, k := range p.table.ForeignKeys {
		read = append(read, k.Columns...)
	}
	wholeRow := slices.ContainsFunc(read, func(number int16) bool { return number < 1 })
	return slices.DeleteFunc(slices.Clone(p.assigned), func(at int) bool {
		c := p.layout.Columns[at]
		return !wholeRow && !c.HasDomain() && !slices.Contains(read, c.Number) && !slices.Contains(p.guarded, c)
	})
}

// foldable reports whether nothing but a check or a watched column can make
// the server refuse row as an update.
func (m *merge) foldable(fields []record.Field, row int32) bool {
	if !m.uses(Fold) || len(m.batch.Tuple(int(row))) > largestFolded {
		return false
	}
	for _, at := range m.assigned {
		if m.layout.Columns[at].NotNull && fields[at].Value() == nil {
			return false
		}
	}
	return true
}

// vouchesFor reports whether what accepts the watched columns of later accepts
// those of earlier.
func (p *Plan) vouchesFor(later, earlier []record.Field) bool {
	return !slices.ContainsFunc(p.watched, func(at int) bool { return !bytes.Equal(earlier[at], later[at]) })
}

// checkOverwritten returns errFails if one of the rows fails a check.
func (m *merge) checkOverwritten(ctx context.Context, rows []int32) error {
	if m.suspect != nil {
		return nil // screening has asked
	}
	failed, err := m.failing(ctx, rows, nil)
	if err == nil && len(failed) > 0 {
		return errFails
	}
	return err
}
