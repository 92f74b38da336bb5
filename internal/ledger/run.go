package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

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
	Stopped          string

	writer int64 // what this process signs its checkpoints with
	signed int64 // what the checkpoint was signed with
}

const runColumns = `
	id, kind, target::oid, target_name, inputs, settings, head, reload, started_at, updated_at, finished_at IS NOT NULL, void,
	coalesce(stopped, ''), writer, position, digest, witness, left_out, inputs_begun, rejects_start, rejects_size, rejects_sum,
	inserted, updated, unchanged, stale, skipped, rejected, deleted`

func scanRun(row pgx.CollectableRow) (*Run, error) {
	r := &Run{writer: rand.Int64()}
	var settings, head, digest, leftOut int64
	c := &r.Counts
	err := row.Scan(&r.ID, &r.Kind, &r.Target, &r.TargetName, &r.Inputs, &settings, &head, &r.Reload, &r.Started, &r.Updated, &r.Finished, &r.Void,
		&r.Stopped, &r.signed, &r.Position, &digest, &r.Witness, &leftOut, &r.InputsBegun, &r.RejectsStart, &r.RejectsSize, &r.RejectsSum,
		&c.Inserted, &c.Updated, &c.Unchanged, &c.Stale, &c.Skipped, &c.Rejected, &c.Deleted)
	r.Settings, r.Head, r.Digest, r.LeftOut, c.Read = uint64(settings), uint64(head), uint64(digest), uint64(leftOut), r.Position
	c.Resumed = c.Read - c.Inserted - c.Updated - c.Unchanged - c.Stale - c.Skipped - c.Rejected
	return r, err
}

