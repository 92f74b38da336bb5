package poll

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
)

const (
	// mostOpen lists are begun and not ended. Half of them fill a batch while the others are fetched.
	mostOpen = 256
	// A page waits for others to share its commit, up to these limits.
	linger     = 250 * time.Millisecond
	batchBytes = 8 << 20
)

// A family is the lists of one run with --for-each. Each has a goroutine, and hands its pages to
// the one that has the load, which writes those of many lists together.
type family struct {
	*run
	parents  parents
	template *api.Template
	named    []int // the query's columns that the options name

	slots      chan struct{} // has one for each list that may ask the API
	deliveries chan delivery
	ended      chan *child
	readers    sync.WaitGroup

	// These belong to the goroutine that has the load.
	open     map[*list]*child
	begun    bool // every list is
	waiting  []delivery
	places   places
	failures failures
	partial  map[int64]bool // the rows whose lists may have items that were not stored
}

func newFamily(r *run, j journal.List) *family {
	f := &family{
		run: r, slots: make(chan struct{}, r.opts.API.SideBySide()), deliveries: make(chan delivery, mostOpen), ended: make(chan *child, mostOpen),
		open: make(map[*list]*child), partial: make(map[int64]bool), failures: failures{run: r},
	}
	f.places = places{opts: &r.opts, journal: &journal.Lists{List: j, Reader: f}}
	return f
}

// feed hands the engine the pages of all lists.
func (f *family) feed(ctx context.Context, load *engine.Load) error {
	defer f.parents.rows.Close()
	if err := f.prepare(ctx, load); err != nil {
		return err
	}
	if err := f.pour(ctx); err != nil {
		return err
	}
	if load.Table() == nil {
		f.warnIfUncreated()
		return nil
	}
	whole, partial := func(row int64) bool { return !f.partial[row] }, func(row int64) bool { return f.partial[row] }
	return load.Scope(ctx, f.parents.columns, f.parents.where(whole), f.parents.where(partial))
}

func (f *family) prepare(ctx context.Context, load *engine.Load) (err error) {
	if f.parents.columns, f.template, err = f.readTemplate(ctx, load.Session()); err != nil {
		return err
	}
	if err := f.run.open(ctx, load); err != nil {
		return err
	}
	if err := load.CheckScope(f.parents.columns); err != nil {
		return err
	}
	var named []string
	for _, table := range f.opts.Each() {
		named = slices.Concat(named, shape.FieldsNamed(table), table.DeleteWithin)
	}
	for i, column := range f.parents.columns {
		if slices.ContainsFunc(named, func(name string) bool { return source.SameName(name, column) }) {
			f.named = append(f.named, i)
		}
	}
	return f.parents.read(ctx, load.Session(), f.opts.ForEach)
}

// pour reads all lists, and writes their pages as they come.
func (f *family) pour(ctx context.Context) error {
	reading, stop := context.WithCancel(ctx)
	defer func(start time.Time) {
		stop()
		f.readers.Wait()
		for l := range f.open {
			f.count(l)
		}
		f.result.FetchSeconds = time.Since(start).Seconds()
	}(time.Now())

	var lingering <-chan time.Time
	for due := false; ; {
		if err := f.begin(reading); err != nil {
			return err
		}
		if len(f.open) == 0 {
			return f.places.save(ctx)
		}
		if due && len(f.deliveries) == 0 || len(f.waiting) == len(f.open) || f.full() {
			if err := f.writeWaiting(ctx); err != nil {
				return err
			}
			due, lingering = false, nil
		}
		select {
		case d := <-f.deliveries:
			f.waiting, due = append(f.waiting, d), due || d.urgent
			if lingering == nil && f.load.Table() != nil { // a new table gets the largest sample
				lingering = time.After(linger)
			}
		case <-lingering:
			due = true
		case c := <-f.ended:
			if err := cmp.Or(ctx.Err(), f.end(c)); err != nil {
				return err
			}
		}
	}
}

func (f *family) full() bool {
	var size int64
	for _, d := range f.waiting {
		for _, page := range d.pages {
			size += page.Size()
		}
	}
	return len(f.waiting) >= mostOpen/2 || size >= batchBytes
}

// begin starts on further lists, if there is room for enough to be worth a look at the ledger.
func (f *family) begin(ctx context.Context) error {
	for !f.begun && len(f.open) <= mostOpen*3/4 {
		children, err := f.nextChildren(mostOpen - len(f.open))
		if err == nil {
			err = f.places.recall(ctx, children)
		}
		if err != nil {
			return err
		}
		for _, c := range children {
			if c.last != nil && f.opts.Each().Appends() {
				f.partial[c.row] = true
				f.warnings.Add(report.Warning{Code: "list_read_before",
					Message: "a list that was read before is passed over, since " + journal.RepeatsItems + "; " + journal.RepeatsItemsHint})
				continue
			}
			f.open[c.list] = c
			f.readers.Go(func() {
				c.err = c.read(ctx)
				f.ended <- c // it has room for every open list
			})
		}
	}
	return nil
}

// nextChildren returns the lists of at most n further rows. A row that makes no request fails at once.
func (f *family) nextChildren(n int) (children []*child, err error) {
	for len(children) < n {
		values, row, err := f.parents.next()
		if f.begun = values == nil; f.begun {
			return children, err
		}
		f.result.Lists++
		c := &child{list: f.newList(), family: f, row: row, parent: source.Given{Names: f.parents.columns, Values: values}}
		if c.client, c.err = f.template.List(row, values); c.err == nil {
			children = append(children, c)
		} else if err := f.end(c); err != nil {
			return nil, err
		}
	}
	return children, nil
}

// writeWaiting commits the waiting pages, and lets their lists go on.
func (f *family) writeWaiting(ctx context.Context) error {
	var inputs []source.Input
	for _, d := range f.waiting {
		for _, page := range d.pages {
			inputs, f.writing = append(inputs, childPage{page, d.child.parent}), append(f.writing, listPage{page, d.child.list})
		}
	}
	if f.load.Table() == nil {
		all := f.begun && len(f.waiting) == len(f.open) && !slices.ContainsFunc(f.waiting, func(d delivery) bool { return !d.child.pager.Ended() })
		if err := f.create(ctx, inputs, all); err != nil {
			return err
		}
	}
	if err := f.load.Write(ctx, inputs...); err != nil {
		return err
	}
	for _, d := range f.waiting {
		close(d.written)
	}
	f.waiting, f.writing = nil, nil
	return f.places.save(ctx)
}

// end takes note of a list that is read, or has failed. An error stops the run.
func (f *family) end(c *child) error {
	delete(f.open, c.list)
	f.count(c.list)
	f.places.keep(c)
	if c.err != nil || c.rejected != nil {
		f.partial[c.row] = true
	}
	if c.stopped == PageLimit || f.result.Stopped == End {
		f.result.Stopped = c.stopped
	}
	return f.failures.note(c)
}
