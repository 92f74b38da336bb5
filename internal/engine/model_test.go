package engine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// null stands for NULL in a modelRow, as it does in pgtest's rows.
const null = "NULL"

// A modelRow holds values as text, by column. An input row may lack columns.
type modelRow map[string]string

// A model is the definition of a load: each row applied alone, in order. It
// shares no code with the engine, and asks the server nothing.
type model struct {
	shape tableShape
	merge spec.Options
	rows  []modelRow // in the order in which they were inserted
	loads int        // how many have begun
}

type modelResult struct {
	counts   report.Counts
	badLines []int64 // from 0
	stopped  bool    // at the last of badLines
	inserted []string
}

// load applies input, and stops at the bad row after budget others.
func (m *model) load(input []inputRow, budget int) modelResult {
	return loadRows(input, budget, m.apply)
}

func loadRows(input []inputRow, budget int, apply func(modelRow, *modelResult) *int64) modelResult {
	var r modelResult
	for i, in := range input {
		counter := &r.counts.Rejected
		if !in.garbled && in.values["a"] != "x" {
			counter = apply(in.values, &r)
		}
		if counter == &r.counts.Rejected {
			if r.badLines = append(r.badLines, int64(i)); len(r.badLines) > budget {
				r.stopped = true
				break
			}
		}
		*counter++
		r.counts.Read++
	}
	return r
}

// apply applies one row, and returns the count that it belongs to.
func (m *model) apply(in modelRow, r *modelResult) *int64 {
	c := &r.counts
	in, found := m.lookUp(in)
	if !found {
		return &c.Rejected
	}
	at := -1
	if len(m.merge.Key) > 0 {
		if slices.ContainsFunc(m.merge.Key, func(k string) bool { return value(in, k) == null }) || m.lacksTime(in) {
			return &c.Rejected
		}
		at = slices.IndexFunc(m.rows, func(row modelRow) bool { return m.keyOf(row) == m.keyOf(in) && m.finds(row) })
	}
	switch {
	case at < 0 && m.merge.OnMissing == spec.Skip:
		return &c.Skipped
	case at < 0 && m.merge.OnMissing == spec.Reject:
		return &c.Rejected
	case at < 0:
		row := m.shape.defaults()
		maps.Copy(row, in)
		if count := m.open(row, in, r); count != nil {
			return count
		}
		if !m.accepts(row, -1) {
			return &c.Rejected
		}
		row["rev"] = "1"
		m.rows, r.inserted = append(m.rows, row), append(r.inserted, row["k"])
		return &c.Inserted
	}

	old := m.rows[at]
	var heldBack *int64
	switch {
	case m.merge.OnConflict == spec.Skip,
		m.merge.UpdateIf != "" && (value(in, "a") == null || old["a"] == null || number(in["a"]) < number(old["a"])):
		heldBack = &c.Skipped
	case m.older(in, old):
		heldBack = &c.Stale
	}
	row := m.updated(old, in)
	switch marked := old["gone"] == "t"; {
	case marked && heldBack != nil:
		row = maps.Clone(old)
		row["gone"] = null
	case marked:
		row["gone"] = null
	case heldBack != nil:
		return heldBack
	case maps.Equal(row, old):
		return &c.Unchanged
	case m.shape.History != "" && number(old["since"]) < m.timeOf(in):
		return m.succeed(at, row, m.timeOf(in), c)
	}
	if !m.accepts(row, at) {
		return &c.Rejected
	}
	m.store(at, row)
	return &c.Updated
}

// store updates the row at some place.
func (m *model) store(at int, row modelRow) {
	row["rev"], m.rows[at] = strconv.Itoa(number(m.rows[at]["rev"])+1), row
}

func (m *model) older(in, stored modelRow) bool {
	return m.merge.Newer != "" && stored["ver"] != null && (value(in, "ver") == null || in["ver"] < stored["ver"])
}

func (m *model) updated(old, in modelRow) modelRow {
	row := maps.Clone(old)
	for column, v := range in {
		switch {
		case m.merge.OnUpdate[column] != "" && (v == null || old[column] == null):
			row[column] = null
		case m.merge.OnUpdate[column] != "":
			row[column] = strconv.Itoa(number(old[column]) + number(v))
		case len(m.merge.UpdateColumns) == 0, column == m.merge.Newer, slices.Contains(m.merge.UpdateColumns, column):
			row[column] = v
		}
	}
	return row
}

// accepts judges a row that is to be stored, in place of the one at self.
func (m *model) accepts(row modelRow, self int) bool {
	s := m.shape
	other := func(same func(modelRow) bool) bool {
		for i, stored := range m.rows {
			if i != self && same(stored) {
				return true
			}
		}
		return false
	}
	refers := row["p"] == null || number(row["p"]) <= parents
	if s.SelfRef != "" {
		refers = m.leavesNoOrphan(row, self)
	}
	switch {
	case slices.ContainsFunc(s.key(), func(k string) bool { return row[k] == null }),
		other(func(o modelRow) bool { return m.keyOf(o) == m.keyOf(row) && m.finds(o) }),
		!m.finds(row) && m.merge.Inserts(),
		s.NotNull && row["a"] == null,
		s.Check && row["a"] != null && number(row["a"]) < 0,
		s.Trigger && row["a"] == "3",
		s.Partitioned && number(row["k"]) >= partitionedKeys,
		(s.ForeignKey || s.SelfRef != "") && !refers,
		s.SecondUnique != "" && row["b"] != null && other(func(o modelRow) bool { return o["b"] == row["b"] }):
		return false
	}
	return true
}

// deleteMissing deletes the rows whose keys the input lacks.
func (m *model) deleteMissing(input []inputRow) (deleted int64) {
	for at := len(m.rows) - 1; at >= 0; at-- {
		row := m.rows[at]
		present := slices.ContainsFunc(input, func(in inputRow) bool { return m.keyOf(in.values) == m.keyOf(row) })
		if !present && m.finds(row) && row["gone"] != "t" && m.inScope(row, input) {
			m.remove(at)
			deleted++
		}
	}
	return deleted
}

func (m *model) keyOf(row modelRow) string {
	if m.shape.Composite {
		return m.shape.meaning("k", row["k"]) + "|" + row["k2"]
	}
	return m.shape.meaning("k", row["k"])
}

// table returns the rows as the shape's query does.
func (m *model) table() []string {
	var lines []string
	for _, row := range m.rows {
		var values []string
		for _, column := range m.shape.shown() {
			values = append(values, row[column])
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	if !m.shape.SerialID {
		slices.Sort(lines)
	}
	return lines
}

func value(row modelRow, column string) string {
	if v, ok := row[column]; ok {
		return v
	}
	return null
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
