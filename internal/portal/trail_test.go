package portal

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// trailOf returns a line for each step of the first row of a list, with some of its fields.
func (u user) trailOf(dataset, query string, fields ...string) (lines []string) {
	u.t.Helper()
	type step struct {
		Action, Way, By, Org, File string
		Row                        int
		At                         time.Time
		Before, After              map[string]*string
	}
	for path := "/api/v1/datasets/" + dataset + "/rows/" + u.listRows(dataset, query)[0].ID + "/trail"; path != ""; {
		r := u.get(path)
		for _, s := range decode[map[string][]step](u.t, r, http.StatusOK)["trail"] {
			line := s.Action + " " + s.Way
			if s.Way != "elsewhere" {
				want(u.t, "the step is recent", time.Since(s.At).Abs() < time.Hour, true)
				line = fmt.Sprintf("%s by %s in %s", s.Action, s.By, s.Way)
			}
			if s.File != "" {
				line = fmt.Sprintf("%s by %s in %s row %d", s.Action, s.By, s.File, s.Row)
			}
			line += ":"
			if s.Before != nil {
				line += " " + cellsOf(s.Before, fields...)
			}
			if line += " →"; s.After != nil {
				line += " " + cellsOf(s.After, fields...)
			}
			lines = append(lines, line)
		}
		path, _, _ = strings.Cut(strings.TrimPrefix(r.header.Get("Link"), "<"), ">")
	}
	return lines
}

func TestTrailSaysWhoChangedARowAndOutlivesTheFiles(t *testing.T) {
	t.Parallel()
	config := example.Config + "  whole: {into: delivery, key: [org, farmer, campaign], owner: org, lookup: {cooperative_id: cooperative.code}, replace: true, max_delete: 9}\n"
	s := start(t, example.Schema, config)
	amina, ali, south := s.member("amina", "north"), s.user("ali", "north"), s.user("bruno", "south")
	amina.deliver(header + row("a", 1) + row("b", 1))
	south.deliver(header + row("a", 70))
	amina.deliver(header + row("b", 2) + row("a", 1))
	amina.await(amina.send("", header+row("a", 80)), submission.Ready)
	amina.await(amina.send("?confirm=true", header+row("a", 90)+row("c", -1)), submission.Failed)
	ali.confirm(amina.preview(header+row("b", 2)+row("a", 2)), submission.Done)
	s.db.Exec(t, `UPDATE delivery SET weight_kg = 3 WHERE org = 'north' AND farmer = 'a'`)
	amina.await(amina.sendTo("whole", "?confirm=true", header+row("b", 2)), submission.Done)
	amina.deliver(header + row("a", 4))
	s.db.Exec(t, `UPDATE delivery SET weight_kg = 5 WHERE org = 'north' AND farmer = 'a'`)
	steps := []string{
		"update elsewhere: 4 → 5", "insert by amina in data row 2: → 4", "delete by amina in data row 0: 3 →", "update elsewhere: 2 → 3",
		"update by ali in data row 3: 1 → 2", "insert by amina in data row 2: → 1",
	}
	want(t, "the trail", amina.trailOf("deliveries", "is.farmer=a", "weight_kg"), steps)
	want(t, "another organisation's", south.trailOf("deliveries", "is.farmer=a", "weight_kg"), []string{"insert by bruno in data row 2: → 70"})

	must(0, s.Submissions.Sweep(t.Context(), 0))
	want(t, "files", s.files(), nil)
	s.db.WantRows(t, `SELECT FROM pgpour_portal.change_block WHERE change_set NOT IN (SELECT change_set FROM pgpour_portal.trail)`)
	s.stop()
	s.db.Exec(t, `ALTER TABLE delivery ADD note text`)
	must(0, s.open(`datasets: {renamed: {into: delivery, key: [org, campaign, farmer], owner: org, map: {farmer: grower}, lookup: {cooperative_id: cooperative.code}}}`))
	want(t, "once swept and renamed", amina.trailOf("renamed", "is.grower=a", "weight_kg"), steps)
}

