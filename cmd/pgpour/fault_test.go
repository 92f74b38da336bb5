package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pgpour/pgpour/internal/pgtest"
)

var (
	faultRounds = flag.Int("fault.rounds", 36, "rounds of the fault test")
	faultSeed   = flag.Uint64("fault.seed", 1, "seed of the fault test")
)

const faultRows, faultBatches = 1200, 12

// Each round breaks one load at a random point. The table must then hold a
// prefix of the input, and the same command must end with all of it.
func TestBrokenLoadsLeaveAPrefixAndFinish(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t)
	db := server.New(t, `CREATE TABLE t (seq bigserial, id int, ver int, n int CHECK (n <> -1), day date, since date, until date)`)
	tally := map[string]int{}
	for i := range *faultRounds {
		r := &faultRound{
			rng: rand.New(rand.NewPCG(*faultSeed, uint64(i))), server: server, db: db,
			fault:   []string{"kill", "interrupt", "crash", "cut", "before commit", "during commit", "after commit"}[i%7],
			mode:    []string{"keyed", "keyless", "on-update", "history"}[i%4],
			distant: i%5 == 4, explodes: i%3 == 1,
		}
		if !t.Run(fmt.Sprintf("%d %s %s", i, r.mode, r.fault), r.run) {
			return
		}
		tally[r.outcome]++
	}
	t.Logf("%d rounds: %v", *faultRounds, tally)
	if tally["resumed"] == 0 || tally["recovered"] == 0 {
		t.Errorf("outcomes = %v, want loads that were resumed, and loads that recovered by themselves", tally)
	}
}

type faultRow struct{ id, ver, n int }

type faultRound struct {
	rng         *rand.Rand
	server      *pgtest.Server
	db          *pgtest.DB
	fault, mode string
	distant     bool // so that commits follow each other closely

	explodes bool // the input has arrays of n

	rows     []faultRow
	inRecord []bool // by row: it follows another of its record
	args     []string
	rejects  string
	outcome  string
}

func (r *faultRound) run(t *testing.T) {
	r.prepare(t)
	proxy := pgtest.NewProxy(t, r.db)
	if r.distant {
		proxy.SetDelay(10 * time.Millisecond)
	}
	res, code, broke := r.loadAndBreak(t, proxy)
	r.db.Pool.Reset() // a crash leaves dead connections in it
	for r.db.Rows(t, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgpour'`)[0] != "0" {
		time.Sleep(time.Millisecond) // a commit may be under way
	}

	position, finished := r.ledger(t)
	r.wantPrefix(t, position)
	switch {
	case code == 0 || code == 3:
		if r.outcome = "recovered"; !broke {
			r.outcome = "not broken in time"
		}
		r.wantWhole(t, res)
		return
	case code == 130 && res.Read != int64(position):
		t.Fatalf("interrupted with %d rows read, and the table has %d", res.Read, position)
	case code == 1 && position > 0:
		t.Fatalf("the load did not recover: %v", res.Error)
	}

	r.outcome = "resumed"
	cmd, out := r.command(t, r.db)
	code, res = codeOf(cmd.Run()), parseSummary(t, out)
	switch {
	case finished && r.mode != "keyed" && r.mode != "history":
		if code != 1 || !strings.Contains(res.Error.Hint, "--reload") {
			t.Fatalf("the repeat of a finished load gave exit code %d and %+v", code, res)
		}
		r.wantPrefix(t, faultRows)
	case code != 0 && code != 3 || !finished && res.Resumed != int64(position) && (res.Resumed != 0 || !r.blursEvidence(position)):
		t.Fatalf("the rerun from %d gave exit code %d and %+v, %v", position, code, res, res.Error)
	default:
		r.wantWhole(t, res)
	}
}

// blursEvidence reports whether the table has some of the keys that were rejected among the first
// n rows, and lacks others. The ledger has only their sum, so a repeatable load then starts over.
func (r *faultRound) blursEvidence(n int) bool {
	stored := map[bool]bool{}
	for _, bad := range r.rows[:n] {
		if bad.n < 0 {
			stored[slices.ContainsFunc(r.rows[:n], func(row faultRow) bool { return row.id == bad.id && row.n > 0 })] = true
		}
	}
	return len(stored) == 2 && (r.mode == "keyed" || r.mode == "history")
}

