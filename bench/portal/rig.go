package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/localdb"
)

// A rig is a portal on a database of its own, and its processes.
type rig struct {
	size
	program, dir, url string

	db        *pgxpool.Pool
	address   string
	client    *http.Client
	tokens    []string // one for each organisation
	processes []*exec.Cmd
}

func (r *rig) config() string { return filepath.Join(r.dir, "portal.yaml") }

// open sets up the example portal, with no rows.
func (r *rig) open(ctx context.Context) error {
	config := regexp.MustCompile(`(?m)^ +show:.*$`).ReplaceAllString(example.Config, "") // which earlier releases do not know
	return r.openWith(ctx, config, func() error {
		_, err := r.db.Exec(ctx, `DROP TABLE IF EXISTS delivery, cooperative;`+example.Schema+"ANALYZE cooperative")
		return err
	})
}

// openWith sets up a portal with an account for each organisation, on the tables that prepare leaves.
func (r *rig) openWith(ctx context.Context, config string, prepare func() error) (err error) {
	port, err := localdb.FreePort(0)
	if err != nil {
		return err
	}
	r.address = "127.0.0.1:" + strconv.Itoa(port)
	r.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: r.uploads}}
	if err := os.WriteFile(r.config(), []byte(config+"storage: uploads\n"), 0o600); err != nil {
		return err
	}
	if r.db, err = pgxpool.New(ctx, r.url); err != nil {
		return err
	}
	if _, err := r.db.Exec(ctx, `DROP SCHEMA IF EXISTS pgpour, pgpour_portal CASCADE`); err != nil {
		return err
	}
	if err := prepare(); err != nil {
		return err
	}
	for i := range r.orgs { // by the program, which may be a release with an earlier schema
		name := orgName(i)
		if err := execute(ctx, r.program, "user", "add", name, "--org", name, "--db", r.url); err != nil {
			return err
		}
		token, err := exec.CommandContext(ctx, r.program, "user", "token", name, "--db", r.url).Output()
		if err != nil {
			return err
		}
		r.tokens = append(r.tokens, strings.TrimSpace(string(token)))
	}
	return nil
}

func orgName(i int) string { return fmt.Sprintf("org%02d", i) }

func (r *rig) close() {
	for _, p := range r.processes {
		kill(p)
	}
	r.client.CloseIdleConnections()
	r.db.Close()
}

func kill(p *exec.Cmd) {
	_ = p.Process.Kill() // it may be dead already
	_ = p.Wait()
}

// start runs serve or worker, and returns its log's line that has the words of ready.
func (r *rig) start(ready string, args ...string) (*exec.Cmd, string, error) {
	args = append(args, "--config", r.config(), "--db", r.url)
	if r.takeover > 0 {
		args = append(args, "--takeover-after", r.takeover.String())
	}
	log, err := os.CreateTemp(r.dir, "log")
	if err != nil {
		return nil, "", err
	}
	defer log.Close()
	p := exec.Command(r.program, args...)
	p.Stderr = log
	if err := p.Start(); err != nil {
		return nil, "", err
	}
	r.processes = append(r.processes, p)
	var text []byte
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		text, _ = os.ReadFile(log.Name()) // we have it open
		for line := range strings.Lines(string(text)) {
			if strings.Contains(line, ready) {
				return p, line, nil
			}
		}
	}
	return nil, "", fmt.Errorf("pgpour %s did not start:\n%s", args[0], text)
}

// peakMB returns the most memory that a running process has had, on Linux.
func peakMB(p *exec.Cmd) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB float64
	_, err = fmt.Sscan(rest, &kB)
	return kB / 1024, err
}

// harvest returns a file whose farmers are numbered from first, and the sum of its weights.
func harvest(first, rows int) (file []byte, weight int64) {
	random := rand.New(rand.NewPCG(1, uint64(first)))
	var b bytes.Buffer

	fmt.Fprintln(&b, "farmer,campaign,cooperative,area_ha,weight_kg,delivered_on")
	for i := range rows {
		kg := 100 + random.IntN(20_000)
		weight += int64(kg)
		fmt.Fprintf(&b, "%08d,2025-2026,SCOOP-%05d,%.2f,%d,2025-%d-%02d\n",
			first+i, 1+random.IntN(7000), float64(50+random.IntN(2000))/100, kg, 10+random.IntN(3), 1+random.IntN(30))
	}
	return b.Bytes(), weight
}

// verify checks that the table has these rows, and that the receipts count each once.
func (r *rig) verify(ctx context.Context, rows, weight int64) error {
	var got [4]int64
	err := r.db.QueryRow(ctx, `
		SELECT count(*), coalesce(sum(weight_kg), 0),
			(SELECT sum((findings->'counts'->>'inserted')::bigint) FROM pgpour_portal.upload WHERE state = 'done'),
			(SELECT sum((findings->'counts'->>'read')::bigint) FROM pgpour_portal.upload WHERE state = 'done')
		FROM delivery`).Scan(&got[0], &got[1], &got[2], &got[3])
	want := [4]int64{rows, weight, rows, rows}
	if err == nil && got != want {
		err = fmt.Errorf("stored rows, their weight, and rows inserted and read by receipts are %d, want %d", got, want)
	}
	return err
}
