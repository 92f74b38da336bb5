package portal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	example "github.com/pgpour/pgpour/examples/portal"
)

const (
	seasonTables = `
		CREATE TABLE gin (org text, campaign text, name text, tonnes int NOT NULL, PRIMARY KEY (org, campaign, name));
		INSERT INTO delivery (org, farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on)
		SELECT org, n, '2024-2025', 1, 1, 1, '2024-11-01' FROM unnest('{north,south}'::text[]) AS org, generate_series(1, 4) AS n`
	seasonConfig = `
title: {en: Cotton survey, fr: Enquête coton}
periods: {2026-2027: {due: NEXT}, 2025-2026: {due: 2020-06-30}}
datasets:
  deliveries: {title: {en: Deliveries per farmer, fr: Livraisons par producteur}, into: delivery, key: [org, farmer, campaign], owner: org, period: campaign,
    lookup: {cooperative_id: cooperative.code}, fields: {campaign: {label: {en: Campaign, fr: Campagne}}}}
  gins: {title: {en: Ginning, fr: Égrenage}, into: gin, key: [org, campaign, name], owner: org, period: campaign}`
)

// become ends any session, and starts another's.
func (b tab) become(name string) {
	b.t.Helper()
	b.press("summary", "\r")
	b.press("[action='/signout'] button", "\r")
	b.await("[action='/signin']")
	b.signInAs(name)
}

// sendFarmers sends a file that has no column for the period from the page that the tab is on.
func (b tab) sendFarmers(name string, farmers ...string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	const rest = ",SCOOP-00001,1.5,900,2025-11-03\n"
	must(0, os.WriteFile(path, []byte(strings.Replace(header, "campaign,", "", 1)+strings.Join(farmers, rest)+rest), 0o600))
	b.await("#send")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
	b.press("#send button", "\r")
}

func TestSeasonFromEmptyToApprovedInABrowser(t *testing.T) {
	inEachLanguage(t, seasonFromEmptyToApproved)
}

func seasonFromEmptyToApproved(t *testing.T, lang string) {
	s := start(t, strings.Replace(example.Schema, "7000", "3", 1)+seasonTables, strings.Replace(seasonConfig, "NEXT", time.Now().AddDate(1, 0, 0).Format(time.DateOnly), 1))
	b, north := s.browse(lang), s.member("amina", "north")
	s.user("bruno", "south")
	s.reviewer("rita")
	const (
		task  = "[data-period='2025-2026'] [data-dataset=deliveries]"
		cell  = "[data-org=north] [data-dataset=deliveries]"
		entry = "/datasets/deliveries/periods/2025-2026"
	)
	b.signInAs("amina")
	b.look("todo-empty", task+"[data-state=empty]", b.says("north has 4 datasets left", "Il reste à north 4 collectes"),
		b.says("Was due 30 June 2020", "30 juin 2020, dépassée"), b.says("Late", "En retard"), b.says("4 in 2024-2025", "4 en 2024-2025"))
	b.press(task+" .primary", "\r")
	b.look("send-for-period", "#period [aria-current]", b.says("taken to be for 2025-2026", "vaut pour 2025-2026"))
	b.sendFarmers("october.csv", "Kofi", "Esi", "Yao")
	b.look("preview-period", "[data-state=ready]", b.says("Period 2025-2026 (3 rows)", "Période 2025-2026 (3 lignes)"))
	b.press("#confirm", "\r")
	b.await(".receipt")

	// A colleague submits while a confirmed file is still being saved.
	b.press(".receipt .actions a", "\r")
	b.sendFarmers("november.csv", "Ama", "Kojo")
	b.await("[data-state=ready]")
	upload := b.eval("location.pathname")
	release := s.hold()
	b.press("#confirm", "\r")
	s.awaitHeld()
	b.open(entry)
	b.look("entry-unfinished", "#unfinished", "november.csv", b.says("Submit 3 rows", "Soumettre 3 lignes"))
	b.press("#submit button", "\r")
	b.look("entry-submitted", "#withdraw", b.says("Submitted by amina", "Soumis par amina"), b.says("after the due date", "après l’échéance"))
	release()
	b.open(upload)
	b.look("upload-locked", ".problems", b.says("This period is submitted", "Cette période est soumise"), b.says("Row 2", "Ligne 2"), b.says("Row 3", "Ligne 3"))
	s.db.WantRows(t, `SELECT count(*) FROM delivery WHERE campaign = '2025-2026'`, "3")

	b.open("/datasets/deliveries/rows?period=2025-2026")
	b.look("rows-locked", "#locked #state", "Kofi", b.says("Withdraw the submission", "Retirez la soumission"))
	b.open("/datasets/deliveries?period=2025-2026")
	b.look("send-locked", "#locked", b.says("Withdraw the submission", "Retirez la soumission"))
	b.press("#period > a", "\r")
	b.press("#withdraw button", "\r")
	b.press("#unfinished a", "\r")
	b.press("#recheck button", "\r")
	b.press("#confirm", "\r")
	b.press(".receipt #periods a", "\r")
	b.press("#submit textarea", "Kojo joined late.\t\r")
	b.await("#withdraw")
	b.open("/datasets/gins/periods/2025-2026")
	b.look("entry-empty", "#submit", b.says("nothing to report for 2025-2026", "rien à signaler pour 2025-2026"))
	b.press("[name=nothing_to_report]", " \t\t\r")
	b.await("#withdraw")

	b.become("rita")
	b.look("grid-backlog", ".grid", b.says("other periods: 2 in 2025-2026", "2 en 2025-2026"))
	b.eval(`document.querySelector(".picker select").value = "2025-2026"`)
	b.press(".picker button", "\r")
	b.look("grid", cell+"[data-state=submitted]", b.says("5 rows +25%", "5 lignes +25 %"), b.says("Nothing to report", "Rien à signaler"))
	want(t, "late organisations", b.eval(`[...document.querySelectorAll(".is-late")].map(e => e.closest("tr").dataset.org)`), "south,south")
	want(t, "tiles", b.eval(`[owed, late, submitted, approved].map(e => e.innerText)`), "2,2,2,0")
	b.press(cell+" a", "\r")
	b.press("#see-rows", "\r")
	b.look("rows-in-review", "#rows", "Kojo")
	b.press("#state", "\r")
	b.look("review", "#review", "north", "Kojo joined late.")
	b.press("#review textarea", "Abena is missing.\t\t\r")
	b.await("[data-state=returned]")

	b.become("amina")
	b.look("todo-returned", task+"[data-state=returned]", "Abena is missing.", b.says("1 of 2 submitted", "1 sur 2 soumis"))
	north.deliver(header + "Abena,2025-2026,SCOOP-00001,1,1,2025-11-03\n")
	b.press(task+" h3 a", "\r")
	b.press("#submit button", "\r")
	b.await("#withdraw")

	b.become("rita")
	b.open(entry + "?org=north")
	b.press("#approve", "\r")
	b.look("entry-approved", "[data-state=approved]", b.says("Approved by rita", "Approuvé par rita"), b.says("Withdrawn by amina", "Retiré par amina"), "Abena is missing.")
	s.db.WantRows(t, `SELECT deed, done_by, rows_had FROM pgpour_portal.period_event WHERE dataset = 'deliveries' ORDER BY id`,
		"submitted|amina|3", "withdrawn|amina|3", "submitted|amina|5", "returned|rita|5", "submitted|amina|6", "approved|rita|6")
}
