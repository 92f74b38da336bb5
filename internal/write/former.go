package write

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// A key that finds no row may have had one: it was soft-deleted, or its last version was
// closed. Such a former row is outside the key's index, and maybe in no other. So a batch
// seeks those of all its keys at once, and then goes to where it saw them.

// formerRows says which rows those are, in SQL over old.
type formerRows struct {
	is      string // "" if the load has no use for them
	matters string // tests over old and new that a key's last one has a bearing on the row
	latest  string // the order that puts a key's last one first
}

func (t *Target) formerRows() formerRows {
	switch {
	case t.History != nil:
		return t.closedVersions()
	case t.SoftDelete != nil:
		return t.uncoveredMarkedRows()
	}
	return formerRows{}
}

// A formerCensus remembers whether the table had any former row when a load first asked.
type formerCensus struct {
	mu         sync.Mutex
	asked, any bool
}

func (c *formerCensus) take(ctx context.Context, m *merge, f formerRows) (bool, error) {
	c.mu.Lock()
	asked, found := c.asked, c.any
	c.mu.Unlock()
	if asked {
		return found, nil
	}
	err := m.search(ctx, true, fmt.Sprintf("SELECT FROM %s AS old WHERE %s LIMIT 1", m.plan.table.SQL(), f.is), nil, func([][]byte) { found = true })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked, c.any = err == nil, found
	return found, err
}

// anyPlan lets the server choose between an index and a scan of the table.
var anyPlan = session.Prelude{Settings: []session.Setting{
	{Name: "enable_seqscan", Value: "on"}, {Name: "enable_hashjoin", Value: "on"}, {Name: "plan_cache_mode", Value: "force_custom_plan"},
}}

// search runs a query, which with mayScan need not use an index.
func (m *merge) search(ctx context.Context, mayScan bool, sql string, params []session.Param, each func(values [][]byte)) error {
	read := func(tx *session.Tx) error {
		_, err := tx.Binary(ctx, sql, params, each)
		return err
	}
	if !mayScan {
		return read(m.tx)
	}
	return m.tx.Session().TransactWith(ctx, anyPlan, read)
}

// elsewhere is the location of no row, for a former row that must be sought by its key.
var elsewhere = location{0xff, 0xff, 0xff, 0xfe, 0, 1}

// findFormer returns, by row, where the latest former row of each of rows is, or nil if none has one.
func (m *merge) findFormer(ctx context.Context, rows []int32) (found []location, err error) {
	p, f := m.plan, m.plan.formerRows()
	if f.is == "" || len(rows) == 0 {
		return nil, nil
	}
	if some, err := p.census.take(ctx, m, f); err != nil || !some {
		return nil, err
	}
	note := func(row int32, l location) {
		if found == nil {
			found = make([]location, len(m.verdicts))
		}
		found[row] = l
	}
	columns := slices.Clone(p.Key)
	if p.History != nil && p.newerAt >= 0 {
		columns = append(columns, p.Newer)
	}
	sendable := !slices.ContainsFunc(columns, func(c *catalog.Column) bool { return c.Wire().ArrayOID == 0 })
	if sendable {
		err = m.search(ctx, true, formerSQL(p, f, numbered(columns, len(rows))), arrays(m.batch, rows, p.places(columns)), func(values [][]byte) {
			note(rows[integer(values[0])], location(values[1]))
		})
	}
	if sendable && !strings.HasPrefix(session.State(err), "22") { // or else the index's expression refuses some row
		return found, err
	}
	for _, row := range rows {
		note(row, elsewhere)
	}
	return found, nil
}

func formerSQL(p *Plan, f formerRows, from string) string {
	return fmt.Sprintf(`
		SELECT pgpour_row, pgpour_at FROM (
			SELECT DISTINCT ON (new.pgpour_row) new.pgpour_row, old.ctid AS pgpour_at, %s AS pgpour_matters
			FROM %s JOIN %s AS old ON %s AND %s ORDER BY new.pgpour_row, %s
		) AS latest WHERE pgpour_matters`,
		f.matters, from, p.table.SQL(), p.termsMatch(), f.is, f.latest)
}

// formerColumn returns the column that tells the row-wise strategy where each row's former row is.
func formerColumn(byRow []location) extra {
	e := locationColumn(byRow)
	e.name = formerLocation
	return e
}

const formerLocation = "pgpour_was_at"

// A returnSteps is what the row-wise strategy does for a key that has a former row.
type returnSteps struct {
	// FindThere and FindAnywhere lock it, and note in pgpour_former where it is. They leave
	// a verdict, or else pgpour_since as the time before which no new version may begin.
	FindThere, FindAnywhere string
	// Revive makes it the key's row again, if the verdict is one that writes.
	Revive string
	Time   string // the type of pgpour_since
}

func (s statements) returnSteps(from string) *returnSteps {
	p, f := s.plan, s.plan.formerRows()
	items, revive, timeType := fmt.Sprintf("%d, NULL", Updated), s.update, "date"
	if p.History != nil {
		items, revive, timeType = s.returnOfVersion(), s.reopen, p.History.To.Type.SQL
	}
	find := func(match string) string {
		return fmt.Sprintf("SELECT old.ctid, %s INTO pgpour_former, pgpour_verdict, pgpour_since FROM %s AS old, %s WHERE %s ORDER BY %s LIMIT 1 FOR NO KEY UPDATE OF old",
			items, p.table.SQL(), from, match, f.latest)
	}
	// The key is checked in a form that no index can serve. It also tells partitions apart.
	at := func(location string) string {
		return fmt.Sprintf("old.ctid = (SELECT %s) AND (%s AND %s) IS TRUE", location, p.termsMatch(), f.is)
	}
	return &returnSteps{find(at("pgpour_r." + formerLocation)), find(p.termsMatch() + " AND " + f.is), revive(from, at("pgpour_former")), timeType}
}

// meetFormer deals, for the set-based strategy, with the groups that were not found and have a former row.
func (s *setBased) meetFormer(ctx context.Context, groups []group, stored []storedRow) error {
	if s.plan.formerRows().is == "" {
		return nil
	}
	var rows []int32
	for i, g := range groups {
		if !stored[i].found {
			rows = append(rows, s.keys.firstRow(g))
		}
	}
	former, err := s.findFormer(ctx, rows)
	if err != nil || former == nil {
		return err
	}
	if s.plan.History != nil || !hasLocations(s.plan.table) || s.plan.uses(Observe) {
		return errReturns
	}
	for i, g := range groups {
		if l := former[s.keys.firstRow(g)]; l != (location{}) {
			stored[i] = storedRow{found: true, marked: true}
			prober{merge: s.merge, keys: s.keys}.locate(g, l)
		}
	}
	return nil
}

var errReturns = fmt.Errorf("%w: a key comes back", errFallBack)
