package write

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// A classifier gives rows their verdict where that can be known in the client, and
// lists what remains for the server.
type classifier struct {
	*merge
	keys *keyIndex
	// untilWrite is true if what a write leaves in the table, for the role to see, is not known.
	untilWrite bool

	inserts []int32
	// rounds are the updates. No key is in a round twice, and a key's rows are in
	// input order from round to round.
	rounds [][]int32
	// overwritten are updates that are not written, since a later one is.
	overwritten []int32

	earlier, later []record.Field // scratch space
	others         []keyEntry     // too
}

// classify follows one key's rows as the row-wise strategy would.
func (c *classifier) classify(entries []keyEntry, stored storedRow) {
	// Held is the row whose values the table is known to hold, or -1.
	held, drops := int32(-1), c.plan.uses(ClientDrops) && !stored.marked
	if !stored.found {
		switch c.plan.OnMissing {
		case RejectMissing:
			return // the row-wise strategy words the refusal
		case SkipMissing:
			c.decide(entries, Skipped)
			return
		case InsertMissing:
		}
		held, entries = entries[0].row, entries[1:]
		c.inserts, drops = append(c.inserts, held), drops && !c.untilWrite
		if len(entries) > 0 && drops && c.plan.Newer != nil {
			// A version that the row lacks comes from a default.
			drops = c.plan.newerAt >= 0 && !c.batch.Absent(int(held)).Has(c.plan.newerAt)
			stored.version = c.keys.version(held)
		}
	}
	entries = c.skipStandIns(entries, &stored, &held)
	if c.plan.SkipKnown && !stored.marked && (stored.found || !c.untilWrite) {
		c.decide(entries, Skipped)
		return
	}

	round, folded := 0, false
	for i, e := range entries {
		row, differs, before := e.row, i == 0 && stored.differs, stored.version
		if drops && c.plan.Newer != nil {
			version := c.keys.version(row)
			if version.olderThan(stored.version) {
				c.drop(row, Stale)
				continue
			}
			differs, stored.version = version != stored.version, version
		}
		same, known := i == 0 && stored.same, false
		if drops && held >= 0 {
			same, known = c.compare(held, row)
		}
		switch {
		case same:
			c.drop(row, Unchanged)
			stored.version = before // with History, a later time alone is not stored
			if held < 0 {
				held = row
			}
			continue
		case known && !c.untilWrite && c.foldable(row):
			// It differs from the row before it, so it is an update whatever the
			// server says, and of several such only the last need be written.
			c.verdicts[row] = Updated
			if folded && c.sameConstrained() {
				c.took(Fold)
				last := &c.rounds[round-1][len(c.rounds[round-1])-1]
				c.verdicts[*last] = Updated
				c.overwritten, *last = append(c.overwritten, *last), row
			} else {
				c.add(&round, row)
			}
			folded = true
		default:
			c.add(&round, row)
			// The first row that differs from the stored one may be overwritten too.
			folded = held < 0 && differs && i+1 < len(entries) && c.foldableFirst(row)
			drops = drops && !c.untilWrite
		}
		held = row
	}
}

// add puts row in a key's next round.
func (c *classifier) add(round *int, row int32) {
	if *round == len(c.rounds) {
		c.rounds = append(c.rounds, nil)
	}
	c.rounds[*round] = append(c.rounds[*round], row)
	*round++
}

func (c *classifier) decide(entries []keyEntry, v Verdict) {
	for _, e := range entries {
		c.verdicts[e.row] = v
	}
}

func (c *classifier) drop(row int32, v Verdict) {
	c.took(ClientDrops)
	c.verdicts[row] = v
}

// compare reports whether row would leave the table as held left it, and
// whether both rows are whole, so that the answer no is as sure as yes. It
// leaves row's fields in c.later.
func (c *classifier) compare(held, row int32) (same, whole bool) {
	c.earlier, c.later = c.batch.Tuple(int(held)).Fields(c.earlier), c.batch.Tuple(int(row)).Fields(c.later)
	heldLacks, rowLacks := c.batch.Absent(int(held)), c.batch.Absent(int(row))
	whole = heldLacks.Empty() && rowLacks.Empty()
	for _, at := range c.plan.compared {
		if !rowLacks.Has(at) && (heldLacks.Has(at) || !bytes.Equal(c.earlier[at], c.later[at])) {
			return false, whole
		}
	}
	return true, whole
}

// Of a key's updates in a row, folding writes only the last. It must not hide
// an error, so those in between are put to the checks that can be asked, and
// must equal the last in every column that another constraint reads.

// largestFolded is the size of row below which no index can refuse it as too
// large, so that not writing it hides no error.
const largestFolded = 2000

// errCheckFailed means that a row which folding would not write fails a check.
var errCheckFailed = errors.New("a row fails a check")

// constrainedPlaces returns the places of the assigned columns that a constraint
// reads which cannot be put to an incoming row alone.
func constrainedPlaces(p *Plan) []int {
	// An update leaves the other columns as they are stored.
	kept := func(c *catalog.Column) bool { return !p.updates(c) && !slices.Contains(p.Key, c) }
	var read []int16
	for _, check := range p.table.Checks {
		if !canScreen(p, check.Columns) || p.anyOf(check.Columns, kept) {
			read = append(read, check.Columns...)
		}
	}
	for _, k := range p.table.ForeignKeys {
		read = append(read, k.Columns...)
	}
	wholeRow := slices.ContainsFunc(read, func(number int16) bool { return number < 1 })
	return slices.DeleteFunc(slices.Clone(p.assigned), func(at int) bool {
		c := p.layout.Columns[at]
		return !wholeRow && !c.HasDomain() && !slices.Contains(read, c.Number) && !p.orderMatters(c)
	})
}

// foldable reports whether nothing but a check or a constrained column can make
// the server refuse row, whose fields are in c.later, as an update.
func (c *classifier) foldable(row int32) bool {
	if !c.plan.uses(Fold) || len(c.batch.Tuple(int(row))) > largestFolded {
		return false
	}
	for _, at := range c.plan.assigned {
		if c.plan.layout.Columns[at].NotNull && c.later[at].Value() == nil {
			return false
		}
	}
	return true
}

// foldableFirst is foldable for a row that was compared with no earlier one.
func (c *classifier) foldableFirst(row int32) bool {
	c.later = c.batch.Tuple(int(row)).Fields(c.later)
	return c.foldable(row)
}

// sameConstrained reports whether c.earlier and c.later agree in the constrained
// columns, so that whatever accepts the one accepts the other.
func (c *classifier) sameConstrained() bool {
	return !slices.ContainsFunc(c.plan.constrained, func(at int) bool { return !bytes.Equal(c.earlier[at], c.later[at]) })
}

// checkOverwritten returns errCheckFailed if one of the rows fails a check.
func checkOverwritten(ctx context.Context, m *merge, rows []int32) error {
	failed, err := failing(ctx, m, rows, nil)
	if err == nil && len(failed) > 0 {
		return errCheckFailed
	}
	return err
}
