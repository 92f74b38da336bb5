package engine

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/spec"
)

const (
	parents         = 3   // table parent has the ids up to this one
	partitionedKeys = 24  // no partition takes this key or a higher one
	sortedRows      = 540 // enough keys for a batch to read back their range
)

// A tableShape describes table t, with columns k, k2, ver, a, b, p and x.
type tableShape struct {
	KeyType      string
	Composite    bool
	VersionType  string
	ExtraType    string // of column x
	SecondUnique string // how column b is unique, if it is
	SelfRef      string // the column of t that p refers to, if any
	Code         string // the column of t in which the input's p is looked up, if any

	Default, NotNull, Check, Trigger          bool // of column a
	ForeignKey                                bool // of column p
	SerialID, Generated, Partitioned, Indexed bool
	Stamp                                     bool // a trigger counts the writes of each row in column rev
	Sorted                                    bool // each input is one long batch of rising keys

	keeping
}

// oneIn is true about once in n draws, and shrinks to false.
func oneIn(t *rapid.T, n uint64, label string) bool {
	// rapid favours small numbers, and their hash does not.
	return rapid.Uint64().Draw(t, label)*0x9e3779b97f4a7c15>>40%n == n-1
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawShape(t *rapid.T, hasICU bool) tableShape {
	s := tableShape{
		KeyType: pick(t, "key type", "int", "text", "citext", "int", "bigint", "numeric", caseless), VersionType: pick(t, "version type", "int", "bigint", "text"),
		ExtraType: pick(t, "extra type", "text", "int[]", "jsonb", "interval", "pair"),
		Default:   oneIn(t, 3, "default"), NotNull: oneIn(t, 5, "not null"), Check: oneIn(t, 5, "check"), Trigger: oneIn(t, 12, "trigger"),
		ForeignKey: oneIn(t, 4, "foreign key"), SerialID: oneIn(t, 3, "serial"), Generated: oneIn(t, 10, "generated"), Indexed: oneIn(t, 3, "indexed"),
	}
	s.Stamp = oneIn(t, 6, "stamp")
	if s.KeyType == caseless && !hasICU {
		s.KeyType = "citext"
	}
	s.Composite = oneIn(t, 4, "composite")
	if !s.ForeignKey && oneIn(t, 3, "self-reference") {
		s.drawSelfRef(t)
	}
	s.Partitioned = s.KeyType == "int" && s.SelfRef == "" && oneIn(t, 6, "partitioned")
	if !s.Partitioned && s.SelfRef != "b" && oneIn(t, 5, "second unique") {
		s.SecondUnique = pick(t, "how", "UNIQUE (b)", "UNIQUE (b) DEFERRABLE INITIALLY DEFERRED", "EXCLUDE (b WITH =)")
	}
	s.Sorted = !s.Partitioned && s.SelfRef == "" && (oneIn(t, 12, "sorted") || s.spelled() && oneIn(t, 8, "sorted spellings"))
	return s
}

func (s tableShape) key() []string {
	if s.Composite {
		return []string{"k", "k2"}
	}
	return []string{"k"}
}

func (tableShape) columns() []string { return []string{"k", "k2", "ver", "a", "b", "p", "x"} }

func (s tableShape) shown() []string {
	if s.Stamp {
		return slices.Concat(s.columns(), s.keptColumns(), []string{"rev"})
	}
	return append(s.columns(), s.keptColumns()...)
}

func (s tableShape) defaults() modelRow {
	row := modelRow{}
	for _, column := range append(s.columns(), s.keptColumns()...) {
		row[column] = null
	}
	if s.Default {
		row["a"] = "7"
	}
	return row
}

func (s tableShape) ddl() string {
	when := func(condition bool, sql string) string {
		if condition {
			return sql
		}
		return ""
	}
	return `DROP TABLE IF EXISTS t; CREATE TABLE t (` + when(s.SerialID, "id bigserial, ") + when(s.Stamp, "rev int, ") +
		fmt.Sprintf("k %s, k2 text, ver %s, x %s, b text, ", s.KeyType, s.VersionType, s.ExtraType) +
		"a int" + when(s.Default, " DEFAULT 7") + when(s.NotNull, " NOT NULL") + when(s.Check, " CHECK (a >= 0)") +
		", p " + s.parentType() + when(s.ForeignKey, " REFERENCES parent") + s.selfRefDDL() +
		when(s.Generated, ", twice int GENERATED ALWAYS AS (a * 2) STORED") + when(s.SecondUnique != "", ", "+s.SecondUnique) +
		s.keptColumnsDDL() + ")" +
		when(s.Partitioned, fmt.Sprintf(` PARTITION BY RANGE (k);
			CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (9);
			CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (9) TO (%d)`, partitionedKeys)) +
		s.keyDDL() + when(s.Indexed, "; CREATE INDEX ON t (a, b)") +
		when(s.Stamp, "; CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION count_writes()") +
		when(s.Trigger, "; CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION refuse_three()")
}

// shapesSQL is what the shapes' tables rely on.
var shapesSQL = fmt.Sprintf(`
	CREATE EXTENSION citext;
	CREATE TYPE pair AS (l int, r int);
	CREATE TABLE parent (id int PRIMARY KEY);
	INSERT INTO parent SELECT generate_series(0, %d);
	CREATE FUNCTION count_writes() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN NEW.rev := coalesce(OLD.rev, 0) + 1; RETURN NEW; END $$;
	CREATE FUNCTION refuse_three() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN IF NEW.a = 3 THEN RAISE 'not three'; END IF; RETURN NEW; END $$`, parents)

// query lists the table: in the order of its ids, which shows whether they rose
// in input order, or else sorted.
func (s tableShape) query() string {
	columns := s.showKept(strings.Join(s.shown(), ", "))
	if s.SelfRef == "id" {
		columns = strings.Replace(columns, ", p,", ", (SELECT nullif(count(*), 0) FROM t AS u WHERE u.id <= t.p),", 1)
	}
	if s.SerialID {
		return "SELECT " + columns + " FROM t ORDER BY id"
	}
	return "SELECT " + columns + " FROM t"
}

func drawMerge(t *rapid.T, s tableShape) spec.Options {
	if oneIn(t, 7, "keyless") && s.keeping == (keeping{}) {
		return spec.Options{}
	}
	m := spec.Options{Key: s.key()}
	if oneIn(t, 5, "on missing") {
		m.OnMissing = pick(t, "what", spec.Skip, spec.Reject)
	}
	if oneIn(t, 8, "skip known") {
		m.OnConflict = spec.Skip
		return m
	}
	if oneIn(t, 2, "newer") {
		m.Newer = "ver"
	}
	if oneIn(t, 6, "update columns") {
		m.UpdateColumns = pick(t, "which", []string{"a"}, []string{"b", "x"})
	}
	if oneIn(t, 8, "on update") {
		m.OnUpdate = map[string]string{"a": "old.a + new.a"}
	}
	if oneIn(t, 8, "update if") {
		m.UpdateIf = "new.a >= old.a"
	}
	return m
}

// An inputRow is a row of values, or a line that cannot be parsed.
type inputRow struct {
	values  modelRow
	garbled bool
}

// drawInput draws rows that repeat keys and values often. Unless dirty, they
// break only the constraints that depend on other rows.
func drawInput(t *rapid.T, s tableShape, sparse, dirty bool) []inputRow {
	keys, plain := pick(t, "keys", 12, 3, 23, 1000), oneIn(t, 3, "plain")
	extras := map[string][]string{
		"text": {"u", "v"}, "int[]": {"{1}", "{1,NULL}"}, "jsonb": {`{"a": 1}`, "[2]"}, "interval": {"1 day", "24:00:00"}, "pair": {"(1,2)", "(3,)"},
	}[s.ExtraType]
	row := rapid.Custom(func(t *rapid.T) inputRow {
		k := s.spell(t, rapid.IntRange(0, keys).Draw(t, "k"))
		v := modelRow{"k": k, "k2": pick(t, "k2", "m", "n"), "ver": pick(t, "ver", "2", "1", "3", "4", null), "a": pick(t, "a", "1", "2"), "b": null, "p": null, "x": null}
		if s.History != "" && v["ver"] != null {
			v["ver"] = january + v["ver"]
		}
		if !plain {
			v["b"], v["p"], v["x"] = pick(t, "b", null, "b"+k, "c"+k), pick(t, "p", "0", null, "3"), pick(t, "x", null, extras[0], extras[1])
		}
		if sparse && oneIn(t, 3, "lacks") {
			delete(v, pick(t, "which", "a", "b", "ver", "p", "x"))
			delete(v, pick(t, "and", "b", "x", "none"))
		}
		if !dirty || !oneIn(t, 8, "bad") {
			return inputRow{values: v}
		}
		fault := pick(t, "fault", [2]string{"a", "x"}, [2]string{"a", "-1"}, [2]string{"a", "3"}, [2]string{"a", null},
			[2]string{"p", "9"}, [2]string{"b", "b0"}, [2]string{"k", null}, [2]string{})
		v[fault[0]] = fault[1]
		return inputRow{values: v, garbled: fault[0] == ""}
	})
	if s.Sorted {
		rows := rapid.SliceOfN(row, sortedRows, sortedRows).Draw(t, "rows")
		for i, in := range rows {
			if in.values["k"] != null {
				in.values["k"] = s.spell(t, 1000+i)
			}
		}
		return rows
	}
	least := pick(t, "least rows", 20, 1, 50)
	rows := rapid.SliceOfN(row, least, 2*least+5).Draw(t, "rows")
	if s.SelfRef != "" {
		s.thread(t, rows, dirty)
	}
	return rows
}

// asJSONLines and asCSV write the input, and return the line of its first row.
func asJSONLines(s tableShape, input []inputRow) (text string, firstLine int64) {
	var b strings.Builder
	for _, in := range input {
		var members []string
		for _, column := range s.columns() {
			switch v, ok := in.values[column]; {
			case v == null:
				members = append(members, fmt.Sprintf("%q:null", column))
			case ok && column == "x" && s.ExtraType == "jsonb":
				members = append(members, `"x":`+strings.ReplaceAll(v, " ", ""))
			case ok:
				members = append(members, fmt.Sprintf("%q:%q", column, v))
			}
		}
		if in.garbled {
			members = append(members, "oops")
		}
		b.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	return b.String(), 1
}

func asCSV(s tableShape, input []inputRow) (text string, firstLine int64) {
	lines := []string{strings.Join(s.columns(), ",")}
	for _, in := range input {
		var cells []string
		for _, column := range s.columns() {
			if v := in.values[column]; v == null {
				cells = append(cells, "")
			} else {
				cells = append(cells, `"`+strings.ReplaceAll(v, `"`, `""`)+`"`)
			}
		}
		if in.garbled {
			cells = append(cells, "one too many")
		}
		lines = append(lines, strings.Join(cells, ","))
		if s.NotNull && s.Default && in.values["a"] == null {
			delete(in.values, "a") // an empty cell stands for the default there
		}
	}
	return strings.Join(slices.Concat(lines, []string{""}), "\n"), 2
}
