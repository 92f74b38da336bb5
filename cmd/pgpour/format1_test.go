package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// A user runs commands in one directory, with its own environment variables.
type user struct {
	dir string
	env []string
}

// want runs a line of shell, which must end with code and print a match of pattern.
func (u user) want(t *testing.T, line string, code int, pattern string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = u.dir, append(os.Environ(), u.env...)
	if out, err := cmd.CombinedOutput(); codeOf(err) != code || !regexp.MustCompile(pattern).Match(out) {
		t.Errorf("%s: exit code %d, want %d and %s in\n%s", line, codeOf(err), code, pattern, out)
	}
}

// A later format adds a directory and a test of its own, and this one stays.
func TestLedgerInTheFirstStoredFormatGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	fixture := func(name string) string { return readPage(t, filepath.Join(dir, name)) }
	db := pgtest.New(t, fixture("dump.sql"))
	u := user{dir, []string{"DATABASE_URL=" + db.URL}}

	u.want(t, "pgpour status", 0, `^RUN .*
9 .* copy.topics .* unfinished.*
8 .* copy.members .* done
7 .* public.posts .* unfinished.*
6 .* public.users .* done
5 .* public.listing +http://api.test/listings .* unfinished.*
4 .* public.listing .* done
3 .* public.payment +payments.csv .* done
2 .* public.comment .* unfinished, failed at comments.jsonl:4
1 .* public.event .* unfinished, failed at events.csv:5
$`)

	t.Run("before the upgrade", func(t *testing.T) {
		u.want(t, "pgpour load payments.csv --into payment --dry-run", 1, `--reload`)
		role := db.Role(t, `GRANT USAGE ON SCHEMA pgpour TO {role}; GRANT ALL ON ALL TABLES IN SCHEMA pgpour, public TO {role}`)
		u.want(t, "pgpour load payments.csv --into payment --db '"+role.URL+"'", 1, `may not upgrade it\n.*pgpour init`)
		db.WantRows(t, `SELECT max(version) FROM pgpour.version`, "3")
		u.want(t, "pgpour init", 0, `up to date`)
		u.want(t, "pgpour load payments.csv --into payment --db '"+role.URL+"'", 1, `--reload`)
		db.WantRows(t, `SELECT string_agg(kind, ' ' ORDER BY id) FROM pgpour.run`, "files files files list list stream stream stream stream failure")
	})

	t.Run("keyless load", func(t *testing.T) {
		u.want(t, "pgpour load events.csv --into event --rejects events-rejected.csv", 3, `3 resumed .*\n  1 inserted\n  1 rejected`)
		db.WantRows(t, `SELECT n FROM event ORDER BY n`, "1", "3", "5")
		u.want(t, "cat events-rejected.csv", 0, `^_error,n,note,at\n.*,two,.*\n.*,four,.*\n$`)
	})

	t.Run("keyed load", func(t *testing.T) {
		u.want(t, "pgpour load comments.jsonl --into comment --key id --newer seen --const origin=crawl", 0, `3 resumed .*\n  1 inserted\n  1 stale`)
		db.WantRows(t, `SELECT id, score FROM comment ORDER BY id`, "a|2", "b|NULL", "c|3")
	})

	t.Run("finished load", func(t *testing.T) {
		u.want(t, "pgpour load - --into payment < payments.csv", 1, `--reload`)
		u.want(t, "pgpour load payments.csv --into payment", 1, `--reload`)
		u.want(t, "cp payments.csv renamed.csv && pgpour load renamed.csv --into payment --skip-loaded", 0, `passed over a file`)
		db.WantRows(t, `SELECT n FROM payment ORDER BY n`, "1", "2")
	})

	// A finished run saw 6 to 1, and a failed one stored 12 and 11.
	t.Run("poll", func(t *testing.T) {
		// A list is known by its URL, so the API answers as that URL's proxy, on any port.
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			page, _ := strconv.Atoi(r.URL.Query().Get("page"))
			if top := 14 - 2*page; top > 0 {
				fmt.Fprintf(w, `[{"id":%d},{"id":%d}]`, top, top-1)
			} else {
				fmt.Fprint(w, `[]`)
			}
		}))
		defer proxy.Close()
		u := user{dir, append([]string{"HTTP_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy="}, u.env...)}
		u.want(t, "pgpour poll http://api.test/listings --into listing --key id --page-param page --until known", 0,
			`4 pages.* 8 read, 4 inserted, 4 unchanged; stopped: the rest is known`)
		db.WantRows(t, `SELECT count(*) FROM listing`, "12")
	})

	t.Run("migrations", func(t *testing.T) {
		server := mysqltest.New(t, "DROP DATABASE IF EXISTS format1;\n"+fixture("source.sql")).Server
		migrate := "pgpour migrate --verify '" + server.URL("format1") + "'"

		u.want(t, migrate+" --plan plan.yaml", 0, `users +2 resumed, verified\n.*posts +2 resumed, 2 inserted, verified`)
		db.WantRows(t, `SELECT p.id, email, body FROM posts AS p JOIN users ON users.id = user_id ORDER BY p.id`,
			"1|both@example.org|ours", "2|theirs@example.org|one", "3|both@example.org|two", "5|both@example.org|four", "6|theirs@example.org|five")

		u.want(t, migrate+" --schema copy", 0, `members +2 resumed, verified\n.*topics +2 resumed, 2 inserted, verified`)
		db.WantRows(t, `SELECT id FROM copy.topics ORDER BY id`, "1", "2", "4", "5")
		db.WantRows(t, `SELECT contype FROM pg_constraint WHERE conrelid = 'copy.topics'::regclass AND contype IN ('f', 'p') ORDER BY 1`, "f", "p")

		u.want(t, migrate+" --plan plan.yaml --id-map ids.csv && cat ids.csv", 0, `(?s)stream,old_id,new_id\nmembers,.*topics,4,5\ntopics,5,6\n$`)
		for _, flags := range []string{"--plan plan.yaml --catch-up", "--plan plan.yaml --undo", "--schema copy --catch-up"} {
			u.want(t, migrate+" "+flags, 1, `an earlier release migrated it`)
		}
	})
}

// A cluster cannot be a fixture, so this moves a new one to a home that has only
// the paths of the first format.
func TestLocalDatabaseInTheFirstLayoutOpens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	maker, keeper := user{dir, []string{"PGPOUR_HOME=new"}}, user{dir, []string{"PGPOUR_HOME=first"}}
	defer keeper.want(t, "pgpour db stop", 0, "")

	maker.want(t, "pgpour db psql -Xqc 'CREATE TABLE kept AS SELECT 42'; pgpour db stop", 0, "Stopped")
	maker.want(t, strings.Join([]string{
		"test -f new/localdb/cluster/data/PG_VERSION",
		"mkdir first", "mkdir -m 700 first/localdb",
		"mv new/localdb/cluster new/localdb/password new/localdb/port first/localdb",
	}, " && "), 0, "^$")
	keeper.want(t, "pgpour db psql -XAtc 'TABLE kept'", 0, `^Starting .*\n42\n$`)
}
