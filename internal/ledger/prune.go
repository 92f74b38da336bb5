package ledger

import "github.com/pgpour/pgpour/internal/session"

// A Kind is a kind of source, whose runs resume and are kept in their own way.
type Kind string

// The kinds.
const (
	OfFiles  Kind = "files"
	OfList   Kind = "list"
	OfStream Kind = "stream"
	// OfFailure stands for a run that never started, or was rolled back.
	OfFailure Kind = "failure"
)

// retention says how many of a table's latest runs of a kind are kept whatever
// they are, and gives the condition on which an older one, r, may go.
var retention = map[Kind]struct {
	kept  int
	spent string
}{
	// The record of loaded files outlives the runs that loaded them.
	OfFiles: {1000, `void OR finished_at IS NOT NULL`},
	// A poll keeps its last finished run, with its progress, until it has been silent for a year.
	OfList: {100, `void OR updated_at < now() - interval '1 year'
		OR finished_at IS NOT NULL AND NOT EXISTS (SELECT FROM pgpour.poll AS p WHERE p.run = r.id)`},
	// Nothing else tells that a stream's rows are migrated, or which ids they got.
	OfStream:  {100, `void`},
	OfFailure: {100, `true`},
}

// Prune queues the deletion of a table's oldest runs of one kind. It never waits for a lock.
func Prune(tx *session.Tx, target uint32, kind Kind) {
	tx.Queue(`
		WITH old AS (SELECT id FROM pgpour.run WHERE target = $1::oid AND kind = $2::text ORDER BY id DESC OFFSET $3::int),
		gone AS (
			DELETE FROM pgpour.run WHERE id = ANY (ARRAY(
				SELECT id FROM pgpour.run AS r JOIN old USING (id) WHERE `+retention[kind].spent+` FOR UPDATE OF r SKIP LOCKED))
			RETURNING id)
		DELETE FROM pgpour.stream_row WHERE run = ANY (ARRAY(TABLE gone))`, target, string(kind), retention[kind].kept).
		To("prune the ledger")
}

// PruneRepeats queues the deletion of what a repeatable load of files leaves that no later one can
// use: all but the latest hundred of its runs that are over, and the former contents of its files' names.
func (r *Run) PruneRepeats(tx *session.Tx) {
	tx.Queue(`
		WITH files AS (
			DELETE FROM pgpour.file WHERE target = $1::oid AND id = ANY (ARRAY(
				SELECT id FROM pgpour.file WHERE target = $1::oid AND settings = $2::int8 AND outdated AND name = ANY ($3::text[]) FOR UPDATE SKIP LOCKED)))
		DELETE FROM pgpour.run WHERE id = ANY (ARRAY(
			SELECT id FROM pgpour.run WHERE (void OR finished_at IS NOT NULL) AND id = ANY (ARRAY(
				SELECT id FROM pgpour.run WHERE target = $1::oid AND kind = 'files' AND settings = $2::int8 ORDER BY id DESC OFFSET 100))
			FOR UPDATE SKIP LOCKED))`, r.Target, int64(r.Settings), r.Inputs).
		To("prune the ledger")
}
