package poll

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
)

// smallList is the size up to which a list lets others ask the API while its page waits to be
// written. A larger one keeps its slot, which bounds the memory of those that are open.
const smallList = 128 << 10

// A child is the list for one row of --for-each. One goroutine reads it.
type child struct {
	*list
	family *family
	row    int64 // its number in the query
	parent source.Given
	client *api.Client
	id     ledger.ListID
	last   *ledger.Progress // nil if no run has read it

	hasSlot bool
	size    int64       // of its pages so far
	held    []*api.Page // if it is written whole or not at all
	err     error
}

// A delivery is some pages of one list, which waits until they are written.
type delivery struct {
	child   *child
	pages   []*api.Page
	urgent  bool // the list keeps others from the API meanwhile
	written chan struct{}
}

// read reads the list, and has its pages written.
func (c *child) read(ctx context.Context) error {
	defer c.leaveSlot()
	if err := c.takeSlot(ctx); err != nil {
		return err
	}
	c.started, c.write, c.client.Admit = time.Now(), c.writePage, c.takeSlot
	c.start(c.client)
	if err := c.writePasses(ctx); err != nil || len(c.held) == 0 {
		return err
	}
	return c.deliver(ctx, c.held...)
}

// takeSlot waits until the list is one of those that may ask the API.
func (c *child) takeSlot(ctx context.Context) error {
	if c.hasSlot {
		return nil
	}
	select {
	case c.family.slots <- struct{}{}:
		c.hasSlot = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *child) leaveSlot() {
	if c.hasSlot {
		<-c.family.slots
	}
	c.hasSlot = false
}

func (c *child) writePage(ctx context.Context, page *api.Page) error {
	if err := c.checkFields(page); err != nil {
		return err
	}
	c.size += page.Size()
	opts := &c.run.opts
	if !opts.writesWhole() {
		return c.deliver(ctx, page)
	}
	if c.held = append(c.held, page); c.size > opts.API.MaxBytes {
		return report.Failuref("the list is larger than the limit of %s for one that must be written whole", humanize.IBytes(uint64(opts.API.MaxBytes))).
			Try("add --key, and no --on-update that reads old, so that it is written page by page; or raise --max-reply")
	}
	return nil
}

func (c *child) deliver(ctx context.Context, pages ...*api.Page) error {
	d := delivery{child: c, pages: pages, urgent: c.size > smallList, written: make(chan struct{})}
	if !d.urgent {
		c.leaveSlot()
	}
	c.family.deliveries <- d // it has room for every open list
	select {
	case <-d.written:
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.rejected != nil && !c.run.opts.Load.KeepsRejects() {
		failure := *c.rejected
		failure.Kind = report.Failure
		return failure.Try("--rejects FILE sets bad rows aside")
	}
	return nil
}

// checkFields refuses an item that has a field of its own where the options may mean the query's column.
func (c *child) checkFields(page *api.Page) error {
	if len(c.family.named) == 0 {
		return nil
	}
	items, err := page.Items(0)
	for err == nil {
		var item *record.Record
		if item, err = items.Next(); err != nil {
			break
		}
		at := slices.IndexFunc(c.family.named, func(column int) bool { return c.parent.Overruled(column, item) })
		if at >= 0 {
			name := c.parent.Names[c.family.named[at]]
			return report.Failuref("the item and the query of --for-each have different values for %q, so it is not known which one the options mean", name).
				At(page.Name(), item.Line).Try("give the query's column another name, as in SELECT %s AS parent_%[1]s", name)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// A childPage is a page as an input, whose items have their parent's fields.
type childPage struct {
	*api.Page
	parent source.Given
}

func (p childPage) Open(_ context.Context, opts source.Options, index int) (record.Reader, error) {
	items, err := p.Items(index)
	if err != nil {
		return nil, err
	}
	return source.WithGiven(items, opts, p.parent), nil
}
