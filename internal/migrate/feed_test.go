package migrate

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// A treeRow has the ids of itself and two parents, where -1 is NULL.
type treeRow struct {
	id        int
	parents   [2]int
	matchless bool
}

// inPasses is the order of rows that a ledger's digest relies on: each pass reads all that are left.
func inPasses(rows []treeRow, guarded, nullable bool) (ids []int) {
	passOf, idle := map[int]int{}, 0
	for pass := 0; len(rows) > 0; pass++ {
		before, last := len(ids), idle > 1 || idle > 0 && !nullable
		rows = slices.DeleteFunc(slices.Clone(rows), func(r treeRow) bool {
			waits := nullable && r.matchless == (pass%2 == 0) || slices.ContainsFunc(r.parents[:], func(parent int) bool {
				at, gone := passOf[parent]
				return parent >= 0 && parent != r.id && (!gone || at == pass && (!guarded || nullable))
			})
			if !waits || last {
				passOf[r.id], ids = pass, append(ids, r.id)
			}
			return !waits || last
		})
		idle++
		if len(ids) > before {
			idle = 0
		}
	}
	return ids
}

func TestRowsThatWaitKeepTheOrderThatEarlierRunsRecorded(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		random, guarded, nullable := rand.New(rand.NewPCG(seed, 1)), seed%2 == 0, seed%3 == 0
		rows := make([]treeRow, 400)
		for id := range rows {
			rows[id] = treeRow{id, [2]int{id - 1 - random.IntN(9), id - random.IntN(800)}, random.IntN(3) == 0}
			if id > 350 && random.IntN(20) == 0 {
				rows[id].parents[0] = id + random.IntN(50) // in a cycle, or missing
			}
		}
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

		f := treeFeed(t, rows, guarded, nullable)
		var got []int
		for {
			rec, err := f.nextOfAll()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			id, _ := strconv.Atoi(string(rec.Values[0].Data))
			got = append(got, id)
		}
		if want := inPasses(rows, guarded, nullable); !slices.Equal(got, want) || f.waiting == nil {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

func treeFeed(t *testing.T, rows []treeRow, guarded, nullable bool) *feed {
	ids, err := idmap.New(&ledger.Stream{Run: new(ledger.Run)}, nil, int64(len(rows)))
	if err != nil {
		t.Fatal(err)
	}
	s := &stream{Stream: new(plan.Stream), ids: ids}
	for field := 1; field <= 2; field++ {
		s.refs = append(s.refs, reference{field: field, by: none, only: s, guarded: guarded})
	}
	if nullable {
		s.match, s.nullable = make([]*catalog.Column, 1), []int{3}
	}
	value := func(text string, null bool) record.Value {
		if null {
			return record.Value{Kind: record.Null}
		}
		return record.Value{Kind: record.Cell, Data: []byte(text)}
	}
	header := &record.Header{Fields: []string{"id", "a", "b", "text"}}
	source := new(spool.File)
	for _, r := range rows {
		err := source.Add(&record.Record{Header: header, Values: []record.Value{
			value(strconv.Itoa(r.id), false), value(strconv.Itoa(r.parents[0]), r.parents[0] < 0), value(strconv.Itoa(r.parents[1]), r.parents[1] < 0),
			value(strings.Repeat("x", r.id*30), r.matchless), // enough to fill several of the spool's blocks
		}})
		if err != nil {
			t.Fatal(err)
		}
	}
	source.Seek(spool.Offset{})
	s.feed = &feed{stream: s, header: header, rows: source}
	t.Cleanup(s.closeFeed)
	return s.feed
}
