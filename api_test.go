package pgpour_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestGoDocShowsEveryFieldOfEveryPublicType(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	// go doc shows nothing of a type that is declared elsewhere, so those must have no fields.
	fieldless := map[string]reflect.Type{
		"Action": reflect.TypeFor[pgpour.Action](), "Keep": reflect.TypeFor[pgpour.Keep](),
		"Kind": reflect.TypeFor[pgpour.Kind](), "Phase": reflect.TypeFor[pgpour.Phase](),
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			declared, ok := node.(*ast.TypeSpec)
			if !ok || !declared.Name.IsExported() || strings.HasSuffix(path, "_test.go") {
				continue
			}
			if typ := fieldless[declared.Name.Name]; typ != nil && typ.Kind() != reflect.Struct {
				continue
			}
			for part := range ast.Preorder(declared.Type) {
				if name, ok := part.(*ast.SelectorExpr); ok && !strings.Contains(" time context pgx source ", fmt.Sprintf(" %s ", name.X)) {
					t.Errorf("%s shows %s.%s in place of its fields", declared.Name, name.X, name.Sel)
				}
			}
		}
	}
}

func rowsOf(rows ...[]any) func(func([]any, error) bool) {
	return func(yield func([]any, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func TestRowsTakesColumnsThatAreKnownOnlyAtRunTime(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, full_name text, at timestamptz, tags text[], doc jsonb)`)
	columns, noon := []string{"ID", "Full name", "at", "tags", "doc"}, time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	var rejected []string
	opts := pgpour.Options{Table: "t", Key: byID, OnReject: func(row pgpour.RejectedRow) error {
		rejected = append(rejected, fmt.Sprint(row.Line, " ", row.Message))
		return nil
	}}
	load(t, db.Pool, pgpour.Rows(columns, rowsOf(
		[]any{1, "", noon, []string{"a", "b"}, map[string]int{"n": 1}},
		[]any{"2", new("Bo"), nil, nil, (*int)(nil)},
		[]any{3, "short"},
		nil,
	)), opts, pgpour.Counts{Inserted: 2, Rejected: 2})
	db.WantRows(t, `SELECT id, full_name, at AT TIME ZONE 'UTC', tags, doc FROM t ORDER BY id`, `1||2024-03-01 12:00:00|{a,b}|{"n": 1}`, "2|Bo|NULL|NULL|NULL")
	if diff := cmp.Diff([]string{"3 the row has 2 values for 5 columns", "4 the row has 0 values for 5 columns"}, rejected); diff != "" {
		t.Error(diff)
	}

	load(t, db.Pool, pgpour.Rows([]string{"n", "seen"}, rowsOf([]any{1, noon})), pgpour.Options{Table: "made", Create: true}, pgpour.Counts{Inserted: 1})
	db.WantRows(t, `SELECT pg_typeof(n), pg_typeof(seen) FROM made`, "integer|timestamp with time zone")
	refuse(t, db.Pool, pgpour.Rows(nil, rowsOf()), opts, "no columns")
	refuse(t, db.Pool, pgpour.Rows(columns, nil), opts, "is nil")
}

func TestOnRejectIsGivenEachBadRowOnceAndMayStopTheLoad(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int CHECK (id <> 4), v text)`)
	const input = "id,v\n1,a\nx,\n3,c\n4,d\n5,e,f\n6,f\n"
	var got []pgpour.RejectedRow
	full := errors.New("no room")
	opts := pgpour.Options{Table: "t", BatchRows: 2, OnReject: func(row pgpour.RejectedRow) error {
		if row.Line == 5 && full != nil {
			return full
		}
		row.Message, row.Hint = "", ""
		got = append(got, row)
		return nil
	}}
	if stopped := refuse(t, db.Pool, text(input), opts); !errors.Is(stopped.err, full) || stopped.result.Read != 2 {
		t.Fatalf("error = %v after %+v", stopped.err, stopped.result.Counts)
	}

	full = nil
	proxy := pgtest.NewProxy(t, db)
	proxy.CutAtCommit(3, pgtest.BeforeCommit) // so that a batch is tried twice
	load(t, proxy.DB.Pool, text(input), opts, pgpour.Counts{Resumed: 2, Inserted: 2, Rejected: 2})
	fields := []string{"id", "v"}
	want := []pgpour.RejectedRow{
		{File: "input", Line: 3, Column: "id", Fields: fields, Values: []*string{new("x"), nil}},
		{File: "input", Line: 5, Column: "id", Fields: fields, Values: []*string{new("4"), new("d")}},
		{File: "input", Line: 6, Raw: "5,e,f"},
	}
	if diff := cmp.Diff(want, got); diff != "" || proxy.Cuts() != 1 {
		t.Errorf("after %d cuts (-want +got):\n%s", proxy.Cuts(), diff)
	}
}

func TestOnRejectIsGivenARowThatTurnsBadWhenItsBatchIsTriedAgain(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (2); CREATE TABLE t (p int REFERENCES p)`)
	var lines []int64
	opts := pgpour.Options{Table: "t", OnReject: func(row pgpour.RejectedRow) error {
		if lines = append(lines, row.Line); len(lines) == 1 {
			db.Exec(t, `SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 't'::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
			db.Exec(t, `DELETE FROM p WHERE id = 2`)
		}
		return nil
	}}
	load(t, db.Pool, text("p\n1\n2\nx\n"), opts, pgpour.Counts{Inserted: 1, Rejected: 2})
	if diff := cmp.Diff([]int64{4, 3}, lines); diff != "" {
		t.Error(diff)
	}
}

