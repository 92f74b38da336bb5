// Package trail keeps who changed each row through the portal, when, and how.
//
// The values are in the blocks of the write's change.Set, which are then never swept.
// Beside them a write stores ten bytes for each row, in buckets by a hash of the row's
// key. So a large write adds a few hundred rows to an index, and finding one row's
// changes reads one bucket, which is a 256th of its organisation's marks.
package trail

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A Way is how a change came about.
type Way string

// The ways.
const (
	File Way = "file"
	Form Way = "form"
	API  Way = "api"
	// Elsewhere is any other writer, of whom nothing is known.
	Elsewhere Way = "elsewhere"
)

// An Author is who made a write, and how.
type Author struct {
	Org, Account string
	Way          Way
	Upload       string // its id, if it was one
}

// Record adds a write to the trail of each row that it changes. Tx is the write's
// own transaction, in which its set is stored. It takes no lock that another needs.
func Record(ctx context.Context, tx *session.Tx, d *dataset.Dataset, by Author, set *change.Set) error {
	if set.Total() == 0 {
		return nil
	}
	kept, err := set.OnlyStored(ctx, tx)
	if err != nil {
		return err
	}
	if kept != set.ID && by.Upload == "" { // no sweep would
		tx.Queue(`DELETE FROM pgpour_portal.change_block WHERE change_set = $1::text`, set.ID)
	}
	m := &marker{tx: tx, namer: namerOf(d, by.Org)}
	err = tx.QueryRow(ctx, `
		INSERT INTO pgpour_portal.trail (change_set, slots, org, account, way, upload)
		VALUES ($1::text, $2::text::jsonb, $3::text, $4::text, $5::text, $6::text) RETURNING id`,
		kept, queue.JSON(m.slots), by.Org, by.Account, string(by.Way), by.Upload).Scan(&m.trail)
	if err == nil {
		err = m.markAll(ctx, &change.Set{ID: kept, Fields: set.Fields, Counts: set.Counts})
	}
	if err != nil {
		return fmt.Errorf("record the trail: %w", err)
	}
	return nil
}

// A marker stores the marks of one write.
type marker struct {
	namer
	tx      *session.Tx
	trail   int64
	filling [buckets][]byte
	tuples  []byte // for COPY
}

func (m *marker) markAll(ctx context.Context, set *change.Set) error {
	const fullBucket, fullCopy = 800 * markSize, 4 << 20 // a row must fit in a page
	for _, action := range actions {
		err := set.Scan(ctx, m.tx, action, func(number int64, values [][]byte) error {
			hash := m.hash(values)
			bucket := hash % buckets
			if m.filling[bucket] = appendMark(m.filling[bucket], hash, action, number); len(m.filling[bucket]) == fullBucket {
				m.close(int(bucket))
			}
			if len(m.tuples) < fullCopy {
				return nil
			}
			return m.copy(ctx)
		})
		if err != nil {
			return err
		}
	}
	for bucket := range buckets {
		m.close(bucket)
	}
	return m.copy(ctx)
}

func (m *marker) close(bucket int) {
	if len(m.filling[bucket]) == 0 {
		return
	}
	be := binary.BigEndian
	m.tuples = be.AppendUint16(m.tuples, 3)
	for _, field := range [][]byte{be.AppendUint64(nil, uint64(m.firstBucket)+uint64(bucket)), be.AppendUint64(nil, uint64(m.trail)), m.filling[bucket]} {
		m.tuples = record.AppendField(m.tuples, field)
	}
	m.filling[bucket] = m.filling[bucket][:0]
}

func (m *marker) copy(ctx context.Context) error {
	_, err := m.tx.Copy(ctx, "pgpour_portal.trail_mark (bucket, trail, marks)", bytes.NewReader(m.tuples))
	m.tuples = m.tuples[:0]
	return err
}
