package migrate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/query"
)

// A scan compares the source's rows with a stream's inventory, and fills its follower's backlog.
type scan struct {
	*follower
	delta
	deletions int64         // of rows that the migration inserted
	slotless  int64         // new rows for which no id is reserved
	notes     []ledger.Item // of rows that need no writing, and whose items have changed
	content   []byte
}

// A delta counts what the source has done since. What was set aside as bad is not in it.
type delta struct{ added, changed, deleted int64 }

func (d delta) String() string {
	var parts []string
	for i, n := range []int64{d.added, d.changed, d.deleted} {
		if n > 0 {
			parts = append(parts, phrase.Count(n, "row", "rows")+[]string{" added", " changed", " deleted"}[i])
		}
	}
	return strings.Join(parts, ", ")
}

// read goes through the source's rows. Trusting is true if the plan's changed may spare it some.
func (s *scan) read(ctx context.Context, trusting bool) (err error) {
	if trusting && s.changedField != none && s.index.Len() > 0 {
		err = s.readMoved(ctx)
	} else {
		err = s.readAll(ctx, false)
	}
	if err == nil {
		err = s.flushNotes(ctx)
	}
	return err
}

func (s *scan) readAll(ctx context.Context, sifted bool) error {
	_, rows, err := s.run.source.read(ctx, s.stream)
	if err != nil {
		return err
	}
	return eachRow(rows, func(rec *record.Record) error { return s.compare(ctx, rec, sifted) })
}

const (
	keysPerQuery = 10_000
	// mostKeyBytes bounds the keys that are asked for. Beyond it, all rows are read.
	mostKeyBytes = 16 << 20
)

var errManyMoved = errors.New("many rows have moved")

// readMoved reads keys and versions, and then the rows whose versions have moved.
func (s *scan) readMoved(ctx context.Context) error {
	lists, wanted, err := s.sift(ctx)
	if errors.Is(err, errManyMoved) {
		return s.readAll(ctx, true)
	}
	db, before := s.run.source, s.scanned
	for i := 0; err == nil && i < len(lists); i++ {
		var rows *query.Rows
		rows, err = db.Query(ctx, s.Name, "SELECT * FROM "+query.Subquery(s.Select)+" WHERE ("+s.quoted(s.key.fields)+") IN ("+string(lists[i][1:])+")")
		if err == nil {
			err = eachRow(rows, func(rec *record.Record) error {
				rec.Line = 0 // its place in the stream is not known
				return s.compare(ctx, rec, true)
			})
		}
	}
	if err == nil && s.scanned-before != wanted {
		return report.Failuref("stream %s: the source returned %d rows for %d keys", s.Name, s.scanned-before, wanted).Try("leave changed out of the stream")
	}
	return err
}

func (s *scan) quoted(fields []int) string {
	return phrase.List(fields, func(field int) string { return s.run.source.Quote(s.fields[field]) })
}

// sift marks the rows that have not moved as seen. It returns the keys of the others, each after a comma.
func (s *scan) sift(ctx context.Context) (lists [][]byte, wanted int64, err error) {
	db, fields := s.run.source, slices.Concat(s.key.fields, s.itemizer.versioned)
	db.setClock(ctx, s.stream)
	rows, err := db.Query(ctx, s.Name, "SELECT "+s.quoted(fields)+" FROM "+query.Subquery(s.Select))
	if err != nil {
		return nil, 0, err
	}
	places := make([]int, len(fields))
	for i := range places {
		places[i] = i
	}
	keyPlaces, versionPlaces, size := places[:len(s.key.fields)], places[len(s.key.fields):], 0
	err = eachRow(rows, func(rec *record.Record) error {
		key, ok := s.itemizer.keyOf(rec.Values, keyPlaces)
		if !ok {
			return errManyMoved // no query by keys would return it
		}
		if s.index.SeeVersion(key, s.itemizer.version(rec.Values, versionPlaces)) {
			s.countSame()
			return nil
		}
		if wanted%keysPerQuery == 0 {
			lists = append(lists, nil)
		}
		literal := ",(" + phrase.List(rec.Values[:len(keyPlaces)], db.Literal) + ")"
		lists[len(lists)-1], wanted, size = append(lists[len(lists)-1], literal...), wanted+1, size+len(literal)
		if size > mostKeyBytes || wanted > max(s.index.Len()/5, keysPerQuery) || s.index.Get(key).Seen {
			return errManyMoved
		}
		return nil
	})
	return lists, wanted, err
}

