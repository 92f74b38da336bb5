package portal

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
)

// A mendPage is a form for mending as it was shown, which may be sent much later.
type mendPage struct {
	user
	id, body string
}

func (u user) mendPage(id, at string) mendPage {
	u.t.Helper()
	u.settled(id)
	r := u.get("/uploads/" + id + "/mend?at=" + at)
	want(u.t, "the page for mending", r.status, http.StatusOK)
	return mendPage{u, id, r.body}
}

var mendInput = regexp.MustCompile(`type="hidden" name="([\w.]+)" value="([^"]*)"`)

// send fills in controls, given in turns with their values as "KIND ROW FIELD", or for row 0 with "=VALUE" after that.
func (p mendPage) send(pairs ...string) response {
	p.t.Helper()
	form, numbers := []string{}, map[string]string{}
	for _, input := range mendInput.FindAllStringSubmatch(p.body, -1) {
		name, value := input[1], html.UnescapeString(input[2])
		form = append(form, name, value)
		if n, is := strings.CutPrefix(name, "about."); is {
			about := must(url.ParseQuery(value))
			control := strings.TrimSpace(about.Get("kind") + " " + about.Get("row") + " " + about.Get("field"))
			numbers[control], numbers[control+"="+about.Get("was")] = n, n
		}
	}
	for i := 0; i < len(pairs); i += 2 {
		if numbers[pairs[i]] == "" {
			p.t.Fatalf("no control %q among %v", pairs[i], numbers)
		}
		form = append(form, "typed."+numbers[pairs[i]], pairs[i+1])
	}
	return p.post("/uploads/"+p.id+"/mend", form...)
}

func (p mendPage) save(pairs ...string) {
	p.t.Helper()
	if r := p.send(pairs...); r.status != http.StatusSeeOther {
		p.t.Fatalf("got %d: %s", r.status, r.body)
	}
}

// doubted returns the page that asks about edits which were not taken.
func (p mendPage) doubted(pairs ...string) mendPage {
	p.t.Helper()
	r := p.send(pairs...)
	want(p.t, "status", r.status, http.StatusConflict)
	return mendPage{p.user, p.id, r.body}
}

func (u user) confirmAll(id string) {
	u.t.Helper()
	want(u.t, "confirming", u.act(id, "confirm", "preview", u.await(id, submission.Ready).Preview), http.StatusAccepted)
	u.await(id, submission.Done)
}

func TestThousandsOfRowsAreMendedByTheirWrongValueAndOnlyThose(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k int, low int, high int CHECK (high > 0), note text, PRIMARY KEY (org, k))`,
		`datasets: {t: {into: t, owner: org, key: [org, k]}}`)
	amina := s.member("amina", "north")
	file := "k,low,high,note\n0,0,1,\"two\nlines\"\n"
	for k := 1; k <= 2500; k++ {
		file += fmt.Sprintf("%d,0,0,\n", k)
	}
	id := amina.send("", file+"9001,x,1,\n")
	if rows := amina.mendPage(id, "rows"); len(rows.body) > 100_000 || strings.Contains(rows.body, `id="row23"`) {
		t.Errorf("a page of rows has %d bytes", len(rows.body))
	}
	wantIn(t, amina.mendPage(id, "rows.2000").body, `id="row2002"`, "More rows will be shown")
	page := amina.mendPage(id, "")
	wantIn(t, page.body, "2,500 rows: 3, 4, 5, 6, 7, …")
	page.save("change 0 high=0", "7")
	page.save("change 0 high=0", "7")
	amina.mendPage(id, "").save("change 2503 low", "3")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT low, high, count(*) FROM t GROUP BY 1, 2 ORDER BY 1, 2`, "0|1|1", "0|7|2500", "3|1|1")
	wantIn(t, amina.get("/uploads/"+id).body, "by amina: 2,501 values changed", "<del>0</del> <ins>7</ins>", "<del>x</del> <ins>3</ins>")
	want(t, "the file", amina.get("/uploads/"+id+"/file").body, file+"9001,x,1,\n")

	must(0, s.Submissions.Sweep(t.Context(), -time.Hour))
	s.db.WantRows(t, `SELECT upload FROM pgpour_portal.mend_log UNION SELECT upload FROM pgpour_portal.mistakes`)
	wantIn(t, amina.get("/uploads/"+id).body, "2,501 values changed")
}

