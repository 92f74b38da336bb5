package engine

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// movesSQL makes a trigger that does to each row what its column x says, with the number in ver.
const movesSQL = `
	CREATE OR REPLACE FUNCTION move() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		CASE NEW.x
			WHEN 'key' THEN NEW.k := NEW.ver;
			WHEN 'unique' THEN NEW.b := NEW.ver;
			WHEN 'parent' THEN NEW.p := NEW.ver;
			ELSE NULL;
		END CASE;
		RETURN NEW;
	END $$;
	CREATE TRIGGER move BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION move();`

// A move shows only where one row's is just what another row runs into, with nothing else
// amiss in the batch. So these loads are short, on few keys, and have one kind of move.
var moves = []struct {
	name, x, ddl string
	shape        tableShape
	keys         []string // by default 0 and 1, which are stored, and 3 and 4
}{
	{name: "new keys", x: "key", ddl: movesSQL, keys: []string{"3", "4"}},
	{name: "stored keys", x: "key", ddl: movesSQL, keys: []string{"1", "0"}},
	{name: "unique values", x: "unique", ddl: movesSQL, shape: tableShape{SecondUnique: "UNIQUE (b)"}},
	{name: "parents", x: "parent", ddl: movesSQL, shape: tableShape{SelfRef: "k"}},
	{name: "counts beside bad rows", x: "count", shape: tableShape{Check: true}, ddl: odd("AFTER INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.x = 'count')",
		fmt.Sprintf(logged, "(SELECT count(*) FROM t)"))},
	{name: "hidden rows", x: "hide", ddl: `
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY shown ON t USING (x IS NULL) WITH CHECK (true)`},
	{name: "caught conflicts", x: "claim", ddl: odd("AFTER INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.x = 'claim')",
		"BEGIN INSERT INTO total VALUES (0, NEW.k); EXCEPTION WHEN unique_violation THEN NULL; END")},
}

func TestRowsThatRunIntoEachOtherEndAsIfEachCameAlone(t *testing.T) {
	t.Parallel()
	o, twin := newOracle(t), newOracle(t).db
	plain, plainTwin := o.db.Role(t, grantsSQL), twin.Role(t, grantsSQL)
	for _, move := range moves {
		s := move.shape
		s.KeyType, s.VersionType, s.ExtraType = "int", "int", "text"
		o.db.Exec(t, "DROP TABLE IF EXISTS t CASCADE;"+s.ddl()+";"+otherTablesSQL+move.ddl)
		twin.Exec(t, "DROP TABLE IF EXISTS t CASCADE;"+s.ddl()+";"+otherTablesSQL+move.ddl)
		number := rapid.SampledFrom([]string{"3", "0", "4", "1"})
		if move.keys != nil {
			number = rapid.SampledFrom(move.keys)
		}
		row := rapid.Custom(func(t *rapid.T) inputRow {
			k := number.Draw(t, "k")
			v := modelRow{"k": k, "k2": "m", "ver": "0", "a": pick(t, "a", "1", "2"), "b": k, "p": null, "x": null}
			if s.SelfRef != "" {
				v["p"] = "0"
			}
			switch {
			case s.Check && k != "3":
			case oneIn(t, 2, "moves"):
				v["x"] = move.x
				if move.ddl == movesSQL {
					v["ver"] = pick(t, "to", "7", "3", "4", "0")
				}
			case s.Check:
				v["a"] = "-1"
			case s.SecondUnique != "" && k >= "3":
				v["b"] = number.Draw(t, "b")
			}
			return inputRow{values: v}
		})
		t.Run(move.name, rapid.MakeCheck(func(t *rapid.T) {
			const start = `DELETE FROM t; DELETE FROM total; DELETE FROM log; INSERT INTO t (k, k2, b, a) SELECT i, 'm', i, 1 FROM generate_series(0, 1) AS i`
			o.db.Exec(t, start)
			twin.Exec(t, start)
			if err := os.RemoveAll(o.rejects); err != nil {
				t.Fatal(err)
			}
			input := rapid.SliceOfN(row, 2, 4).Draw(t, "rows")
			options := spec.Options{Table: "t", Key: []string{"k"}, Format: "jsonl", Rejects: o.rejects, Reload: true, Connections: 1}
			if s.Check { // a batch is screened after one with a bad row
				for _, a := range []string{"-1", "1", "1", "1", "1"} {
					input = slices.Insert(input, 0, inputRow{values: modelRow{"k": strconv.Itoa(10 + len(input)), "k2": "m", "ver": "0", "a": a, "b": null, "p": null, "x": null}})
				}
				options.BatchRows = 5
			}
			text, _ := asJSONLines(s, input)
			t.Log(text)
			job := Job{Options: options, Inputs: []source.Input{source.FromReader("in", strings.NewReader(text))}}

			got, err := Run(context.Background(), session.OnPool(plain.Pool), job)

			if err != nil {
				t.Fatal(err)
			}
			same(t, "counts", loadTwin(t, plainTwin, s, job, input, math.MaxInt).counts, got.Counts)
			compareTables(t, twin, o.db)
		}))
	}
}
