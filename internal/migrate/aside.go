package migrate

import (
	"cmp"
	"context"
	"io"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// setAside has the engine deal with the rows that are left, as it does with any bad row.
func (c *catchUp) setAside(ctx context.Context) error {
	for _, f := range c.followers {
		if f.left()+f.keyless.rows == 0 {
			continue
		}
		if err := f.setAside(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) setAside(ctx context.Context) error {
	var bad queue
	defer func() { bad.close() }()
	if err := f.listBad(&bad); err != nil {
		return err
	}
	next := func() (*record.Record, error) { return nil, io.EOF }
	if bad.file != nil {
		bad.file.Seek(spool.Offset{})
		next = bad.file.Next
	}
	o := f.options
	o.Key, o.OnMissing = f.key.names(), ""
	res, err := engine.Run(ctx, f.run.sess, engine.Job{
		Options: o, Inputs: []source.Input{&input{header: f.header, next: next}}, Journal: journal.RejectsOnly{}, RejectedBeside: f.run.rejectedBeside(f.stream) + f.result.RejectedEarlier,
	})
	f.result.Add(res)
	if f.result.RejectsFile = res.RejectsFile; err != nil {
		return f.explain(err)
	}
	return f.markAside(ctx, res.Rejected)
}

// listBad adds the rows that are left, with their new ids. It only counts those that an earlier run set aside.
func (f *follower) listBad(bad *queue) error {
	t := translator{stream: f.stream}
	add := func(rec *record.Record, earlier bool) error {
		if earlier {
			f.countEarlier(1)
			return nil
		}
		return bad.add(rec)
	}
	err := f.keyless.each(func(rec *record.Record) error {
		if f.idField != none {
			t.refuse(rec, f.idField, nil)
		}
		if len(rec.Values) == 0 {
			return add(rec, false)
		}
		return cmp.Or(t.translateRefs(rec), add(rec, false))
	})
	for _, rows := range f.pending {
		err = cmp.Or(err, rows.each(func(rec *record.Record) error {
			now, _ := f.itemizer.item(rec, rec.AppendContent(nil))
			was := f.index.Get(now.Key)
			return cmp.Or(t.translateAs(rec, was.Target), add(rec, was.Aside && was.Source == now.Source))
		}))
	}
	return cmp.Or(err, f.blocked.each(func(rec *record.Record) error { return add(rec, rec.Skipped) }))
}

// markAside records which changes were set aside, so that a later catch-up tries them again and does not stop at them.
func (f *follower) markAside(ctx context.Context, rejected int64) (err error) {
	r := result{Counts: report.Counts{Rejected: rejected}}
	add := func(e inventory.Entry, digest uint64) error {
		earlier := e.Aside && e.Source == digest
		if e.Aside, e.Source, e.Version = true, digest, 0; e.State == ledger.Awaited {
			e.State = ledger.Rejected
		}
		if f.put(&e.Item, e.Seen); earlier {
			return nil
		}
		if r.items = append(r.items, e.Item); len(r.items) < mostChunkRows {
			return nil
		}
		full := r
		r = result{}
		return f.note(ctx, full)
	}
	for _, rows := range f.pending {
		err = cmp.Or(err, rows.each(func(rec *record.Record) error {
			now, _ := f.itemizer.item(rec, rec.AppendContent(nil))
			return add(f.index.Get(now.Key), now.Source)
		}))
	}
	for e := range f.index.Unseen() {
		if err == nil && e.InSource() {
			err = add(e, 0)
		}
	}
	if err != nil {
		return err
	}
	return f.note(ctx, r)
}
