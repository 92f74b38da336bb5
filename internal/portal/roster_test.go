package portal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

const (
	twoTables = `CREATE TABLE a (org varchar(5), n int); CREATE TABLE b (org text, n int)`
	onlyA     = "datasets:\n  a: {into: a, owner: org}\n"
	onlyB     = "datasets:\n  b: {into: b, owner: org}\n"
	aAndB     = onlyA + "  b: {into: b, owner: org}\n"
)

func impatient(o *Options) { o.Worker.Patience = 3 * time.Second }

// beside returns a site on s's database, whose configuration is in a directory of its own.
func (s *site) beside() *site {
	other := *s
	other.dir, other.log = s.t.TempDir(), new(logBuffer)
	return &other
}

func (s *site) sameStorage() string { return "storage: " + filepath.Join(s.dir, "uploads") + "\n" }

func TestSecondPortalOnADatabaseRefusesToStart(t *testing.T) {
	t.Parallel()
	first := start(t, twoTables, onlyA, impatient)
	amina := first.user("amina", "north")
	amina.deliver("n\n1\n")
	for yaml, says := range map[string]string{
		onlyB:                       "belongs to another portal, " + first.Config.Name + ", which is running",
		onlyB + first.sameStorage(): fmt.Sprintf("add name: %q", first.Config.Name),
		"datasets: {renamed: {into: a, owner: org}}": "belongs to another portal",
		onlyA:                                "with other storage, " + first.Config.Storage,
		onlyA + "name: " + first.Config.Name: "with other storage",
	} {
		wantIn(t, fmt.Sprint(first.beside().open(yaml, impatient)), says)
	}
	amina.deliver("n\n2\n")
	first.db.WantRows(t, `SELECT dataset FROM pgpour_portal.upload`, "a", "a")

	first.stop()
	second := first.beside()
	must(0, second.open(onlyB, impatient))
	wantNotIn(t, second.log.String(), "waiting to see")
}

func TestPortalThatStoppedWithUploadsWaitingKeepsItsDatabase(t *testing.T) {
	t.Parallel()
	first := start(t, twoTables, onlyA, noWorker)
	amina := first.user("amina", "north")
	id := amina.send("?confirm=true", "n\n1\n")
	first.stop()
	wantIn(t, fmt.Sprint(first.beside().open(onlyB)), "has stopped with uploads to finish")
	must(0, first.open(aAndB))
	amina.await(id, submission.Done)
}

func TestCrashedPortalIsWaitedOutAndGivesWayIfItWakes(t *testing.T) {
	t.Parallel()
	s := start(t, twoTables, onlyA, noWorker, impatient)
	s.stop()
	asleep := must(Open(t.Context(), s.db.Pool, Options{Config: s.Config, Worker: s.service.worker}))

	next := s.beside()
	must(0, next.open(onlyB, impatient))
	wantIn(t, next.log.String(), "waiting to see whether another portal still runs")
	wantIn(t, fmt.Sprint(asleep.Run(t.Context())), "belongs to another portal", "has started")
}

func TestProcessesOfOnePortalRestartOneByOneWithAnEditedFile(t *testing.T) {
	t.Parallel()
	server := prepareOn(t, pgtest.WideBouncer(t, pgtest.New(t, twoTables), 10))
	worker, storage := server.beside(), server.sameStorage()
	must(0, server.open(onlyA+storage, noWorker))
	must(0, worker.open(onlyA+storage))

	server.stop()
	must(0, server.open(aAndB+storage, noWorker))
	amina := server.user("amina", "north")
	amina.deliver("n\n1\n")
	id := amina.sendTo("b", "?confirm=true", "n\n2\n")
	eventually(t, "the old worker leaves the upload", func() bool { return strings.Contains(worker.log.String(), "wait for a worker that has it") })
	want(t, "state", amina.look(id).State, submission.Queued)

	worker.stop()
	must(0, worker.open(aAndB+"# edited apart\ntitle: x\n"+storage))
	amina.await(id, submission.Done)
	must(0, server.beside().open(fmt.Sprintf("%s%sname: %q", aAndB, storage, server.Config.Name)))
}

func TestNewOrganisationMustFitTheRunningPortal(t *testing.T) {
	t.Parallel()
	s := start(t, twoTables, aAndB, noWorker)
	admit := func(org string, supervisor bool) error {
		return Admit(t.Context(), s.db.Pool, account.Account{Name: "new", Org: org, Supervisor: supervisor})
	}
	wantIn(t, fmt.Sprint(admit("south-west", false)), `dataset a: column org of public.a cannot hold organisation "south-west"`, "ALTER TABLE")
	want(t, "one that fits, and a supervisor's", []error{admit("south", false), admit("the board", true)}, []error{nil, nil})
	s.stop()
	must(0, s.open(strings.Replace(aAndB, "org}", "org, organisations: [north]}", 1), noWorker))
	want(t, "one to which that dataset is closed", admit("south-west", false), nil)
}

func TestStorageThatCannotBeWrittenIsRefused(t *testing.T) {
	t.Parallel()
	s := prepare(t, twoTables)
	must(0, os.WriteFile(filepath.Join(s.dir, "uploads"), nil, 0o600))
	wantIn(t, fmt.Sprint(s.open(onlyA)), "uploads cannot be kept in "+s.dir, "change storage")
}
