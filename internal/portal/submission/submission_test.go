package submission

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/database"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	schema = `CREATE TABLE bale (org text, id int, kg int CONSTRAINT heavy CHECK (kg > 0), day date, PRIMARY KEY (org, id))`
	yaml   = `datasets: {bales: {into: bale, key: [org, id], owner: org}}`
	stored = `SELECT org, id, kg FROM bale ORDER BY 1, 2`
	quota  = 1 << 20
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got)
	if diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s gave %v, want %v", what, got, want)
	}
}

// A rig is a store for north and south, with a worker whose jobs the test runs.
type rig struct {
	t      *testing.T
	db     *pgtest.DB
	dir    string
	store  *Store
	worker *Worker
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r, ctx := &rig{t: t, db: pgtest.New(t, schema), dir: t.TempDir()}, t.Context()
	r.db.Pool = r.db.NewPool(t, queue.Configure)
	must(0, database.Setup(ctx, r.db.Pool))
	for _, org := range []string{"north", "south"} {
		must(0, account.NewStore(r.db.Pool).Add(ctx, account.Account{Name: org, Org: org}))
	}
	path := filepath.Join(t.TempDir(), "portal.yaml")
	must(0, os.WriteFile(path, []byte(yaml), 0o600))
	r.store = must(NewStore(r.db.Pool, must(storage.Open(ctx, r.dir))))
	r.worker = &Worker{
		Store: r.store, Datasets: must(dataset.Load(ctx, session.OnPool(r.db.Pool), must(config.Read(path)).Datasets)),
		Limits: Limits{Rows: 1000, Bytes: quota}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Ended: func(*Submission) {},
	}
	return r
}

func (r *rig) receive(org string, file io.Reader) (*Submission, error) {
	s := &Submission{Org: org, Dataset: "bales", Sender: "amina", Language: locale.English, FileName: "bales.csv"}
	return s, r.store.Receive(r.t.Context(), s, file, quota)
}

func (r *rig) send(file string) *Submission { return must(r.receive("north", strings.NewReader(file))) }

// work runs one job of s's organisation, and returns s as it then stands.
func (r *rig) work(s *Submission) *Submission {
	must(0, r.worker.work(r.t.Context(), &river.Job[orgJob]{JobRow: new(rivertype.JobRow), Args: orgJob{s.Org}}))
	return r.get(s)
}

func (r *rig) get(s *Submission) *Submission { return must(r.store.Get(r.t.Context(), s.Org, s.ID)) }

func (r *rig) do(s *Submission, action Action) error {
	return r.store.Do(r.t.Context(), s, "amina", action)
}

// changes returns a line for each: its action, its row, and its values before and after.
func (r *rig) changes(s *Submission) (lines []string) {
	for c, err := range s.Result.Changes.All(r.t.Context(), r.store.pool, change.Actions...) {
		must(0, err)
		lines = append(lines, fmt.Sprintf("%s %d %s %s", c.Action, c.Row, queue.JSON(c.Before), queue.JSON(c.After)))
	}
	return lines
}

func (r *rig) deliver(file string) *Submission {
	s := r.work(r.send(file))
	must(0, r.do(s, Confirm("", true)))
	return r.work(s)
}

func (r *rig) files() int { return len(must(os.ReadDir(r.dir))) }

func (r *rig) rejects(s *Submission) string {
	file := must(r.store.Rejects(r.t.Context(), s, false))
	defer file.Close()
	return string(must(io.ReadAll(file)))
}

func TestCheckPreviewsTheChangesAndWritesNothing(t *testing.T) {
	r := newRig(t)
	r.db.Exec(t, `INSERT INTO bale VALUES ('north', 1, 10), ('south', 2, 99)`)
	s := r.work(r.send("id,kg\n1,11\n2,20\n"))

	want(t, "state", s.State, Ready)
	want(t, "counts", s.Result.Counts, report.Counts{Read: 2, Inserted: 1, Updated: 1})
	want(t, "changes", r.changes(s), []string{`update 2 ["1","10",null] ["1","11",null]`, `insert 3 null ["2","20",null]`})
	r.db.WantRows(t, stored, "north|1|10", "south|2|99")
}

func TestConfirmationsAtOnceQueueOneLoad(t *testing.T) {
	r := newRig(t)
	s := r.work(r.send("id,kg\n1,10\n"))
	var confirmations sync.WaitGroup
	for range 5 {
		confirmations.Go(func() { wantError(t, "confirming", r.do(r.get(s), Confirm("", false)), nil) })
	}
	confirmations.Wait()
	want(t, "position", r.get(s).Position, s.Position+1)
	r.db.WantRows(t, `SELECT kind, args FROM pgpour_portal.river_job`, `pgpour_turn|{"Org": "north"}`)

	done := r.work(s)
	wantError(t, "confirming again", r.do(s, Confirm("", false)), nil)
	want(t, "the submission after that", r.work(s), done)
	want(t, "state", done.State, Done)
	r.db.WantRows(t, stored, "north|1|10")
}

