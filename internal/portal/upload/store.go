package upload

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
)

var (
	// ErrNotFound is also the error for another organisation's upload.
	ErrNotFound = errors.New("no such upload")
	// ErrWrongState means that the upload's state does not allow the action.
	ErrWrongState = errors.New("the upload's state does not allow this")
)

// columns are those of an Upload, in the order of its fields.
const columns = `id, org, dataset, sender, language, file_name, size, digest, state, turn, attempts, confirmed_by, without_rejects, answers,
	rows_done, percent, findings, expired, received_at, changed_at`

// A Store holds the uploads. It finds one only together with its organisation.
type Store struct {
	pool  *pgxpool.Pool
	files storage.Store
	jobs  *queue.Client

	mu       sync.Mutex
	arriving map[string]int64 // bytes so far of the files being received, by organisation
}

// NewStore returns the store in a database that queue.Setup has prepared.
func NewStore(pool *pgxpool.Pool, files storage.Store) (*Store, error) {
	jobs, err := queue.NewClient(pool)
	return &Store{pool: pool, files: files, jobs: jobs, arriving: map[string]int64{}}, err
}

// Get returns one of org's uploads.
func (s *Store) Get(ctx context.Context, org, id string) (*Upload, error) {
	if !storedName().MatchString("upload-" + id) {
		return nil, ErrNotFound
	}
	return one(s.pool.Query(ctx, `SELECT `+columns+` FROM pgpour_portal.upload WHERE org = $1 AND id = $2`, org, id))
}

func one(rows pgx.Rows, _ error) (*Upload, error) {
	u, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Upload])
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNotFound
	}
	return u, err
}

// List returns a page of org's uploads, latest first, to one dataset or to any ("").
func (s *Store) List(ctx context.Context, org, dataset string, offset, limit int) ([]*Upload, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+columns+` FROM pgpour_portal.upload WHERE org = $1 AND $2 IN ('', dataset)
		ORDER BY received_at DESC, id OFFSET $3 LIMIT $4`, org, dataset, offset, limit) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Upload])
}

// Overtaken reports whether a colleague's upload was applied after u's preview was made.
func (s *Store) Overtaken(ctx context.Context, u *Upload) (overtaken bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = $1 AND dataset = $2 AND state = 'done' AND changed_at > $3)`,
		u.Org, u.Dataset, u.ChangedAt).Scan(&overtaken)
	return overtaken, err
}

// Rejects opens the rows to mend of an upload that HasRejects.
func (s *Store) Rejects(ctx context.Context, u *Upload, asWorkbook bool) (io.ReadCloser, error) {
	return s.files.Open(ctx, u.rejectsFile(asWorkbook))
}

// Confirm queues a checked upload to be applied. Repeating it changes nothing.
func (s *Store) Confirm(ctx context.Context, u *Upload, by string, withoutRejects bool) error {
	return s.change(ctx, u, func() (State, error) {
		switch {
		case u.ConfirmedBy != "" && (u.Busy() || u.State == Done):
			return "", nil
		case !u.CanConfirm(withoutRejects):
			return "", ErrWrongState
		}
		u.ConfirmedBy, u.WithoutRejects = by, withoutRejects
		return Queued, nil
	})
}

// Answer queues an upload that asks a question again, with the answer.
func (s *Store) Answer(ctx context.Context, u *Upload, answers Answers) error {
	return s.change(ctx, u, func() (State, error) {
		if !u.Asks() {
			return "", ErrWrongState
		}
		u.Answers.add(answers)
		return Queued, nil
	})
}

// Restart takes back an upload's answers, and queues it to be checked again.
func (s *Store) Restart(ctx context.Context, u *Upload) error {
	return s.change(ctx, u, func() (State, error) {
		if !u.CanRestart() {
			return "", ErrWrongState
		}
		u.Answers, u.ConfirmedBy, u.WithoutRejects = Answers{}, "", false
		return Queued, nil
	})
}

// Cancel ends an upload that is not yet applied, even while it is being loaded.
// Repeating it changes nothing.
func (s *Store) Cancel(ctx context.Context, u *Upload) error {
	return s.change(ctx, u, func() (State, error) {
		switch {
		case u.State == Cancelled:
			return "", nil
		case !u.CanCancel():
			return "", ErrWrongState
		}
		return Cancelled, nil
	})
}

// change locks u and reads it afresh, and moves it to the state that decide
// returns, if any.
func (s *Store) change(ctx context.Context, u *Upload, decide func() (State, error)) error {
	return s.queueing(ctx, u.Org, func(tx pgx.Tx) error {
		current, err := one(tx.Query(ctx, `SELECT `+columns+` FROM pgpour_portal.upload WHERE id = $1 FOR UPDATE`, u.ID))
		if err != nil {
			return err
		}
		*u = *current
		next, err := decide()
		if next == "" {
			return err
		}
		u.State = next
		_, err = tx.Exec(ctx, `
			UPDATE pgpour_portal.upload SET state = $2, confirmed_by = $3, without_rejects = $4, answers = $5,
				turn = DEFAULT, attempts = 0, rows_done = 0, percent = 0, findings = findings - 'question', changed_at = now()
			WHERE id = $1`, u.ID, u.State, u.ConfirmedBy, u.WithoutRejects, queue.JSON(u.Answers))
		return err
	})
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
func (s *Store) Deliveries(ctx context.Context, dataset string) ([]Delivery, error) {
	rows, _ := s.pool.Query(ctx, `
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

// Waiting returns how many uploads are Busy, and for how long the first has been.
func (s *Store) Waiting(ctx context.Context) (count int64, seconds float64, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT count(*), coalesce(extract(epoch FROM now() - min(changed_at)), 0)::float8
		FROM pgpour_portal.upload WHERE state IN ('queued', 'checking', 'loading')`).Scan(&count, &seconds)
	return count, seconds, err
}
