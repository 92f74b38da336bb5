package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A shapedRow is one of the rows that the model makes of a record.
type shapedRow struct {
	inputRow
	record            int
	skipped, repeated bool
	childless         bool // it is no row, and stands for a record that gives none
}

func TestShapedLoadsEqualTheRowAtATimeModel(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	o.db.Exec(t, keepingSQL)
	met := map[string]int{}

	rapid.Check(t, func(t *rapid.T) {
		m := &model{shape: drawShape(t, o.hasICU)}
		m.shape.Sorted = false
		if oneIn(t, 2, "keeps rows") {
			m.shape.drawIndex(t)
		}
		o.db.Exec(t, m.shape.ddl()+`; DELETE FROM loads`)
		for range 2 {
			o.compareShapedLoad(t, m, met)
		}
	})

	for _, what := range []string{"explode", "unpivot", "where", "first", "last", "error", "a stop within a record", "history", "soft deletes", "a childless scope"} {
		if met[what] == 0 {
			t.Errorf("no load had %s", what)
		}
	}
}

func (o *oracle) compareShapedLoad(t *rapid.T, m *model, met map[string]int) {
	cfg, budget := o.drawConfig(t, m.shape)
	if err := os.RemoveAll(o.rejects); err != nil {
		t.Fatal(err)
	}
	how := pick(t, "expansion", "explode", "unpivot", "none")
	expand := map[string]func(*rapid.T, tableShape, []inputRow, *spec.Options) ([]shapedRow, string, int64){"explode": exploded, "unpivot": unpivoted, "none": unexpanded}[how]
	rows, text, firstLine := expand(t, m.shape, drawInput(t, m.shape, how == "explode" && oneIn(t, 3, "sparse"), oneIn(t, 2, "dirty")), &cfg.Options)
	if oneIn(t, 2, "where") {
		cfg.Where = map[bool]string{true: "items::json->>'ver'", false: "ver"}[how == "explode"] + " NOT LIKE '%3'"
		for i, row := range rows {
			rows[i].skipped = !row.garbled && (value(row.values, "ver") == null || strings.HasSuffix(row.values["ver"], "3"))
		}
		met["where"]++
	}
	var parents []inputRow
	rows = slices.DeleteFunc(rows, func(row shapedRow) bool {
		if row.childless && !row.skipped && row.namesScope(cfg.DeleteWithin) && cfg.DeleteWithin != nil {
			parents = append(parents, row.inputRow)
			met["a childless scope"]++
		}
		return row.childless
	})
	if len(cfg.Key) > 0 && oneIn(t, 2, "distinct") {
		cfg.Distinct = pick(t, "keep", spec.Last, spec.First, spec.NoneOfThem)
		m.choose(rows, cfg.Distinct)
	}
	kept := parents
	for _, row := range rows {
		if !row.skipped {
			kept = append(kept, row.inputRow)
		}
	}
	if !slices.ContainsFunc(kept, func(in inputRow) bool { return in.namesScope(cfg.DeleteWithin) }) {
		cfg.DeleteWithin = nil
	}
	o.beginLoad(t, m)
	met["history"], met["soft deletes"] = met["history"]+len(cfg.History), met["soft deletes"]+len(cfg.SoftDelete)
	met[how], met[string(cfg.Distinct)] = met[how]+1, met[string(cfg.Distinct)]+1
	t.Logf("%s\n%+v\n%s", m.shape.ddl(), cfg, text)

	cfg.Inputs = []source.Input{source.FromReader("in", strings.NewReader(text))}
	got, err := Run(context.Background(), session.OnPool(o.db.Pool), cfg)

	before := slices.Clone(m.rows)
	m.merge = cfg.Options
	want, stop := m.loadShaped(rows, budget)
	if stop > 0 && rows[stop-1].record == rows[stop].record {
		met["a stop within a record"]++
	}
	if len(rows)+len(parents) == 0 && cfg.DeleteMissing {
		return // which is refused
	}
	if cfg.DeleteMissing && stop < 0 && want.counts.Rejected == 0 {
		want.counts.Deleted = m.deleteMissing(kept)
	}
	oneTx := cfg.Atomic || cfg.LockTable || cfg.Expands() && cfg.Lookup != nil
	if stop >= 0 && oneTx || cfg.DryRun {
		if m.rows = before; !cfg.DryRun {
			want.counts = report.Counts{}
		}
	}

	bad, _ := errors.AsType[*report.Error](err)
	if stop < 0 && err != nil {
		t.Fatalf("Run: %v", err)
	}
	if stop >= 0 && (bad == nil || bad.Kind != report.BadRow || bad.Line != firstLine+int64(rows[stop].record)) {
		t.Fatalf("Run error = %v, want a bad row at line %d", err, firstLine+int64(rows[stop].record))
	}
	table := o.db.Rows(t, m.shape.query())
	if !m.shape.SerialID {
		slices.Sort(table)
	}
	same(t, "table", m.table(), table)
	if stop >= 0 && cfg.DryRun && cfg.Lookup != nil {
		return // one transaction may part a record, and all of it is undone
	}
	same(t, "counts", want.counts, got.Counts)
	if want.counts.Rejected > 0 {
		same(t, "records of the rejected rows", want.badLines, rejectedRows(t, cfg.Rejects, firstLine))
	}
}

