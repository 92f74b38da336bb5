package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// A feed hands out a stream's rows in passes. Most streams need one.
// A row is put off while the row of its own stream that it refers to has not gone
// before it, and a row with a NULL to match on goes in a pass that matches nothing.
//
// The order depends on the source alone, so a rerun finds the same one.
type feed struct {
	*stream
	header     *record.Header
	rows       rowReader
	later      *spool.File  // nil until this pass puts a row off
	putOffRows int          // how many it has
	waiting    *waitingList // once there is one it is rows, and takes the place of later

	pass    int
	settled idmap.SlotSet // the rows of earlier passes
	given   bool          // this pass has handed out a row
	idle    int           // how many passes in a row have not
	last    bool          // the rows that are left can never go: they are bad

	position int64  // rows handed out, in all passes
	digest   uint64 // of those rows
	// slot is the latest row's: none if its id is bad, and its position if it needs no id.
	slot    int64
	scratch []byte
	item    ledger.Item // the latest row's; its state is Unknown if it has none

	translator translator
	itemizer   *itemizer // nil unless the stream is tracked
}

func newFeed(s *stream, header *record.Header, rows rowReader) *feed {
	f := &feed{stream: s, header: header, rows: rows}
	f.translator = translator{stream: s, stuck: func(slot int64) bool { return f.last && !f.settled.Has(slot) }}
	if s.key != nil {
		f.itemizer = newItemizer(s)
	}
	return f
}

// translate replaces the old ids of the row that was last handed out.
func (f *feed) translate(rec *record.Record) error {
	if f.slot == none || !f.renumbers() {
		return f.translator.translateRefs(rec)
	}
	f.item.Target = f.ids.NewID(f.slot)
	return f.translator.translateAs(rec, f.item.Target)
}

type rowReader interface {
	Next() (*record.Record, error)
}

// next returns the pass's next row with its old ids, or io.EOF.
func (f *feed) next() (*record.Record, error) {
	for {
		rec, err := f.rows.Next()
		if err != nil {
			return nil, err
		}
		ready, err := f.ready(rec)
		if err != nil {
			return nil, err
		}
		if ready {
			return rec, f.handOut(rec)
		}
		if err := f.putOff(rec); err != nil {
			return nil, err
		}
	}
}

// handOut gives a row its slot.
func (f *feed) handOut(rec *record.Record) (err error) {
	f.sumUp(rec)
	f.slot, f.given = f.position, true
	f.position++
	if f.ids == nil {
		return nil
	}
	if f.waiting != nil {
		f.waiting.release(rec.Values[f.idField].Data)
	}
	if f.renumbers() && f.ids.Origin == nil && f.slot >= f.ids.Slots {
		return fmt.Errorf("stream %s: %w", f.Name, idmap.ErrUncounted)
	}
	id := rec.Values[f.idField]
	if id.Kind == record.Null {
		f.slot = none
		f.refuse(rec, f.idField, report.BadRowf("the id is NULL"))
		return nil
	}
	f.slot, err = f.ids.Add(id.Data, f.slot)
	if errors.Is(err, idmap.ErrRepeated) || errors.Is(err, idmap.ErrStray) {
		f.refuse(rec, f.idField, report.BadRowf("id %s cannot be used: %v", report.Quote(id.Data), err).Try("have the SELECT return each id once"))
		return nil
	}
	return err
}

// sumUp adds a row to the digest, with the ids that its references lead to.
func (f *feed) sumUp(rec *record.Record) {
	seed := f.digest
	for i := range f.refs {
		if parent := f.refs[i].parent(rec); parent != nil {
			seed += parent.mark * uint64(2*f.refs[i].field+1)
		}
	}
	f.scratch = rec.AppendContent(f.scratch[:0])
	f.digest = xxh3.HashSeed(f.scratch, seed)
	if f.itemizer != nil {
		var keyed bool
		if f.item, keyed = f.itemizer.item(rec, f.scratch); keyed {
			f.item.State = ledger.Awaited
		}
	}
}

