package portal

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
)

// A later format adds a directory and a test of its own, and this one stays.
func TestPortalInTheFirstStoredFormatGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	const (
		dir                 = "testdata/format1"
		done, ready, queued = "FIUO37QG4NVT5NQ2L7IGXRDU7L", "QGC7QUHJEAE6U7SVPVUT76XPEE", "TDPHJ6MPHU3MIWUGEMHUVVB45G"
	)
	s := prepare(t, string(must(os.ReadFile(dir+"/dump.sql"))))
	must(0, os.CopyFS(s.dir, os.DirFS(dir)))
	must(0, s.open(string(must(os.ReadFile(dir+"/portal.yaml")))))

	want(t, "signing in", s.stranger().signIn("amina", "the first password").status, http.StatusSeeOther)
	browser := s.stranger().with("Cookie", "pgpour_session=QGAFBIIOA4OQMHT2PJ5RNK6PTM")
	program := s.stranger().with("Authorization", "Bearer pgpour_723LB4JXNY3BO7YHPAADKAMMVC")

	wantIn(t, browser.get("/uploads/"+done).body, "first.csv", "Your file is delivered", "1 new, 0 changed", "Confirmed by amina")
	program.await(ready, submission.Ready) // it had no changes to be held to, and is checked again
	wantIn(t, browser.get("/uploads/"+ready).body, "1 new, 1 changed, 1 to fix", "<del>1</del> <ins>10</ins>", "The weight must be above zero.")
	wantIn(t, program.get("/api/v1/uploads/"+ready+"/rejects").body, ";c;0;6 November 2025")
	want(t, "the workbook", strings.HasPrefix(program.get("/api/v1/uploads/"+ready+"/rejects.xlsx").body, "PK"), true)

	program.await(queued, submission.Done)
	want(t, "confirming", program.act(ready, "confirm", "without_rejects", "true"), http.StatusAccepted)
	want(t, "counts", program.await(ready, submission.Done).Summary.Counts, report.Counts{Read: 3, Inserted: 1, Updated: 1, Rejected: 1})
	want(t, "a row from before there were trails", program.trailOf("deliveries", "is.farmer=a", "weight_kg"), []string{"update by amina in second.csv row 2: 1 → 10"})
	stored := program.listRows("deliveries", "")[0]
	want(t, "deleting it", program.remove(deliveryRows, writeAnswer{ID: stored.ID, Version: stored.Version}), "403 not_allowed")
	s.db.WantRows(t, `TABLE delivery ORDER BY farmer`, "north|a|10|2025-11-04", "north|b|20|2025-11-05", "north|d|4|2025-11-07")

	total, failures, err := queue.Wait(t.Context(), s.db.Pool, "3RCB5XRIOLY3GMG4WXBPTTYAR2", func(queue.Progress) {})
	if err != nil || len(failures) > 0 || total.Inserted != 2 {
		t.Errorf("the queued file gave %+v, %v and %v", total.Counts, failures, err)
	}
}
