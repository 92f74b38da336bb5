package write

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A History keeps every version of a row. A key finds its current one, whose To is NULL.
// A change closes that at the row's time, and inserts the next. A version that would
// last no time is corrected in place, so that versions never overlap and each has its own From.
type History struct {
	From, To *catalog.Column
	// Start is the time of rows where there is no Newer, and of deletions. It must be set
	// before the first row is written.
	Start *time.Time
	// Zone, unless "", is that of a Newer which has none, where From has one.
	Zone string
	// Dated is true if Newer is one constant for all rows, which is then the time of deletions too.
	Dated bool
	date  string // its SQL, once it is known
}

func (t *Target) checkHistory() error {
	h := t.History
	for _, c := range []*catalog.Column{h.From, h.To} {
		switch {
		case c.Generated || !isTime(c):
			return report.Usagef("--history needs columns for times, and %q is %s", c.Name, describe(c))
		case t.namesElsewhere(c) || c == h.To && c == t.Newer:
			return report.Usagef("only --history may set column %q, and another flag names it", c.Name).
				Try("the key is what all versions of a row share")
		}
	}
	switch {
	case h.From == h.To:
		return report.Usagef("--history names column %q twice", h.From.Name)
	case h.From.Type.OID != h.To.Type.OID || h.From.Type.Mod != h.To.Type.Mod:
		return report.Usagef("--history ends a version just when the next begins, and %q is %s while %q is %s", h.From.Name, h.From.Declared, h.To.Name, h.To.Declared)
	case h.To.NotNull || h.To.Default != "":
		return report.Usagef("the current version has NULL in column %q, which is NOT NULL or has a default", h.To.Name)
	case t.Newer != nil && !isTime(t.Newer):
		return report.Usagef("with --history, --newer gives each version's time, and column %q is %s", t.Newer.Name, t.Newer.Declared).
			Try("name a column of times, or leave --newer out for the load's start")
	case t.table.Rules:
		return report.Usagef("%s has rules, under which no statement can close a version and insert the next", t.table)
	}
	return nil
}

func (h *History) currentSQL() string { return "(" + h.To.SQL() + " IS NULL)" }

// historyIndexes returns the best of the indexes that can find a key's current version, given
// the unique ones on the key. That is Unique only if it also keeps a key from having two.
func (t *Target) historyIndexes(onKey []catalog.Index) (fitting []catalog.Index, err error) {
	h := t.History
	followsTo := func(c *catalog.Column) bool { return c == h.To || c != nil && c.Generated }
	for _, index := range t.table.Indexes {
		columns := termColumns(t.table, slices.Concat(index.Keys, index.Terms))
		if index.Unique && !index.Exclusion && !index.Partial && len(columns) > 0 && among(columns, t.Key) {
			return nil, report.Usagef("index %s allows %s one row for each (%s), and --history keeps several", index.Name, t.table, names(columns)).
				Try("in its place: %s", t.createIndexSQL(h.To.SQL()+" IS NULL"))
		}
	}
	fitting = slices.DeleteFunc(onKey, func(index catalog.Index) bool { return !slices.ContainsFunc(t.table.Reads(index.Predicate), followsTo) })
	for _, index := range t.table.Indexes {
		terms := slices.Concat(index.Keys, index.Terms)
		if n := len(terms) - 1; !index.Exclusion && n > 0 && (terms[n].Column == h.From.Number || terms[n].Column == h.To.Number) {
			terms = terms[:n]
		} else if !index.Exclusion {
			continue
		}
		if len(fitting) == 0 && index.Valid && !index.Partial && !index.WholeRow && sameColumns(termColumns(t.table, terms), t.Key) {
			index.Keys, index.Unique, index.NullsNotDistinct = terms, false, false
			fitting = append(fitting, index)
		}
	}
	if len(fitting) == 0 {
		return nil, report.Failuref("%s has no index by which (%s) finds its current version", t.table, names(t.Key)).
			Try("%s", t.createIndexSQL(h.To.SQL()+" IS NULL"))
	}
	for i, index := range fitting {
		if t.ofOld(index.Predicate) != t.ofOld(h.currentSQL()) {
			fitting[i].Predicate = phrase.When(index.Predicate != "", index.Predicate+" AND ") + h.currentSQL()
		}
	}
	return fitting, nil
}

// takesTurns reports whether loads must wait for each other's batches, since no unique
// index would stop two of them from giving one new key a current version each.
func (t *Target) takesTurns() bool { return t.History != nil && !t.index.Unique }

// awaitOtherLoads queues that wait.
func (m *merge) awaitOtherLoads() {
	if m.plan.takesTurns() {
		m.tx.Queue(`SELECT pg_advisory_xact_lock($1::int, $2::int)`, tableLockClass+2, int32(m.plan.table.Tree))
	}
}

