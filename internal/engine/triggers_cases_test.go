package engine

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// A deed is what a trigger does, as one SQL statement over OLD and NEW.
type deed struct {
	name, sql string
	sets      string // the column that takes the statement's result, if any
	ddl       string // in place of sql, for code of another form
	// harmless is true if the deed gives a load of good rows no cause to go row by row.
	harmless bool
	needs    func(*tableShape) // makes a table one on which the deed tells, unless nil
}

const (
	logged   = `INSERT INTO log (k, entry) VALUES (concat(NEW.k, NEW.k2), concat(to_jsonb(OLD) - 'id' - 'serial', to_jsonb(NEW) - 'id' - 'serial', %s))`
	atPlaces = "(SELECT count(*) FROM t WHERE ctid = ANY (places()))"
)

func intKey(s *tableShape)    { s.KeyType, s.Composite, s.Partitioned = "int", false, false }
func serialID(s *tableShape)  { s.SerialID = true }
func uniqueB(s *tableShape)   { intKey(s); s.SecondUnique = "UNIQUE (b)" }
func ownParent(s *tableShape) { intKey(s); s.SelfRef, s.ForeignKey = "k", false }

var audit = deed{name: "audits", sql: fmt.Sprintf(logged, "''"), harmless: true}

var deeds = []deed{
	audit,
	{name: "stamps", sets: "n", sql: "SELECT coalesce(OLD.n, 0) + 1", harmless: true},
	{name: "consults another table", sets: "n", sql: "SELECT count(*) FROM parent WHERE id <= NEW.a", harmless: true},
	{name: "tidies a value", sets: "a", sql: "SELECT least(NEW.a, 1)", harmless: true},
	{name: "sets the version", sets: "ver", sql: "SELECT NEW.a + 1", harmless: true},
	{name: "tidies a unique value", sets: "b", sql: "SELECT upper(NEW.b)", needs: uniqueB},
	{name: "derives a unique value", sets: "b", sql: "SELECT nullif(NEW.a, 1) * (NEW.k / 2)", needs: uniqueB},
	{name: "tidies the key", sets: "k", sql: "SELECT lower(NEW.k::text)", needs: func(s *tableShape) { s.KeyType, s.Partitioned = "citext", false }},
	{name: "moves the key", sets: "k", sql: "SELECT NEW.k + 24", needs: intKey},
	{name: "chooses the parent", sets: "p", sql: "SELECT NEW.k / 2", needs: ownParent},
	{name: "keeps totals", sql: "INSERT INTO total VALUES (0, '') ON CONFLICT (id) DO UPDATE SET keys = md5(total.keys || NEW.k)"},
	{name: "keeps a chain", sql: "UPDATE chain SET keys = md5(keys || NEW.k)"},
	{name: "notes who came first", sql: "INSERT INTO total VALUES (coalesce(NEW.ver::int, 0), NEW.k) ON CONFLICT DO NOTHING"},
	{name: "logs what the table holds", sql: fmt.Sprintf(logged, "(SELECT sum(a) FROM t)")},
	{name: "logs a neighbour", sql: fmt.Sprintf(logged, "(SELECT max(a) FROM t WHERE k = NEW.k + 1)"), needs: intKey},
	{name: "counts the rows", sets: "n", sql: "SELECT count(*) FROM t"},
	{name: "counts the log", sql: fmt.Sprintf(logged, "(SELECT count(*) FROM log)")},
	{name: "looks at places", sql: fmt.Sprintf(logged, atPlaces)},
	{name: "changes another row", sql: "UPDATE t SET a = 3 - a WHERE k = NEW.k + 1 AND a < 3", needs: intKey},
	{name: "deletes another row", sql: "DELETE FROM t WHERE k = NEW.k + 2", needs: intKey},
	{name: "adds another row", sql: "INSERT INTO t (k, k2, a) SELECT NEW.k + 2000, 'm', 1 WHERE OLD IS NULL", needs: func(s *tableShape) { intKey(s); serialID(s) }},
	{name: "numbers the rows", sets: "serial", sql: "SELECT nextval('number')"},
	{name: "asks for the last id", sql: fmt.Sprintf(logged, "CASE WHEN OLD IS NULL THEN currval('t_id_seq') = NEW.id END"), needs: serialID},

	{name: "leaves rows out", ddl: odd("BEFORE INSERT OR UPDATE ON t FOR EACH ROW", "IF NEW.a = 2 AND NEW.k2 = 'n' THEN RETURN NULL; END IF")},
	{name: "catches a conflict", ddl: odd("AFTER INSERT OR UPDATE ON t FOR EACH ROW", `
		BEGIN INSERT INTO total VALUES (NEW.a * 10 + NEW.ver::int, NEW.k); EXCEPTION WHEN unique_violation OR not_null_violation THEN NULL; END`)},
	{name: "hands a value on in a setting", ddl: odd("BEFORE INSERT OR UPDATE ON t FOR EACH ROW", `
		IF tg_when = 'BEFORE' THEN PERFORM set_config('app.key', NEW.k::text, true); ELSE `+fmt.Sprintf(logged, "current_setting('app.key')")+`; END IF`) +
		"CREATE TRIGGER odder AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION odd();"},
	{name: "sees whole statements", ddl: odd("AFTER INSERT ON t REFERENCING NEW TABLE AS added",
		"INSERT INTO log (k, entry) SELECT min(concat(k, k2)), count(*) FROM added")},
	{name: "has a log whose own trigger reads the table", ddl: auditSQL +
		odd("BEFORE INSERT ON log FOR EACH ROW", "NEW.entry := NEW.entry || (SELECT sum(a) FROM t)")},
	{name: "has a log whose own trigger looks at places", ddl: auditSQL + odd("BEFORE INSERT ON log FOR EACH ROW", "NEW.entry := NEW.entry || "+atPlaces)},
	{name: "has a check that reads the table", ddl: `
		CREATE OR REPLACE FUNCTION has_room(int) RETURNS bool STABLE LANGUAGE sql AS 'SELECT $1 <> 2 OR (SELECT count(*) < 6 FROM t WHERE a = 2)';
		ALTER TABLE t ADD CHECK (has_room(a));`},
}