func (r *faultRound) prepare(t *testing.T) {
	dir := t.TempDir()
	r.args = []string{"load", filepath.Join(dir, "in.csv"), "--into", "t", "--json",
		"--batch-rows", strconv.Itoa(faultRows / faultBatches), "--connections", strconv.Itoa(1 + r.rng.IntN(4))}
	r.db.Exec(t, `DROP INDEX IF EXISTS t_key; TRUNCATE t`)
	if r.mode == "history" {
		r.db.Exec(t, `CREATE UNIQUE INDEX t_key ON t (id) WHERE until IS NULL`)
		r.args = append(r.args, "--key=id", "--history=since,until", "--newer=day", "--compute=day=date '2020-01-01' + ver::int")
	} else if r.mode != "keyless" {
		r.db.Exec(t, `CREATE UNIQUE INDEX t_key ON t (id)`)
		r.args = append(r.args, "--key", "id", map[string]string{"keyed": "--newer=ver", "on-update": "--on-update=n=old.n+new.n"}[r.mode])
	}
	if r.rng.IntN(3) == 0 {
		r.rejects = filepath.Join(dir, "rejects.csv")
		r.args = append(r.args, "--rejects", r.rejects)
	}
	if r.rng.IntN(10) == 0 {
		r.args = append(r.args, "--atomic")
	}

	if r.explodes {
		r.args = append(r.args, "--explode", "n")
	}

	input := []byte("id,ver,n\n")
	for i := range faultRows {
		row := faultRow{r.rng.IntN(faultRows / 2), r.rng.IntN(5), 1 + r.rng.IntN(1000)}
		if r.rejects != "" && r.rng.IntN(150) == 0 {
			row.id, row.n = faultRows+i, -1
		}
		joins := r.explodes && i > 0 && row.n > 0 && (r.rows[i-1].n < 0 || r.rng.IntN(4) > 0)
		switch {
		case joins:
			row.id, row.ver = r.rows[i-1].id, r.rows[i-1].ver
			input = fmt.Appendf(bytes.TrimSuffix(input, []byte("]\"\n")), ",%d]\"\n", row.n)
		case r.explodes:
			input = fmt.Appendf(input, "%d,%d,\"[%d]\"\n", row.id, row.ver, row.n)
		default:
			input = fmt.Appendf(input, "%d,%d,%d\n", row.id, row.ver, row.n)
		}
		r.rows, r.inRecord = append(r.rows, row), append(r.inRecord, joins)
	}
	if err := os.WriteFile(r.args[1], input, 0o600); err != nil {
		t.Fatal(err)
	}
	r.db.Exec(t, `DO $$ BEGIN IF to_regnamespace('pgpour') IS NOT NULL THEN DELETE FROM pgpour.run; END IF; END $$`)
}

func (r *faultRound) command(t *testing.T, db *pgtest.DB) (*exec.Cmd, *bytes.Buffer) {
	cmd, out := exec.CommandContext(t.Context(), "pgpour", append(r.args, "--db", db.URL)...), new(bytes.Buffer)
	cmd.Stdout = out
	return cmd, out
}

// loadAndBreak runs the load through the proxy, and applies the round's fault.
func (r *faultRound) loadAndBreak(t *testing.T, proxy *pgtest.Proxy) (res summary, code int, broke bool) {
	commits := faultBatches + 3
	if slices.Contains(r.args, "--atomic") {
		commits = 2
	}
	at := 1 + r.rng.IntN(commits)
	due := func() bool { return proxy.Cuts() > 0 }
	switch r.fault {
	case "cut":
		proxy.CutAfterBytes(10_000 + r.rng.Int64N(60_000))
	case "before commit":
		proxy.CutAtCommit(at, pgtest.BeforeCommit)
	case "during commit":
		proxy.CutAtCommit(at, pgtest.DuringCommit)
	case "after commit":
		proxy.CutAtCommit(at, pgtest.AfterCommit)
	default:
		due = func() bool { return proxy.Commits() >= min(at, commits-1) }
	}

	cmd, out := r.command(t, proxy.DB)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan int, 1)
	go func() { ended <- codeOf(cmd.Wait()) }()
	for !due() && len(ended) == 0 {
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(time.Duration(r.rng.IntN(3000)) * time.Microsecond)
	broke = len(ended) == 0 || proxy.Cuts() > 0

	// After a crash or a cut, half of the clients are left to recover.
	kill := r.fault == "kill" || r.fault != "interrupt" && r.rng.IntN(2) == 0
	if r.fault == "crash" {
		r.server.Crash(t)
	}
	if kill {
		_ = cmd.Process.Kill() // it may have ended
	} else if r.fault == "interrupt" {
		_ = cmd.Process.Signal(os.Interrupt)
	}
	if r.fault == "crash" {
		r.server.Start(t)
	}
	if code = <-ended; code >= 0 {
		res = parseSummary(t, out)
	}
	return res, code, broke
}

