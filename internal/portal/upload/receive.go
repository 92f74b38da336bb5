package upload

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/queue"
)

// ErrFull means that an organisation's files would take more than their share of the storage.
var ErrFull = errors.New("the organisation's storage is full")

// usedSQL sums up an organisation's files. The smallest takes a block, and rows.
const usedSQL = `
	SELECT coalesce(sum(greatest(size, 16384) + coalesce((findings->>'rejects_size')::bigint, 0)), 0)::bigint
	FROM pgpour_portal.upload WHERE org = $1 AND NOT expired`

// Receive stores a file and queues it, if its organisation's files then take at
// most share bytes. It holds no connection while it reads. Of u it takes who
// sends what, and how; it fills in the rest.
func (s *Store) Receive(ctx context.Context, u *Upload, file io.Reader, share int64) (err error) {
	var used int64
	if err := s.pool.QueryRow(ctx, usedSQL, u.Org).Scan(&used); err != nil {
		return err
	}
	a := &arrival{store: s, org: u.Org, room: share - used, hash: xxh3.New()}
	defer func() { s.arrive(u.Org, -a.size) }()
	u.ID, u.State = rand.Text(), Queued
	if u.Size, err = s.files.Put(ctx, u.file(), io.TeeReader(file, a)); err != nil {
		return err
	}
	u.Digest = fmt.Sprintf("%x", a.hash.Sum128().Bytes())

	err = s.queueing(ctx, u.Org, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			INSERT INTO pgpour_portal.upload (org, id, dataset, sender, language, file_name, size, digest, confirmed_by, without_rejects, answers)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 WHERE (`+usedSQL+`) + $7::bigint <= $12`,
			u.Org, u.ID, u.Dataset, u.Sender, u.Language, u.FileName, u.Size, u.Digest, u.ConfirmedBy, u.WithoutRejects, queue.JSON(u.Answers), share)
		if err == nil && tag.RowsAffected() == 0 {
			return ErrFull
		}
		return err
	})
	if errors.Is(err, ErrFull) { // after another error the row may have been committed
		_ = s.files.Delete(ctx, u.file()) // or it is swept
	}
	return err
}

// An arrival sees a file's bytes on their way to storage.
type arrival struct {
	store      *Store
	org        string
	room, size int64
	hash       *xxh3.Hasher
}

func (a *arrival) Write(p []byte) (int, error) {
	if a.size += int64(len(p)); a.store.arrive(a.org, int64(len(p))) > a.room {
		return 0, ErrFull
	}
	return a.hash.Write(p)
}

// arrive adds to the bytes that org is sending, and returns their sum.
func (s *Store) arrive(org string, n int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arriving[org] += n
	return s.arriving[org]
}
