// Package write merges batches into a table, so that it ends as if each row
// had been applied alone, in input order.
//
// The row-wise strategy is that definition itself: a loop in PL/pgSQL, right for
// every table. The set-based strategy does the same with less work for the server,
// by the fast paths that a Plan proves safe and that tuning expects to pay. It never
// rejects a row: it leaves likely bad ones to the row-wise strategy, and on any
// error its transaction is rolled back and the whole batch falls back to that.
// A Writer commits the batches through package ordered.
package write

import (
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
)

// Options say what a row does to the table. Their columns are the table's.
type Options struct {
	Key           []*catalog.Column // none: every row is inserted
	Newer         *catalog.Column
	SkipKnown     bool // leave the stored row of a known key alone
	OnMissing     OnMissing
	UpdateColumns []*catalog.Column // none: all that the input supplies
	OnUpdate      []Assignment
	UpdateIf      string // SQL over old and new
	// Within limits a deletion to the rows whose values for these columns the input has.
	Within []*catalog.Column
	// SoftDelete, unless nil, is the column that is set in place of deleting a row.
	SoftDelete *catalog.Column
	// History, unless nil, keeps every version of a row.
	History *History

	// ReportKeys asks for the keys of inserted rows.
	ReportKeys bool
	// KeepDeleted names the columns of deleted rows to keep for ReadDeleted. Nil keeps no row.
	KeepDeleted []string
	// LooksUpItself is true when a lookup's parents are rows of the table.
	LooksUpItself bool
	// RowWiseOnly turns every fast path off.
	RowWiseOnly bool

	// Connections is the most batches to write side by side.
	Connections int
	// RoundTrip is the link's delay.
	RoundTrip time.Duration
	// CallersTx is true inside a transaction that is not ours.
	CallersTx bool
	// MayReplicate is true when the role may set session_replication_role.
	MayReplicate bool
	// StandIns, in a dry run, replace the defaults that draw ids.
	StandIns map[*catalog.Column]string
	// StandInView, in a dry run, takes the rows of a view whose table has more such defaults.
	StandInView string
	// DryRun leaves sequences alone.
	DryRun bool
}

// OnMissing says what becomes of a row whose key the table lacks.
type OnMissing uint8

// The choices of OnMissing.
const (
	InsertMissing OnMissing = iota
	SkipMissing
	RejectMissing
)

// An Assignment gives a column its value on update.
type Assignment struct {
	Column *catalog.Column
	SQL    string // over old and new
}

// A Verdict is what became of a row. The numbers appear in generated SQL.
type Verdict uint8

// The verdicts.
const (
	undecided Verdict = iota
	Inserted
	Updated
	Unchanged
	Stale
	Skipped
	Rejected

	// unwritable is the server's answer for an update that the statement which
	// asked cannot make.
	unwritable
)
