package portal

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
)

const stored = `SELECT org, farmer, weight_kg FROM delivery ORDER BY 1, 2`

func TestUploadIsPreviewedAndThenAppliedOnce(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina, colleague := s.user("amina", "north"), s.member("ali", "north")
	amina.deliver(header + row("a", 1) + row("b", 2))

	id := amina.send("", header+row("a", 1)+row("b", 20)+row("c", 3))
	counts := report.Counts{Read: 3, Inserted: 1, Updated: 1, Unchanged: 1}
	want(t, "preview", amina.await(id, submission.Ready).Summary.Counts, counts)
	s.db.WantRows(t, stored, "north|a|1", "north|b|2")
	wantIn(t, colleague.get("/uploads/"+id).body, "1 new, 1 changed", "<del>2</del> <ins>20</ins>", "SCOOP-00001")

	amina.deliver(header + row("d", 4))
	want(t, "confirming twice", []int{colleague.act(id, "confirm"), amina.act(id, "confirm")}, []int{202, 202})
	want(t, "receipt", amina.await(id, submission.Done).Summary.Counts, counts)
	s.db.Exec(t, `UPDATE delivery SET weight_kg = 7 WHERE farmer = 'b'`)
	want(t, "confirming and cancelling when done", []int{amina.act(id, "confirm"), amina.act(id, "cancel")}, []int{202, 409})
	amina.deliver(header + row("d", 4))
	s.db.WantRows(t, stored, "north|a|1", "north|b|7", "north|c|3", "north|d|4")
	want(t, "history", len(decode[[]apiUpload](t, colleague.get("/api/v1/uploads"), 200)), 4)
}

func TestUploadWithBadRowsIsAppliedOnlyIfItsSenderLeavesThemOut(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	file := header + row("a", 1) + row("=cmd()", -1) + row("c", 3)

	id := amina.send("?confirm=true", file)
	want(t, "counts", amina.await(id, submission.Failed).Summary.Counts, report.Counts{Read: 3, Inserted: 2, Rejected: 1})
	want(t, "confirming it whole", amina.act(id, "confirm"), 409)
	s.db.WantRows(t, stored)
	want(t, "confirming the good rows", amina.act(id, "confirm", "without_rejects", "true"), 202)
	amina.await(id, submission.Done)
	s.db.WantRows(t, stored, "north|a|1", "north|c|3")

	mend := amina.get("/api/v1/uploads/" + id + "/rejects").body
	want(t, "rows to fix", mend, "\ufeffWhat’s wrong,Farmer,Campaign,Cooperative,Area (ha) [1234.5],Weight (kg),Delivered on\n"+`"Row 3. Weight (kg): Must be at least 0.",'`+row("=cmd()", -1))
	amina.deliver(strings.Replace(mend, ",-1,", ",2,", 1))
	s.db.WantRows(t, `SELECT weight_kg FROM delivery WHERE farmer = '=cmd()'`, "2")
}

