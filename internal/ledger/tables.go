package ledger

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A run that fills several tables is one row of the ledger, whose target is the first of
// them and whose position is of records. It knows its tables by their names, so that
// one which is dropped and made again is seen to have lost the run's rows.

// A storedTable is how pgpour.run.tables holds one table's checkpoint.
type storedTable struct {
	Name    string        `json:"name"`
	Witness int64         `json:"witness"`
	LeftOut uint64        `json:"left_out"`
	Counts  report.Counts `json:"counts"`
}

// storeTables returns the JSON of the checkpoints of l's tables, or "" for a load of one.
func (l Load) storeTables(at record.Checkpoint) string {
	if l.TableNames == nil {
		return ""
	}
	stored := make([]storedTable, len(l.TableNames))
	for i, name := range l.TableNames {
		stored[i].Name = name
		if at.Tables != nil {
			stored[i] = storedTable{name, at.Tables[i].Witness, at.Tables[i].LeftOut, at.Tables[i].Counts}
		}
	}
	text, _ := json.Marshal(stored) // of strings and numbers
	return string(text)
}

func (r *Run) restoreTables(stored []storedTable) {
	for _, t := range stored {
		r.TableNames = append(r.TableNames, t.Name)
		r.Tables = append(r.Tables, record.Checkpoint{Position: t.Counts.Read, Witness: t.Witness, LeftOut: t.LeftOut, Counts: t.Counts})
	}
}

// advanceTablesSQL returns what advanceSQL also sets for a run of several tables.
func (r *Run) advanceTablesSQL(to record.Checkpoint) string {
	if r.TableNames == nil {
		return ""
	}
	return fmt.Sprintf(`, tables = %[1]s::jsonb,
		filled = ARRAY(SELECT unnest(filled) UNION SELECT t->>'name' FROM jsonb_array_elements(%[1]s::jsonb) AS t WHERE t->>'witness' <> '0')`, session.Literal(r.storeTables(to)))
}

// Of returns the run as far as it concerns one of its tables.
func (r *Run) Of(table int) *Run {
	part := *r
	part.Checkpoint = r.Table(table)
	return &part
}

// FinishTables queues the record of how many rows were deleted in each of several tables.
func (r *Run) FinishTables(tx *session.Tx, at record.Checkpoint, deleted []int64) {
	if r.TableNames == nil {
		return
	}
	at.Tables = slices.Clone(at.Tables)
	for i := range at.Tables {
		at.Tables[i].Counts.Deleted = deleted[i]
	}
	tx.Queue(`UPDATE pgpour.run SET tables = $2::text::jsonb WHERE id = $1::int8`, r.ID, r.storeTables(at))
}

// forgetShares queues Forget for the runs that filled other tables too. None of them is resumed
// or passed over any more, but each still counts as long as one of its tables has its rows.
func forgetShares(tx *session.Tx, name, condition string) {
	tx.Queue(`
		WITH files AS (DELETE FROM pgpour.file WHERE $1::text = ANY (filled) AND `+condition+`),
		runs AS (
			UPDATE pgpour.run SET digest = 0, filled = array_remove(filled, $1::text), void = filled = ARRAY[$1::text]
			WHERE $1::text = ANY (filled) AND NOT void AND `+condition+` RETURNING id)
		DELETE FROM pgpour.poll WHERE run IN (TABLE runs)`, name).To("forget the history of an empty table")
}
