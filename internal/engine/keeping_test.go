package engine

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// This file has the property test's keys on partial and expression indexes, and its
// --delete-within, --soft-delete and --history.

const keepingSQL = `CREATE EXTENSION btree_gist; CREATE TABLE loads (began timestamptz)`

func TestLoadsThatKeepRowsEqualTheModel(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	o.db.Exec(t, keepingSQL)

	rapid.Check(t, func(t *rapid.T) {
		if !oneIn(t, 2, "tried") { // the number of checks is set for the main test, and these tables are slower to make
			return
		}
		m := &model{shape: drawShape(t, o.hasICU)}
		m.shape.drawIndex(t)
		o.db.Exec(t, m.shape.ddl()+`; DELETE FROM loads`)
		for range 3 {
			o.compareLoad(t, m)
		}
	})

	for _, path := range []write.Path{write.SetBased, write.Sift, write.Spellings, write.DirectCopy, write.ClientDrops, write.Parallel, write.Screen} {
		if o.taken[path] == 0 {
			t.Errorf("no batch took the path %q", path)
		}
	}
}

// keeping is how a table's key is indexed, and what it keeps of rows that go or change.
type keeping struct {
	Scoped  bool   // loads delete within scopes
	Lowered bool   // the index has lower(k)
	Covers  string // its predicate
	Soft    string // the type of column gone
	History string // what keeps apart the versions in columns since and until
}

const (
	january  = "2020-01-0" // and a day is a version, with history
	laterDay = 100         // and its number is the time of a load's start
)

func (s *tableShape) drawIndex(t *rapid.T) {
	s.SelfRef, s.Code, s.Scoped = "", "", oneIn(t, 3, "scoped")
	s.Lowered = s.KeyType == "text" && oneIn(t, 2, "lowered")
	switch pick(t, "mode", "history", "soft", "history", "partial", "plain") {
	case "partial":
		s.Covers = "a IS DISTINCT FROM 3"
	case "soft":
		s.Soft = pick(t, "mark", "timestamptz", "bool")
		if oneIn(t, 2, "marked rows uncovered") {
			s.Covers = map[string]string{"timestamptz": "gone IS NULL", "bool": "gone IS NOT TRUE"}[s.Soft]
		}
	case "history":
		s.VersionType, s.History, s.Covers = pick(t, "time", "timestamptz", "date"), "index", "until IS NULL"
		if oneIn(t, 2, "no partial index") {
			s.History, s.Covers = "dated", ""
		}
		if s.History == "dated" && !s.Partitioned && !s.spelled() && oneIn(t, 2, "exclusion") {
			s.History = "exclusion"
		}
	default:
		s.Scoped = true
	}
}

func (s tableShape) keptColumns() []string {
	switch {
	case s.Soft != "":
		return []string{"gone"}
	case s.History != "":
		return []string{"since", "until"}
	}
	return nil
}

func (s tableShape) keptColumnsDDL() string {
	if s.keeping == (keeping{}) {
		return ", PRIMARY KEY (" + strings.Join(s.key(), ", ") + ")"
	}
	return phrase.When(s.Soft != "", ", gone "+s.Soft) + phrase.When(s.History != "", ", since timestamptz NOT NULL, until timestamptz")
}

func (s tableShape) keyDDL() string {
	terms := s.key()
	if s.Lowered {
		terms[0] = "lower(k)"
	}
	switch {
	case s.keeping == (keeping{}):
		return ""
	case s.History == "exclusion":
		return "; ALTER TABLE t ADD EXCLUDE USING gist (" + strings.Join(terms, " WITH =, ") + " WITH =, tstzrange(since, until) WITH &&)"
	case s.History == "dated":
		terms = append(terms, "since")
	}
	return "; CREATE UNIQUE INDEX ON t (" + strings.Join(terms, ", ") + ")" + phrase.When(s.Covers != "", " WHERE "+s.Covers)
}

// showKept has a select list show marks and times as the model has them.
func (s tableShape) showKept(columns string) string {
	if s.History == "" {
		return strings.Replace(columns, "gone", map[string]string{"timestamptz": "nullif(gone IS NOT NULL, false)", "bool": "nullif(gone, false)"}[s.Soft], 1)
	}
	day := func(column string) string {
		return strings.ReplaceAll(`CASE WHEN $ < '2021-01-01' THEN extract(day FROM $)::int
			WHEN $ IS NOT NULL THEN `+strconv.Itoa(laterDay)+` + (SELECT count(*) FROM loads WHERE began <= $) END`, "$", column)
	}
	return strings.NewReplacer("ver", "to_char(ver, 'YYYY-MM-DD')", "since", day("since"), "until", day("until")).Replace(columns)
}