func TestFileThatWouldCountTwiceIsRefusedTheSecondTime(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, n int)`, `datasets: {t: {into: t, owner: org}, again: {into: t, owner: org, reload: true}}`)
	amina, file := s.user("amina", "north"), sheets("May", "n\n1", "June", "n\n2")
	previewed := amina.await(amina.send("?sheet=May", file), submission.Ready).ID
	amina.await(amina.send("?sheet=May&confirm=true", file), submission.Done)
	amina.act(previewed, "confirm")
	wantIn(t, amina.await(previewed, submission.Failed).problems()[0], "already delivered this very file")

	amina.await(amina.send("?sheet=June&confirm=true", file), submission.Done)
	south := s.user("bruno", "south")
	for _, dataset := range []string{"t", "again", "again"} {
		south.await(south.sendTo(dataset, "?sheet=May&confirm=true", file), submission.Done)
	}
	s.db.WantRows(t, `SELECT org, n, count(*) FROM t GROUP BY 1, 2 ORDER BY 1, 2`, "north|1|1", "north|2|1", "south|1|3")
}

func TestOrganisationCannotFillTheStorage(t *testing.T) {
	t.Parallel()
	s := start(t, example.Schema, example.Config+"max_stored: 100kB\n", noWorker)
	amina, file := s.user("amina", "north"), strings.Repeat("x", 60_000)
	amina.send("", file)
	refused := amina.postFile("/api/v1/datasets/deliveries/uploads", "a.csv", file)
	want(t, "code", decode[map[string]apiError](t, refused, 413)["error"].Code, "full")
	want(t, "files", len(s.files()), 1)
	amina.send("", file[:30_000])
	s.user("bruno", "south").send("", file)
}

func TestFileThatStillWaitsForAWorkerIsNotSwept(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	amina := s.user("amina", "north")
	id := amina.send("?confirm=true", header+row("a", 1))
	s.db.Exec(t, `UPDATE pgpour_portal.upload SET received_at = now() - interval '1 year'`)
	must(0, os.Chtimes(filepath.Join(s.Config.Storage, s.files()[0]), time.Time{}, time.Now().AddDate(-1, 0, 0)))
	must(0, s.Submissions.Sweep(t.Context(), s.Config.KeepUploads))
	s.addWorker(queue.Options{Jobs: 1})
	amina.await(id, submission.Done)
}

func TestCancelledUploadLeavesNoRowEvenWhileItIsLoading(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	release := s.hold()
	id, next := amina.send("?confirm=true", header+row("a", 1)), amina.send("", header+row("b", 1))
	s.awaitHeld()
	want(t, "confirming what is not checked", amina.act(next, "confirm"), 409)
	want(t, "cancel, cancel, confirm", []int{amina.act(id, "cancel"), amina.act(id, "cancel"), amina.act(id, "confirm")}, []int{202, 202, 409})
	release()
	amina.await(next, submission.Ready)
	amina.await(id, submission.Cancelled)
	s.db.WantRows(t, stored)
}

func TestUploadsKeepTheirOrderAndOrganisationsTakeTurns(t *testing.T) {
	t.Parallel()
	for _, jobs := range []int{1, 4} {
		s := startExample(t, noWorker)
		north, south := s.user("amina", "north"), s.user("bruno", "south")
		var last [2]string
		for who, u := range []user{north, south} {
			for i := range 6 - 4*who {
				last[who] = u.send("?confirm=true", header+row("a", i))
			}
		}
		s.addWorker(queue.Options{Jobs: jobs})
		north.await(last[0], submission.Done)
		south.await(last[1], submission.Done)
		s.db.WantRows(t, stored, "north|a|5", "south|a|1")
		s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.upload AS a JOIN pgpour_portal.upload AS b USING (org)
			WHERE a.received_at < b.received_at AND a.changed_at > b.changed_at`, "0")
		if jobs == 1 {
			s.db.WantRows(t, `SELECT string_agg(left(org, 1), '' ORDER BY changed_at) FROM pgpour_portal.upload`, "nsnsnnnn")
		}
	}
}

func TestJobOfAStoppedWorkerGoesToAnother(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	stop := s.addWorker(queue.Options{Jobs: 1, Grace: 10 * time.Millisecond})
	amina, release := s.user("amina", "north"), s.hold()
	id := amina.send("?confirm=true", header+row("a", 1))
	s.awaitHeld()
	stop()
	release()
	s.addWorker(queue.Options{Jobs: 1})
	want(t, "inserted", amina.await(id, submission.Done).Summary.Inserted, 1)
}

