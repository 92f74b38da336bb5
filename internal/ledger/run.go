package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrFenced is wrapped by the error of a run that another process has moved.
var ErrFenced = errors.New("another process is running this load")

// Samples is how many of those a Load has at most.
const Samples = 8

// A Load identifies what a run loads.
type Load struct {
	Kind       Kind
	Target     uint32
	TargetName string
	// TableNames are those of all its tables, if it has several. Target is then the first.
	TableNames []string
	Inputs     []string
	Settings   uint64 // what the run must share with a later one to count for it
	Head       uint64 // what it is known by: for files, the digest of the first row
	// Samples are hashes of the first rows that could be converted, by which a
	// file is known after its very first row was mended. Runs do not show them.
	Samples []int64
	// Paths are the absolute ones of the local inputs.
	Paths []string
	// HeadSizes and HeadSums are of the first bytes of each input. Nor do runs show these.
	HeadSizes []int64
	HeadSums  [][]byte
	Reload    bool // it is meant to repeat earlier runs

	// Beside names the inputs that are loaded with it, each in a run of its own.
	Beside []string
}

// A Run is one load, across the processes that work on it.
type Run struct {
	ID int64
	Load
	record.Checkpoint // as it was when the run was read

	Started, Updated time.Time
	Finished, Void   bool
	Stopped          string // why it stopped short, or failed after it had finished

	// writer is what this process signs its checkpoints with. Its low bits count the
	// connections that it has lost, and the others tell it from other processes.
	writer int64
	signed int64 // what the checkpoint was signed with
}

const lostConnections = 1<<24 - 1

const runColumns = `
	id, kind, target::oid, target_name, inputs, settings, head, reload, started_at, updated_at, finished_at IS NOT NULL, void,
	coalesce(stopped, ''), writer, position, digest, witness, left_out, inputs_begun, rejects_start, rejects_size, rejects_sum,
	inserted, updated, unchanged, stale, skipped, rejected, deleted, tables`

func scanRun(row pgx.CollectableRow) (*Run, error) {
	r := &Run{writer: rand.Int64() &^ lostConnections}
	var settings, head, digest, leftOut int64
	var tables []storedTable
	c := &r.Counts
	err := row.Scan(&r.ID, &r.Kind, &r.Target, &r.TargetName, &r.Inputs, &settings, &head, &r.Reload, &r.Started, &r.Updated, &r.Finished, &r.Void,
		&r.Stopped, &r.signed, &r.Position, &digest, &r.Witness, &leftOut, &r.InputsBegun, &r.RejectsStart, &r.RejectsSize, &r.RejectsSum,
		&c.Inserted, &c.Updated, &c.Unchanged, &c.Stale, &c.Skipped, &c.Rejected, &c.Deleted, &tables)
	r.restoreTables(tables)
	r.Settings, r.Head, r.Digest, r.LeftOut, c.Read = uint64(settings), uint64(head), uint64(digest), uint64(leftOut), r.Position
	c.Resumed = c.Read - c.Inserted - c.Updated - c.Unchanged - c.Stale - c.Skipped - c.Rejected
	return r, err
}

// Lock returns the prelude of a transaction during which no other process
// starts a run of the same load.
func (l Load) Lock() session.Prelude {
	return session.Locking(fmt.Sprint((l.Head ^ l.Settings ^ uint64(l.Target)) >> 1))
}

// relatedSQL is where the runs are that Related returns, given relatedArgs.
const relatedSQL = `
	pgpour.run WHERE target = $1::oid AND kind = 'files' AND NOT void AND (cardinality(inputs) = 1 AND inputs <@ $6::text[]) IS NOT TRUE AND CASE
		WHEN finished_at IS NULL THEN head = $2::int8 OR inputs[:inputs_begun] && $3::text[] OR id = ANY ($8::int8[])
		ELSE $7::bool AND settings = $4::int8 AND position > rejected
			AND (head = $2::int8 OR rejected > 0 AND samples && $5::int8[] AND inputs && $3::text[]) END`

func (l Load) relatedArgs(finished bool, begun []int64) []any {
	return []any{l.Target, int64(l.Head), l.Inputs, int64(l.Settings), l.Samples, l.Beside, finished, begun}
}

// Related returns, latest first, the runs into the same table that l may
// continue or repeat. Those are unfinished ones with the same first row or that
// had begun one of its inputs, by name or as begun says; and, if asked, finished ones that stored rows and
// have the same first row, or rejected rows of the same file.
func (l Load) Related(ctx context.Context, tx *session.Tx, finished bool, begun []int64) ([]*Run, error) {
	runs, err := pgx.CollectRows(tx.Query(ctx, `SELECT `+runColumns+` FROM `+relatedSQL+` ORDER BY id DESC LIMIT 100`, l.relatedArgs(finished, begun)...), scanRun)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return runs, nil
}