// choose marks the rows that share a key.
func (m *model) choose(rows []shapedRow, keep spec.Keep) {
	byKey := map[string][]*shapedRow{}
	for i, row := range rows {
		if !row.garbled && !row.skipped && value(row.values, "k") != null {
			byKey[m.keyOf(row.values)] = append(byKey[m.keyOf(row.values)], &rows[i])
		}
	}
	for _, sharing := range byKey {
		for i, row := range sharing {
			row.skipped = keep == spec.First && i > 0 || keep == spec.Last && i < len(sharing)-1
			row.repeated = keep == spec.NoneOfThem && len(sharing) > 1
		}
	}
}

// loadShaped applies the rows, up to the record of the bad one that follows budget
// others. It returns that row, or -1. Its badLines count records.
func (m *model) loadShaped(rows []shapedRow, budget int) (r modelResult, stop int) {
	var atStart modelResult
	var stored []modelRow
	for i, row := range rows {
		if i == 0 || row.record != rows[i-1].record {
			atStart, stored = r, slices.Clone(m.rows)
		}
		counter := &r.counts.Rejected
		if row.skipped {
			counter = &r.counts.Skipped
		} else if !row.garbled && !row.repeated && row.values["a"] != "x" {
			counter = m.apply(row.values, &r)
		}
		if counter == &r.counts.Rejected {
			if r.badLines = append(r.badLines, int64(row.record)); len(r.badLines) > budget {
				m.rows = stored
				return atStart, i
			}
		}
		*counter++
		r.counts.Read++
	}
	return r, -1
}

// These write an input, set the options that read it, and return the rows that it gives.

func unexpanded(_ *rapid.T, s tableShape, input []inputRow, o *spec.Options) (rows []shapedRow, text string, firstLine int64) {
	o.Format = "csv"
	text, firstLine = asCSV(s, input)
	for i, in := range input {
		rows = append(rows, shapedRow{inputRow: in, record: i})
	}
	return rows, text, firstLine
}

func exploded(t *rapid.T, s tableShape, input []inputRow, o *spec.Options) (rows []shapedRow, text string, firstLine int64) {
	o.Format, o.Explode, o.Map = "jsonl", "items", map[string]string{}
	for _, column := range s.columns() {
		o.Map[column] = "$.items." + column
	}
	if o.Lookup != nil {
		delete(o.Map, "p")
		o.Lookup["p"] = "t." + s.Code + ":$.items.p"
	}
	for record := 0; len(input) > 0; record++ {
		n := min(pick(t, "elements", 3, 1, 0, 2, 9), len(input))
		elements, _ := asJSONLines(s, input[:n])
		text += fmt.Sprintf(`{"items":[%s]}`+"\n", strings.ReplaceAll(strings.TrimSpace(elements), "\n", ", "))
		made := input[:n]
		if slices.ContainsFunc(made, func(in inputRow) bool { return in.garbled }) {
			made = []inputRow{{garbled: true}}
		}
		for _, in := range made {
			rows = append(rows, shapedRow{inputRow: in, record: record})
		}
		input = input[n:]
	}
	return rows, text, 1
}

// unpivoted has a cell for each value of k2, which holds a.
func unpivoted(t *rapid.T, s tableShape, input []inputRow, o *spec.Options) (rows []shapedRow, text string, firstLine int64) {
	o.Format, o.Unpivot = "csv", "k2,a="+pick(t, "fields", "m,n", "[mn]")
	var wide []inputRow
	for record, in := range input {
		cells := modelRow{"m": pick(t, "other cell", "1", null, "2"), "n": in.values["a"]}
		for _, heading := range []string{"m", "n"} {
			row := inputRow{values: maps.Clone(in.values), garbled: in.garbled}
			row.values["k2"], row.values["a"] = heading, cells[heading]
			if in.garbled && heading == "m" || !in.garbled && cells[heading] != null {
				rows = append(rows, shapedRow{inputRow: row, record: record})
			}
		}
		in.values = maps.Clone(in.values)
		if !in.garbled && cells["m"] == null && cells["n"] == null {
			rows = append(rows, shapedRow{inputRow: inputRow{values: modelRow{"ver": in.values["ver"], "b": in.values["b"], "p": in.values["p"]}}, childless: true})
		}
		in.values["k2"], in.values["a"] = cells["m"], cells["n"]
		wide = append(wide, in)
	}
	text, firstLine = asCSV(s, wide)
	return rows, strings.Replace(text, "k,k2,ver,a,", "k,m,ver,n,", 1), firstLine
}