func (s tableShape) drawKeeping(t *rapid.T, o *spec.Options) {
	if s.keeping == (keeping{}) {
		return
	}
	if s.Soft != "" || s.Scoped || oneIn(t, 2, "deletes") {
		o.DeleteMissing, o.MaxDelete = true, new(int64(math.MaxInt64))
	}
	if s.Scoped {
		o.DeleteWithin = pick(t, "within", []string{"p"}, []string{"k2"}, []string{"k2", "a"}, []string{"b", "p"})
	}
	if s.Soft != "" {
		o.SoftDelete = "gone"
	}
	if s.History != "" {
		o.History = s.keptColumns()
	}
}

// beginLoad notes when a load starts, which is the time of its versions.
func (o *oracle) beginLoad(t *rapid.T, m *model) {
	if m.loads++; m.shape.History != "" {
		o.db.Exec(t, `INSERT INTO loads VALUES (clock_timestamp())`)
	}
}

// finds reports whether a row's key finds it. A marked row comes back in any case.
func (m *model) finds(row modelRow) bool {
	return value(row, "until") == null && (!strings.HasPrefix(m.shape.Covers, "a ") || row["a"] != "3")
}

func (in inputRow) namesScope(columns []string) bool {
	return !in.garbled && !slices.ContainsFunc(columns, func(column string) bool { _, has := in.values[column]; return !has })
}

func (m *model) inScope(row modelRow, input []inputRow) bool {
	within := m.merge.DeleteWithin
	return len(within) == 0 || slices.ContainsFunc(input, func(in inputRow) bool {
		return in.namesScope(within) && !slices.ContainsFunc(within, func(column string) bool { return in.values[column] != row[column] })
	})
}

// remove deletes, marks or closes a row.
func (m *model) remove(at int) {
	row := maps.Clone(m.rows[at])
	switch {
	case m.shape.Soft != "":
		row["gone"] = "t"
	case m.shape.History != "":
		row["until"] = strconv.Itoa(laterDay + m.loads)
	default:
		m.rows = slices.Delete(m.rows, at, at+1)
		return
	}
	m.store(at, row)
}

func (m *model) lacksTime(in modelRow) bool {
	return m.shape.History != "" && m.merge.Newer != "" && value(in, "ver") == null
}

func (m *model) timeOf(in modelRow) int {
	if m.merge.Newer == "" {
		return laterDay + m.loads
	}
	return number(strings.TrimPrefix(in["ver"], january))
}

// open gives a key's new row its time. It returns the count of one that is not to be inserted.
func (m *model) open(row, in modelRow, r *modelResult) *int64 {
	if m.shape.History == "" {
		return nil
	}
	since := m.timeOf(in)
	for at, last := range slices.Backward(m.rows) {
		if m.keyOf(last) != m.keyOf(in) {
			continue
		}
		since = max(since, number(last["until"]))
		if m.older(in, last) {
			return &r.counts.Stale
		}
		if number(last["since"]) < since {
			break
		}
		reopened := maps.Clone(last)
		if m.merge.OnConflict != spec.Skip {
			reopened = m.updated(last, in)
		}
		if reopened["until"] = null; !m.accepts(reopened, at) {
			return &r.counts.Rejected
		}
		m.store(at, reopened)
		r.inserted = append(r.inserted, reopened["k"])
		return &r.counts.Inserted
	}
	row["since"] = strconv.Itoa(since)
	return nil
}

// succeed closes the version at some place, and inserts the next.
func (m *model) succeed(at int, next modelRow, time int, c *report.Counts) *int64 {
	old, closed := m.rows[at], maps.Clone(m.rows[at])
	closed["until"], next["since"], next["rev"] = strconv.Itoa(time), strconv.Itoa(time), "1"
	m.store(at, closed)
	if !m.accepts(next, -1) {
		m.rows[at] = old
		return &c.Rejected
	}
	m.rows = append(m.rows, next)
	return &c.Updated
}

// keepsFast is staysFast for these tables, given the rows that they had.
func (m *model) keepsFast(before []modelRow) bool {
	s := m.shape
	mayReturn := slices.ContainsFunc(before, func(row modelRow) bool { return !m.finds(row) })
	switch {
	case s.History != "":
		return !s.Trigger && !mayReturn
	case s.Soft != "":
		return s.Covers == "" || !s.Trigger && !s.Partitioned
	}
	return s.Covers == ""
}
