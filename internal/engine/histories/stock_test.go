package histories_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/spec"
)

// A stock is a table with a key, which exports are merged into while an
// application writes to it and its definition changes.
type stock struct {
	*world
	exports []export          // that were made, to be sent again
	current map[string]string // by path, the bytes that --skip-loaded may pass over
	// contested is what other writers wrote beside a load that stopped. They would
	// have won over it had it gone on, and so they may when it resumes.
	contested map[int]string

	// These are of the load that is running.
	either map[int]bool // ids that another writer wrote
	drawn  []int        // ids that the application drew
}

// An export has a value for each of its ids, in order.
type export struct {
	ids, values []int
	padded      bool // so that it cannot be read ahead whole
}

func (e export) text() string {
	text, pad := "id,n,pad\n", ""
	if e.padded {
		pad = strings.Repeat("x", 300_000)
	}
	for i, id := range e.ids {
		text += fmt.Sprintf("%d,%d,%s\n", id, e.values[i], pad)
	}
	return text
}

const byApplication = "-1"

func newStock(w *world) *stock {
	w.db.Exec(w, `CREATE TABLE stock (id serial PRIMARY KEY, n int); INSERT INTO stock (n) SELECT 0 FROM generate_series(1, 8)`)
	return &stock{world: w, current: map[string]string{}, contested: map[int]string{}, either: map[int]bool{}}
}

func (s *stock) rows() map[int]string { return s.pairs(`SELECT id, n::text FROM stock`) }

// draw returns a new export, an earlier one, or one that starts like that.
func (s *stock) draw() (e export) {
	if len(s.exports) > 0 && s.oneIn(2) {
		e = s.exports[max(len(s.exports)-1-s.IntN(3), 0)]
		if s.oneIn(2) {
			return e
		}
		e.ids, e.values = slices.Clone(e.ids), slices.Clone(e.values)
	}
	top := slices.Max(append(slices.Collect(maps.Keys(s.rows())), 8))
	for more := s.IntN(4); len(e.ids) < 8 || more > 0; more-- {
		id := 1 + s.IntN(10)
		if len(e.ids) > 5 && s.oneIn(2) {
			id = top + 1 + s.IntN(2) // which the application may draw next
		}
		e.ids, e.values = append(e.ids, id), append(e.values, s.fresh())
	}
	e.padded = s.oneIn(8)
	s.exports = append(s.exports, e)
	return e
}

func (s *stock) tableEvents() []event {
	return []event{
		{"the application inserts", func() {
			for id := range s.pairs(`INSERT INTO stock (n) VALUES (` + byApplication + `) RETURNING id, n::text`) {
				s.drawn, s.either[id] = append(s.drawn, id), true
			}
		}},
		{"the application updates", func() {
			id := 1 + s.IntN(10)
			s.db.Exec(s, `UPDATE stock SET n = `+byApplication+` WHERE id = $1`, id)
			s.either[id] = true
		}},
		{"the application deletes", func() {
			id := 1 + s.IntN(10)
			s.db.Exec(s, `DELETE FROM stock WHERE id = $1`, id)
			s.either[id] = true
		}},
		{"a column's type changes", func() {
			s.db.Exec(s, `DO $$ BEGIN EXECUTE 'ALTER TABLE stock ALTER n TYPE ' || (
				SELECT CASE atttypid WHEN 'int'::regtype THEN 'real' ELSE 'int' END FROM pg_attribute WHERE attrelid = 'stock'::regclass AND attname = 'n'); END $$`)
		}},
	}
}

