package portal

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

const deliveriesBySeason = `
periods: {2025-2026: {}, 2024-2025: {closed: true}}
datasets:
  deliveries:
    title: {en: Deliveries per farmer, fr: Livraisons par producteur}
    into: delivery
    key: [org, farmer, campaign]
    owner: org
    period: campaign
    delete: true
    lookup: {cooperative_id: cooperative.code}
    fields:
      farmer: {label: {en: Farmer, fr: Producteur}}
      campaign: {label: {en: Campaign, fr: Campagne}}
      cooperative: {label: {en: Cooperative, fr: Coopérative}, show: name}
      area_ha: {label: {en: Area (ha), fr: Superficie (ha)}}
      weight_kg: {label: {en: Weight (kg), fr: Poids (kg)}}
      delivered_on: {label: {en: Delivered on, fr: Date de livraison}}
`

// withManyRows gives north 120 rows in the open season, one of which has a trail, and one in the last.
func withManyRows(t *testing.T) *site {
	s := start(t, example.Schema, deliveriesBySeason)
	amina, ali := s.member("amina", "north"), s.user("ali", "north")
	s.db.Exec(t, `INSERT INTO delivery (org, farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on)
		SELECT 'north', lpad(n::text, 8, '0'), CASE n WHEN 120 THEN '2024-2025' ELSE '2025-2026' END, 1 + n % 9, 1 + n % 40 / 4.0, 1000 + 10 * n, date '2025-10-01' + n % 80
		FROM generate_series(1, 120) AS n`)
	const kone = header + "<b>Koné</b>,2025-2026,SCOOP-00042,2.5,3100,2025-11-03\n"
	amina.await(decode[apiUpload](t, amina.postFile("/api/v1/datasets/deliveries/uploads?confirm=true", "<img>.csv", kone), 202).ID, submission.Done)
	s.db.Exec(t, `UPDATE delivery SET area_ha = 2.75 WHERE weight_kg = 3100`)
	stored := ali.listRows("deliveries", "q=kone")[0]
	put := ali.do("PUT", "/api/v1/datasets/deliveries/rows/"+stored.ID, "application/json", strings.NewReader(`{"version": "`+stored.Version+`", "values": {"weight_kg": 3250}}`))
	want(t, "a program's change", put.status, 200)
	return s
}

func (b tab) wantFirstRow(text string) {
	b.t.Helper()
	eventually(b.t, "the first row is "+text, func() bool {
		return b.eval(`document.readyState == "complete" && document.querySelector("#rows tbody th")?.innerText`) == text
	})
}

func TestFindingARowAndItsTrailInABrowser(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := withManyRows(t)
		b := s.browse(lang)
		b.signInAs("amina")
		if lang == "fr" {
			b.withoutScripts()
		}
		b.open("/datasets/deliveries")
		b.press("#stored-rows", "\r")
		b.look("rows", "#rows", b.says("120 rows", "120 lignes"), "Cooperative 2", b.says("1.25", "1,25"), b.says("2 October 2025", "2 octobre 2025"))
		want(t, "the page, its styles and its scripts are light",
			b.eval(`performance.getEntries().reduce((sum, e) => sum + (e.decodedBodySize ?? 0), 0) < 100000`), "true")
		b.press("[rel=next]", "\r")
		b.wantFirstRow("00000051")
		b.press("[rel=prev]", "\r")
		b.wantFirstRow("00000001")
		b.press(`thead [href*="sort=weight_kg"]`, "\r")
		b.press("[aria-sort=ascending] a", "\r")
		b.wantFirstRow("<b>Koné</b>")

		b.press("#filters summary", "\r")
		b.press(`[name="to.area_ha"]`, b.says("1.5", "1,5"))
		b.press(`[name="from.weight_kg"]`, "heavy\r")
		b.look("rows-filters", "#mistake", b.says("“heavy” cannot be read as a whole number", "ne peut pas être lu comme un nombre entier"))
		b.eval(`document.querySelector("[aria-invalid]").value = ""`)
		b.press("[aria-invalid]", "1500\r")
		b.wantFirstRow("00000082")
		b.look("rows-filtered", ".applied", b.says("3 rows", "3 lignes"), b.says("Area (ha) up to 1.5", "Superficie (ha) ≤ 1,5"))
		want(t, "lines of its download", strings.Count(b.fetch("#csv"), "\n"), 4)
		b.press(`.applied a`, "\r")
		b.press(`.applied li:only-child a`, "\r")
		b.wantFirstRow("<b>Koné</b>")

		b.press("[name=q]", "00000120\r")
		b.look("rows-none", ".nothing", b.says("No row was found", "Aucune ligne n’a été trouvée"))
		b.press(".nothing a:last-child", "\r")
		b.wantFirstRow("00000120")
		b.eval("history.back()")
		b.await(".nothing")
		b.open("/datasets/deliveries/rows?q=kone")

		// On a phone the whole card is the link.
		b.do(chromedp.EmulateViewport(360, 700))
		want(t, "what is under a value", b.eval(`(cell => (cell.scrollIntoView(), cell.getBoundingClientRect()))(document.querySelector("#rows td")) &&
			(box => document.elementFromPoint(box.x + 5, box.y + 5).tagName)(document.querySelector("#rows td").getBoundingClientRect())`), "A")
		b.press("#rows tbody a", "\r")
		b.look("row", "#trail", "<b>Koné</b> · 2025-2026", "Cooperative 42", b.says("Changed by ali", "Modifiée par ali"), b.says("by a program", "par un programme"),
			b.says("Changed outside the portal", "Modifiée en dehors du portail"), b.says("Added by amina", "Ajoutée par amina"), b.says("<img>.csv, row 2", "<img>.csv, ligne 2"))
		want(t, "values before and after", b.eval(`[...document.querySelectorAll("del, ins")].map(e => e.textContent).join(" ")`), b.says("3100 3250 2.50 2.75", "3100 3250 2,50 2,75"))
		b.press(`#trail a`, "\r")
		b.await("[data-state=done]")
	})
}

func TestSearchOfRowsIsKeptThroughAnExpiredSession(t *testing.T) {
	t.Parallel()
	s := withManyRows(t)
	s.reviewer("rita")
	b := s.browse("en")
	b.signInAs("rita")
	b.open("/datasets/deliveries/rows?org=north")
	s.db.Exec(t, `DELETE FROM pgpour_portal.secret WHERE kind = 'session'`)
	b.press("[name=q]", "koné\r")
	b.press("[name=name]", "rita\t"+password+"\r")
	b.wantFirstRow("<b>Koné</b>")
	b.press("#rows tbody a", "\r")
	b.look("row-reviewed", "#trail", "north", "Added by amina")
	want(t, "what a reviewer can do there", b.eval(`document.querySelectorAll("main a:not(.crumb a, #state), main button").length`), "0")
}