func TestEachKindOfOptionsIsCheckedByItsOwnRules(t *testing.T) {
	t.Parallel()
	if err := (pgpour.MigrateOptions{}).Check(); err != nil {
		t.Errorf("a plain copy gave %v", err)
	}
	twoWays := pgpour.PollOptions{Options: pgpour.Options{Table: "t"}, PageParam: "page", OffsetParam: "offset"}
	if err := twoWays.Check("http://localhost/items"); err == nil {
		t.Error("two ways of paging passed")
	}
}

func TestPollWorksThroughEveryKindOfConnection(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page := r.URL.Query().Get("page"); {
		case r.Header.Get("X-Key") != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case page == "1" || page == "2":
			fmt.Fprintf(w, `{"items":[{"id":%s}]}`, page)
		default:
			fmt.Fprint(w, `{"items":[]}`)
		}
	}))
	defer api.Close()
	db := pgtest.New(t, "")
	opts := pgpour.PollOptions{Options: pgpour.Options{Key: byID, Create: true, Records: "$.items"}, PageParam: "page", Headers: []string{"X-Key: secret"}, UntilKnown: true}
	want := func(through pgpour.DB, table string, inserted int64, stopped string) {
		t.Helper()
		opts.Table = table
		if res, err := pgpour.Poll(t.Context(), through, api.URL, opts); err != nil || res.Inserted != inserted || res.Stopped != stopped {
			t.Errorf("%s: got %+v and %v", table, res, err)
		}
	}
	conn := connect(t, db.URL)
	for table, through := range map[string]pgpour.DB{"by_pool": db.Pool, "by_conn": conn} {
		want(through, table, 2, "end")
		want(through, table, 0, "known")
	}
	err := pgx.BeginFunc(t.Context(), conn, func(tx pgx.Tx) error {
		want(tx, "by_tx", 2, "end")
		return nil
	})
	db.WantRows(t, `SELECT count(*) FROM by_tx`, "2")

	opts.Sheet = "first"
	_, usageErr := pgpour.Poll(t.Context(), db.Pool, api.URL, opts)
	if e, ok := errors.AsType[*pgpour.Error](usageErr); err != nil || !ok || e.Kind != pgpour.Usage || !strings.Contains(e.Message, "--sheet") {
		t.Errorf("errors = %v and %v, want none and wrong usage", err, usageErr)
	}
}

func TestMigrateMergesByAPlanOnce(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE author (id serial PRIMARY KEY, name text); CREATE TABLE post (author_id int REFERENCES author);`
	from := pgtest.New(t, tables+`ALTER TABLE post DROP CONSTRAINT post_author_id_fkey; INSERT INTO author VALUES (1, 'theirs'); INSERT INTO post VALUES (1), (9)`)
	db := pgtest.New(t, tables+`INSERT INTO author (name) VALUES ('ours')`)
	var rejected []string
	opts := pgpour.MigrateOptions{Plan: save(t, t.TempDir(), "plan.yaml", `
verify: true
streams:
  posts: {select: SELECT * FROM post ORDER BY 1, into: post, refs: {author_id: authors}}
  authors: {select: SELECT * FROM author ORDER BY id, into: author, id: id}`)}
	opts.OnReject = func(row pgpour.RejectedRow) error {
		rejected = append(rejected, row.Message)
		return nil
	}
	for _, want := range []pgpour.Counts{{Read: 2, Inserted: 1, Rejected: 1}, {Read: 2, Resumed: 2}} {
		res, err := pgpour.Migrate(t.Context(), db.Pool, from.URL, opts)
		if err != nil || len(res.Tables) != 2 || res.Tables[0].Verification.TargetRows != 1 || res.Tables[1].Counts != want {
			t.Fatalf("got %+v and %v, want %+v", res, err, want)
		}
	}
	db.WantRows(t, `SELECT id, name FROM post JOIN author ON id = author_id`, "2|theirs")
	if len(rejected) != 1 || !strings.Contains(rejected[0], `"9"`) {
		t.Errorf("rejected = %q, want the orphan", rejected)
	}

	from.Exec(t, `UPDATE author SET name = 'renamed'`)
	if _, err := pgpour.Migrate(t.Context(), connect(t, db.URL), from.URL, opts); !errors.Is(err, pgpour.ErrChanged) {
		t.Errorf("error = %v, want ErrChanged", err)
	}
	err := pgx.BeginFunc(t.Context(), db.Pool, func(tx pgx.Tx) error {
		_, err := pgpour.Migrate(t.Context(), tx, from.URL, opts)
		return err
	})
	if e, ok := errors.AsType[*pgpour.Error](err); !ok || e.Kind != pgpour.Usage {
		t.Errorf("in a transaction the error = %v, want wrong usage", err)
	}
}
