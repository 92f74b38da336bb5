package portal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// fetch returns the text behind a link of the page.
func (b tab) fetch(selector string) string {
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(`fetch(document.querySelector(%q).href).then(r => r.text())`, selector), chromedp.EvalAwaitPromise)))
}

func TestMemberWhoseConfirmationWouldUndoAColleaguesWorkSeesWhoChangedWhat(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := start(t, example.Schema, example.Config+"    delete_missing: true\n")
		b, amina, ali := s.browse(lang), s.member("amina", "north"), s.user("ali", "north")
		ali.deliver(header + row("S1", 100) + row("S2", 200) + row("S3", 300))
		id := amina.preview(header + row("S1", 111) + row("S2", 200) + row("S3", 300))
		b.signInAs("amina")
		b.open("/uploads/" + id)
		ali.confirm(ali.preview(header+row("S1", 100)+row("S2", 222)+row("S3", 300)+row("S4", 400)), submission.Done)
		s.db.Exec(t, `UPDATE delivery SET weight_kg = 333 WHERE farmer = 'S3'`)

		b.press("#confirm", "\r")
		b.look("overtaken", "#overtaken", b.says("Nothing was saved", "Rien n’a été enregistré"), b.says("Changed by ali", "Modifiée par ali"), "200 222",
			b.says("Added by ali", "Ajoutée par ali"), b.says("by whom is not known here", "auteur inconnu du portail"), "300 333", "222 200")
		s.db.WantRows(t, stored, "north|S1|100", "north|S2|222", "north|S3|333", "north|S4|400")
		b.press("#confirm", "\r")
		b.look("overtaken-receipt", ".receipt", "100 111", b.says("Deleted rows", "Lignes supprimées"), "S4")
		s.db.WantRows(t, stored, "north|S1|111", "north|S2|200", "north|S3|300")
	})
}