// Lock returns the prelude of a transaction during which no other process
// starts a run of the same load.
func (l Load) Lock() session.Prelude {
	return session.Prelude{Script: fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", (l.Head^l.Settings^uint64(l.Target))>>1)}
}

// Related returns, latest first, the runs into the same table that l may
// continue or repeat. Those are unfinished ones with the same first row or that
// had begun one of its inputs, by name or as begun says; and, if asked, finished ones that stored rows and
// have the same first row, or rejected rows of the same file.
func (l Load) Related(ctx context.Context, tx *session.Tx, finished bool, begun []int64) ([]*Run, error) {
	const most = 100
	runs, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT `+runColumns+` FROM pgpour.run
		WHERE target = $1::oid AND kind = 'files' AND NOT void AND (cardinality(inputs) = 1 AND inputs <@ $8::text[]) IS NOT TRUE AND CASE
			WHEN finished_at IS NULL THEN head = $2::int8 OR inputs[:inputs_begun] && $3::text[] OR id = ANY ($9::int8[])
			ELSE $4::bool AND settings = $5::int8 AND position > rejected
				AND (head = $2::int8 OR rejected > 0 AND samples && $7::int8[] AND inputs && $3::text[]) END
		ORDER BY id DESC LIMIT $6::int`,
		l.Target, int64(l.Head), l.Inputs, finished, int64(l.Settings), most, l.Samples, l.Beside, begun), scanRun)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return runs, nil
}

// Start records a new run of l, in place of the given earlier ones.
func (l Load) Start(ctx context.Context, tx *session.Tx, replaces []int64) (*Run, error) {
	run, err := pgx.CollectOneRow(tx.Query(ctx, `
		WITH replaced AS (UPDATE pgpour.run SET void = true WHERE id = ANY ($6::int8[])),
		named AS (UPDATE pgpour.file SET outdated = true WHERE target = $1::oid AND (name = ANY ($3::text[]) OR path = ANY ($12::text[])) AND NOT outdated)
		INSERT INTO pgpour.run (target, target_name, inputs, settings, head, samples, reload, kind, head_sizes, head_sums, first_xid, writer)
		VALUES ($1::oid, $2::text, $3::text[], $4::int8, $5::int8, $7::int8[], $8::bool, $9::text, $10::int8[], $11::bytea[], pg_current_xact_id()::xid, 0)
		RETURNING `+runColumns,
		l.Target, l.TargetName, l.Inputs, int64(l.Settings), int64(l.Head), replaces, l.Samples, l.Reload, string(l.Kind), l.HeadSizes, l.HeadSums, l.Paths), scanRun)
	if err != nil {
		return nil, fmt.Errorf("start a run in the ledger: %w", err)
	}
	return run, nil
}

// Advance moves the run's checkpoint, provided that it is still at position
// from. The run stays locked until tx ends.
func (r *Run) Advance(ctx context.Context, tx *session.Tx, from int64, to record.Checkpoint) error {
	// The savepoint gives the row a later xmin than any of the batch's rows has: see LastXID.
	results, err := tx.Results(ctx, "SAVEPOINT pgpour_run;"+r.advanceSQL(from, to)+"; RELEASE pgpour_run")
	if err != nil {
		return fmt.Errorf("move the checkpoint: %w", err)
	}
	if results[1].CommandTag.RowsAffected() == 0 {
		return fenced()
	}
	return nil
}

// AdvanceUnfenced is Advance for a run that no other process takes up. It costs
// no round trip.
func (r *Run) AdvanceUnfenced(tx *session.Tx, from int64, to record.Checkpoint) {
	tx.Defer(r.advanceSQL(from, to))
}

func (r *Run) advanceSQL(from int64, to record.Checkpoint) string {
	c := to.Counts
	return fmt.Sprintf(`
		UPDATE pgpour.run
		SET (writer, position, digest, witness, left_out, inputs_begun, rejects_start, rejects_size, rejects_sum,
		     inserted, updated, unchanged, stale, skipped, rejected, updated_at, finished_at, stopped)
		  = (%d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, clock_timestamp(), NULL, NULL)
		WHERE id = %d AND position = %d`,
		r.writer, to.Position, int64(to.Digest), to.Witness, int64(to.LeftOut), to.InputsBegun, to.RejectsStart, to.RejectsSize, to.RejectsSum,
		c.Inserted, c.Updated, c.Unchanged, c.Stale, c.Skipped, c.Rejected, r.ID, from)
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
// any commit that was under way. This process had committed up to position.
func (r *Run) Recover(ctx context.Context, tx *session.Tx, position int64) (record.Checkpoint, error) {
	now, err := pgx.CollectOneRow(tx.Query(ctx,
		`SELECT `+runColumns+` FROM pgpour.run WHERE id = $1::int8 FOR UPDATE`, r.ID), scanRun)
	switch {
	case errors.Is(err, pgx.ErrNoRows), err == nil && now.Position < position:
		return record.Checkpoint{}, report.Failuref("the server came back without rows that it had committed").
			Try("run the same command again, which goes on from what the server has")
	case err != nil:
		return record.Checkpoint{}, fmt.Errorf("read the checkpoint: %w", err)
	case now.Position > position && now.signed != r.writer:
		return record.Checkpoint{}, fenced()
	}
	return now.Checkpoint, nil
}

// Finish records that the run has loaded all of its input, which ends at
// position, and has deleted so many rows.
func (r *Run) Finish(ctx context.Context, tx *session.Tx, position, deleted int64, inputs []string) error {
	found, err := tx.Exec(ctx, `
		UPDATE pgpour.run
		SET finished_at = clock_timestamp(), updated_at = clock_timestamp(), stopped = NULL,
		    deleted = deleted + $3::int8, inputs = $4::text[], writer = $5::int8
		WHERE id = $1::int8 AND position = $2::int8`, r.ID, position, deleted, inputs, r.writer)
	if err != nil {
		return fmt.Errorf("finish the run in the ledger: %w", err)
	}
	if found == 0 {
		return fenced()
	}
	return nil
}

// Stop records why the run stopped short at position. The reason must not
// quote the input.
func (r *Run) Stop(ctx context.Context, tx *session.Tx, position int64, reason string) error {
	_, err := tx.Exec(ctx, `
		UPDATE pgpour.run SET stopped = $3::text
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

// Runs returns the latest runs, latest first: of one table, or of all for 0.
// Unfinished runs that could resume are listed whatever the limit.
func Runs(ctx context.Context, tx *session.Tx, target uint32, limit int) ([]*Run, error) {
	return pgx.CollectRows(tx.Query(ctx, `
		WITH runs AS (SELECT * FROM pgpour.run WHERE $1::oid IN (0, target::oid) AND kind <> 'claim')
		SELECT `+runColumns+` FROM runs
		WHERE id IN (SELECT id FROM runs ORDER BY id DESC LIMIT $2::int) OR finished_at IS NULL AND NOT void AND kind <> 'list'
		ORDER BY id DESC`, target, limit), scanRun)
}

// Forget voids the history of a table, provided that condition, an SQL
// expression, holds in the same snapshot. Runs that have stored nothing yet
// are left alone: they may be under way.
func Forget(ctx context.Context, tx *session.Tx, target uint32, condition string) error {
	_, err := tx.Exec(ctx, `
		WITH files AS (DELETE FROM pgpour.file WHERE target = $1::oid AND `+condition+`),
		     claims AS (DELETE FROM pgpour.run WHERE kind = 'claim' AND target = $1::oid AND `+condition+`)
		UPDATE pgpour.run SET void = true
		WHERE target = $1::oid AND NOT void AND `+condition+`
		  AND (inserted + updated + unchanged + stale > 0 OR finished_at IS NOT NULL OR stopped IS NOT NULL)`, target)
	if err != nil {
		return fmt.Errorf("forget the history of an empty table: %w", err)
	}
	return nil
}