func TestColleaguesWhoMendAtOnceAreAskedOnlyWhereTheyDisagree(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	stop := s.addWorker(queue.Options{Jobs: 1})
	amina, awa := s.member("amina", "north"), s.member("awa", "north")
	id := amina.send("", header+row("a", -1)+row("b", -2)+row("twin", 3)+row("twin", 4)+row("c", -5)+row("d", -6)+row("e", -6))
	hers, late, values := amina.mendPage(id, "rows"), awa.mendPage(id, "rows"), awa.mendPage(id, "values")
	stop() // so the second comes before the check of the first
	hers.save("change 2 weight_kg", "10", "change 3 weight_kg", "20", "leave_out 4", "on", "leave_out 6", "on", "change 7 weight_kg", "60")
	values.save("change 0 weight_kg=-6", "70")
	asked := late.doubted("change 2 weight_kg", "11", "change 2 area_ha", "9", "change 3 weight_kg", "20", "leave_out 5", "on", "change 6 weight_kg", "50")
	wantIn(t, asked.body, "3 corrections are not taken yet", "From amina: 10", "From you: 11", "another row that stands for the same", "From amina: Left out")
	s.addWorker(queue.Options{Jobs: 1})
	asked.save("change 2 weight_kg", "11", "leave_out 5", "", "change 6 weight_kg", "50")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT farmer, area_ha, weight_kg FROM delivery ORDER BY 1`, "a|9.00|11", "b|1.50|20", "c|1.50|50", "d|1.50|60", "e|1.50|70", "twin|1.50|4")
	wantIn(t, amina.get("/uploads/"+id).body, "by amina, awa: 6 values changed, 1 row left out", "7 rows</dd>")
	wantIn(t, late.doubted("change 3 weight_kg", "21").body, "can no longer be corrected", "From you: 21")
}

func TestMendAfterAPreviewVoidsItAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	id := amina.send("?confirm=true", header+row("a", 1)+row("b", -1))
	seen := amina.await(id, submission.Failed).Preview
	amina.mendPage(id, "").save("change 3 weight_kg", "2")
	want(t, "warning", amina.await(id, submission.Ready).Summary.Warnings[0].Message, "Corrected in the page by amina: 1 value changed.")
	want(t, "confirming the old preview", amina.act(id, "confirm", "preview", seen), http.StatusConflict)
	s.db.WantRows(t, `SELECT FROM delivery`)
	amina.post("/uploads/"+id+"/mends", "mend", "0")
	amina.mendPage(id, "").save("leave_out 3", "on")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT farmer FROM delivery`, "a")
}

