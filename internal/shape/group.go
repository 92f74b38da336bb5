package shape

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
)

// A Group makes drafts for several tables, each of the same records. All of its streams
// must be of one source.Shared, and at the same record.
type Group struct {
	Records *source.Stream // as the inputs have them
	Shapers []*Shaper
	// KeepOriginals has the drafts keep each record as it was read.
	KeepOriginals bool

	held *record.Record // read, but left for the next draft
	err  error          // what Next returns once the records before it are out
}

// Next is Shaper.Next, with records for rows. The draft has a share for each shaper.
func (g *Group) Next(ctx context.Context, limit Limit) (*Draft, error) {
	if g.err == nil {
		g.err = ctx.Err()
	}
	d := &Draft{Batch: record.NewBatch()}
	d.Shares = make([]record.Share, len(g.Shapers))
	for _, s := range g.Shapers {
		s.reading.Lock()
		defer s.reading.Unlock()
		d.shares = append(d.shares, &Draft{Batch: record.NewBatch(), shaper: s})
	}
	for g.err == nil && !d.fullOfShares(limit) {
		var fits bool
		if fits, g.err = g.peek(ctx, d); g.err != nil || !fits {
			break
		}
		g.err = g.add(ctx, d)
		if len(d.Rows) == sampleRows {
			d.reserveShares(limit)
		}
	}
	for i, share := range d.shares {
		rows := d.Shares[i].RowsBefore(len(d.Rows)) // less those of a record that an error has cut short
		if rows == 0 {
			share.Release()
			d.Shares[i], d.shares[i] = record.Share{}, nil
			continue
		}
		share.Truncate(rows)
		share.dropPlaceholders()
		share.shaper.chain(share)
		d.Shares[i] = record.Share{Batch: share.Batch, Records: d.Shares[i].Records[:rows]}
	}
	if len(d.Rows) == 0 {
		d.Release()
		return nil, g.err
	}
	return d, nil
}

// peek reads the next record, and each table's next row. It reports whether the rows
// of that record can go into the draft.
func (g *Group) peek(ctx context.Context, d *Draft) (fits bool, err error) {
	for g.held == nil && err == nil {
		if g.held, err = g.Records.Next(); err == nil && g.held.HeaderOnly {
			g.held = nil
		}
	}
	fits = true
	for i, s := range g.Shapers {
		if s.held == nil && s.err == nil {
			s.held, s.err = s.nextRow(ctx)
		}
		if s.err != nil && !errors.Is(s.err, io.EOF) {
			return false, s.err
		}
		if err == nil && s.held != nil && s.held.Ordinal == g.held.Ordinal {
			fits = fits && s.fits(d.shares[i])
		}
	}
	return fits, err
}

// add appends the record that peek has read, and its rows.
func (g *Group) add(ctx context.Context, d *Draft) error {
	rec := g.held
	g.held = nil
	var digest uint64
	for i, s := range g.Shapers {
		for share := d.shares[i]; s.held != nil && s.held.Ordinal == rec.Ordinal; {
			row := s.held
			s.held = nil
			more := row.More
			s.err = s.put(ctx, share, row)
			if s.err == nil && more {
				s.held, s.err = s.nextRow(ctx)
			}
			if s.err != nil {
				return s.err
			}
			d.Shares[i].Records = append(d.Shares[i].Records, int32(len(d.Rows)))
		}
		digest = xxh3.HashSeed(nil, digest) ^ s.digest
	}
	d.endRow(rec, digest, g.KeepOriginals)
	return nil
}

// fullOfShares is full for a draft of records. No table gets more rows than the limit allows.
func (d *Draft) fullOfShares(limit Limit) bool {
	if limit.Bytes > 0 {
		for _, share := range d.shares {
			limit.Bytes = max(limit.Bytes-share.size(), 1)
		}
	}
	return len(d.Rows) > 0 && (d.full(limit) || slices.ContainsFunc(d.shares, func(share *Draft) bool { return share.full(Limit{Rows: limit.Rows}) }))
}

// reserveShares is reserve for a draft of records, whose bytes are divided as they are so far.
func (d *Draft) reserveShares(limit Limit) {
	all, size := append(slices.Clip(d.shares), d), 0
	for _, part := range all {
		size += part.size()
	}
	for _, part := range all {
		if len(part.Rows) > 0 {
			part.reserve(Limit{Rows: limit.Rows, Bytes: limit.Bytes / size * part.size()})
		}
	}
}

// completeShares is Complete for a draft of records.
func (d *Draft) completeShares(ctx context.Context) (*record.Batch, error) {
	d.Bad = make(map[int]*report.Error)
	for i, share := range d.shares {
		if share == nil {
			continue
		}
		if _, err := share.Complete(ctx); err != nil {
			return nil, err
		}
		d.Shares[i].NoteBad(d.Bad)
	}
	return d.Batch, nil
}
