package migrate

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A removal is an entry whose row the source no longer has.
type removal struct {
	inventory.Entry
	stored  storedRow
	becomes ledger.State  // Gone or Released, once it is settled
	failure *report.Error // or why it has to wait
}

func (r *removal) open() bool { return r.becomes == ledger.Unknown && r.failure == nil }

func openOnes(chunk []*removal) (open []*removal, items []*ledger.Item, rows []storedRow) {
	for _, r := range chunk {
		if r.open() {
			open, items, rows = append(open, r), append(items, &r.Item), append(rows, r.stored)
		}
	}
	return open, items, rows
}

// remove tries to delete the rows that the source no longer has. Those that have to stay are blocked.
func (f *follower) remove(ctx context.Context) error {
	f.run.discard(f.blocked)
	if f.blocked = (queue{}); f.doomed == 0 {
		return nil
	}
	var chunk []*removal
	for e := range f.index.Unseen() {
		if !e.InSource() {
			continue
		}
		if chunk = append(chunk, &removal{Entry: e}); len(chunk) < f.chunkLimit() {
			continue
		}
		if err := f.removeChunk(ctx, chunk); err != nil {
			return err
		}
		chunk = nil
	}
	return f.removeChunk(ctx, chunk)
}

func (f *follower) removeChunk(ctx context.Context, chunk []*removal) error {
	if len(chunk) == 0 {
		return nil
	}
	defer f.pace(len(chunk), time.Now())
	done, err := f.commit(ctx, func(tx *session.Tx) (r result, err error) {
		if r.Deleted, err = f.delete(ctx, tx, chunk); err != nil {
			return r, err
		}
		for _, gone := range chunk {
			it := ledger.Item{Key: gone.Key, State: gone.becomes}
			if it.State == ledger.Released {
				it.Kept, it.Stored = gone.Kept, gone.Stored
			}
			if gone.State != ledger.Matched { // it gets its id again, should it come back
				it.Target = gone.Target
			}
			if gone.failure == nil {
				r.items = append(r.items, it)
			}
		}
		return r, nil
	})
	if err != nil {
		return fmt.Errorf("stream %s: delete rows of %s: %w", f.Name, f.table, err)
	}
	f.result.Deleted, f.doomed = f.result.Deleted+done.Deleted, f.doomed-int64(len(done.items))
	f.run.source.show(f.Name, "deleting", f.result.Deleted, f.result.Deleted+f.doomed)
	for i := range done.items {
		f.put(&done.items[i], false)
	}
	for _, r := range chunk {
		switch {
		case r.failure != nil:
			if err := f.blocked.add(f.recordOf(r)); err != nil {
				return err
			}
			continue
		case r.State == ledger.Inserted:
			mark(f.claims.unsettled, r.Target, ledger.Gone)
		}
		if r.becomes == ledger.Released || r.State == ledger.Merged && f.fills() == nil && !f.run.Undo {
			f.result.Warn(report.Warning{Code: "row_kept", Count: 1,
				Message: fmt.Sprintf("%s keeps rows that stream %s no longer has, since they are not the migration's alone", f.table, f.Name)})
		}
	}
	return nil
}

// recordOf returns a bad row that stands for a removal which has failed. It has only the old id, if that is a number.
func (f *follower) recordOf(r *removal) *record.Record {
	rec := &record.Record{Header: f.header, Values: slices.Repeat([]record.Value{{Kind: record.Null}}, len(f.fields)), Bad: r.failure.At(f.Name, 0)}
	if r.Key.Hash == 0 {
		rec.Values[f.key.fields[0]] = record.Value{Kind: record.Cell, Data: strconv.AppendInt([]byte("old id "), r.Key.Number, 10)}
	}
	rec.Skipped = deletionSetAside(r.Entry)
	return rec
}

// delete settles each removal, or says why it has to wait. It returns how many rows it deleted.
func (f *follower) delete(ctx context.Context, tx *session.Tx, chunk []*removal) (int64, error) {
	fills := f.fills()
	for _, r := range chunk {
		switch r.becomes, r.failure = ledger.Unknown, nil; {
		case r.State != ledger.Inserted && (r.State != ledger.Merged || len(fills) == 0):
			r.becomes = ledger.Gone
		case r.State == ledger.Inserted && marked(f.claims.needed, r.Target):
			r.becomes = ledger.Released
		}
	}
	if err := f.lockDoomed(ctx, tx, chunk); err != nil {
		return 0, err
	}
	if err := f.clear(ctx, tx, slices.DeleteFunc(slices.Clone(chunk), func(r *removal) bool { return r.State != ledger.Merged }), fills); err != nil {
		return 0, err
	}
	if err := f.spareReferred(ctx, tx, chunk); err != nil {
		return 0, err
	}
	open, items, rows := openOnes(chunk)
	if len(open) == 0 {
		return 0, nil
	}
	res, err := engine.Delete(ctx, tx.Session(), engine.Job{Options: spec.Options{Table: f.options.Table}}, f.digester.among(rows))
	if err != nil {
		return 0, err
	}
	if len(res.Cascades) > 0 || res.Deleted > int64(len(open)) {
		return 0, report.Failuref("that would also delete or change rows of %s, which this role cannot see or a trigger reaches", f.reached(res)).
			Try("delete those rows first, or run as a role that sees them")
	}
	left := make([]storedRow, len(open))
	if res.Deleted < int64(len(open)) {
		left, err = f.digester.lock(ctx, tx, items, "UPDATE")
	}
	for i := 0; err == nil && i < len(open); i++ {
		if open[i].becomes = ledger.Gone; left[i].digest != 0 {
			err = f.spare(ctx, tx, open[i], "a trigger, a rule or a policy keeps it")
		}
	}
	return res.Deleted, err
}

