package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
)

var soakRounds = flag.Int("soak.rounds", 40, "rounds over which a schedule must not grow, once the ledger is full")

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}

// A footprint is what a process holds between two rounds.
type footprint struct{ heap, goroutines, descriptors, connections, ledgerRows int }

func measure(t *testing.T, db *pgtest.DB) (f footprint) {
	f.connections, _ = strconv.Atoi(db.Rows(t, ownConnections)[0])
	for _, table := range db.Rows(t, `SELECT tablename FROM pg_tables WHERE schemaname = 'pgpour'`) {
		rows, _ := strconv.Atoi(db.Rows(t, `SELECT count(*) FROM pgpour.`+table)[0])
		f.ledgerRows += rows
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&memory)
	open, _ := os.ReadDir("/dev/fd")
	f.heap, f.goroutines, f.descriptors = int(memory.HeapAlloc), runtime.NumGoroutine(), len(open)
	return f
}

// It measures this process, so it does not run beside other tests.
func TestScheduleDoesNotGrow(t *testing.T) {
	const untilFull = 105 // the ledger keeps a hundred runs of each kind
	db, api := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, n int)`), serveListings(t)
	path := jobsFile(t, `
every: 1ms
metrics_listen: 127.0.0.1:0
defaults: {into: t, key: id}
jobs:
  folder: {load: in, each_file: true, archive: done, quarantine: bad, settle: 1ns, after: SELECT 1}
  file: {load: same.csv}
  list: {poll: `+api.URL+`, page_param: page, until: known}
  last: {load: broken.csv}`)
	write := func(name, contents string) {
		name = filepath.Join(filepath.Dir(path), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(contents), 0o600)); err != nil {
			t.Error(err)
		}
	}
	round := 0
	send := func() {
		write(fmt.Sprintf("in/%d.csv", round), fmt.Sprintf("id,n\n3,%d\n", round))
		write("same.csv", fmt.Sprintf("id,n\n4,%d\n", round))
		write("broken.csv", fmt.Sprintf("id,n\n5,%d\n6,x\n", round))
	}
	send()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	messages, err := os.Create(filepath.Join(t.TempDir(), "messages"))
	if err != nil {
		t.Fatal(err)
	}
	defer messages.Close()
	var before, after footprint
	root := newRootCommand(&output{stderr: messages, json: true, stdout: writerFunc(func(line []byte) {
		if last := strings.Contains(string(line), `"job":"last"`); !last {
			if ctx.Err() == nil && strings.Contains(string(line), `"error"`) {
				t.Errorf("round %d: %s", round, line)
				stop()
			}
			return
		}
		switch round++; round {
		case untilFull:
			before = measure(t, db)
		case untilFull + *soakRounds:
			after = measure(t, db)
			stop()
			return
		}
		send()
	})})
	root.SetArgs([]string{"run", path, "--db", db.URL})
	if err := root.ExecuteContext(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	t.Logf("after %d rounds %+v, and after %d more %+v", untilFull, before, *soakRounds, after)
	// A pool may open a connection late, and one that --after has used takes a moment to close.
	if after.heap > before.heap+256<<10 || after.goroutines > before.goroutines+4 || after.descriptors > before.descriptors+4 ||
		after.connections > before.connections+3 || after.ledgerRows > before.ledgerRows+20 {
		t.Error("the schedule has grown")
	}
	db.WantRows(t, `SELECT n FROM t WHERE id IN (3, 4)`, strconv.Itoa(round-1), strconv.Itoa(round-1))
}

// Each source has a secret, in its address or a header, and each fails. A file's name and its row are shell code.
func TestAlarmAndMetricsHoldNoSecretAndTheCommandNoInput(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	db := pgtest.New(t, `CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (LIKE a INCLUDING ALL); CREATE TABLE c (LIKE a INCLUDING ALL); CREATE TABLE d (LIKE a INCLUDING ALL)`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"message":"%s with %s"}`, r.RequestURI, r.Header.Get("X-Key")), http.StatusUnauthorized)
	}))
	defer server.Close()
	host, metricsLine := strings.TrimPrefix(server.URL, "http://"), regexp.MustCompile(`metrics are at (\S+)`)
	for name, args := range map[string][]string{
		"poll":     {"poll", "http://" + host + "/${SECRET}/list?key=${SECRET}", "--http-header", "X-Key: ${SECRET}", "--into", "a", "--key", "id", "--retries", "0"},
		"download": {"load", "http://me:" + secret + "@" + host + "/a.csv?signature=" + secret, "--into", "b", "--each-file"},
		"query":    {"load", regexp.MustCompile(`//[^@/]*@`).ReplaceAllString(db.URL, "//nobody:"+secret+"@"), "--query", "SELECT 1 AS id", "--into", "c"},
		"file":     {"load", ".", "--into", "d", "--each-file", "--settle", "1ms"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, heard := t.TempDir(), t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "$(touch ran);.csv"), []byte("id\n`touch ran`\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			log, err := os.Create(filepath.Join(heard, "log"))
			if err != nil {
				t.Fatal(err)
			}
			defer log.Close()
			const alarm = `{ echo "$0 $* $PGPOUR_EVENT $PGPOUR_JOB"; cat; } > "$HEARD/part" && mv "$HEARD/part" "$HEARD/alarm"`
			cmd := exec.CommandContext(t.Context(), "pgpour", append(args, "--db", db.URL, "--every", "1h", "--metrics-listen", "127.0.0.1:0", "--on-failure", alarm)...)
			cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), "SECRET="+secret, "HEARD="+heard), log, log
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() }()
			var told []byte
			for deadline := time.Now().Add(time.Minute); told == nil; time.Sleep(5 * time.Millisecond) {
				if told, _ = os.ReadFile(filepath.Join(heard, "alarm")); time.Now().After(deadline) {
					t.Fatalf("no alarm after\n%s", readPage(t, log.Name()))
				}
			}
			reply, err := http.Get(metricsLine.FindStringSubmatch(readPage(t, log.Name()))[1])
			if err != nil {
				t.Fatal(err)
			}
			defer reply.Body.Close()
			metrics, _ := io.ReadAll(reply.Body)

			command, summary, _ := strings.Cut(string(told), "\n")
			if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || strings.Contains(command, "touch") || !strings.Contains(command, " failed ") {
				t.Errorf("the command had %q", command)
			}
			if !strings.Contains(summary, `"error":{`) || !strings.Contains(string(metrics), `outcome="failed"} 1`) {
				t.Errorf("no failure in\n%s%s", summary, metrics)
			}
			ledger := db.Rows(t, `SELECT r::text FROM pgpour.run AS r UNION ALL SELECT j::text FROM pgpour.job AS j`)
			if all := fmt.Sprint(string(told), string(metrics), readPage(t, log.Name()), ledger); strings.Contains(all, secret) {
				t.Errorf("the secret is in\n%s", all)
			}
		})
	}
}

func TestPollWhoseListsPartlyFailIsAFailedRun(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, parent int)`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/2" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `[{"id":%s}]`, r.URL.Path[1:])
	}))
	defer server.Close()
	run := func(want int, args ...string) string {
		out, err := exec.CommandContext(t.Context(), "pgpour", append(args, "--db", db.URL)...).CombinedOutput()
		if codeOf(err) != want {
			t.Fatalf("%s: %v: %s", args, err, out)
		}
		return string(out)
	}
	poll := func(want int, parents string) {
		run(want, "poll", server.URL+"/{parent}", "--for-each", "SELECT unnest('{"+parents+"}'::int[]) AS parent", "--into", "t", "--key", "id")
	}
	const reason = "failed: 1 of 3 lists failed, the first because the API answered 403 Forbidden"
	poll(1, "1,2,3")
	if out := run(1, "status", "--check"); !strings.Contains(out, reason) {
		t.Errorf("status --check:\n%s", out)
	}
	poll(0, "1,3")
	run(0, "status", "--check")
	if out := run(0, "status"); strings.Count(out, reason) != 1 || strings.Count(out, "done") != 1 {
		t.Errorf("status:\n%s", out)
	}
}
