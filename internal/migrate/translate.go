package migrate

import (
	"strconv"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// translate replaces the old ids of the row that the feed last handed out.
func (f *feed) translate(rec *record.Record) error {
	f.newIDs = f.newIDs[:0]
	for i := range f.refs {
		if r := &f.refs[i]; rec.Values[r.field].Kind != record.Null {
			if err := f.follow(rec, r); err != nil {
				return err
			}
		}
	}
	if f.slot != none && f.renumbers() {
		rec.Values[f.idField] = f.number(f.ids.NewID(f.slot))
	}
	return nil
}

// follow points a reference at the new id of its parent, or refuses the row.
func (f *feed) follow(rec *record.Record, r *reference) error {
	v, parent := &rec.Values[r.field], r.parent(rec)
	if parent == nil {
		f.refuse(rec, r.field, report.BadRowf("%s is %s, for which the plan names no stream", f.fields[r.by], report.Quote(rec.Values[r.by].Data)).
			Try("add it under to, or leave such rows out of the SELECT"))
		return nil
	}
	slot, err := parent.ids.Find(v.Data)
	if err != nil {
		return err
	}
	kept, excepted := parent.exceptions.Get(slot)
	switch stuck := parent == f.stream && f.last && !f.settled.Has(slot) && !f.isOwnID(rec, r); {
	case stuck:
		f.refuse(rec, r.field, report.BadRowf("stream %s has no row with id %s that can go before this one: it is missing, or the references form a cycle",
			parent.Name, report.Quote(v.Data)).Try("mend the source; or, for cycles, fill the column from a further stream that has key: and on_missing: skip"))
	case slot == none:
		f.refuse(rec, r.field, report.BadRowf("stream %s has no row with id %s", parent.Name, report.Quote(v.Data)).
			Try("mend the source or the SELECT, with WHERE, NULLIF(id, 0), or LOWER on both ends of a text id"))
	case excepted && kept == nil:
		f.refuse(rec, r.field, report.BadRowf("the row of stream %s with id %s was rejected or skipped", parent.Name, report.Quote(v.Data)))
	case excepted:
		*v = record.Value{Kind: record.Cell, Data: kept}
	case parent.renumbers():
		*v = f.number(parent.ids.NewID(slot))
	}
	return nil
}

func (f *feed) number(id int64) record.Value {
	start := len(f.newIDs)
	f.newIDs = strconv.AppendInt(f.newIDs, id, 10)
	return record.Value{Kind: record.Number, Data: f.newIDs[start:]}
}

// refuse makes rec a bad row because of an old id. It marks that id, which must
// not pass for one of the target's if the rejects file is loaded.
func (f *feed) refuse(rec *record.Record, field int, reason *report.Error) {
	if rec.Bad == nil {
		rec.Bad, reason.Column = reason.At(f.Name, rec.Line), f.fields[field]
	}
	if v := &rec.Values[field]; v.Kind != record.Null {
		*v = record.Value{Kind: record.Cell, Data: append([]byte("old id "), v.Data...)}
	}
}
