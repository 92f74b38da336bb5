package submission

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrNotFound is also the error for another organisation's submission.
var ErrNotFound = errors.New("no such upload")

// columns are those of a Submission, in the order of its fields.
const columns = `id, org, dataset, sender, language, file_name, size, digest, period, state, turn, attempts, confirmed_by, without_rejects, answers, events,
	rows_done, percent, findings, expired, received_at, changed_at`

// isBusy is Submission.Busy in SQL.
const isBusy = `state IN ('queued', 'checking', 'loading')`

// A Store holds the submissions. It finds one only together with its organisation.
type Store struct {
	pool     session.Pool
	files    storage.Store
	jobs     *queue.Client
	incoming sync.Map // by organisation, an *atomic.Int64 of the bytes being received
}

// NewStore returns the store in a database that database.Setup has prepared.
func NewStore(pool *pgxpool.Pool, files storage.Store) (*Store, error) {
	jobs, err := queue.NewClient(pool)
	return &Store{pool: session.Pool{Pool: pool}, files: files, jobs: jobs}, err
}

// Get returns one of org's submissions.
func (st *Store) Get(ctx context.Context, org, id string) (*Submission, error) {
	if !storedName().MatchString("upload-" + id) {
		return nil, ErrNotFound
	}
	return one(st.pool.Query(ctx, `SELECT `+columns+` FROM pgpour_portal.upload WHERE org = $1 AND id = $2`, org, id))
}

func one(rows pgx.Rows, _ error) (*Submission, error) {
	s, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Submission])
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNotFound
	}
	return s, err
}

// List returns a page of org's submissions, to one dataset or to any (""). The
// first is that with which something happened last, so they are saved from the bottom up.
func (st *Store) List(ctx context.Context, org, dataset string, offset, limit int) ([]*Submission, error) {
	rows, _ := st.pool.Query(ctx, `
		SELECT `+columns+` FROM pgpour_portal.upload WHERE org = $1 AND $2 IN ('', dataset)
		ORDER BY changed_at DESC, id OFFSET $3 LIMIT $4`, org, dataset, offset, limit) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Submission])
}

// Count returns how many submissions org has.
func (st *Store) Count(ctx context.Context, org string) (n int64, err error) {
	err = st.pool.QueryRow(ctx, `SELECT count(*) FROM pgpour_portal.upload WHERE org = $1`, org).Scan(&n)
	return n, err
}

// Changes yields those changes of a submission with a Preview that have the action, but for the first skip.
func (st *Store) Changes(ctx context.Context, s *Submission, action change.Action, skip int64) iter.Seq2[change.Change, error] {
	return s.Result.Changes.Read(ctx, st.pool, action, skip)
}

// File opens the file of a submission that is not Expired.
func (st *Store) File(ctx context.Context, s *Submission) (io.ReadCloser, error) {
	return st.files.Open(ctx, s.file())
}

// Rejects opens the rows to fix of a submission that HasRejects.
func (st *Store) Rejects(ctx context.Context, s *Submission, asWorkbook bool) (io.ReadCloser, error) {
	return st.files.Open(ctx, s.rejectsFile(asWorkbook))
}

// Waiting returns how many submissions are Busy, and for how long the first has been.
func (st *Store) Waiting(ctx context.Context) (count int64, seconds float64, err error) {
	err = st.pool.QueryRow(ctx, `
		SELECT count(*), coalesce(extract(epoch FROM now() - min(changed_at)), 0)::float8
		FROM pgpour_portal.upload WHERE `+isBusy).Scan(&count, &seconds)
	return count, seconds, err
}
