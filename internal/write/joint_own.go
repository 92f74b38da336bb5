package write

import (
	"bytes"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
)

// A child's parent is mostly a row of its own record. That is cheap to see, and shows that the
// parent is not of a later record. If the same transaction has inserted it, it needs no lock either.

// A kinship is what a row has in its own record, by one foreign key.
type kinship uint8

const (
	noParent     kinship = iota
	storedParent         // one that the table has
	freshParent          // one that nobody else can see before the commit
)

// kinships returns, for each foreign key of q's table to an earlier one, by its name, what each
// row of q has. Records are those of its rows.
func (j *joint) kinships(q *queued, records []int32) map[string][]kinship {
	all := make(map[string][]kinship)
	for _, k := range q.plan.table.ForeignKeys {
		table := j.tableWith(k.ParentOID)
		if table < 0 || k.SelfRef || !k.SameTypes {
			continue
		}
		var places []int
		for _, number := range k.Columns {
			places = append(places, q.plan.place(q.plan.table.Numbered(number)))
		}
		kin := make([]kinship, len(records))
		for _, parents := range j.steps {
			if parents.table == table {
				j.matchParents(parents, k, q, places, records, kin)
			}
		}
		all[k.Name] = kin
	}
	return all
}

// matchParents fills in kin for those of q's rows whose parents by k are rows of a step.
func (j *joint) matchParents(parents step, k catalog.ForeignKey, q *queued, places []int, records []int32, kin []kinship) {
	p, a := parents.plan, parents.attempt
	var parentPlaces []int
	for _, name := range k.ParentColumns {
		c := p.table.Column(name)
		if !slices.Contains(p.Key, c) || len(p.Key) != len(k.ParentColumns) {
			return // an update may change it
		}
		parentPlaces = append(parentPlaces, p.place(c))
	}
	fresh := j.freshRows(parents)
	wanted, have := make([][]byte, len(places)), make([][]byte, len(places))
	first := 0
	for row, record := range records {
		for first < len(parents.records) && parents.records[first] < record {
			first++
		}
		if !q.batch.Good(row) || !valuesAt(q.batch, row, places, wanted) {
			continue
		}
		for at := first; at < len(parents.records) && at < first+fewParents && parents.records[at] == record; at++ {
			v := a.verdicts[at]
			stored := v <= Stale || v == Skipped && a.batch.Rows[at].StandsIn && p.OnMissing == InsertMissing
			if stored && valuesAt(a.batch, at, parentPlaces, have) && slices.EqualFunc(wanted, have, bytes.Equal) {
				if kin[row] = storedParent; fresh[at] {
					kin[row] = freshParent
				}
				break
			}
		}
	}
}

// fewParents bounds how many of a record's rows are compared with each of its children.
const fewParents = 8

// freshRows says of each of a step's rows whether that step has inserted its key, and no code can have touched it since.
func (j *joint) freshRows(s step) []bool {
	fresh := make([]bool, len(s.batch.Rows))
	runsCode := func(t *tableWriter) bool {
		table := t.Target.table
		return table.UserTriggers || table.Rules || table.ReadingFunctions || table.VolatileDefaults
	}
	if s.keys == nil || s.attempt.hints.rowWise || slices.ContainsFunc(j.tables, runsCode) {
		return fresh
	}
	for _, g := range s.keys.groups {
		if first := int(s.keys.firstRow(g)); first < len(s.attempt.verdicts) && s.attempt.verdicts[first] == Inserted {
			for _, e := range s.keys.entries[g.start:g.end] {
				fresh[e.row] = true
			}
		}
	}
	return fresh
}

// withParentsToLock leaves out of rows those whose parents by k are fresh.
func (m *merge) withParentsToLock(k catalog.ForeignKey, rows []int32) []int32 {
	kin := m.kin[k.Name]
	if kin == nil {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return kin[row] == freshParent })
}
