package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A poll with --for-each has a place for each of its lists. They count as long as the
// poll's own row does, which therefore belongs to the latest run from its start.

// A ListID tells one of a poll's lists from the others.
type ListID [sha256.Size]byte

// ListProgress is the place of one list.
type ListProgress struct {
	ID ListID
	Progress
}

// TakeOver makes the poll's places a new run's. Last is the poll's progress, or nil if they no longer hold.
func (p Poll) TakeOver(ctx context.Context, tx *session.Tx, run int64, last *Progress) error {
	if last == nil {
		if err := p.Reset(ctx, tx); err != nil {
			return err
		}
	} else if last.Gap { // nothing tells which lists that run was at
		tx.Queue(`UPDATE pgpour.poll_list SET gap = true WHERE target = $1::oid AND poll = $2::bytea AND NOT gap`, p.Target, p.List[:]).
			To("note an unfinished poll in the ledger")
	}
	return p.Save(ctx, tx, run, Progress{Gap: true})
}

// Places returns the places of those lists that have one.
func (p Poll) Places(ctx context.Context, tx *session.Tx, lists []ListID) (map[ListID]Progress, error) {
	places := make(map[ListID]Progress)
	var id []byte
	var place Progress
	_, err := pgx.ForEachRow(tx.Query(ctx, `
		SELECT list, marks, since, gap FROM pgpour.poll_list WHERE target = $1::oid AND poll = $2::bytea AND list = ANY ($3::bytea[])`,
		p.Target, p.List[:], asBytes(lists)), []any{&id, &place.Marks, &place.Since, &place.Gap}, func() error {
		places[ListID(id)] = place
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the lists' progress from the ledger: %w", err)
	}
	return places, nil
}

// SavePlaces queues what Save does for the poll, for some of its lists. It saves
// nothing if the poll was reset meanwhile.
func (p Poll) SavePlaces(tx *session.Tx, places []ListProgress) {
	var lists, marks [][]byte
	var since []string
	var gaps []bool
	for _, place := range places {
		lists, marks, since, gaps = append(lists, place.ID[:]), append(marks, place.Marks), append(since, place.Since), append(gaps, place.Gap)
	}
	tx.Queue(`
		INSERT INTO pgpour.poll_list AS l
		SELECT DISTINCT ON (new.list) p.target, p.list, new.*
		FROM pgpour.poll AS p, unnest($3::bytea[], $4::bytea[], $5::text[], $6::bool[]) AS new (list, marks, since, gap)
		WHERE p.target = $1::oid AND p.list = $2::bytea
		ON CONFLICT (target, poll, list) DO UPDATE SET marks = coalesce(excluded.marks, l.marks), since = excluded.since, gap = excluded.gap`,
		p.Target, p.List[:], lists, marks, since, gaps).To("save the lists' progress in the ledger")
}

// ForgetPlaces queues what Reset does for the poll, for some of its lists.
func (p Poll) ForgetPlaces(tx *session.Tx, lists []ListID) {
	tx.Queue(`DELETE FROM pgpour.poll_list WHERE target = $1::oid AND poll = $2::bytea AND list = ANY ($3::bytea[])`, p.Target, p.List[:], asBytes(lists)).
		To("forget the lists' progress")
}

func asBytes(lists []ListID) [][]byte {
	all := make([][]byte, len(lists))
	for i := range lists {
		all[i] = lists[i][:]
	}
	return all
}