// nextOfAll is next, but goes on into the passes that follow.
func (f *feed) nextOfAll() (*record.Record, error) {
	for {
		rec, err := f.next()
		if err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			return rec, err
		}
		if err := f.nextPass(); err != nil {
			return nil, err
		}
	}
}

// matching reports whether this pass has the rows that can be matched.
func (f *feed) matching() bool { return len(f.nullable) == 0 || f.pass%2 == 0 }

// forOtherPass reports whether rec can be matched and this pass does not match, or the reverse.
func (f *feed) forOtherPass(rec *record.Record) bool {
	return len(f.nullable) > 0 && f.matching() == f.cannotMatch(rec)
}

// cannotMatch reports whether a row has a NULL to match on.
func (s *stream) cannotMatch(rec *record.Record) bool {
	return slices.ContainsFunc(s.nullable, func(i int) bool { return rec.Values[i].Kind == record.Null })
}

func (f *feed) ready(rec *record.Record) (bool, error) {
	if f.last {
		return true, nil
	}
	if f.forOtherPass(rec) {
		return false, nil
	}
	for i := range f.refs {
		r := &f.refs[i]
		if r.parent(rec) != f.stream || f.isOwnID(rec, r) {
			continue
		}
		// A parent in the same pass may yet be matched or rejected. If neither can
		// go unnoticed, there is no need to wait for its commit.
		slot, err := f.ids.Find(rec.Values[r.field].Data)
		if err != nil || slot == none || !f.settled.Has(slot) && (!r.guarded || len(f.match) > 0) {
			return false, err
		}
	}
	return true, nil
}

// parent returns the stream that rec's reference is to, or nil if it is NULL or
// of an unknown type.
func (r *reference) parent(rec *record.Record) *stream {
	switch {
	case rec.Values[r.field].Kind == record.Null:
		return nil
	case r.by == none:
		return r.only
	}
	return r.to[string(rec.Values[r.by].Data)]
}

func (s *stream) isOwnID(rec *record.Record, r *reference) bool {
	return bytes.Equal(rec.Values[r.field].Data, rec.Values[s.idField].Data)
}

func (f *feed) putOff(rec *record.Record) error {
	if f.waiting != nil {
		if f.forOtherPass(rec) {
			f.waiting.keep()
		}
		return nil
	}
	if f.later == nil {
		f.later, f.putOffRows = new(spool.File), 0
	}
	f.putOffRows++
	return f.later.Add(rec)
}

// nextPass turns to the rows that were put off, or returns io.EOF.
func (f *feed) nextPass() error {
	if f.later == nil && (f.waiting == nil || f.waiting.left == 0) {
		return io.EOF
	}
	f.idle++
	if f.given {
		f.idle = 0
	}
	f.given, f.last = false, f.idle > min(len(f.nullable), 1)
	f.pass++
	if f.ids != nil {
		f.settled = f.ids.Taken.Clone()
	}
	if f.waiting == nil {
		if err := f.readLater(); err != nil || f.waiting == nil {
			return err
		}
	}
	if f.last {
		f.waiting.wakeAll()
	}
	f.waiting.startPass()
	return nil
}

// readLater makes the rows that were put off those that are read.
func (f *feed) readLater() (err error) {
	next := f.later
	f.later = nil
	f.close()
	f.rows = next
	next.Seek(spool.Offset{})
	if f.pass < indexedFrom || f.putOffRows > mostIndexed || f.ids == nil {
		return nil
	}
	if f.waiting, err = newWaitingList(f.stream, next); err == nil {
		f.rows = f.waiting
	}
	return err
}

func (f *feed) close() {
	if read, ok := f.rows.(*spool.File); ok {
		_ = read.Close() // a temporary file
	}
	if f.waiting != nil {
		_ = f.waiting.rows.Close()
	}
	if f.later != nil {
		_ = f.later.Close()
	}
}