func TestRowsAndStateCommitTogether(t *testing.T) {
	r := newRig(t)
	s := r.work(r.send("id,kg\n1,10\n"))
	must(0, r.do(s, Confirm("", false)))
	r.db.Exec(t, `ALTER TABLE pgpour_portal.upload ADD CONSTRAINT never_done CHECK (state <> 'done')`)
	err := r.worker.work(t.Context(), &river.Job[orgJob]{Args: orgJob{"north"}})
	want(t, "the job's SQLSTATE", session.State(err), "23514")
	r.db.WantRows(t, stored)

	r.db.Exec(t, `ALTER TABLE pgpour_portal.upload DROP CONSTRAINT never_done`)
	want(t, "counts of the next attempt", r.work(s).Result.Counts, report.Counts{Read: 1, Inserted: 1})
	r.db.WantRows(t, stored, "north|1|10")
}

func TestAttemptThatWasCancelledOrTakenOverWritesNothing(t *testing.T) {
	for name, interfere := range map[string]func(*rig, *Submission){
		"cancelled":  func(r *rig, s *Submission) { must(0, r.do(s, Cancel)) },
		"taken over": func(r *rig, _ *Submission) { r.db.Exec(r.t, `UPDATE pgpour_portal.upload SET attempts = attempts + 1`) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.send("id,kg\n1,10\n")
			r.db.Exec(t, `UPDATE pgpour_portal.upload SET state = 'loading', confirmed_by = 'amina', attempts = 1`)
			claimed := r.get(s)
			interfere(r, s)
			wantError(t, "the attempt", r.worker.process(t.Context(), claimed), errSuperseded)
			r.db.WantRows(t, stored)
		})
	}
}

func TestFileThatKeepsKillingWorkersIsGivenUp(t *testing.T) {
	r := newRig(t)
	s := r.send("id,kg\n1,10\n")
	r.db.Exec(t, `UPDATE pgpour_portal.upload SET confirmed_by = 'amina', attempts = $1`, maxAttempts)
	s = r.work(s)
	want(t, "state", s.State, Failed)
	want(t, "problems", s.Result.Problems, []Problem{{Code: internalError}})
	r.db.WantRows(t, stored)
}

func TestSubmissionsAreAppliedInTheOrderOfConfirming(t *testing.T) {
	r := newRig(t)
	first, second := r.work(r.send("id,kg\n1,10\n")), r.work(r.send("id,kg\n1,20\n"))
	must(0, r.do(second, Confirm("", false)))
	must(0, r.do(first, Confirm("", false)))
	want(t, "states", []State{r.work(first).State, r.work(first).State}, []State{Queued, Ready})
	r.db.WantRows(t, stored, "north|1|20")
}

func TestGoodRowsAreSavedAloneOnlyOnRequestAndEachBadRowKeepsItsReason(t *testing.T) {
	r := newRig(t)
	s := r.work(r.send("id,kg\n1,10\n2,0\n3,lots\n4,-1\n7,5\n007,6\n"))
	want(t, "problems", s.Result.Problems, []Problem{
		{Code: brokenRule, Fields: []string{"kg"}, Constraint: "heavy", Count: 2, Examples: []Example{{3, "0"}, {5, "-1"}}},
		{Code: repeatedKey, Fields: []string{"id"}, Count: 2, Examples: []Example{{6, "7"}, {7, "007"}}},
		{Code: invalid, Fields: []string{"kg"}, Count: 1, Examples: []Example{{4, "lots"}}},
	})
	for _, reason := range []string{"Row 3. Kg: Must be above 0.", "Row 4. Kg: Must be a whole number.", "Row 5. Kg: Must be above 0."} {
		want(t, reason, strings.Count(r.rejects(s), reason), 1)
	}
	wantError(t, "confirming it whole", r.do(s, Confirm("", false)), ErrWrongState)
	want(t, "state", r.get(s).State, Ready)
	must(0, r.do(s, Confirm("", true)))
	want(t, "state", r.work(s).State, Done)
	r.db.WantRows(t, stored, "north|1|10")
}

