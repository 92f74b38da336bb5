package submission

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/session"
)

var (
	// ErrNotFound is also the error for another organisation's submission.
	ErrNotFound = errors.New("no such upload")
	// ErrWrongState means that the submission's state does not allow the action.
	ErrWrongState = errors.New("the upload's state does not allow this")
)

// columns are those of a Submission, in the order of its fields.
const columns = `id, org, dataset, sender, language, file_name, size, digest, state, turn, attempts, confirmed_by, without_rejects, answers,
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

// List returns a page of org's submissions, latest first, to one dataset or to any ("").
func (st *Store) List(ctx context.Context, org, dataset string, offset, limit int) ([]*Submission, error) {
	rows, _ := st.pool.Query(ctx, `
		SELECT `+columns+` FROM pgpour_portal.upload WHERE org = $1 AND $2 IN ('', dataset)
		ORDER BY received_at DESC, id OFFSET $3 LIMIT $4`, org, dataset, offset, limit) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Submission])
}

// Overtaken reports whether a colleague's submission was applied after s's preview was made.
func (st *Store) Overtaken(ctx context.Context, s *Submission) (overtaken bool, err error) {
	err = st.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = $1 AND dataset = $2 AND state = 'done' AND changed_at > $3)`,
		s.Org, s.Dataset, s.ChangedAt).Scan(&overtaken)
	return overtaken, err
}

// Rejects opens the rows to fix of a submission that HasRejects.
func (st *Store) Rejects(ctx context.Context, s *Submission, asWorkbook bool) (io.ReadCloser, error) {
	return st.files.Open(ctx, s.rejectsFile(asWorkbook))
}

// A Delivery sums up what one organisation has sent to one dataset.
type Delivery struct {
	Org               string
	Uploads           int64 // that were applied
	Inserted, Updated int64
	Unfinished        int64
	Last              *time.Time
}

// Deliveries returns a Delivery for each organisation that is expected to send
// files or has done so. It is for supervisors alone.
func (st *Store) Deliveries(ctx context.Context, dataset string) ([]Delivery, error) {
	rows, _ := st.pool.Query(ctx, `
		SELECT o.name, count(*) FILTER (WHERE state = 'done'),
			coalesce(sum((findings->'counts'->>'inserted')::bigint) FILTER (WHERE state = 'done'), 0),
			coalesce(sum((findings->'counts'->>'updated')::bigint) FILTER (WHERE state = 'done'), 0),
			count(*) FILTER (WHERE state IN ('queued', 'checking', 'ready', 'loading')),
			max(changed_at) FILTER (WHERE state = 'done')
		FROM pgpour_portal.organisation AS o LEFT JOIN pgpour_portal.upload AS u ON u.org = o.name AND dataset = $1
		WHERE u.id IS NOT NULL OR EXISTS (SELECT FROM pgpour_portal.account AS a WHERE a.org = o.name AND NOT supervisor)
		GROUP BY o.name ORDER BY o.name`, dataset) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
}

// Waiting returns how many submissions are Busy, and for how long the first has been.
func (st *Store) Waiting(ctx context.Context) (count int64, seconds float64, err error) {
	err = st.pool.QueryRow(ctx, `
		SELECT count(*), coalesce(extract(epoch FROM now() - min(changed_at)), 0)::float8
		FROM pgpour_portal.upload WHERE `+isBusy).Scan(&count, &seconds)
	return count, seconds, err
}
