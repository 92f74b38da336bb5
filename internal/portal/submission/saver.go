package submission

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/session"
)

// A Saver carries out writes of one row, each in a transaction of its own and without
// the queue. So one waits for an upload only if that has written its very row.
type Saver struct {
	sess   *session.Session
	rows   *rowstore.Store
	tables catalog.Cache
	// turns leave half of the pool to pages, and to the second connection on which a write's changes are read.
	turns *semaphore.Weighted
	// Patience is how long a write goes on trying for a row that is locked.
	Patience time.Duration
}

// NewSaver returns the saver for a database that database.Setup has prepared.
func NewSaver(pool *pgxpool.Pool, rows *rowstore.Store) *Saver {
	return &Saver{sess: session.OnPool(pool), rows: rows, turns: semaphore.NewWeighted(int64(max(pool.Config().MaxConns/2, 1))), Patience: 10 * time.Second}
}

// Save adds or changes a row, and returns it as it is stored. That has no ID if it cannot be
// found again. A write that is not saved fails with a *RefusedError, *ChangedError, *TakenError,
// *CombinedError, *ResavedError or *period.LockedError, or with ErrNotAllowed, ErrBusy or rowstore.ErrNotFound.
func (s *Saver) Save(ctx context.Context, w RowWrite) (rowstore.Row, error) {
	return s.carryOut(ctx, w, (*rowAttempt).save)
}

// Delete deletes a row. Its errors are among those of Save.
func (s *Saver) Delete(ctx context.Context, w RowWrite) error {
	_, err := s.carryOut(ctx, w, func(a *rowAttempt, ctx context.Context) (rowstore.Row, error) {
		_, err := a.delete(ctx)
		return rowstore.Row{}, err
	})
	return err
}

// TryDelete is Delete in a transaction that is rolled back. It returns how many other rows foreign keys would delete or change.
func (s *Saver) TryDelete(ctx context.Context, w RowWrite) (related int64, err error) {
	_, err = s.carryOut(ctx, w, func(a *rowAttempt, ctx context.Context) (_ rowstore.Row, err error) {
		related, err = a.delete(ctx)
		return rowstore.Row{}, cmp.Or(err, errUndo)
	})
	if errors.Is(err, errUndo) {
		return related, nil
	}
	return 0, err
}

type rowStep func(*rowAttempt, context.Context) (rowstore.Row, error)

// carryOut tries until no lock is in the way. In between it holds neither a connection nor a turn.
func (s *Saver) carryOut(ctx context.Context, w RowWrite, step rowStep) (rowstore.Row, error) {
	started := time.Now()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 400*time.Millisecond) {
		row, err := s.try(ctx, w, step)
		if !errors.Is(err, ErrBusy) && !session.Held(err) && !session.Conflict(err) {
			return row, err
		}
		if time.Since(started) > s.Patience {
			return row, ErrBusy
		}
		time.Sleep(pause)
	}
}

func (s *Saver) try(ctx context.Context, w RowWrite, step rowStep) (row rowstore.Row, err error) {
	if err := s.turns.Acquire(ctx, 1); err != nil {
		return row, err
	}
	defer s.turns.Release(1)
	ctx, stop := context.WithCancelCause(catalog.WithCache(ctx, &s.tables))
	defer stop(nil)
	impatient := s.sess.Watched(func(waitingFor string) {
		if waitingFor != "" {
			stop(ErrBusy)
		}
	})
	prelude := session.Prelude{Queued: true, Settings: []session.Setting{{Name: "DateStyle", Value: "ISO"}, {Name: "lock_timeout", Value: "20ms"}}}
	err = impatient.TransactWith(ctx, prelude, func(tx *session.Tx) (err error) {
		a := &rowAttempt{RowWrite: w, tx: tx, outside: s.sess, rows: s.rows.Of(w.Dataset, w.Org).In(tx)}
		row, err = a.once(ctx, step)
		return err
	})
	if err != nil {
		return rowstore.Row{}, cmp.Or(context.Cause(ctx), err)
	}
	return row, nil
}

// once takes a step unless the write's token has a receipt. That is written first,
// so that of two clicks the second waits for the first.
func (a *rowAttempt) once(ctx context.Context, step rowStep) (rowstore.Row, error) {
	if a.Token == "" {
		return step(a, ctx)
	}
	n, err := a.tx.Exec(ctx, `INSERT INTO pgpour_portal.receipt (org, dataset, token, digest) VALUES ($1::text, $2::text, $3::text, $4::text) ON CONFLICT DO NOTHING`,
		a.Org, a.Dataset.Name, a.Token, a.Digest())
	if err != nil {
		return rowstore.Row{}, err
	}
	if n == 0 {
		return a.repeat(ctx)
	}
	row, err := step(a, ctx)
	a.tx.Queue(`UPDATE pgpour_portal.receipt SET row_id = $4::text WHERE `+isReceipt, a.Org, a.Dataset.Name, a.Token, row.ID)
	return row, err
}

const isReceipt = `org = $1::text AND dataset = $2::text AND token = $3::text`

// repeat returns the row that the token's first write left, as it is now.
func (a *rowAttempt) repeat(ctx context.Context) (rowstore.Row, error) {
	var digest, id string
	err := a.tx.QueryRow(ctx, `SELECT digest, row_id FROM pgpour_portal.receipt WHERE `+isReceipt, a.Org, a.Dataset.Name, a.Token).Scan(&digest, &id)
	if err != nil {
		return rowstore.Row{}, err
	}
	if digest != a.Digest() {
		return rowstore.Row{}, &ResavedError{id}
	}
	return ifFound(a.rows.Get(ctx, id))
}

func ifFound(row rowstore.Row, err error) (rowstore.Row, error) {
	if errors.Is(err, rowstore.ErrNotFound) {
		return rowstore.Row{}, nil
	}
	return row, err
}

// CheckOpen returns a *period.LockedError if the write's row, or else a period by its name, is
// locked just now. It serves to warn people before they type.
func (s *Saver) CheckOpen(ctx context.Context, w RowWrite, name string) error {
	if w.Dataset.PeriodField == nil {
		return nil
	}
	return s.sess.PeekWith(ctx, session.Prelude{Queued: true, Settings: session.Portable.Settings}, func(tx *session.Tx) error {
		a := &rowAttempt{RowWrite: w, tx: tx, rows: s.rows.Of(w.Dataset, w.Org)}
		if w.Row != "" {
			return a.checkOpen(ctx)
		}
		return a.hold(ctx, name)
	})
}

// Receipt reports whether a write with the token was saved, and returns its row's id, if it has one.
func (s *Saver) Receipt(ctx context.Context, w RowWrite) (row string, saved bool, err error) {
	err = s.sess.PeekWith(ctx, session.Prelude{Queued: true}, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, `SELECT row_id FROM pgpour_portal.receipt WHERE `+isReceipt, w.Org, w.Dataset.Name, w.Token).Scan(&row)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return "", false, nil
	}
	return row, err == nil, err
}