func (f *follower) reached(res engine.Result) string {
	if len(res.Cascades) == 0 {
		return f.table.String()
	}
	return phrase.List(res.Cascades, func(c report.Cascade) string { return c.Table })
}

// lockDoomed locks the rows of the open removals, and deals with those that someone else has changed.
func (f *follower) lockDoomed(ctx context.Context, tx *session.Tx, chunk []*removal) error {
	open, items, _ := openOnes(chunk)
	stored, err := f.digester.lock(ctx, tx, items, "UPDATE")
	for i := 0; err == nil && i < len(open); i++ {
		r := open[i]
		switch r.stored = stored[i]; {
		case r.stored.digest == 0:
			r.becomes = ledger.Gone
		case !r.stored.changedSince(&r.Item), f.run.Prefer == PreferSource, f.run.Undo && r.State == ledger.Inserted:
		case r.State == ledger.Merged && (f.run.Undo || f.run.Prefer == PreferTarget):
			r.becomes = ledger.Gone
		case f.run.Prefer == PreferTarget:
			r.becomes = ledger.Released
		default:
			var name string
			name, err = f.nameStored(ctx, tx, r)
			r.failure = conflict("the source has deleted the row of " + name + ", and the target has changed it")
		}
	}
	return err
}

// spare keeps a row that cannot be deleted: for good once the target's version is preferred, and until then as a failure.
func (f *follower) spare(ctx context.Context, tx *session.Tx, r *removal, cause string) error {
	if r.becomes = ledger.Unknown; f.run.releases {
		r.becomes = ledger.Released
		return nil
	}
	name, err := f.nameStored(ctx, tx, r)
	if f.run.Undo {
		r.failure = report.BadRowf("the row of %s", name).Because(report.Code(cause))
	} else {
		r.failure = report.BadRowf("the source has deleted the row of %s, but %s", name, cause).
			Try("delete or move what holds it there, or keep it with --prefer target")
	}
	return err
}

// nameStored words a locked row, as in: public.users with id 7.
func (f *follower) nameStored(ctx context.Context, tx *session.Tx, r *removal) (name string, err error) {
	value := strconv.FormatInt(r.Target, 10)
	if !f.key.integer() {
		sql := fetchSQL(f.table, f.key.columns, "concat_ws(', ', "+selected(f.key.columns)+")", "")
		_, err = tx.Binary(ctx, sql, f.key.params([]*ledger.Item{&r.Item}), func(values [][]byte) { value = report.Quote(values[1]) })
	}
	return fmt.Sprintf("%s with %s %s", f.table, phrase.List(f.key.columns, func(c *catalog.Column) string { return c.Name }), value), err
}

// fills returns nil unless the stream fills further columns of rows that another has migrated, as
// it must where two refer to each other. Then it returns those columns that can go back to their defaults.
func (s *stream) fills() (columns []*catalog.Column) {
	at := slices.IndexFunc(s.refs, func(r reference) bool {
		return len(s.key.fields) == 1 && r.field == s.key.fields[0] && r.only != nil && r.only.table.OID == s.table.OID && r.only.idColumn.Name == s.key.columns[0].Name
	})
	if at < 0 {
		return nil
	}
	owner, columns := s.refs[at].only, []*catalog.Column{}
	for _, c := range s.table.Columns {
		if s.sources[c].Fills() && !c.Generated && !c.Required() && !owner.sources[owner.table.Column(c.Name)].Fills() {
			columns = append(columns, c)
		}
	}
	return columns
}

// clear takes back what the stream has filled in.
func (f *follower) clear(ctx context.Context, tx *session.Tx, chunk []*removal, columns []*catalog.Column) error {
	open, _, rows := openOnes(chunk)
	if len(open) == 0 {
		return nil
	}
	for _, r := range open {
		r.becomes = ledger.Gone
	}
	return f.set(ctx, tx, rows, phrase.List(columns, func(c *catalog.Column) string { return c.SQL() + " = DEFAULT" }))
}

// set makes assignments to rows that are locked.
func (f *follower) set(ctx context.Context, tx *session.Tx, rows []storedRow, assignments string) error {
	_, err := tx.Exec(ctx, fmt.Sprintf("UPDATE %s AS old SET %s WHERE %s", f.table.SQL(), assignments, f.digester.among(rows)))
	return err
}
