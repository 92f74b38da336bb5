package write

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A record with a bad row in any table is rejected whole, so that the rejects file can be
// loaded as it stands. If the server refuses a row after others of its record are written, the batch
// is rolled back and tried again without them. Rows further down may have been refused only
// because of those, so the next try keeps just the refusals that cannot have been.

var errWroteBadRecord = errors.New("a record was found bad after some of its rows were written")

// mostWithdrawals is how often that may happen to a batch before it is split.
const mostWithdrawals = 2

// findEnd finds the bad record, if any, that is one more than the load may reject.
func (j *joint) findEnd() {
	j.end = len(j.batch.Rows)
	if int64(len(j.bad)) > j.budget {
		j.end = slices.Sorted(maps.Keys(j.bad))[j.budget]
	}
}

// unwanted reports whether no row of a record may be committed.
func (j *joint) unwanted(record int32) bool { return int(record) >= j.end || j.bad[int(record)] != nil }

// wrote reports whether a row may have left a trace in the database.
func (s step) wrote(row int) bool {
	v, table := s.attempt.verdicts[row], s.plan.table
	passedOver := s.plan.SkipKnown || s.batch.Rows[row].Skipped || s.batch.Rows[row].StandsIn
	return v == Inserted || v == Updated || v == Skipped && (table.UnknownTriggers || table.Rules) && !passedOver
}

// checkWithheld returns errWroteBadRecord if the transaction has a row of a record that
// is unwanted. It then leaves the refusals that will stand in the batch.
func (j *joint) checkWithheld() error {
	if len(j.bad) == 0 {
		return nil
	}
	first := int32(len(j.batch.Rows))
	for _, s := range j.steps {
		for row, record := range s.records {
			if record < first && j.unwanted(record) && s.wrote(row) {
				first = record
			}
		}
	}
	if int(first) == len(j.batch.Rows) {
		return nil
	}
	written := make([]map[uint64]bool, len(j.tables))
	for _, s := range j.steps {
		a, share := s.attempt, j.batch.Shares[s.table]
		if written[s.table] == nil {
			written[s.table] = make(map[uint64]bool)
		}
		for row, v := range a.verdicts {
			at := int(s.batch.Start-share.Start) + row
			switch {
			case s.wrote(row) && len(a.plan.Key) > 0:
				written[s.table][keyHash(a.plan.KeyOf(a.batch, row))] = true
			case v != Rejected || share.Bad[at] != nil || a.problems[row].Message == record.Withheld:
			case s.records[row] <= first || j.badByItself(s, row, written[s.table]):
				share.SetBad(at, a.problems[row])
			}
		}
	}
	return errWroteBadRecord
}

// badByItself reports whether a row was refused whatever the batch's other rows do.
// Written has the hashes of the keys that those before it wrote.
func (j *joint) badByItself(s step, row int, written map[uint64]bool) bool {
	a, p := s.attempt, s.plan
	if p.table.RunsCode() || len(p.Key) > 0 && (!p.bytewiseKey() || written[keyHash(p.KeyOf(a.batch, row))]) {
		return false
	}
	switch state := session.State(a.problems[row]); state {
	case session.CheckViolation, session.NotNullViolation:
		return true
	case session.ForeignKeyViolation:
		return !j.refersWithin(p.table, a.problems[row])
	default:
		return strings.HasPrefix(state, "22") // data_exception
	}
}

// refersWithin reports whether a mistake is against a foreign key of t to one of the load's tables.
func (j *joint) refersWithin(t *catalog.Table, mistake *report.Error) bool {
	refused, _ := errors.AsType[*pgconn.PgError](mistake)
	return refused != nil && slices.ContainsFunc(t.ForeignKeys, func(k catalog.ForeignKey) bool {
		return k.Name == refused.ConstraintName && (k.SelfRef || j.tableWith(k.ParentOID) >= 0)
	})
}

// tableWith returns the place of the load's table that has this OID, or -1.
func (j *joint) tableWith(oid uint32) int {
	return slices.IndexFunc(j.tables, func(t *tableWriter) bool { return t.Target.table.OID == oid })
}

// withdraw rejects those of a step's rows that wrote nothing, and whose records have turned out bad.
func (j *joint) withdraw(s step) {
	for row := 0; len(j.bad) > 0 && row < len(s.records); row++ {
		if j.bad[int(s.records[row])] != nil && s.attempt.verdicts[row] != Rejected && (!s.batch.Rows[row].Skipped || s.batch.Rows[row].StandsIn) {
			s.attempt.reject(row, report.BadRowf(record.Withheld))
		}
	}
}

// mistakes returns, for each bad record as far as the one that stops the load, all that is wrong with its rows.
func (j *joint) mistakes() map[int]*report.Error {
	all := make(map[int]*report.Error, len(j.bad))
	add := func(table, at int, problem *report.Error) {
		t := j.tables[table].Target.table
		for i, mistake := range problem.Mistakes() {
			if i > 0 && j.refersWithin(t, mistake) {
				continue // its parent may be withheld
			}
			known := func(e *report.Error) bool {
				return strings.HasSuffix(e.Message, mistake.Message) && strings.HasSuffix(e.Column, mistake.Column)
			}
			if at > j.end || strings.HasPrefix(mistake.Message, record.Withheld) || all[at] != nil && slices.ContainsFunc(all[at].Mistakes(), known) {
				continue
			}
			named := *mistake
			named.Others = nil
			if named.Column != "" {
				named.Column = t.Name + "." + named.Column
			}
			all[at] = all[at].And(named.At(j.batch.Header(at).File, j.batch.Rows[at].Line))
		}
	}
	for _, s := range j.steps {
		for _, row := range slices.Sorted(maps.Keys(s.attempt.problems)) {
			add(s.table, int(s.records[row]), s.attempt.batch.Placed(row, s.attempt.problems[row]))
		}
	}
	for table, share := range j.batch.Shares { // which may have come to no step
		for row := share.RowsBefore(j.end); row < share.RowsBefore(j.end+1); row++ {
			if problem := share.Bad[row]; problem != nil {
				add(table, j.end, share.Placed(row, problem))
			}
		}
	}
	return all
}