// Start records a new run of l, in place of the given earlier ones.
func (l Load) Start(ctx context.Context, tx *session.Tx, replaces []int64) (run *Run, err error) {
	if len(replaces) > 0 {
		tx.Queue(`UPDATE pgpour.run SET void = true WHERE id = ANY ($1::int8[])`, replaces)
	}
	l.queueStart(tx, false, l.relatedArgs(false, nil), &run)
	err = tx.Flush(ctx)
	return run, err
}

// StartIfFirst queues the start of a run, which is stored in run. That stays nil,
// and nothing is recorded, if any run is Related.
func (l Load) StartIfFirst(tx *session.Tx, finished bool, begun []int64, run **Run) {
	l.queueStart(tx, true, l.relatedArgs(finished, begun), run)
}

func (l Load) queueStart(tx *session.Tx, ifFirst bool, relatedArgs []any, run **Run) {
	tx.Queue(`
		WITH started AS (
			INSERT INTO pgpour.run (target, head, inputs, settings, samples, target_name, reload, kind, head_sizes, head_sums, first_xid, writer, tables)
			SELECT $1::oid, $2::int8, $3::text[], $4::int8, $5::int8[], $9::text, $10::bool, $11::text, $12::int8[], $13::bytea[], pg_current_xact_id()::xid, 0,
			       nullif($16::text, '')::jsonb
			WHERE NOT $15::bool OR NOT EXISTS (SELECT FROM `+relatedSQL+`)
			RETURNING `+runColumns+`),
		named AS (
			UPDATE pgpour.file SET outdated = true
			WHERE target = $1::oid AND (name = ANY ($3::text[]) OR path = ANY ($14::text[])) AND NOT outdated AND EXISTS (TABLE started))
		TABLE started`,
		append(relatedArgs, l.TargetName, l.Reload, string(l.Kind), l.HeadSizes, l.HeadSums, l.Paths, ifFirst, l.storeTables(record.Checkpoint{}))...,
	).Rows(func(rows pgx.Rows) (err error) {
		if rows.Next() {
			*run, err = scanRun(rows)
		}
		return err
	}).To("start a run in the ledger")
}

// Advance queues the move of the run's checkpoint, which fails unless that is still
// at position from. The run stays locked until tx ends.
func (r *Run) Advance(tx *session.Tx, from int64, to record.Checkpoint) {
	// The savepoint gives the row a later xmin than any of the batch's rows has: see LastXID.
	tx.Queue("SAVEPOINT pgpour_run")
	queueFenced(tx, "move the checkpoint", r.advanceSQL(from, to))
	tx.Queue("RELEASE pgpour_run")
}

// AdvanceUnfenced is Advance for a run that no other process takes up.
func (r *Run) AdvanceUnfenced(tx *session.Tx, from int64, to record.Checkpoint) {
	tx.Queue(r.advanceSQL(from, to))
}

// advanceSQL finds no run once Recover has given up on the connection that it was sent by.
func (r *Run) advanceSQL(from int64, to record.Checkpoint) string {
	c := to.Counts
	return fmt.Sprintf(`
		UPDATE pgpour.run
		SET (writer, position, digest, witness, left_out, inputs_begun, rejects_start, rejects_size, rejects_sum,
		     inserted, updated, unchanged, stale, skipped, rejected, updated_at, finished_at, stopped)
		  = (%d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, clock_timestamp(), NULL, NULL)%s
		WHERE id = %d AND position = %d AND NOT (writer > %[1]d AND writer <= %[19]d)`,
		r.writer, to.Position, int64(to.Digest), to.Witness, int64(to.LeftOut), to.InputsBegun, to.RejectsStart, to.RejectsSize, to.RejectsSum,
		c.Inserted, c.Updated, c.Unchanged, c.Stale, c.Skipped, c.Rejected, r.advanceTablesSQL(to), r.ID, from, r.writer|lostConnections)
}

// queueFenced queues an update of a run. If that finds none, it is the server that
// fails, since the commit may be on its way already.
func queueFenced(tx *session.Tx, step, update string, args ...any) {
	const mark = "pgpour: another process has moved this run"
	tx.Queue(`WITH moved AS (`+update+` RETURNING id) SELECT `+session.RaiseSQL(mark)+` FROM moved HAVING count(*) = 0`, args...).
		Explain(func(err error) error {
			if session.Raised(err, mark) {
				return fenced()
			}
			return fmt.Errorf("%s: %w", step, err)
		})
}

// FirstXID and LastXID return the SQL of two transaction ids between which all of the
// run's rows were written. The first is NULL if it is not known.
func (r *Run) FirstXID() string {
	return fmt.Sprintf("(SELECT first_xid FROM pgpour.run WHERE id = %d)", r.ID)
}
func (r *Run) LastXID() string {
	return fmt.Sprintf("(SELECT xmin FROM pgpour.run WHERE id = %d)", r.ID)
}

func fenced() error {
	return &report.Error{
		Message: ErrFenced.Error() + ", so this one stopped",
		Hint:    "let the other one finish; pgpour status shows how far it is",
		Err:     ErrFenced,
	}
}