func TestRowToFixThatAWorkbookWouldCutComesBackWholeAsCSV(t *testing.T) {
	r := newRig(t)
	long := strings.Repeat("x", 40_000)
	short, s := r.work(r.send("id,kg\n1,x\n")), r.work(r.send("id,kg\n1,"+long+"\n"))
	want(t, "workbooks", []bool{short.HasWorkbook(), s.HasWorkbook()}, []bool{true, false})
	want(t, "the cell is whole", strings.Contains(r.rejects(s), long), true)
	r.db.WantRows(t, `SELECT length(content) FROM pgpour_portal.mistakes WHERE upload = '`+s.ID+`'`, fmt.Sprint(s.Result.RejectsSize-int64(len(r.rejects(s)))))
}

func TestAnswersAddUpUntilTheyAreTakenBack(t *testing.T) {
	r := newRig(t)
	s := r.work(r.send("id,Poids,day\n1,10,03/11/2025\n"))
	want(t, "columns", s.Result.Question.Columns, []Column{{Heading: "Poids", Examples: []string{"10"}}})
	must(0, r.do(s, Answer(Answers{Columns: map[string]string{"Poids": "kg"}})))
	want(t, "prompts", r.work(s).Result.Question.Prompts(r.worker.Datasets[0], locale.English), []Prompt{
		{Name: "date_order.day", Label: "Dates in “Day”", Choices: []Choice{{"dmy", "3 November 2025 (day first)"}, {"mdy", "11 March 2025 (month first)"}}},
	})
	must(0, r.do(s, Answer(Answers{Settings: map[SettingName]string{"date_order": "mdy"}})))
	want(t, "the new row", r.changes(r.work(s)), []string{`insert 2 null ["1","10","2025-03-11"]`})
	must(0, r.do(s, Answer(Answers{Settings: map[SettingName]string{"date_order.day": "dmy"}})))
	wantError(t, "answering during a check", r.do(s, Answer(Answers{})), ErrWrongState)
	want(t, "the new row, read in the other way", r.changes(r.work(s)), []string{`insert 2 null ["1","10","2025-11-03"]`})

	must(0, r.do(s, Restart))
	want(t, "the question", r.work(s).Result.Question.Topic, columnsTopic)
}

func TestAnotherOrganisationFindsNoSubmission(t *testing.T) {
	r := newRig(t)
	_, err := r.store.Get(t.Context(), "south", r.send("id,kg\n1,10\n").ID)
	wantError(t, "Get", err, ErrNotFound)
	want(t, "the list", len(must(r.store.List(t.Context(), "south", "", 0, 10))), 0)
}

func TestFileThatIsCutShortOrOverTheQuotaLeavesNothing(t *testing.T) {
	r := newRig(t)
	_, err := r.receive("north", io.MultiReader(strings.NewReader("id,kg\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	wantError(t, "a cut file", err, io.ErrUnexpectedEOF)
	_, err = r.receive("north", strings.NewReader(strings.Repeat("x", quota+1)))
	wantError(t, "a large file", err, ErrFull)
	want(t, "files", r.files(), 0)
	r.db.WantRows(t, `SELECT id FROM pgpour_portal.upload`)

	for _, org := range []string{"north", "south"} {
		_, err = r.receive(org, strings.NewReader(strings.Repeat("x", quota)))
		wantError(t, "the whole quota of "+org, err, nil)
	}
}

func TestRowBeyondTheLimitStopsTheFileThere(t *testing.T) {
	r := newRig(t)
	r.worker.Limits.Rows = 2
	want(t, "problems", r.work(r.send("id,kg\n1,1\n2,1\n3,1\n")).Result.Problems, []Problem{{Code: tooManyRows, Examples: []Example{{Row: 4}}}})
}

func TestSweepForgetsOldContentsButNotCountsOrWaitingFiles(t *testing.T) {
	r := newRig(t)
	done, ready, waiting := r.deliver("id,kg\n1,10\n2,0\n"), r.work(r.send("id,kg\n3,30\n")), r.send("id,kg\n4,40\n")
	want(t, "files", r.files(), 5)
	r.db.Exec(t, `UPDATE pgpour_portal.upload SET received_at = now() - interval '2 hours'`)
	must(0, r.store.Sweep(t.Context(), time.Hour))

	want(t, "files", r.files(), 1)
	done = r.get(done)
	want(t, "counts", done.Result.Counts, report.Counts{Read: 2, Inserted: 1, Rejected: 1})
	want(t, "problems and preview", fmt.Sprint(done.Result.Problems, done.Preview()), "[]")
	r.db.WantRows(t, `SELECT change_set FROM pgpour_portal.change_block EXCEPT SELECT change_set FROM pgpour_portal.trail`)
	want(t, "states", []State{done.State, r.get(ready).State, r.work(waiting).State}, []State{Done, Cancelled, Ready})
}