func (s *stock) step() {
	if s.oneIn(5) {
		s.happen(s.oneOf(s.tableEvents()...))
		return
	}
	e, path := s.draw(), filepath.Join(s.dir, []string{"stock.csv", "monday.csv"}[s.IntN(2)])
	o := spec.Options{Table: "stock", Key: []string{"id"}, Ignore: []string{"pad"}, SkipLoaded: s.oneIn(3)}
	if !o.SkipLoaded && s.oneIn(3) {
		o.DeleteMissing, o.MaxDelete = true, new(int64(1000))
	}
	s.save(path, e.text())
	s.Logf("the export has ids %v, values %v", e.ids, e.values)
	before, mayPassOver := s.rows(), o.SkipLoaded && s.current[path] == e.text()
	s.either, s.drawn = map[int]bool{}, nil
	var truncated, grown bool
	succeeded, resumed := s.load(path, o, s.disturb(append(s.tableEvents(),
		event{"the table is truncated", func() { s.db.Exec(s, `TRUNCATE stock`); truncated = true }},
		event{"the file is cut short", func() { s.must(os.Truncate(path, int64(strings.LastIndex(e.text()[:len(e.text())*3/4], "\n")+1))) }},
		event{"the file is rewritten", func() { s.save(path, s.draw().text()) }},
		event{"the file is replaced", func() { s.save(path+".new", s.draw().text()); s.must(os.Rename(path+".new", path)) }},
		event{"the file grows", func() { s.grow(path, "1,0,\n2,0,\n3,0,\n4,0,\n"); grown = true }},
		event{"another load runs", s.overlap},
	)...))

	after := s.rows()
	for id, value := range s.contested {
		s.either[id] = s.either[id] || resumed && after[id] == value
	}
	for id, written := range s.either {
		if written && !succeeded {
			s.contested[id] = after[id]
		}
	}
	switch {
	case succeeded && mayPassOver && maps.Equal(before, after):
	case succeeded && grown && o.DeleteMissing:
		s.Fatal("rows were deleted by a file that was not yet whole")
	case succeeded:
		if truncated {
			before = nil
		}
		s.wantMerged(before, after, e, o.DeleteMissing)
	case !truncated:
		s.wantNoHarm(before, after, e)
	}
	for _, id := range s.drawn {
		if value, kept := after[id]; kept && value != byApplication {
			s.Fatalf("the application's new row %d was overwritten with %s", id, value)
		}
	}
	if truncated || succeeded && o.DeleteMissing {
		clear(s.current)
	}
	if delete(s.current, path); succeeded || mayPassOver {
		s.current[path] = e.text()
	}
}

// overlap runs a whole load in the middle of another.
func (s *stock) overlap() {
	e, path := export{ids: []int{1 + s.IntN(10), 1 + s.IntN(10)}, values: []int{s.fresh(), s.fresh()}}, filepath.Join(s.dir, "other.csv")
	s.save(path, e.text())
	s.load(path, spec.Options{Table: "stock", Key: []string{"id"}, Ignore: []string{"pad"}}, disturbance{})
	for _, id := range e.ids {
		s.either[id] = true
	}
}

func (s *stock) wantMerged(before, after map[int]string, e export, deletes bool) {
	want := map[int]string{}
	if !deletes {
		maps.Copy(want, before)
	}
	for i, id := range e.ids {
		want[id] = fmt.Sprint(e.values[i])
	}
	got, theirs := maps.Clone(after), func(id int, _ string) bool { return s.either[id] }
	maps.DeleteFunc(want, theirs)
	maps.DeleteFunc(got, theirs)
	if !maps.Equal(got, want) {
		s.Fatalf("the load succeeded, and the table is\n%v, want\n%v", got, want)
	}
}

// wantNoHarm wants the table to be what some first rows of the export make of it.
func (s *stock) wantNoHarm(before, after map[int]string, e export) {
	want, got, theirs := maps.Clone(before), maps.Clone(after), func(id int, _ string) bool { return s.either[id] }
	maps.DeleteFunc(got, theirs)
	for i := 0; ; i++ {
		if maps.DeleteFunc(want, theirs); maps.Equal(got, want) {
			return
		}
		if i == len(e.ids) {
			s.Fatalf("the load failed, and the table is\n%v, which no prefix makes of\n%v", got, before)
		}
		want[e.ids[i]] = fmt.Sprint(e.values[i])
	}
}
