package migrate

import (
	"strconv"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A translator replaces the old ids in a stream's rows. A row's new ones are valid until it is given the next.
type translator struct {
	*stream
	// stuck, unless nil, reports whether a slot of the stream's own can never be written before the row.
	stuck  func(slot int64) bool
	newIDs []byte
}

// translateAs translates a row's references, and gives it a new id if the stream renumbers.
func (t *translator) translateAs(rec *record.Record, id int64) error {
	err := t.translateRefs(rec)
	if t.renumbers() {
		rec.Values[t.idField] = t.number(id)
	}
	return err
}

func (t *translator) translateRefs(rec *record.Record) error {
	t.newIDs = t.newIDs[:0]
	for i := range t.refs {
		if r := &t.refs[i]; rec.Values[r.field].Kind != record.Null {
			if err := t.follow(rec, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// A parentRow is what became of the row that a reference leads to.
type parentRow struct {
	state ledger.State // Unknown if there is none, and Awaited if it cannot go first
	id    int64
	kept  []byte // the id of the row that it matched
}

// follow points a reference at the new id of its parent, or refuses the row.
func (t *translator) follow(rec *record.Record, r *reference) error {
	v, parent := &rec.Values[r.field], r.parent(rec)
	if parent == nil {
		t.refuse(rec, r.field, report.BadRowf("%s is %s, for which the plan names no stream", t.fields[r.by], report.Quote(rec.Values[r.by].Data)).
			Try("add it under to, or leave such rows out of the SELECT"))
		return nil
	}
	row, err := t.findParent(rec, r, parent)
	switch {
	case err != nil:
		return err
	case row.state == ledger.Awaited:
		t.refuse(rec, r.field, report.BadRowf("stream %s has no row with id %s that can go before this one: it is missing, or the references form a cycle",
			parent.Name, report.Quote(v.Data)).Try("mend the source; or, for cycles, fill the column from a further stream that has key: and on_missing: skip"))
	case row.state == ledger.Unknown:
		t.refuse(rec, r.field, report.BadRowf("stream %s has no row with id %s", parent.Name, report.Quote(v.Data)).
			Try("mend the source or the SELECT, with WHERE, NULLIF(id, 0), or LOWER on both ends of a text id"))
	case row.state == ledger.Rejected || row.state == ledger.Skipped:
		t.refuse(rec, r.field, report.BadRowf("the row of stream %s with id %s was rejected or skipped", parent.Name, report.Quote(v.Data)))
	case row.kept != nil:
		*v = record.Value{Kind: record.Cell, Data: row.kept}
	case parent.renumbers():
		*v = t.number(row.id)
	}
	return nil
}

func (t *translator) findParent(rec *record.Record, r *reference, parent *stream) (parentRow, error) {
	if parent.follower != nil {
		return t.inInventory(rec, r, parent)
	}
	return t.inMap(rec, r, parent)
}

func (t *translator) inMap(rec *record.Record, r *reference, parent *stream) (row parentRow, err error) {
	slot, err := parent.ids.Find(rec.Values[r.field].Data)
	kept, excepted := parent.exceptions.Get(slot)
	switch {
	case parent == t.stream && t.stuck(slot) && !t.isOwnID(rec, r):
		row.state = ledger.Awaited
	case slot == none:
	case excepted && kept == nil:
		row.state = ledger.Rejected
	case excepted:
		row.state, row.kept = ledger.Matched, kept
	case parent.renumbers():
		row.state, row.id = ledger.Inserted, parent.ids.NewID(slot)
	default:
		row.state = ledger.Inserted
	}
	return row, err
}

func (t *translator) inInventory(rec *record.Record, r *reference, parent *stream) (row parentRow, err error) {
	f := parent.follower
	e := f.find(rec.Values[r.field].Data)
	row.state, row.id = e.State, e.Target
	switch own := parent == t.stream; {
	case !e.Seen:
		row.state = ledger.Unknown
	case e.State == ledger.Matched && !parent.key.integer():
		row.kept = []byte(e.Kept)
	case e.State != ledger.Awaited:
	case !own:
		row.state = ledger.Rejected
	// Should a parent in the same chunk fail, its foreign key fails the child too.
	case t.isOwnID(rec, r) || f.chunked[e.Key] && r.guarded && len(t.match) == 0:
		row.state = ledger.Inserted
	}
	return row, f.index.Err()
}

func (t *translator) number(id int64) record.Value {
	start := len(t.newIDs)
	t.newIDs = strconv.AppendInt(t.newIDs, id, 10)
	return record.Value{Kind: record.Number, Data: t.newIDs[start:]}
}

// refuse makes rec a bad row because of an old id, unless it is one already. It marks
// that id, which must not pass for one of the target's if the rejects file is loaded.
func (s *stream) refuse(rec *record.Record, field int, reason *report.Error) {
	if rec.Bad == nil {
		rec.Bad, reason.Column = reason.At(s.Name, rec.Line), s.fields[field]
	}
	if v := &rec.Values[field]; v.Kind != record.Null {
		*v = record.Value{Kind: record.Cell, Data: append([]byte("old id "), v.Data...)}
	}
}