// startSQL is the load's start, as From would store it.
func (h *History) startSQL() string {
	return fmt.Sprintf("%s::timestamptz::%s", session.Literal(h.Start.UTC().Format(time.RFC3339Nano)), h.From.Type.SQL)
}

// timeSQL is the time of the row new, as From would store it.
func (t *Target) timeSQL() string {
	if t.Newer == nil {
		return t.History.startSQL()
	}
	return t.asFrom("new." + t.Newer.SQL())
}

// asFrom returns a value of Newer as From would store it.
func (t *Target) asFrom(value string) string {
	h := t.History
	if h.Zone != "" && h.From.Type.OID == pgtype.TimestamptzOID && t.Newer.Type.OID != pgtype.TimestamptzOID {
		value = fmt.Sprintf("(%s::timestamp AT TIME ZONE %s)", value, session.Literal(h.Zone))
	}
	return value + "::" + h.From.Type.SQL
}

// timesFrom reports whether the input gives From itself. A later time alone is then no change.
func (t *Target) timesFrom() bool { return t.History != nil && t.Newer == t.History.From }

// overtakenSQL tests that old began after a load with no Newer did, or is "".
func (t *Target) overtakenSQL() string {
	if t.History == nil || t.Newer != nil {
		return ""
	}
	return stored(t.History.From) + " > " + t.timeSQL()
}

// lastedSQL tests that old began before the time of new. It is never NULL.
func (t *Target) lastedSQL() string {
	return fmt.Sprintf("(%s >= %s) IS NOT TRUE", stored(t.History.From), t.timeSQL())
}

// renews reports whether each version gets its own default for c, unless the input has a
// value. That is so for ids, but for one that only tells rows apart together with From or To.
func (t *Target) renews(c *catalog.Column) bool {
	var alone, dated bool
	for _, index := range t.table.Indexes {
		if (index.Unique || index.Exclusion) && slices.Contains(index.Uses, c.Number) {
			hasTime := slices.Contains(index.Uses, t.History.From.Number) || slices.Contains(index.Uses, t.History.To.Number)
			alone, dated = alone || !hasTime, dated || hasTime
		}
	}
	makesIDs := c.DrawsIDs || strings.Contains(c.Default, "(")
	return !slices.Contains(t.Key, c) && (makesIDs && alone || c.DrawsIDs && !dated)
}

// carried returns the columns that a new version takes from the one before, or from the input.
func (p *Plan) carried() []*catalog.Column {
	return slices.DeleteFunc(slices.Clone(p.table.Columns), func(c *catalog.Column) bool {
		return c.Generated || c == p.History.From || c == p.History.To || p.renews(c)
	})
}

// nextVersion returns the CTE pgpour_done, which closes the versions that meet condition and yields
// each one's pgpour_row, and the INSERT of their successors, which reads it.
func (s statements) nextVersion(from, condition string) (closing, insert string) {
	p, h := s.plan, s.plan.History
	updated := p.updatedColumns()
	var columns, returned, values []string
	for _, c := range p.table.Columns {
		kept, value := stored(c), "pgpour_done."+c.SQL()
		_, standsIn := p.StandIns[c]
		switch at := p.place(c); {
		case c.Generated || c == h.To:
			continue
		case c == h.From:
			kept = p.timeSQL()
		case !p.renews(c) && slices.Contains(updated, c):
			kept = s.updatedValue(c)
		case !p.renews(c):
		case c == s.predrawn.column:
			kept = "new.pgpour_predrawn"
		case at >= 0:
			kept = s.unlessAbsent(at, "new."+c.SQL(), c.Type.Cast("("+p.defaultOf(c)+")"))
		case standsIn:
			kept, value = "NULL", p.defaultOf(c)
		default:
			continue
		}
		columns, returned, values = append(columns, c.SQL()), append(returned, kept+" AS "+c.SQL()), append(values, value)
	}
	closing = fmt.Sprintf("pgpour_done AS (UPDATE %s AS old SET %s = %s FROM %s WHERE %s AND %s RETURNING new.pgpour_row, %s)",
		p.table.SQL(), h.To.SQL(), p.timeSQL(), from, condition, p.lastedSQL(), strings.Join(returned, ", "))
	return closing, fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM pgpour_done", p.table.SQL(), strings.Join(columns, ", "), strings.Join(values, ", "))
}

// closeSQL is the assignment that closes the version of a key which the input lacks.
func (h *History) closeSQL() string {
	return fmt.Sprintf("%s = greatest(%s, %s)", h.To.SQL(), h.endSQL(), stored(h.From))
}

