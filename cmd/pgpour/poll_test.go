package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
)

// listings is an API with one item on each of two pages.
type listings struct {
	URL        string
	secondPage atomic.Pointer[http.HandlerFunc] // unless nil, answers in that page's place
}

func serveListings(t *testing.T) *listings {
	l := new(listings)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page, instead := r.URL.Query().Get("page"), l.secondPage.Load(); {
		case page == "2" && instead != nil:
			(*instead)(w, r)
		case page == "1", page == "2":
			fmt.Fprintf(w, `[{"id":%s}]`, page)
		default:
			fmt.Fprint(w, `[]`)
		}
	}))
	t.Cleanup(server.Close)
	l.URL = server.URL
	return l
}

func (l *listings) command(t *testing.T, db *pgtest.DB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "pgpour", append([]string{"poll", l.URL + "/list?key=${KEY}", "--db", db.URL,
		"--into", "t", "--key", "id", "--page-param", "page", "--until", "known", "--retries", "0"}, args...)...)
	cmd.Env = append(os.Environ(), "KEY=hunter2")
	return cmd
}

func TestGapOfAKilledPollIsClosed(t *testing.T) {
	t.Parallel()
	db, api := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`), serveListings(t)
	api.secondPage.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })))
	killed := api.command(t, db)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	for db.Rows(t, `SELECT count(*), pg_sleep(0.01) FROM t`)[0] != "1|" {
	}
	if out, err := api.command(t, db).CombinedOutput(); codeOf(err) != 1 || !strings.Contains(string(out), "another process") {
		t.Errorf("a second copy: %v: %s", err, out)
	}
	_, _ = killed.Process.Kill(), killed.Wait()
	for db.Rows(t, `SELECT count(*), pg_sleep(0.01) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgpour'`)[0] != "0|" {
	}

	api.secondPage.Store(nil)
	out, err := api.command(t, db).CombinedOutput()
	if want := `^public.t: 3 pages, fetch \S+ s, write \S+ s; 2 read, 1 inserted, 1 unchanged; stopped: end of the list\n$`; err != nil || !regexp.MustCompile(want).Match(out) {
		t.Errorf("%v: %s", err, out)
	}
	out, _ = exec.CommandContext(t.Context(), "pgpour", "status", "--db", db.URL).CombinedOutput()
	if text := string(out); strings.Count(text, api.URL+"/list ") != 2 || !strings.Contains(text, "abandoned") || strings.Contains(text, "hunter2") {
		t.Errorf("status:\n%s", text)
	}
}

func TestCronFindsAMistakeBeforeItsFirstTime(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	out, err := serveListings(t).command(t, db, "--cron", "@yearly", "--newer", "nope").CombinedOutput()
	if codeOf(err) != 2 || !strings.Contains(string(out), `no column "nope"`) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestScheduleCarriesOnAndStopsCleanly(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]func(*testing.T, *listings, *pgtest.DB) *exec.Cmd{
		"poll": func(t *testing.T, api *listings, db *pgtest.DB) *exec.Cmd {
			return api.command(t, db, "--every", "20ms", "--json")
		},
		"run": func(t *testing.T, api *listings, db *pgtest.DB) *exec.Cmd {
			path := jobsFile(t, "jobs:\n  j: {poll: "+api.URL+", into: t, key: id, page_param: page, until: known, retries: 0, every: 20ms}")
			return exec.CommandContext(t.Context(), "pgpour", "run", path, "--db", db.URL, "--json")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, api := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY)`), serveListings(t)
			api.secondPage.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				http.Error(w, `{"message":"`+r.RequestURI+`"}`, http.StatusInternalServerError)
			})))
			cmd := command(t, api, db)
			var stderr strings.Builder
			cmd.Stderr = &stderr
			stdout, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			lines := json.NewDecoder(stdout)
			await := func(stopped string) {
				for r := (toldRun{}); r.Stopped != stopped; {
					if err := lines.Decode(&r); err != nil {
						t.Fatalf("waiting for %s: %v", stopped, err)
					}
				}
			}

			await("error")
			api.secondPage.Store(nil)
			await("known")
			db.Exec(t, `ALTER TABLE t RENAME TO away`)
			await("error")
			db.Exec(t, `ALTER TABLE away RENAME TO t`)
			await("known")
			_ = cmd.Process.Signal(syscall.SIGTERM)
			if err := cmd.Wait(); err != nil || !strings.Contains(stderr.String(), "500") || strings.Contains(stderr.String(), "hunter2") {
				t.Errorf("%v: %s", err, stderr.String())
			}
			db.WantRows(t, `SELECT count(*) FROM t`, "2")
		})
	}
}
