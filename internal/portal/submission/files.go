package submission

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/queue"
)

// ErrFull means that an organisation's files would take more than its quota of the storage.
var ErrFull = errors.New("the organisation's storage is full")

// usedSQL sums up an organisation's files and changes. The smallest takes a block, and rows.
const usedSQL = `
	SELECT coalesce(sum(greatest(size, 16384) + coalesce((findings->>'rejects_size')::bigint, 0)
		+ coalesce((findings->'change_set'->>'Size')::bigint, 0)), 0)::bigint
	FROM pgpour_portal.upload WHERE org = $1 AND NOT expired`

// Receive stores a file and queues it, if its organisation's files then take at
// most quota bytes. It holds no connection while it reads. Of s it takes who
// sends what, and how; it fills in the rest. A file that comes twice in a row from one
// Form is one submission.
func (st *Store) Receive(ctx context.Context, s *Submission, file io.Reader, quota int64) (err error) {
	var used int64
	if err := st.pool.QueryRow(ctx, usedSQL, s.Org).Scan(&used); err != nil {
		return err
	}
	incoming, _ := st.incoming.LoadOrStore(s.Org, new(atomic.Int64))
	m := &meter{incoming: incoming.(*atomic.Int64), room: quota - used, hash: xxh3.New()}
	defer func() { m.incoming.Add(-m.size) }()
	s.ID, s.State = rand.Text(), Queued
	if s.Size, err = st.files.Put(ctx, s.file(), io.TeeReader(file, m)); err != nil {
		return err
	}
	s.Digest = fmt.Sprintf("%x", m.hash.Sum128().Bytes())
	s.Events = []Event{}
	if s.ConfirmedBy != "" {
		s.Events = append(s.Events, Event{WasConfirmed, s.ConfirmedBy, time.Now().UTC()})
	}

	name, twice := s.file(), false
	err = st.schedule(ctx, s.Org, func(tx pgx.Tx) error {
		if first, err := sentAlready(ctx, tx, s); err == nil {
			*s, twice = *first, true
			return nil
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
		tag, err := tx.Exec(ctx, `
			INSERT INTO pgpour_portal.upload (org, id, dataset, sender, language, file_name, size, digest, confirmed_by, without_rejects, answers, events, form, period)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $13, $14, $15 WHERE (`+usedSQL+`) + $7::bigint <= $12`,
			s.Org, s.ID, s.Dataset, s.Sender, s.Language, s.FileName, s.Size, s.Digest, s.ConfirmedBy, s.WithoutRejects, queue.JSON(s.Answers), quota,
			queue.JSON(s.Events), s.Form, s.Period)
		if err == nil && tag.RowsAffected() == 0 {
			return ErrFull
		}
		return err
	})
	if twice || errors.Is(err, ErrFull) { // after another error the row may have been committed
		_ = st.files.Delete(ctx, name) // or it is swept
	}
	return err
}

// sentAlready finds the submission that the first of two clicks made of s.
func sentAlready(ctx context.Context, tx pgx.Tx, s *Submission) (*Submission, error) {
	return one(tx.Query(ctx, `
		SELECT `+columns+` FROM pgpour_portal.upload
		WHERE id = (SELECT id FROM pgpour_portal.upload WHERE org = $1 AND sender = $2 AND $3 <> '' ORDER BY received_at DESC LIMIT 1)
			AND form = $3 AND digest = $4 AND state <> 'cancelled'`, s.Org, s.Sender, s.Form, s.Digest))
}

// A meter hashes a file's bytes on their way to storage, and counts them with
// those of the other files that its organisation is sending.
type meter struct {
	incoming   *atomic.Int64
	room, size int64
	hash       *xxh3.Hasher
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.incoming.Add(int64(len(p))) > m.room {
		return 0, ErrFull
	}
	return m.hash.Write(p)
}

// Sweep deletes the files of submissions that are older than keep, and all that was
// noted of their contents. Their counts stay, and what is in the trails of rows. Several
// processes may sweep at once.
func (st *Store) Sweep(ctx context.Context, keep time.Duration) error {
	rows, _ := st.pool.Query(ctx, `
		WITH old (old_id, old_set) AS (
			SELECT id, findings->'change_set'->>'ID' FROM pgpour_portal.upload
			WHERE NOT expired AND received_at < now() - $1::interval AND NOT `+isBusy+` FOR UPDATE SKIP LOCKED),
		blocks AS (
			DELETE FROM pgpour_portal.change_block USING old
			WHERE change_set = old_set AND NOT EXISTS (SELECT FROM pgpour_portal.trail AS t WHERE t.change_set = old_set)),
		mends AS (DELETE FROM pgpour_portal.mend_log USING old WHERE upload = old_id),
		mistakes AS (DELETE FROM pgpour_portal.mistakes USING old WHERE upload = old_id)
		UPDATE pgpour_portal.upload SET expired = true, answers = answers - 'columns',
			findings = findings - ARRAY['problems', 'question', 'reading', 'changes', 'left_out', 'change_set', 'overtaken', 'mendable', 'recalled'],
			state = CASE state WHEN 'ready' THEN 'cancelled' ELSE state END
		FROM old WHERE id = old_id
		RETURNING `+columns, keep) // CollectRows has the error
	expired, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Submission])
	if err != nil {
		return err
	}
	names, err := st.orphans(ctx, time.Now().Add(-keep-24*time.Hour))
	for _, s := range expired {
		names = append(names, s.file(), s.rejectsFile(false), s.rejectsFile(true))
	}
	for _, name := range names {
		err = errors.Join(err, st.files.Delete(ctx, name))
	}
	return err
}

// orphans returns the files from before t that no submission needs, as a crash can leave them.
func (st *Store) orphans(ctx context.Context, t time.Time) ([]string, error) {
	old, err := st.files.Before(ctx, t)
	old = slices.DeleteFunc(old, func(name string) bool { return !storedName().MatchString(name) })
	if err != nil || len(old) == 0 {
		return nil, err
	}
	rows, _ := st.pool.Query(ctx, `
		SELECT name FROM unnest($1::text[]) AS name
		WHERE NOT EXISTS (SELECT FROM pgpour_portal.upload WHERE id = substring(name FROM '^upload-([[:alnum:]]{26})') AND NOT expired)`,
		old) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