func TestTypedNumbersAndDatesChangeNoOtherRowsMeaning(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k int CHECK (k > 0), n numeric, d date)`, `datasets: {t: {into: t, owner: org}}`)
	amina := s.member("amina", "north")
	id := amina.send("?decimal.n=.", "k,n,d\n1,1.250,2025-01-01\n2,x,2025-01-01\n3,y,x\n4,z,2025-01-01\n")
	asked := amina.mendPage(id, "").doubted("change 3 n", "2,5", "change 4 n", "3,5", "change 4 d", "03/11/2025", "change 5 n", "4,250")
	wantIn(t, asked.body, "3 November 2025", "11 March 2025", "4.25 (with decimals)")
	asked.save("change 4 d", "2025-11-03", "change 5 n", "4250")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT k, n, d FROM t ORDER BY k`, "1|1.250|2025-01-01", "2|2.5|2025-01-01", "3|3.5|2025-11-03", "4|4250|2025-01-01")

	id = amina.send("", "k,n\n5,1.250\n-1,\"1.000,5\"\n-2,\"2.000,5\"\n")
	amina.mendPage(id, "").save("leave_out 3", "on", "leave_out 4", "on")
	amina.settled(id)
	wantNotIn(t, amina.get("/uploads/"+id).body, "/restart") // she has answered nothing
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT n FROM t WHERE k = 5`, "1250")
}

func TestRowsThatShareAKeyAreShownTogetherAndOneOfEachCanBeKept(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k int, v text, PRIMARY KEY (org, k))`, `datasets: {t: {into: t, owner: org, key: [org, k]}}`)
	amina := s.member("amina", "north")
	id := amina.send("", "k,v\n7,a\n8,b\n9,c\n007,d\n8,e\n9,f\n8,g\n")
	page := amina.mendPage(id, "")
	want(t, "order", strings.Join(regexp.MustCompile(`row\d`).FindAllString(page.body, -1), " "), "row2 row5 row3 row6 row8 row4 row7")
	for range 2 {
		page.save("keep 0", "keep_last", "change 7 k", "10")
	}
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT k, v FROM t ORDER BY k`, "7|d", "8|g", "9|c", "10|f")
}

func TestRowThatDoesNotLineUpIsMendedAsItIsShown(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, a text, b int)`, `datasets: {t: {into: t, owner: org}}`)
	amina := s.member("amina", "north")
	id := amina.send("", "a,b\nv,1\nw,2\nx,y,3\nz,4,stray\nq,5\nr,6\ns,7\nt,8\n")
	page := amina.mendPage(id, "")
	wantIn(t, page.body, "x,y,3", "do not line up")
	page.save("change 4 a", "x,y", "change 4 b", "3", "realign 5", "on")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT a, b FROM t WHERE b IN (3, 4) ORDER BY b`, "x,y|3", "z|4")
}

func TestMendHoldsOnlyForTheSheetAndColumnThatItWasMadeIn(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	id := amina.send("?sheet=Draft", sheets("Draft", header+row("a", -1)+row("b", -2), "Final", header+row("c", 3)+row("d", 4)))
	page := amina.mendPage(id, "")
	page.save("leave_out 2", "on")
	amina.settled(id)
	amina.act(id, "answers", "sheet", "Final")
	amina.settled(id)
	wantIn(t, page.doubted("change 3 weight_kg", "9").body, "read in another way", "From you: 9")
	amina.confirmAll(id)

	id = amina.send("", "other,"+header+"5,"+row("e", -1))
	amina.mendPage(id, "").save("change 2 weight_kg", "9")
	amina.settled(id)
	amina.act(id, "answers", "column.other", "weight_kg", "column.weight_kg", "")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT farmer, weight_kg FROM delivery ORDER BY 1`, "c|3", "d|4", "e|5")
}

func TestNearestCodesAreOnlyThoseThatTheSenderMaySee(t *testing.T) {
	t.Parallel()
	s := start(t, farms+`INSERT INTO farm (org, code) VALUES ('north', 'KOFI-1'), ('south', 'KOFI-2');
		CREATE TYPE grade AS ENUM ('first', 'second'); ALTER TABLE crop ADD grade grade`,
		`datasets: {crop: {into: crop, key: [org, name], owner: org, lookup: {farm_id: farm.code}}}`)
	south := s.member("bruno", "south")
	page := south.mendPage(south.send("", "name,farm,grade\na,KOFI-3,Secnod\n"), "")
	wantIn(t, page.body, `value="KOFI-2"`, `value="second"`)
	wantNotIn(t, page.body, "KOFI-1")
}

func TestRememberedAnswersReadOnlyAFileWithTheSameHeadings(t *testing.T) {
	t.Parallel()
	s := start(t, example.Schema, example.Config+"  other: {into: delivery, key: [org, farmer, campaign], owner: org, lookup: {cooperative_id: cooperative.code}}\n")
	amina, south := s.member("amina", "north"), s.member("bruno", "south")
	kilos := strings.Replace(header, "weight_kg", "Kilos", 1)
	suggested := func(u user, id string) string {
		t.Helper()
		return u.await(id, submission.Failed).Problems[0].Questions[0].Value
	}
	first := amina.send("", kilos+row("a", 1))
	amina.answer(first, "column.Kilos", "weight_kg")
	amina.await(first, submission.Ready)
	want(t, "with no preview, before any delivery", suggested(amina, amina.send("?confirm=true", kilos+row("b", 2))), "weight_kg")
	want(t, "other headings", suggested(amina, amina.send("", "Notes,"+kilos+"n,"+row("b", 2))), "")
	want(t, "fewer headings", suggested(amina, amina.send("", "Kilos,farmer,campaign,cooperative\n2,b,2025,SCOOP-00001\n")), "weight_kg")
	want(t, "another organisation", suggested(south, south.send("", kilos+row("b", 2))), "")
	want(t, "another dataset", suggested(amina, amina.sendTo("other", "", kilos+row("b", 2))), "")
	wantNotIn(t, south.get("/datasets/deliveries/headings").body, "Kilos")

	second := amina.send("", "Kilos,farmer,campaign,cooperative,area_ha,delivered_on\n2,b,2025,SCOOP-00001,1,2025-11-03\n")
	want(t, "warning", amina.await(second, submission.Ready).Summary.Warnings[0].Code, "remembered")
	amina.confirmAll(second)
	amina.deliver(kilos + row("c", 3))

	third := amina.send("", kilos+row("d", 4))
	amina.settled(third)
	amina.post("/uploads/" + first + "/restart")
	want(t, "after the answer was taken back", suggested(amina, first), "")
	want(t, "the next file", suggested(amina, amina.send("", kilos+row("e", 5))), "")
	amina.confirmAll(third) // as it was previewed
	s.db.WantRows(t, `SELECT farmer, weight_kg FROM delivery ORDER BY 1`, "b|2", "c|3", "d|4")
}

