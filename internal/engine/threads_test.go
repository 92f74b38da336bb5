package engine

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

func TestAThreadNeedsNoBatchForEachReply(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for n := 2; n <= 300; n++ {
		fmt.Fprintf(&text, "%d,%d\n", n, n-1)
	}
	for name, c := range map[string]struct {
		columns string
		cfg     spec.Options
	}{
		"serial ids":   {`id serial PRIMARY KEY, code text UNIQUE, up bigint REFERENCES t`, spec.Options{Key: []string{"code"}}},
		"no key":       {`id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code int, up int`, spec.Options{}},
		"random ids":   {`id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n serial, code citext UNIQUE, up uuid REFERENCES t`, spec.Options{Key: []string{"code"}}},
		"computed ids": {`id text PRIMARY KEY, code text, up text REFERENCES t`, spec.Options{Key: []string{"id"}, Compute: map[string]string{"id": "'c' || code"}}},
		"row by row":   {`id serial PRIMARY KEY, code text UNIQUE, up int REFERENCES t); CREATE TABLE heir () INHERITS (t`, spec.Options{Key: []string{"code"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, `CREATE EXTENSION citext; CREATE TABLE t (`+c.columns+`)`)
			c.cfg.Lookup = map[string]string{"up": "t.code:parent"}
			for _, c.cfg.DryRun = range []bool{true, false} {
				res := mergeWith(t, db, c.cfg, "code,parent\n1,\n"+text.String())
				if batches := res.Taken[write.SetBased] + res.RowWise; res.Inserted != 300 || batches != 1 {
					t.Errorf("counts = %+v in %d batches", res.Counts, batches)
				}
			}
			db.WantRows(t, `SELECT count(*) FROM t JOIN t AS p ON p.id = t.up AND p.code::text::int = t.code::text::int - 1`, "299")
		})
	}
}

func TestARowFindsTheParentsThatTheServerMadeOfEarlierRows(t *testing.T) {
	t.Parallel()
	const trigger = `; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %s; RETURN NEW; END';
		CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`
	const table = `CREATE TABLE t (id serial PRIMARY KEY, name text, up int)`
	for name, c := range map[string]struct {
		table, code, want string
		create            bool
	}{
		"as they are":          {table: table, want: "A: b:A c:b e:c"},
		"with missing parents": {table: table, create: true, want: "A: a: b:A c:b d:e e: e:c x:a"},
		"with another code":    {table: table + fmt.Sprintf(trigger, "NEW.name := lower(NEW.name)"), want: "a: x:a"},
		"with another id":      {table: table + fmt.Sprintf(trigger, "NEW.id := ascii(NEW.name)"), want: "A: b:A c:b e:c"},
		"with a generated code": {table: `CREATE TABLE t (id serial PRIMARY KEY, name text, up int, slug text GENERATED ALWAYS AS (lower(name)) STORED)`,
			code: "slug", want: "A: x:A"},
		"with ids that a function counts": {table: table + `; CREATE FUNCTION next() RETURNS int LANGUAGE sql AS 'SELECT count(*) + 1 FROM t';
			ALTER TABLE t ALTER id SET DEFAULT next()`, want: "A: b:A c:b e:c"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.New(t, c.table)
			cfg := spec.Options{Lookup: map[string]string{"up": "t." + cmp.Or(c.code, "name") + ":parent"}, CreateParents: c.create}
			mergeWith(t, db, cfg, "name,parent\nA,\nb,A\nx,a\nc,b\nd,e\ne,c\n")
			db.WantRows(t, `SELECT string_agg(concat(t.name, ':', p.name), ' ' ORDER BY t.name COLLATE "C", t.id) FROM t LEFT JOIN t AS p ON p.id = t.up`, c.want)
		})
	}
}

func TestARejectedParentTakesOnlyItsBranchAndItsIDs(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, code text UNIQUE, up int, v int CHECK (v > 0))`)
	cfg := spec.Options{Key: []string{"code"}, Lookup: map[string]string{"up": "t.code:parent"}}
	mergeWith(t, db, cfg, "code,parent,v\na,,1\nb,a,0\nc,b,1\nd,c,1\ne,a,1\nf,e,1\n")
	db.WantRows(t, `SELECT id, code, up FROM t ORDER BY id`, "1|a|NULL", "3|e|1", "4|f|3")
}

func TestAKeyThatIsMendedGetsItsIDInInputOrderAmongReplies(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, code text UNIQUE, up int, v int CHECK (v > 0))`)
	cfg := spec.Options{Key: []string{"code"}, Lookup: map[string]string{"up": "t.code:parent"}}
	mergeWith(t, db, cfg, "code,parent,v\na,,0\na,,1\nb,,1\nc,b,1\n")
	db.WantRows(t, `SELECT code FROM t ORDER BY id`, "a", "b", "c")
}

func TestALookupSeesACodeThatAnotherSpellingOfItsKeyChangesBack(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, k numeric UNIQUE, code text, up int); INSERT INTO t (k, code) VALUES (1, 'a')`)
	cfg := spec.Options{Key: []string{"k"}, Lookup: map[string]string{"up": "t.code:parent"}}
	if res := mergeWith(t, db, cfg, "k,code,parent\n1,b,\n2,c,a\n1.0,a,\n"); res.Rejected != 1 {
		t.Errorf("counts = %+v, want the row that seeks a meanwhile rejected", res.Counts)
	}
}

func TestAThreadByItsKeyTellsStoredParentsFromNewAndLaterOnes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id serial PRIMARY KEY, code text UNIQUE, up int REFERENCES t)`)
	cfg := spec.Options{Key: []string{"code"}, Lookup: map[string]string{"up": "t.code:parent"}, BatchRows: 4}
	res := mergeWith(t, db, cfg, "code,parent\na,\nx,c\nb,a\nc,b\n"+"d,b\nb,\ne,d\nf,c\n")
	if res.Inserted != 6 || res.Updated != 1 || res.Rejected != 1 {
		t.Errorf("counts = %+v", res.Counts)
	}
	db.WantRows(t, `SELECT string_agg(concat(t.id, t.code, ':', p.code), ' ' ORDER BY t.id) FROM t LEFT JOIN t AS p ON p.id = t.up`, "1a: 2b: 3c:b 4d:b 5e:d 6f:c")
}