func parseSummary(t *testing.T, out *bytes.Buffer) (s summary) {
	if err := json.Unmarshal(out.Bytes(), &s); err != nil {
		t.Fatalf("%v in %q", err, out)
	}
	return s
}

func (r *faultRound) ledger(t *testing.T) (position int, finished bool) {
	if r.db.Rows(t, `SELECT to_regclass('pgpour.run')`)[0] == "NULL" {
		return 0, false
	}
	run := r.db.Rows(t, `SELECT coalesce(max(position), 0), count(finished_at) FROM pgpour.run`)[0]
	digits, finishes, _ := strings.Cut(run, "|")
	position, _ = strconv.Atoi(digits)
	return position, finishes != "0"
}

// wantPrefix compares the table, in the order of its generated ids, with the
// first n rows applied one by one.
func (r *faultRound) wantPrefix(t *testing.T, n int) {
	t.Helper()
	if n < faultRows && r.inRecord[n] {
		t.Fatalf("the load stands at row %d, which is within a record", n)
	}
	var table []faultRow
	places := map[int]int{}
	for _, row := range r.rows[:n] {
		switch at, known := places[row.id]; {
		case row.n < 0:
		case !known || r.mode == "keyless" || r.mode == "history" && row.ver > table[at].ver:
			places[row.id], table = len(table), append(table, row)
		case r.mode == "on-update":
			table[at] = faultRow{row.id, row.ver, table[at].n + row.n}
		case row.ver >= table[at].ver:
			table[at] = row
		}
	}
	var want []string
	for _, row := range table {
		want = append(want, fmt.Sprintf("%d|%d|%d", row.id, row.ver, row.n))
	}
	if diff := cmp.Diff(want, r.db.Rows(t, `SELECT id, ver, n FROM t ORDER BY seq`), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("the table is not the first %d rows (-want +got):\n%s", n, diff)
	}
	if r.mode == "history" { // each version ends just when the next begins
		r.db.WantRows(t, `SELECT count(*) FROM (SELECT *, lead(since) OVER (PARTITION BY id ORDER BY seq) AS next FROM t) AS v WHERE since <> day OR until IS DISTINCT FROM next`, "0")
	}
}

// wantWhole checks the table, the counts and the rejects file of a finished load.
func (r *faultRound) wantWhole(t *testing.T, res summary) {
	t.Helper()
	r.wantPrefix(t, faultRows)
	if sum := res.Resumed + res.Inserted + res.Updated + res.Unchanged + res.Stale + res.Rejected; res.Read != faultRows || sum != faultRows {
		t.Errorf("counts = %+v, want %d rows accounted for", res.Counts, faultRows)
	}
	var want, got []string
	for _, row := range r.rows {
		if row.n < 0 {
			want = append(want, fmt.Sprintf("%d,%d,-1", row.id, row.ver))
		}
	}
	file, _ := os.ReadFile(r.rejects) // there is none without bad rows
	for _, line := range strings.Split(strings.TrimSpace(string(file)), "\n")[1:] {
		got = append(got, strings.Replace(strings.TrimSpace(line[strings.LastIndex(line, `",`)+2:]), "[-1]", "-1", 1))
	}
	if !slices.Equal(got, want) {
		t.Errorf("rejected rows = %v, want %v", got, want)
	}
}
