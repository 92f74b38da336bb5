package submission

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/queue"
)

// ErrFull means that an organisation's files would take more than its quota of the storage.
var ErrFull = errors.New("the organisation's storage is full")

// usedSQL sums up an organisation's files. The smallest takes a block, and rows.
const usedSQL = `
	SELECT coalesce(sum(greatest(size, 16384) + coalesce((findings->>'rejects_size')::bigint, 0)), 0)::bigint
	FROM pgpour_portal.upload WHERE org = $1 AND NOT expired`

// Receive stores a file and queues it, if its organisation's files then take at
// most quota bytes. It holds no connection while it reads. Of s it takes who
// sends what, and how; it fills in the rest.
func (st *Store) Receive(ctx context.Context, s *Submission, file io.Reader, quota int64) (err error) {
	var used int64
	if err := st.pool.QueryRow(ctx, usedSQL, s.Org).Scan(&used); err != nil {
		return err
	}
	m := &meter{incoming: &st.incoming, org: s.Org, room: quota - used, hash: xxh3.New()}
	defer func() { st.incoming.add(s.Org, -m.size) }()
	s.ID, s.State = rand.Text(), Queued
	if s.Size, err = st.files.Put(ctx, s.file(), io.TeeReader(file, m)); err != nil {
		return err
	}
	s.Digest = fmt.Sprintf("%x", m.hash.Sum128().Bytes())

	err = st.schedule(ctx, s.Org, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			INSERT INTO pgpour_portal.upload (org, id, dataset, sender, language, file_name, size, digest, confirmed_by, without_rejects, answers)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 WHERE (`+usedSQL+`) + $7::bigint <= $12`,
			s.Org, s.ID, s.Dataset, s.Sender, s.Language, s.FileName, s.Size, s.Digest, s.ConfirmedBy, s.WithoutRejects, queue.JSON(s.Answers), quota)
		if err == nil && tag.RowsAffected() == 0 {
			return ErrFull
		}
		return err
	})
	if errors.Is(err, ErrFull) { // after another error the row may have been committed
		_ = st.files.Delete(ctx, s.file()) // or it is swept
	}
	return err
}

// A meter counts and hashes a file's bytes on their way to storage.
type meter struct {
	incoming   *incoming
	org        string
	room, size int64
	hash       *xxh3.Hasher
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.incoming.add(m.org, int64(len(p))) > m.room {
		return 0, ErrFull
	}
	return m.hash.Write(p)
}

// incoming counts the bytes so far of the files being received, by organisation.
type incoming struct {
	mu    sync.Mutex
	bytes map[string]int64
}

// add returns org's new sum.
func (in *incoming) add(org string, n int64) int64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.bytes[org] += n
	return in.bytes[org]
}
