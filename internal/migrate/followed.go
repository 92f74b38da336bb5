package migrate

import (
	"context"
	"math"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// storedRows returns the source's rows that the table should have as they are, translated. It calls see
// with each one's item. A row that the inventory does not have so is a bad row if strict, and is else left out.
func (f *follower) storedRows(ctx context.Context, phase spec.Phase, strict bool, see func(*ledger.Item)) (*input, error) {
	header, rows, err := f.run.source.read(ctx, f.stream)
	t := translator{stream: f.stream}
	var content []byte
	var read int64
	return &input{header: header, next: func() (*record.Record, error) {
		for {
			rec, err := rows.Next()
			if err != nil {
				return nil, err
			}
			read++
			f.run.source.showEvery(f.stream, phase, read)
			content, rec.More = rec.AppendContent(content[:0]), false
			now, keyed := f.itemizer.item(rec, content)
			e := f.index.Get(now.Key)
			switch {
			case !keyed, e.Aside, e.State == ledger.Matched, e.State == ledger.Skipped:
				continue
			case e.State.InTable() && e.Source == now.Source:
			case !strict || f.keyless.rows > 0: // which may repeat a key
				continue
			default:
				rec.Bad = report.BadRowf("it was not migrated")
			}
			see(&e.Item)
			return rec, t.translateAs(rec, e.Target)
		}
	}}, err
}

// compareFollowed sums up both sides by key. After a catch-up it leaves out the rows that the application has changed.
func (c *comparison) compareFollowed(ctx context.Context) error {
	f := c.follower
	var digests []uint32 // of the rows that are read, and not yet compared
	in, err := f.storedRows(ctx, "verifying", true, func(it *ledger.Item) { digests = append(digests, it.Stored) })
	if err != nil {
		return err
	}
	return convertRows(ctx, c.sess, c.table, c.options, in, math.MaxInt64, func(draft *shape.Draft) error {
		b, err := draft.Complete(ctx)
		if err != nil {
			return err
		}
		err = c.addFollowed(ctx, b, digests)
		digests = slices.Delete(digests, 0, len(b.Rows))
		return err
	})
}

func (c *comparison) addFollowed(ctx context.Context, b *record.Batch, digests []uint32) error {
	d := c.follower.digester
	d.turnTo(b)
	var rows []int
	for row := range b.Rows {
		if b.Good(row) {
			rows = append(rows, row)
		}
	}
	var found, changed int64
	var buffer [8]byte
	add := func(sums *checksums, row int, values [][]byte) {
		for i, column := range c.columns {
			if at := slices.Index(d.columns, column); at >= 0 && normalises(column) {
				sums.add(i, normal(column, values[at], &buffer), row)
			}
		}
	}
	err := c.sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		return fetch(ctx, tx, c.table, c.stream.key.columns, b, rows, selected(d.columns), func(row int, values [][]byte) {
			if found++; c.lenient && digests[row] != 0 && digests[row] != d.sum(values) {
				changed++
				return
			}
			add(&c.target, row, values)
			add(&c.source, row, d.pick(b, row, d.places))
		})
	})
	c.target.rows += found - changed
	if c.lenient {
		changed += int64(len(rows)) - found
	}
	c.source.rows, c.changed = c.source.rows+int64(len(b.Rows))-changed, c.changed+changed
	return err
}

// normalises reports whether normal gives the same for a column's value in a batch and in the table.
func normalises(c *catalog.Column) bool { return c.Wire().Canonical() || c.Type.Element == nil }