func TestTrailEndsAfterKeepTrail(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k text, v int, PRIMARY KEY (org, k))`, "keep_trail: 365d\ndatasets: {t: {into: t, key: [org, k], owner: org}}")
	amina := s.member("amina", "north")
	amina.deliver("k,v\na,1\n")
	s.db.Exec(t, `UPDATE pgpour_portal.upload SET received_at = now() - interval '2 years'; UPDATE pgpour_portal.trail SET saved_at = now() - interval '2 years'`)
	amina.deliver("k,v\na,2\n")
	must(0, s.service.sweepOnce(t.Context()))
	want(t, "the trail", amina.trailOf("t", "", "v"), []string{"update by amina in data row 2: 1 → 2"})
	s.db.WantRows(t, `SELECT count(DISTINCT change_set), (SELECT count(*) FROM pgpour_portal.trail_mark) FROM pgpour_portal.change_block`, "1|1")
	wantIn(t, amina.get("/datasets/t/rows/"+amina.listRows("t", "")[0].ID).body, "The row was already there")
}

func TestTrailFindsEachRowOfLargeUploadsAndIsPaged(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k int, v int, PRIMARY KEY (org, k)); CREATE TABLE same (org text, v int)`,
		`datasets: {t: {into: t, key: [org, k], owner: org}, same: {into: same, owner: org}}`)
	amina := s.user("amina", "north")
	const rows = 30_000 // in several blocks
	for v := range 2 {
		var file strings.Builder
		for k := range rows {
			fmt.Fprintf(&file, "%d,%d\n", k, 1_000_000*(v+1)+k)
		}
		amina.deliver("k,v\n" + file.String())
	}
	for k := rows - 1; k >= 0; k -= 1307 {
		want(t, "the trail", amina.trailOf("t", fmt.Sprint("is.k=", k), "v"), []string{
			fmt.Sprintf("update by amina in data row %d: %d → %d", k+2, 1_000_000+k, 2_000_000+k), fmt.Sprintf("insert by amina in data row %d: → %d", k+2, 1_000_000+k),
		})
	}

	amina.await(amina.sendTo("same", "?confirm=true", "v\n"+strings.Repeat("7\n", 1000)), submission.Done) // more than a bucket's row holds
	path := "/api/v1/datasets/same/rows/" + amina.listRows("same", "limit=1000")[0].ID + "/trail?page="
	wantIn(t, amina.get(path+"1").body, `"row":1001,`, `"row":982,`)
	last := amina.get(path + "50")
	wantIn(t, last.body, `"row":21,`, `"row":2,`)
	want(t, "the page after the last", last.header.Get("Link"), "")
}

func TestTrailFollowsARowWhateverItIsKnownBy(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE EXTENSION citext;
		CREATE TABLE caseless (org text, k citext, n numeric, v int, PRIMARY KEY (org, k, n));
		CREATE TABLE single (org text PRIMARY KEY, v int);
		CREATE TABLE hashed (org text, k text, v int, PRIMARY KEY (org, k));
		CREATE TABLE loose (org text, v int, unit text DEFAULT 'kg');
		CREATE TABLE yearly (org text, year int, v int, PRIMARY KEY (org, year));
		CREATE TABLE price (k text PRIMARY KEY, v int)`, `datasets:
  caseless: {into: caseless, key: [org, k, n], owner: org}
  single: {into: single, key: [org], owner: org}
  hashed: {into: hashed, key: [org, k], owner: org, compute: {k: md5(passport)}, fields: {passport: {}}}
  loose: {into: loose, owner: org}
  y1: {into: yearly, key: [org, year], owner: org, const: {year: 1}}
  y2: {into: yearly, key: [org, year], owner: org, const: {year: 2}}
  price: {into: price, key: [k], shared: true}`)
	amina, bruno := s.user("amina", "north"), s.member("bruno", "south")
	for _, sent := range [][2]string{
		{"caseless", "k,n,v\nBob,1.0,1\n"}, {"caseless", "k,n,v\nBOB,1,2\n"}, {"single", "v\n1\n"}, {"single", "v\n2\n"},
		{"hashed", "passport,v\nB1234567,1\n"}, {"hashed", "passport,v\nB1234567,2\n"}, {"y1", "v\n1\n"}, {"y2", "v\n9\n"}, {"y1", "v\n2\n"},
		{"loose", "v\n1\n2\n"}, {"loose", "v,unit\n1,t\n"}, {"price", "k,v\na,1\n"},
	} {
		amina.await(amina.sendTo(sent[0], "?confirm=true", sent[1]), submission.Done)
	}
	must(0, s.Submissions.Sweep(t.Context(), 0))
	for _, dataset := range []string{"caseless", "single", "hashed", "y1"} {
		want(t, dataset, amina.trailOf(dataset, "", "v"), []string{"update by amina in data row 2: 1 → 2", "insert by amina in data row 2: → 1"})
	}
	s.db.WantRows(t, `SELECT FROM pgpour_portal.change_block WHERE position('B1234567' IN entries) > 0`)
	want(t, "with no key", amina.trailOf("loose", "is.unit=kg", "v"), []string{"insert by amina in data row 2: → 1"})

	bruno.await(bruno.sendTo("price", "?confirm=true", "k,v\na,2\n"), submission.Done)
	want(t, "a shared row", bruno.trailOf("price", "", "v"), []string{"update by bruno in data row 2: 1 → 2", "insert by amina in file: → 1"})
	page := bruno.get("/datasets/price/rows/" + bruno.listRows("price", "")[0].ID).body
	wantIn(t, page, "Added by amina (north)")
	want(t, "links to uploads", strings.Count(page, `href="/uploads/`), 1)
}
