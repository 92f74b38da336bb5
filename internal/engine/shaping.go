package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A choice is the rows that --distinct keeps of some inputs. It lasts while they are read again.
type choice struct {
	*write.Distinct
	digest uint64 // of their keys
}

// choose has the shaper leave out the rows that --distinct does not keep. The first
// time, that takes a reading of the stream's keys. It must come before the shaper's Next.
func (d *destination) choose(ctx context.Context) (err error) {
	job := d.load.job
	if d.job.Distinct == "" || d.shaper.Chooses() || job.explains {
		return nil
	}
	if d.choice == nil {
		c := &choice{Distinct: d.table.target.NewDistinct(d.job.Distinct)}
		if c.digest, err = d.shaper.ReadKeys(ctx, shape.Limit{Rows: usualRows, Bytes: mostBytes}, c.Add); err == nil {
			err = c.Settle(ctx, d.load.sess)
		}
		if err != nil {
			_ = c.Close() // temporary files
			return err
		}
		d.choice = c
	}
	d.shaper.Choose(d.choice.Rows(), d.choice.digest)
	return nil
}

// dropChoice forgets the choice, before the load turns to other inputs.
func (d *destination) dropChoice() {
	if d.choice != nil {
		_ = d.choice.Close() // temporary files
	}
	d.choice = nil
}

// noteChildless has a shaper add to keys the scopes of the records that expand to no row.
func (d *destination) noteChildless(ctx context.Context, shaper *shape.Shaper, keys *write.InputKeys) error {
	if keys == nil || !d.job.Expands() || len(d.job.DeleteWithin) == 0 {
		return nil
	}
	// The writer may replace the target meanwhile, and has the session.
	target, sess := d.table.target, d.load.sess.Aside()
	return shaper.OnChildless(ctx, func(b *record.Batch) error {
		plan, err := target.Plan(b.Layout)
		if err == nil {
			b, err = write.WithLookups(ctx, sess, b)
		}
		if err != nil {
			return err
		}
		return keys.AddScopes(plan, b, len(b.Rows))
	})
}

// hasScopes reports whether the input has named any in which to delete.
func (d *destination) hasScopes() bool { return d.keys.HasScopes() || d.scopes.HasScopes() }

// seeksSiblings reports whether a row may look up another of its own record. That can
// take a batch for each, and they must still commit together.
func seeksSiblings(o spec.Options) bool {
	table, _ := catalog.ParseName(o.Table) // inspect reports a mistake
	for column, text := range o.Lookup {
		lookup, _ := shape.ParseLookup(column, text) // Check has read it
		parent, _ := catalog.ParseName(lookup.Parent)
		parts := min(len(table.Exact), len(parent.Exact))
		if o.Expands() && slices.EqualFunc(table.Exact[len(table.Exact)-parts:], parent.Exact[len(parent.Exact)-parts:], strings.EqualFold) {
			return true
		}
	}
	return false
}