// Recover returns the checkpoint after a lost connection, having waited for
// any commit that was under way. This process had committed up to position. Once
// tx is committed, a commit that is still on its way to the server will fail.
func (r *Run) Recover(ctx context.Context, tx *session.Tx, position int64) (record.Checkpoint, error) {
	now, err := pgx.CollectOneRow(tx.Query(ctx,
		`SELECT `+runColumns+` FROM pgpour.run WHERE id = $1::int8 FOR UPDATE`, r.ID), scanRun)
	switch {
	case errors.Is(err, pgx.ErrNoRows), err == nil && now.Position < position:
		return record.Checkpoint{}, report.Failuref("the server came back without rows that it had committed").
			Try("run the same command again, which goes on from what the server has")
	case err != nil:
		return record.Checkpoint{}, fmt.Errorf("read the checkpoint: %w", err)
	case now.Position > position && now.signed&^lostConnections != r.writer&^lostConnections:
		return record.Checkpoint{}, fenced()
	}
	r.writer++
	tx.Queue(`UPDATE pgpour.run SET writer = $2::int8 WHERE id = $1::int8`, r.ID, r.writer)
	return now.Checkpoint, nil
}

// Finish queues the record that the run has loaded all of its input, which ends at
// position, and has deleted so many rows.
func (r *Run) Finish(tx *session.Tx, position, deleted int64, inputs []string) {
	queueFenced(tx, "finish the run in the ledger", `
		UPDATE pgpour.run
		SET finished_at = clock_timestamp(), updated_at = clock_timestamp(), stopped = NULL,
		    deleted = deleted + $3::int8, inputs = $4::text[], writer = $5::int8
		WHERE id = $1::int8 AND position = $2::int8`, r.ID, position, deleted, inputs, r.writer)
}

// Stop records why the run stopped short at position. The reason must not quote
// the input. An interruption does not hide a failure that the run has not got past.
func (r *Run) Stop(ctx context.Context, tx *session.Tx, position int64, reason string) error {
	_, err := tx.Exec(ctx, `
		UPDATE pgpour.run SET stopped = CASE $3::text WHEN '`+Interrupted+`' THEN coalesce(stopped, $3::text) ELSE $3::text END
		WHERE id = (SELECT id FROM pgpour.run WHERE id = $1::int8 AND position = $2::int8 AND finished_at IS NULL
		            FOR UPDATE SKIP LOCKED)`, r.ID, position, reason)
	return err
}

// Disown gives the run a digest that no input has. If the table has lost all of
// its rows, it no longer counts at all.
func (r *Run) Disown(ctx context.Context, tx *session.Tx, all bool) error {
	_, err := tx.Exec(ctx, `
		WITH claims AS (DELETE FROM pgpour.run WHERE kind = 'claim' AND target = $3::oid AND $2::bool)
		UPDATE pgpour.run SET digest = 0, void = void OR $2::bool WHERE id = $1::int8`, r.ID, all, r.Target)
	if err != nil {
		return fmt.Errorf("note in the ledger that rows are lost: %w", err)
	}
	return nil
}

// FinishedHere reports whether this process's call of Finish was committed.
func (r *Run) FinishedHere(ctx context.Context, tx *session.Tx) (finished bool, err error) {
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pgpour.run WHERE id = $1::int8 AND writer = $2::int8 AND finished_at IS NOT NULL)`,
		r.ID, r.writer).Scan(&finished)
	return finished, err
}

// Runs returns the latest runs, latest first: of one table, or of all for nil.
// Unfinished runs that could resume are listed whatever the limit.
func Runs(ctx context.Context, tx *session.Tx, table *catalog.Table, limit int) ([]*Run, error) {
	target, name := uint32(0), ""
	if table != nil {
		target, name = table.OID, table.String()
	}
	return pgx.CollectRows(tx.Query(ctx, `
		WITH runs AS (SELECT * FROM pgpour.run
			WHERE ($1::oid IN (0, target::oid) OR tables @> jsonb_build_array(jsonb_build_object('name', $3::text))) AND kind <> 'claim')
		SELECT `+runColumns+` FROM runs
		WHERE id IN (SELECT id FROM runs ORDER BY id DESC LIMIT $2::int) OR finished_at IS NULL AND NOT void AND kind <> 'list'
		ORDER BY id DESC`, target, limit, name), scanRun)
}

// Forget queues the voiding of a table's history, provided that condition, an SQL
// expression, holds in the same snapshot. Runs that have stored nothing yet
// are left alone: they may be under way.
func Forget(tx *session.Tx, table *catalog.Table, condition string) {
	forgetShares(tx, table.String(), condition)
	tx.Queue(`
		WITH files AS (DELETE FROM pgpour.file WHERE target = $1::oid AND filled IS NULL AND `+condition+`),
		     claims AS (DELETE FROM pgpour.run WHERE kind = 'claim' AND target = $1::oid AND `+condition+`)
		UPDATE pgpour.run SET void = true
		WHERE target = $1::oid AND tables IS NULL AND NOT void AND `+condition+`
		  AND (inserted + updated + unchanged + stale > 0 OR finished_at IS NOT NULL OR stopped IS NOT NULL)`, table.OID).
		To("forget the history of an empty table")
}
