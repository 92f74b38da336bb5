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
	// harmless is true if the deed gives a load of good rows no cause to go row by row.
	harmless bool
	suits    func(tableShape) bool // nil for any table
}

const logged = `INSERT INTO log (k, entry) VALUES (concat(NEW.k, NEW.k2), concat(to_jsonb(OLD) - 'id' - 'serial', to_jsonb(NEW) - 'id' - 'serial', %s))`

func numericKey(s tableShape) bool { return s.KeyType == "int" || s.KeyType == "bigint" }

var deeds = []deed{
	{name: "audits", sql: fmt.Sprintf(logged, "''"), harmless: true},
	{name: "stamps", sets: "n", sql: "SELECT coalesce(OLD.n, 0) + 1", harmless: true},
	{name: "consults another table", sets: "n", sql: "SELECT count(*) FROM parent WHERE id <= NEW.a", harmless: true},
	{name: "tidies a value", sets: "a", sql: "SELECT least(NEW.a, 1)", harmless: true},
	{name: "tidies a value that may be unique", sets: "b", sql: "SELECT upper(NEW.b)"},
	{name: "sets the version", sets: "ver", sql: "SELECT NEW.a + 1", harmless: true},
	{name: "derives a value that may be unique", sets: "b", sql: "SELECT (NEW.a * 7 + NEW.ver::int * 3 + length(NEW.k::text)) % 17"},
	{name: "tidies the key", sets: "k", sql: "SELECT lower(NEW.k::text)"},
	{name: "moves the key", sets: "k", sql: "SELECT NEW.k + 1", suits: func(s tableShape) bool { return numericKey(s) && !s.Partitioned }},
	{name: "chooses the parent", sets: "p", sql: "SELECT NEW.a + NEW.ver::int - 2", suits: numericKey},
	{name: "keeps totals", sql: "INSERT INTO total VALUES (0, '') ON CONFLICT (id) DO UPDATE SET keys = md5(total.keys || NEW.k)"},
	{name: "notes who came first", sql: "INSERT INTO total VALUES (NEW.a, NEW.k) ON CONFLICT DO NOTHING"},
	{name: "logs what the table holds", sql: fmt.Sprintf(logged, "(SELECT sum(a) FROM t)")},
	{name: "logs a neighbour", sql: fmt.Sprintf(logged, "(SELECT max(a) FROM t WHERE k = NEW.k + 1)"), suits: numericKey},
	{name: "counts the rows", sets: "n", sql: "SELECT count(*) FROM t"},
	{name: "counts the log", sets: "n", sql: "SELECT count(*) FROM log"},
	{name: "looks at a place", sql: fmt.Sprintf(logged, "(SELECT count(*) FROM t WHERE ctid = ANY (places()))")},
	{name: "changes another row", sql: "UPDATE t SET a = 3 - a WHERE k = NEW.k + 1 AND a < 3", suits: numericKey},
	{name: "deletes another row", sql: "DELETE FROM t WHERE k = NEW.k + 2", suits: numericKey},
	{name: "adds another row", sql: "INSERT INTO t (k, k2, a) SELECT NEW.k + 7, 'm', 1 WHERE NEW.ver::int = 4", suits: numericKey},
	{name: "numbers the rows", sets: "serial", sql: "SELECT nextval('number')"},
	{name: "asks for the last id", sql: fmt.Sprintf(logged, "CASE WHEN OLD IS NULL THEN currval('t_id_seq') = NEW.id END"),
		suits: func(s tableShape) bool { return s.SerialID }},
}

// A trigger is a deed, with when and how it is done.
type trigger struct {
	deed
	timing, events, condition string
	by                        string // "SQL", "dynamic SQL" or "a function"
}

func drawTrigger(t *rapid.T, s tableShape) trigger {
	var suited []deed
	for _, d := range deeds {
		if d.suits == nil || d.suits(s) {
			suited = append(suited, d)
		}
	}
	// Rapid favours the first few.
	tg := trigger{
		deed: suited[rapid.Uint64().Draw(t, "deed")*0x9e3779b97f4a7c15>>40%uint64(len(suited))], timing: "BEFORE",
		events: pick(t, "events", "INSERT OR UPDATE", "UPDATE", "INSERT"), by: pick(t, "by", "SQL", "dynamic SQL", "a function"),
		// The first rows that are written then often show nothing.
		condition: pick(t, "condition", "true", "NEW.a = 2", "NEW.a = 2 AND NEW.k2 = 'n'"),
	}
	if tg.sets == "" && !oneIn(t, 4, "before") {
		tg.timing = "AFTER"
	}
	return tg
}

func (tg trigger) ddl(name string) string {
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

// oddities are code that no deed describes.
var oddities = map[string]string{
	"leaves rows out": `
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN IF NEW.a = 2 AND NEW.k2 = 'n' THEN RETURN NULL; END IF; RETURN NEW; END $$;
		CREATE TRIGGER odd BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION odd()`,
	"catches a conflict": `
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN INSERT INTO total VALUES (NEW.a * 10 + NEW.ver::int, NEW.k); RETURN NULL;
			EXCEPTION WHEN unique_violation OR not_null_violation THEN RETURN NULL; END $$;
		CREATE TRIGGER odd AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION odd()`,
	"hands a value on in a setting": `
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN IF tg_when = 'BEFORE' THEN PERFORM set_config('app.key', NEW.k::text, true);
			ELSE INSERT INTO log (k, entry) VALUES (concat(NEW.k, NEW.k2), current_setting('app.key')); END IF; RETURN NEW; END $$;
		CREATE TRIGGER odd BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION odd();
		CREATE TRIGGER odder AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION odd()`,
	"sees whole statements": `
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN INSERT INTO log (k, entry) SELECT min(k::text), count(*) FROM added; RETURN NULL; END $$;
		CREATE TRIGGER odd AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION odd()`,
	"has a log whose own trigger reads the table": `
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN NEW.entry := NEW.entry || (SELECT sum(a) FROM t); RETURN NEW; END $$;
		CREATE TRIGGER odd BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION odd()`,
	"has a log whose own trigger looks at places": `
		CREATE OR REPLACE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN NEW.entry := NEW.entry || (SELECT count(*) FROM t WHERE ctid = ANY (places())); RETURN NEW; END $$;
		CREATE TRIGGER odd BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION odd()`,
	"has a check that reads the table": `
		CREATE OR REPLACE FUNCTION has_room(int) RETURNS bool STABLE LANGUAGE sql AS 'SELECT $1 <> 2 OR (SELECT count(*) < 6 FROM t WHERE a = 2)';
		ALTER TABLE t ADD CHECK (has_room(a))`,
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
	DROP TABLE IF EXISTS log, total;
	CREATE TABLE log (id bigserial PRIMARY KEY, k text, entry text);
	CREATE TABLE total (id int PRIMARY KEY, keys text);
	CREATE SEQUENCE IF NOT EXISTS number;
	CREATE OR REPLACE FUNCTION places() RETURNS tid[] IMMUTABLE LANGUAGE sql AS
		$$ SELECT array_agg(format('(%s,%s)', n / 200, n % 200)::tid) FROM generate_series(1, 3000) AS n $$;`