func (s *scan) count() {
	s.scanned++
	s.run.source.showEvery(s.stream, "comparing", s.scanned)
}

func (s *scan) countSame() {
	s.count()
	s.result.Read++
	if s.run.CatchUp {
		s.result.Unchanged++
	} else {
		s.result.Resumed++
	}
}

// compare takes in one row. Sifted is true if sift may have counted it.
func (s *scan) compare(ctx context.Context, rec *record.Record, sifted bool) error {
	s.content = rec.AppendContent(s.content[:0])
	now, keyed := s.itemizer.item(rec, s.content)
	rec.More = false
	if !keyed {
		s.count()
		return s.refuseKeyless(rec, report.BadRowf("the %s is NULL", phrase.When(s.idField != none, "id")+phrase.When(s.idField == none, "key")))
	}
	was := s.index.See(now.Key)
	switch {
	case was.Seen && sifted && was.Settled() && was.Version == now.Version && now.Version != 0:
		return nil
	case was.Seen:
		s.count()
		return s.refuseRepeat(rec)
	case was.Settled() && (was.Source == now.Source || was.State == ledger.Matched):
		s.countSame()
		return s.keep(ctx, was, now)
	}
	s.count()
	inTable, again := was.State.InTable() || was.State == ledger.Released, was.Aside && was.Source == now.Source
	switch {
	case again:
	case inTable || was.State == ledger.Rejected || was.State == ledger.Skipped:
		s.changed++
	default:
		s.added++
	}
	if inTable {
		mark(s.claims.unsettled, was.Target, ledger.Awaited)
		return s.pending[changedRow].add(rec)
	}
	was.State = ledger.Awaited
	s.index.Put(&was.Item, true)
	if s.supply != nil && was.Target == 0 && !s.supply.HasSlot(was.Key) {
		s.slotless++
	}
	if s.cannotMatch(rec) {
		return s.pending[unmatchedRow].add(rec)
	}
	return s.pending[newRow].add(rec)
}

// keep deals with a row that needs no writing.
func (s *scan) keep(ctx context.Context, was inventory.Entry, now ledger.Item) error {
	if was.Source == now.Source && was.Version == now.Version {
		return nil
	}
	was.Source, was.Version = now.Source, now.Version
	s.index.Put(&was.Item, true)
	if s.notes = append(s.notes, was.Item); len(s.notes) < mostChunkRows {
		return nil
	}
	return s.flushNotes(ctx)
}

func (s *scan) flushNotes(ctx context.Context) error {
	notes := s.notes
	s.notes = s.notes[:0]
	return s.note(ctx, result{items: notes})
}

func (s *scan) refuseRepeat(rec *record.Record) error {
	if s.idField == none && len(s.options.Key)+len(s.match) > 0 {
		return report.Failuref("stream %s cannot be caught up: it has several rows with %s", s.Name, s.name(rec)).Try("have the SELECT return each key once")
	}
	return s.refuseKeyless(rec, report.BadRowf("an earlier row has %s too", s.name(rec)).Try("have the SELECT return it once"))
}

func (s *scan) refuseKeyless(rec *record.Record, reason *report.Error) error {
	if rec.Bad == nil {
		rec.Bad = reason.At(s.Name, rec.Line)
	}
	return s.keyless.add(rec)
}

// findDoomed counts the rows that the source no longer has.
func (s *scan) findDoomed() {
	for e := range s.index.Unseen() {
		if !e.InSource() {
			continue
		}
		s.doomed++
		if e.State == ledger.Inserted {
			mark(s.claims.unsettled, e.Target, ledger.Awaited)
		}
		if deletionSetAside(e) {
			continue
		}
		if s.deleted++; e.State == ledger.Inserted {
			s.deletions++
		}
	}
}

func deletionSetAside(e inventory.Entry) bool { return e.Aside && e.Source == 0 }
