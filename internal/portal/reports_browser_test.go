package portal

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/account"
)

// startSurvey starts what examples/portal/start.sh does.
func startSurvey(t *testing.T) *site {
	read := func(name string) string { return string(must(os.ReadFile("../../examples/portal/" + name))) }
	s := prepare(t, example.Schema)
	for name, org := range map[string]string{"ama": "north", "bruno": "south", "esi": "east", "wale": "west", "chidi": "centre"} {
		must(0, account.NewStore(s.db.Pool).Add(t.Context(), account.Account{Name: name, Org: org}))
	}
	s.db.Rows(t, regexp.MustCompile(`(?m)^.*\\.*$`).ReplaceAllString(read("survey.sql"), "")) // less psql's own commands
	must(0, s.open(read("survey.yaml")))
	return s
}

// choose picks an option in the nth menu of a name.
func (b tab) choose(name, nth, value string) {
	b.t.Helper()
	want(b.t, "the menu "+name, b.eval(`(menu => (menu.value = "`+value+`", menu.value))(document.getElementsByName("`+name+`")[`+nth+`])`), value)
}

// lookAtCharts checks that no label overlaps another or the edge, and that the
// page prints with its charts and whole table, and no controls.
func (b tab) lookAtCharts(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		b.do(chromedp.EmulateViewport(width, 700))
		want(b.t, name+": labels that cannot be read", b.eval(`[...document.querySelectorAll(".drawing [role=img] svg")].filter(e => e.checkVisibility()).flatMap(svg => {
			const frame = svg.getBoundingClientRect(), labels = [...svg.querySelectorAll("text")].filter(e => e.textContent).map(e => [e.textContent, e.getBoundingClientRect()])
			return labels.filter(([, a]) => a.left < frame.left - 1 || a.right > frame.right + 1 ||
				labels.some(([, b]) => a != b && a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < a.height * .7)).map(([text]) => text)
		}).join() + "."`), ".")
	}
	const a4 = 688 // pixels between the margins
	media := func(medium string) {
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: medium}))
	}
	b.do(chromedp.EmulateViewport(a4, 1000))
	media("print")
	want(b.t, name+" on paper: controls, whether it fits, charts and rows that are missing", b.eval(`[
		[...document.querySelectorAll("select, button, input, nav")].filter(e => e.checkVisibility()).length,
		document.documentElement.scrollWidth <= innerWidth,
		[...document.querySelectorAll(".on-wide svg, tr")].filter(e => !e.checkVisibility()).length]`), "0,true,0")
	media("screen")
	if dir := os.Getenv("PGPOUR_SCREENSHOTS"); dir != "" {
		media("")
		must(0, os.WriteFile(filepath.Join(dir, b.lang+"-"+name+".pdf"), must(chromedp.Run(b.ctx, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))), 0o644))
	}
	b.do(chromedp.EmulateViewport(1200, 800))
}

func TestExamplesReportsAreReadFilteredExploredAndPrintedInABrowser(t *testing.T) {
	inEachLanguage(t, readReports)
}

func readReports(t *testing.T, lang string) {
	s := startSurvey(t)
	b := s.browse(lang)
	s.reviewer("rita")
	s.member("wanda", "west")
	wantTotal := func(what, where string) {
		t.Helper()
		want(t, what, b.eval(`document.querySelector(".total td").innerText.replace(/\D/g, "")`), s.db.Rows(t, `
			SELECT sum(weight_kg) FROM delivery JOIN cooperative AS c ON c.id = cooperative_id WHERE `+where)[0])
	}
	b.signInAs("rita")
	b.press("nav [href='/reports']", "\r")
	b.look("reports", ".report-card", b.says("Production by campaign", "Production par campagne"))
	b.press("[href='/reports/production']", "\r")
	b.look("report-lines", ".drawing svg", b.says("3 of 5 organisations have submitted, 1 is approved", "3 organisations sur 5"))
	wantTotal("the total", "true")
	b.lookAtCharts("report-lines")
	b.choose("cooperative.region", "0", "Borgou")
	b.press("[name=approved_only]", " \t\r")
	b.look("report-filtered", ".chips", b.says("Region: Borgou", "Borgou"))
	wantTotal("the approved part of a region's", "region = 'Borgou' AND (campaign < '2025' OR org = 'east')")
	for _, name := range []string{"shares", "regions", "months", "prices"} {
		b.open("/reports/" + name)
		b.look("report-"+name, ".drawing svg")
		b.lookAtCharts("report-" + name)
	}

	b.open("/explore")
	b.choose("by", "0", "cooperative.region")
	b.choose("by", "1", "campaign")
	b.choose("measure", "0", "sum:weight_kg")
	b.press("form .primary", "\r")
	b.look("explore", ".legend", "Alibori", "2016-2017")
	b.lookAtCharts("explore")
	shared := b.eval("location.pathname + location.search")
	b.press("[name=title]", "\r")
	b.look("report-saved", "#notice", "Alibori")

	b.become("wanda")
	b.open(shared)
	b.await(".total")
	wantNotIn(t, b.eval("document.body.innerText"), "2016-2017", "north")
	b.open("/reports/production")
	b.look("report-member", ".gap", "2021-2022")
	wantTotal("a member's", "org = 'west'")
}
