package write

import (
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A Plan says how batches of one layout are written.
type Plan struct {
	*Target
	// layout is source, that of the batches, with the columns as the target has them.
	layout, source *record.Layout

	keyAt   []int // the key's places in the layout
	newerAt int   // the version's place, or -1

	// assigned lists the places of the columns that an update takes from the
	// input, and compared those and the supplied ones that it cannot set.
	assigned, compared []int
	// unique are updated columns that a unique or exclusion index reads, so
	// that the order in which they change matters.
	unique []*catalog.Column
	// checks are those that can be put to an incoming row alone.
	checks []catalog.Check
	// constrained lists the places of assigned columns that another constraint reads.
	constrained []int
	// defaultIDs are columns that the input lacks and whose default draws ids.
	defaultIDs     []*catalog.Column
	selfReferences []selfReference

	declined [pathCount]string // why each fast path is off; "" where it is on
}

// Plan returns the plan for a layout. It does no I/O.
func (t *Target) Plan(source *record.Layout) (*Plan, error) {
	layout, err := t.adopt(source)
	if err != nil {
		return nil, err
	}
	p := &Plan{Target: t, layout: layout, source: source}
	p.newerAt = p.place(t.Newer)
	for _, c := range t.Key {
		if c.Generated {
			return nil, report.Usagef("key column %q is generated, so the input cannot supply it", c.Name).
				Try("use the columns that it is computed from as --key")
		}
		p.keyAt = append(p.keyAt, p.place(c))
	}
	if err := p.checkKeptColumns(); err != nil {
		return nil, err
	}
	for i, c := range layout.Columns {
		if p.updates(c) {
			p.compared = append(p.compared, i)
			if !c.AlwaysIdentity {
				p.assigned = append(p.assigned, i)
			}
		}
	}
	for _, c := range t.table.Columns {
		if c.DrawsIDs && p.place(c) < 0 && (t.OnMissing == InsertMissing || t.History != nil) {
			p.defaultIDs = append(p.defaultIDs, c)
		}
	}
	p.selfReferences = selfReferences(p)
	p.unique = slices.DeleteFunc(p.updatedColumns(), func(c *catalog.Column) bool {
		return !p.orderMatters(c) || p.onlyRespelled(c) || p.triggerSets(c) // which is guarded
	})
	p.checks = slices.DeleteFunc(slices.Clone(t.table.Checks), func(c catalog.Check) bool { return !canScreen(p, c.Columns) })
	p.constrained = constrainedPlaces(p)
	for path := range pathCount {
		p.declined[path] = decline(p, path)
	}
	if err := checkRights(p); err != nil {
		return nil, err
	}
	return p, nil
}

// place returns c's place in the layout, or -1.
func (p *Plan) place(c *catalog.Column) int { return slices.Index(p.layout.Columns, c) }

func (p *Plan) places(columns []*catalog.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = p.place(c)
	}
	return places
}

func (p *Plan) anyColumn(is func(*catalog.Column) bool) bool {
	return slices.ContainsFunc(p.layout.Columns, is)
}

func (p *Plan) anyOf(numbers []int16, is func(*catalog.Column) bool) bool {
	return slices.ContainsFunc(numbers, func(number int16) bool { return is(p.table.Numbered(number)) })
}

func (p *Plan) columnsAt(places []int) []*catalog.Column {
	columns := make([]*catalog.Column, len(places))
	for i, at := range places {
		columns[i] = p.layout.Columns[at]
	}
	return columns
}

// updates reports whether an update takes c from the input.
func (p *Plan) updates(c *catalog.Column) bool {
	switch {
	case len(p.Key) == 0, p.SkipKnown, p.keeps(c),
		p.History != nil && c.AlwaysIdentity && p.renews(c),
		slices.ContainsFunc(p.OnUpdate, func(a Assignment) bool { return a.Column == c }):
		return false
	case len(p.UpdateColumns) > 0:
		return c == p.Newer || slices.Contains(p.UpdateColumns, c)
	}
	// Keys that are equal may be spelled differently, as Bob and BOB are in citext.
	at := slices.Index(p.Key, c)
	return at < 0 || !p.bytewise(at)
}

// updatedColumns returns every column that an update sets.
func (p *Plan) updatedColumns() []*catalog.Column {
	columns := p.columnsAt(p.assigned)
	for _, a := range p.OnUpdate {
		columns = append(columns, a.Column)
	}
	if p.SoftDelete != nil {
		columns = append(columns, p.SoftDelete)
	}
	return columns
}

// orderMatters reports whether changing c in one row can decide whether
// another row may be written.
func (p *Plan) orderMatters(c *catalog.Column) bool {
	return slices.ContainsFunc(p.table.Indexes, func(index catalog.Index) bool {
		// In the key's own index, versions and returning rows meet only those of their key, which are in order.
		if p.index != nil && index.Name == p.index.Name && (c == p.SoftDelete || p.History != nil && !slices.Contains(p.coveredBy(), c)) {
			return false
		}
		return p.restricts(index, c)
	})
}

// restricts reports whether an index may refuse a row for its value of c.
func (p *Plan) restricts(index catalog.Index, c *catalog.Column) bool {
	return (index.Unique || index.Exclusion) && (index.WholeRow || slices.ContainsFunc(index.Uses, func(number int16) bool {
		used := p.table.Numbered(number)
		return used == c || used != nil && used.Generated // which may read any other
	}))
}

// onlyRespelled reports whether an update can give c only an equal value, and no other
// row of the table can tell.
func (p *Plan) onlyRespelled(c *catalog.Column) bool {
	return slices.Contains(p.Key, c) && !p.refersTo(c) && !slices.Contains(p.coveredBy(), c) &&
		!slices.ContainsFunc(p.table.Indexes, func(index catalog.Index) bool { return index.Name != p.index.Name && p.restricts(index, c) })
}

// suppliesIDs reports whether the input's values are written to a column that
// has a sequence.
func (p *Plan) suppliesIDs(c *catalog.Column) bool {
	return c.Sequence != nil && p.place(c) >= 0 && (p.OnMissing == InsertMissing || p.History != nil || p.updates(c))
}

// uses reports whether the plan allows a fast path.
func (p *Plan) uses(path Path) bool { return p.declined[path] == "" }

// comparesInClient reports whether the probe tells that a row is as it is stored.
// Reading back what would seldom match byte for byte is wasted.
func (p *Plan) comparesInClient() bool {
	return p.uses(ClientDrops) && !p.SkipKnown && !slices.ContainsFunc(p.columnsAt(p.compared), func(c *catalog.Column) bool { return !c.Type.Canonical() })
}

// drawsFirst reports whether we draw the ids of new rows ourselves, in input
// order, and send them with the rows.
func (p *Plan) drawsFirst() bool {
	if len(p.defaultIDs) != 1 {
		return false
	}
	c := p.defaultIDs[0]
	return c.Sequence != nil && c.Type.Integer() && c.CanInsert && (c.Sequence.CanDraw || p.DryRun)
}