func TestConfirmationIsNotTakenAfterAColleagueHasChangedTheAnswers(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		b, amina, ali := s.browse(lang), s.member("amina", "north"), s.member("ali", "north")
		id := amina.await(amina.send("?date_order=dmy", header+strings.Replace(row("a", 1), "2025-11-03", "03/11/2025", 1)), submission.Ready).ID
		b.signInAs("amina")
		b.open("/uploads/" + id)
		ali.post("/uploads/" + id + "/restart")
		ali.await(id, submission.Failed)
		ali.act(id, "answers", "date_order", "mdy")
		ali.await(id, submission.Ready)

		b.press("#confirm", "\r")
		b.look("other-preview", "#other-preview", b.says("was not taken", "n’a pas été prise en compte"),
			b.says("11 March 2025", "11 mars 2025"), b.says("Answered by ali", "Complété par ali"))
		s.db.WantRows(t, stored)
		b.press("#confirm", "\r")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT delivered_on FROM delivery`, "2025-03-11")
	})
}

func TestAllChangesAndDeletionsCanBeSeenOnThePreviewAndOnTheReceipt(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := start(t, strings.Replace(example.Schema, "name text NOT NULL", "name text", 1), example.Config+"    replace: true\n    create_parents: true\n")
		b, amina := s.browse(lang), s.member("amina", "north")
		first, second := header, header+strings.Replace(row("new", 1), "SCOOP-00001,1.5", "SCOOP-NEW,2.1251", 1)
		for i := range 142 {
			first += row(fmt.Sprintf("F%03d", i), i)
			if i < 130 {
				second += row(fmt.Sprintf("F%03d", i), 1000+i)
			}
		}
		amina.deliver(first)
		id := amina.preview(second)
		b.signInAs("amina")
		for _, when := range []string{"preview", "receipt"} {
			b.open("/uploads/" + id)
			b.look("changes-"+when, "#delete", "F130", "9 1009", "SCOOP-NEW", b.says("2.13", "2,13"), b.says("See all 130 rows", "Voir les 130 lignes"))
			want(t, "lines of the download", strings.Count(b.fetch("#changes-csv"), "\n"), 1+12+130+1)
			want(t, "the workbook", b.fetch("#changes")[:2], "PK")
			b.press("#update a", "\r")
			b.press("[rel=next]", "\r")
			b.look("changes-page-"+when, "[rel=prev]", "100 1100", "129 1129")
			b.press(".tabs a", "\r")
			b.look("changes-deleted-"+when, "[aria-current][href='?action=delete']", "F141")
			amina.confirm(id, submission.Done)
		}
	})
}

func TestSupervisorSeesTheRowsThatTheTableHasAndWhatIsLeftToFix(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		const datasets = `
datasets:
  census: {title: Census, into: census, owner: org, replace: true, reload: true%s}
  prices: {title: Prices, into: price, shared: true, key: [k], replace: true}
`
		s := start(t, `CREATE TABLE census (org text, n int); CREATE TABLE price (k int PRIMARY KEY); INSERT INTO price VALUES (1), (2); CREATE TABLE old (org text, n int)`,
			fmt.Sprintf(datasets, "")+"  former: {into: old, owner: org}\n")
		b, amina, bruno := s.browse(lang), s.member("amina", "north"), s.user("bruno", "south")
		s.member("clara", "board")
		for range 3 {
			amina.deliver("n\n1\n2\n3\n")
		}
		amina.await(amina.send("", "n\n1\nx\ny\n"), submission.Failed)
		amina.await(amina.sendTo("former", "?confirm=true", "n\n1\n"), submission.Done)
		bruno.deliver("n\n1\n")
		s.stop()
		must(0, s.open(fmt.Sprintf(datasets, ", organisations: [north]")))

		b.signInAs("clara")
		b.open("/deliveries")
		b.look("supervision", "tbody", strings.Split(b.says(
			"\t3 rows|3 files delivered|2 rows to fix|1 file refused|4 rows in all|No longer takes part|\t1 row|2 rows in all|former|No longer collected",
			"\t3 lignes|3 fichiers transmis|2 lignes à corriger|1 fichier refusé|4 lignes en tout|Ne participe plus|\t1 ligne|2 lignes en tout|former|Collecte terminée"), "|")...)
		wantNotIn(t, b.eval("document.body.innerText"), b.says("9 rows", "9 lignes"), b.says("9\u00a0new", "9\u00a0nouvelles"))
	})
}

func TestSharedDatasetSaysThatItReplacesEveryOrganisationsRows(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := start(t, `CREATE TABLE price (k int PRIMARY KEY); INSERT INTO price VALUES (1), (2)`, `datasets: {prices: {into: price, shared: true, key: [k], replace: true}}`)
		b, amina := s.browse(lang), s.member("amina", "north")
		b.signInAs("amina")
		b.open("/datasets/prices")
		b.look("shared", "#send", b.says("replaces what every organisation has delivered", "remplace ce que toutes les organisations ont transmis"))
		b.open("/uploads/" + amina.preview("k\n1\n"))
		b.look("shared-preview", "#delete", b.says("those of other organisations", "celles d’autres organisations"))
	})
}

func TestHistorySaysWhoDidWhatWithTheFileThatWasSavedLastOnTop(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		b, amina, ali := s.browse(lang), s.member("amina", "north"), s.user("ali", "north")
		send := func(name, file string) string {
			return amina.settled(decode[apiUpload](t, amina.postFile("/api/v1/datasets/deliveries/uploads", name, file), 202).ID).ID
		}
		early, late := send("early.csv", header+row("a", 1)), send("late.csv", header+row("b", 2))
		asking := send("asking.csv", header+strings.Replace(row("c", 1), "2025-11-03", "03/11/2025", 1))
		ali.act(asking, "answers", "date_order", "dmy")
		amina.act(asking, "cancel")
		amina.confirm(late, submission.Done)
		ali.confirm(early, submission.Done)

		b.signInAs("amina")
		b.open("/uploads?page=7")
		b.look("history-events", "tbody", strings.Split(b.says("Confirmed by ali|Answered by ali|Cancelled by amina", "Validé par ali|Complété par ali|Annulé par amina"), "|")...)
		want(t, "order", b.eval(`[...document.querySelectorAll("tbody th a")].map(a => a.text)`), "early.csv,late.csv,asking.csv")
		b.press("tbody a", "\r")
		b.await("#file")
		want(t, "the sent file", b.fetch("#file"), header+row("a", 1))
	})
}

func TestConfirmingInADatasetThatIsSinceClosedGivesTheReason(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		b, amina := s.browse(lang), s.member("amina", "north")
		id := amina.preview(header + row("a", 1))
		b.signInAs("amina")
		b.open("/uploads/" + id)
		b.await("#confirm")
		address := strings.TrimPrefix(s.URL(), "http://")
		s.stop()
		must(0, s.open(example.Config+"    organisations: [south]\n", func(o *Options) { o.Listen = address }))

		b.press("#confirm", "\r")
		b.look("closed", "#closed", b.says("no longer open to your organisation", "n’est plus ouverte à votre organisation"))
		s.db.WantRows(t, stored)
	})
}