func TestUploadSurvivesTheLossOfItsConnection(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina, release := s.user("amina", "north"), s.hold()
	id := amina.send("?confirm=true", header+row("a", 1))
	s.awaitHeld()
	s.db.Exec(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
	release()
	want(t, "inserted", amina.await(id, submission.Done).Summary.Inserted, 1)
}

func (s *site) files() (names []string) {
	for _, entry := range must(os.ReadDir(s.Config.Storage)) {
		if entry.Name() != storage.MarkFile {
			names = append(names, entry.Name())
		}
	}
	return names
}

func TestFileStreamsToStorageUnderItsLimitAndHoldsNoConnection(t *testing.T) {
	t.Parallel()
	s := start(t, example.Schema, example.Config+"max_upload: 1MB\n")
	amina := s.user("amina", "north")
	const path = "/api/v1/datasets/deliveries/uploads"
	want(t, "status for a declared size", amina.postFile(path, "a.csv", strings.Repeat("x", 1_000_001)).status, 413)
	want(t, "status with no file", amina.post(path).status, 400)

	body, sender := io.Pipe()
	answer := make(chan response)
	go func() { answer <- amina.do("POST", path, "multipart/form-data; boundary=b", body) }()
	fmt.Fprint(sender, "--b\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\n", strings.Repeat("x", 500_000))
	eventually(t, "half of the file is on disk", func() bool {
		return len(s.files()) == 1 && must(os.Stat(filepath.Join(s.Config.Storage, s.files()[0]))).Size() > 400_000
	})
	eventually(t, "no connection is held", func() bool { return s.db.Pool.Stat().AcquiredConns() == 0 })
	fmt.Fprint(sender, strings.Repeat("x", 510_000))
	sender.Close()
	want(t, "status for a stream", (<-answer).status, 413)

	cut := strings.NewReader("--b\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\n" + header + row("a", 1))
	want(t, "status for a file cut short", amina.do("POST", path, "multipart/form-data; boundary=b", cut).status, 400)
	want(t, "files left", s.files(), nil)
	s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.upload`, "0")
}

func TestOldUploadsAreDeletedAndTheirCountsStay(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	done, ready := amina.deliver(header+row("a", 1)).ID, amina.send("", header+row("private", 1)+row("secret", -17))
	amina.await(ready, submission.Ready)
	s.db.Exec(t, `UPDATE pgpour_portal.upload SET received_at = now() - interval '31 days'`)
	recent := amina.deliver(header + row("b", 1)).ID
	for _, name := range []string{"notes.txt", "upload-" + strings.Repeat("A", 26) + ".csv.part1"} {
		path := filepath.Join(s.Config.Storage, name)
		must(0, os.WriteFile(path, nil, 0o600))
		must(0, os.Chtimes(path, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	}

	must(0, s.Submissions.Sweep(t.Context(), s.Config.KeepUploads))

	want(t, "files", s.files(), []string{"notes.txt", "upload-" + recent})
	want(t, "inserted", amina.await(done, submission.Done).Summary.Inserted, 1)
	amina.await(ready, submission.Cancelled)
	want(t, "rejects", amina.get("/api/v1/uploads/"+ready+"/rejects").status, 404)
	wantIn(t, amina.get("/uploads/"+ready).body, "has been deleted")
	wantNotIn(t, strings.Join(s.db.Rows(t, `SELECT findings FROM pgpour_portal.upload`), ""), "private", "-17")
}

func TestWorkerElsewhereFindsUploadsInS3(t *testing.T) {
	backend := s3mem.New()
	must(0, backend.CreateBucket("survey"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	useS3(t, server.URL)
	s := start(t, example.Schema, example.Config+"storage: s3://survey/portal\n", noWorker)
	s.addWorker(queue.Options{Jobs: 1})
	amina := s.user("amina", "north")
	id := amina.send("?confirm=true&without_rejects=true", header+row("a", 1)+row("b", -1))
	amina.await(id, submission.Done)
	s.db.WantRows(t, stored, "north|a|1")
	wantIn(t, amina.get("/api/v1/uploads/"+id+"/rejects").body, row("b", -1))

	objects := func() int { return len(must(s.service.files.Before(t.Context(), time.Now().Add(time.Hour)))) - 1 } // the mark
	want(t, "objects", objects(), 3)
	must(0, s.Submissions.Sweep(t.Context(), time.Microsecond))
	want(t, "objects after their time", objects(), 0)
}

func TestOperatorSeesHealthAndMetrics(t *testing.T) {
	t.Parallel()
	s := startExample(t, func(o *Options) { o.MetricsListen = "127.0.0.1:0" })
	s.user("amina", "north").deliver(header + row("a", 1) + row("b", 1))
	want(t, "health", s.stranger().get("/healthz").body, "ok\n")
	eventually(t, "the rows are counted", func() bool {
		return strings.Contains(s.stranger().get("/metrics").body, `pgpour_upload_rows_total{dataset="deliveries",outcome="inserted"} 2`)
	})
	want(t, "metrics through a proxy", s.stranger().with("X-Forwarded-For", "192.0.2.1").get("/metrics").status, 404)

	apart, err := s.client.Get(s.service.metrics.url() + "/metrics")
	must(0, err)
	defer apart.Body.Close()
	metrics := string(must(io.ReadAll(apart.Body)))
	wantIn(t, metrics, "pgpour_uploads_waiting 0", `route="POST /api/v1/datasets/{name}/uploads",status="202"`)
	wantNotIn(t, metrics, "north", "amina")

	s.db.Pool.Close()
	want(t, "health with no database", s.stranger().get("/healthz").status, http.StatusServiceUnavailable)
}