var auditSQL = trigger{deed: audit, timing: "AFTER", events: "INSERT OR UPDATE", condition: "true"}.sqlNamed("audit")

func odd(when, body string) string {
	return fmt.Sprintf(`
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
		CREATE TRIGGER odd %s EXECUTE FUNCTION odd();`, body, when)
}

// A trigger is a deed, with when and how it is done.
type trigger struct {
	deed
	timing, events, condition string
	by                        string // "SQL", "dynamic SQL" or "a function"
}

// drawCode draws a table with one deed of any kind, and perhaps harmless ones beside it. With
// more, one would mostly send the load row by row, and hide how the others are dealt with.
func drawCode(t *rapid.T, hasICU bool) (s tableShape, ddl string, harmless bool) {
	main := deeds[rapid.Uint64().Draw(t, "deed")*0x9e3779b97f4a7c15>>40%uint64(len(deeds))] // rapid favours the first few
	s = drawShape(t, hasICU)
	s.ExtraType, s.Sorted, s.Code = pick(t, "extra type", "text", "int[]"), false, ""
	if s.SelfRef == "id" || !main.harmless { // the twin's ids are others
		s.SelfRef, s.SecondUnique = "", ""
	}
	if main.needs != nil {
		main.needs(&s)
	}
	ddl = "DROP TABLE IF EXISTS t CASCADE;" + s.ddl() + ";" + otherTablesSQL + drawTrigger(t, main).sqlNamed("deed")
	for i, d := range deeds {
		if d.harmless && oneIn(t, 7, "also "+d.name) {
			ddl += drawTrigger(t, d).sqlNamed(fmt.Sprint("also", i))
		}
	}
	return s, ddl, main.harmless
}

func drawTrigger(t *rapid.T, d deed) trigger {
	tg := trigger{
		deed: d, timing: "BEFORE", events: "INSERT OR UPDATE", by: pick(t, "by", "SQL", "dynamic SQL", "a function"),
		// The first rows that are written then often show nothing.
		condition: pick(t, "condition", "NEW.a = 2", "true", "NEW.k2 = 'n'"),
	}
	if oneIn(t, 3, "one event") {
		tg.events = pick(t, "event", "UPDATE", "INSERT")
	}
	if tg.sets == "" && !oneIn(t, 4, "before") {
		tg.timing = "AFTER"
	}
	return tg
}

func (tg trigger) sqlNamed(name string) string {
	if tg.ddl != "" {
		return tg.ddl
	}
	into, statement, helper := "", tg.sql, ""
	if tg.sets != "" {
		into = " INTO NEW." + tg.sets
	}
	switch tg.by {
	case "dynamic SQL":
		statement = "EXECUTE $sql$" + strings.NewReplacer("NEW", "($1)", "OLD", "($2)").Replace(tg.sql) + "$sql$" + into + " USING NEW, OLD"
	case "a function":
		helper = fmt.Sprintf("CREATE FUNCTION %s_helper(NEW t, OLD t) RETURNS t LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;", name, tg.sql+into)
		statement = "NEW := " + name + "_helper(NEW, OLD)"
	default:
		statement += into
		if tg.sets != "" { // as the row-local ones are written
			statement = "NEW." + tg.sets + " := " + strings.TrimPrefix(tg.sql, "SELECT ")
		}
	}
	return fmt.Sprintf(`%s
		CREATE OR REPLACE FUNCTION %[2]s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
		CREATE TRIGGER %[2]s %[4]s %s ON t FOR EACH ROW WHEN (pg_trigger_depth() = 0 AND %s) EXECUTE FUNCTION %[2]s();`,
		helper, name, statement, tg.timing, tg.events, tg.condition)
}

// policies say which rows of t a role sees. The first shows all that it has.
var policies = []string{
	"coalesce(a, 0) < 100000 OR a IN (SELECT id FROM parent)",
	"k2 = 'm' OR a = 1",
	"(SELECT count(*) FROM log) < 30 OR k2 = 'm'",
}

const grantsSQL = `
	GRANT SELECT ON parent TO {role};
	DO $$ BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO {role}', current_database()); END $$;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO {role};
	ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {role};
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO {role}`

// otherTablesSQL makes what the deeds use, once table t is there.
const otherTablesSQL = `
	ALTER TABLE t ADD n bigint, ADD serial bigint;
	DROP TABLE IF EXISTS log, total, chain;
	CREATE TABLE log (id bigserial PRIMARY KEY, k text, entry text);
	CREATE TABLE total (id int PRIMARY KEY, keys text);
	CREATE TABLE chain AS SELECT '' AS keys;
	CREATE SEQUENCE IF NOT EXISTS number;
	CREATE OR REPLACE FUNCTION places() RETURNS tid[] IMMUTABLE LANGUAGE sql AS
		$$ SELECT array_agg(format('(%s,%s)', n / 200, n % 200)::tid) FROM generate_series(1, 3000) AS n $$;`