func TestAnswerAboutAKnownOrUnnamedColumnIsNeverAppliedUnasked(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, a int, b int)`, `datasets: {t: {into: t, owner: org}}`)
	amina := s.user("amina", "north")
	amina.await(amina.send("?confirm=true&column.b=", "a,b\n1,2\n"), submission.Done)
	amina.deliver("a,b\n3,4\n")
	amina.await(amina.send("?confirm=true&header_row=0&column.column_1=b&column.column_2=a", "6,5\n"), submission.Done)
	asked := amina.await(amina.send("?header_row=0", "7,8\n"), submission.Failed).Problems[0].Questions
	want(t, "suggestions", asked[0].Value+asked[1].Value, "ba")
	s.db.WantRows(t, `SELECT a, coalesce(b, 0) FROM t ORDER BY a`, "1|0", "3|4", "5|6")
}

func TestPastedBlockThatIsRefusedComesBackInThePage(t *testing.T) {
	t.Parallel()
	s := start(t, example.Schema, example.Config+"max_upload: 1kB\n")
	amina := s.member("amina", "north")
	block := "\n</textarea>\t" + strings.Repeat("x", 1000)
	r := amina.post("/datasets/deliveries/paste", "pasted", block, "password", password)
	want(t, "status", r.status, http.StatusRequestEntityTooLarge)
	wantIn(t, r.body, ">\n"+html.EscapeString(block)+"</textarea>", "Paste it in parts")
	wantNotIn(t, r.body, password)
	for _, to := range []string{"//other.example/datasets/a/paste", "/password", "/uploads/x/confirm"} {
		r := s.stranger().post("/resend/signin?to="+url.QueryEscape(to), "name", "amina", "password", password)
		want(t, to, r.header.Get("Location"), "/signin")
	}
}

func TestWorkbooksRowWithASpoiledCellKeepsItsOtherCellsInFrench(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k int, n numeric(5, 2), v text)`, `datasets: {t: {into: t, owner: org}}`)
	amina := s.member("amina", "north").with("Accept-Language", "fr")
	id := amina.send("", sheets("Data", "k,n,v\nnumber:1,number:2.5,a\nnumber:two,number:1.125,b"))
	page := amina.mendPage(id, "")
	wantIn(t, amina.get("/uploads/"+id+"/rejects").body, `;two;"1,1250";b`)
	page.save("change 3 k", "2")
	amina.confirmAll(id)
	s.db.WantRows(t, `SELECT k, n, v FROM t ORDER BY k`, "1|2.50|a", "2|1.13|b")
	wantIn(t, amina.get("/uploads/"+id).body, "1,125 devient 1,13")
}

func TestRowsThatAreMadeOfOneRecordAreNotMendedInThePage(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k int, month text, kg int)`, `datasets: {t: {into: t, owner: org, unpivot: "month,kg=jan..feb"}}`)
	amina := s.member("amina", "north")
	id := amina.await(amina.send("", "k,jan,feb\n1,10,x\n"), submission.Ready).ID
	want(t, "leaving one out would take the other", amina.get("/uploads/"+id+"/mend").status, http.StatusSeeOther)
	wantNotIn(t, amina.get("/uploads/"+id).body, `id="mend"`)
}

func TestRowThatIsLeftOutGivesTheRowsBelowItNoOtherPeriod(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, year text NOT NULL, k int)`, "periods: {A: {}, B: {}}\ndatasets: {t: {into: t, owner: org, period: year}}")
	amina := s.member("amina", "north")
	id := amina.send("?period=A", "year,k\nA,1\nB,x\n,3\n")
	amina.mendPage(id, "").save("leave_out 3", "on")
	want(t, "problems", amina.settled(id).problems(), []string{"[4] Year: A value is required."})
}