// endSQL is the time at which such a version ends.
func (h *History) endSQL() string { return cmp.Or(h.date, h.startSQL()) }

// closingAt returns the target for the deletion that follows an input.
func (t *Target) closingAt(input *InputKeys) *Target {
	if input.date == nil {
		return t
	}
	dated, h := *t, *t.History
	unit := "microseconds"
	if t.Newer.Type.OID == pgtype.DateOID {
		unit = "days"
	}
	// The binary form counts from 2000.
	h.date = t.asFrom(fmt.Sprintf("('2000-01-01 00:00+00'::%s + interval '%d %s')", t.Newer.Type.Bare, integer(input.date), unit))
	dated.History = &h
	return &dated
}

// closedVersions are the former rows of keys that return. One matters if the new version
// would begin before its end, or is stale beside it.
func (t *Target) closedVersions() formerRows {
	h := t.History
	indexed := slices.ContainsFunc(t.table.Indexes, func(index catalog.Index) bool {
		return index.Valid && !index.Partial && len(index.Uses) > 0 && slices.Contains(t.Key, t.table.Numbered(index.Uses[0]))
	})
	// Hardly any version ends after the load's start, and those are not worth a scan of the table.
	if t.OnMissing != InsertMissing || t.Newer == nil && !indexed {
		return formerRows{}
	}
	matters := fmt.Sprintf("%s > %s OR NOT %s", stored(h.To), t.timeSQL(), t.lastedSQL())
	if t.Newer != nil {
		matters += " OR " + t.olderSQL()
	}
	return formerRows{
		is: fmt.Sprintf("old.%s IS NOT NULL", h.To.SQL()), matters: matters,
		latest: fmt.Sprintf("old.%s DESC, old.%s DESC", h.To.SQL(), h.From.SQL()),
	}
}

// staleBesideClosed returns how many of a load's rows may be stale although their keys have no current version.
func (t *Target) staleBesideClosed(load report.Counts) int64 {
	if t.History == nil {
		return 0
	}
	return load.Stale
}

// returnOfVersion returns the select list of the verdict that old, a key's last version,
// settles for new, and of its end. One that lasted no time is opened again.
func (s statements) returnOfVersion() string {
	p, h := s.plan, s.plan.History
	stale := "false"
	if p.Newer != nil {
		stale = p.olderSQL()
	}
	return fmt.Sprintf("CASE WHEN %s THEN %d WHEN %s >= greatest(%s, %[4]s) THEN %[6]d END, %[4]s",
		stale, Stale, stored(h.From), stored(h.To), p.timeSQL(), Inserted)
}

// reopen returns the UPDATE that makes the closed versions which meet condition current, with new's values.
func (s statements) reopen(from, condition string) string {
	return s.updateWith(from, condition, s.plan.History.To.SQL()+" = NULL") + s.returningKey() + phrase.When(s.plan.ReportKeys, " INTO pgpour_key")
}

// openingSQL is the From of a key's first version, or of the first after a gap.
func (s statements) openingSQL() string {
	if s.since == "" {
		return s.plan.timeSQL()
	}
	return fmt.Sprintf("greatest(%s, %s)", s.plan.timeSQL(), s.since)
}

// Fillable returns the columns that an input may fill: not those that the server or the load keeps by itself.
func (t *Target) Fillable() []*catalog.Column {
	return slices.DeleteFunc(slices.Clone(t.table.Columns), func(c *catalog.Column) bool {
		h := t.History
		return c.Generated || c == t.SoftDelete || h != nil && (c == h.To || c == h.From && c != t.Newer)
	})
}

// checkKeptColumns returns an error if the input fills a column that the load keeps by itself.
func (p *Plan) checkKeptColumns() error {
	refuse := func(flag string, c *catalog.Column, more string) error {
		if p.place(c) < 0 {
			return nil
		}
		return report.Usagef("%s sets column %q, and the input fills it too", flag, c.Name).Try("leave its field out with --ignore%s", more)
	}
	switch h := p.History; {
	case p.SoftDelete != nil:
		return refuse("--soft-delete", p.SoftDelete, "")
	case h == nil:
		return nil
	case p.LooksUpItself:
		return report.Usagef("a --lookup in %s itself would find every version that --history keeps", p.table)
	case p.timesFrom():
		return refuse("--history", h.To, "")
	default:
		return cmp.Or(refuse("--history", h.To, ""), refuse("--history", h.From, ", or take each version's time from it with --newer "+h.From.Name))
	}
}

// keeps reports whether the load fills c by itself, for SoftDelete or History.
func (t *Target) keeps(c *catalog.Column) bool {
	return c == t.SoftDelete || t.History != nil && (c == t.History.From || c == t.History.To)
}
