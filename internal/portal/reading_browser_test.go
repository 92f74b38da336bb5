package portal

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// aminasTab opens the example portal in a browser, as a member of north.
func aminasTab(t *testing.T, lang string) tab {
	s := startExample(t)
	s.member("amina", "north")
	b := s.browse(lang)
	b.signInAs("amina")
	return b
}

// submit presses a button, and waits until the page that it was on has gone.
func (b tab) submit(button string) {
	b.t.Helper()
	b.await(button)
	b.eval("document.body.dataset.old = 'yes'")
	b.press(button, "\r")
	b.await("body:not([data-old])")
}

// pick chooses among the radio buttons, or in the menu, of that name.
func (b tab) pick(name, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[name=%q]", name))
	want(b.t, "picking "+name, b.eval(fmt.Sprintf(`[...document.getElementsByName(%q)].map(e => e.options ? e.value = %[2]q : e.checked = e.value == %[2]q).length > 0`, name, value)), "true")
}

// reply answers the page's question, given as names and values in turns.
func (b tab) reply(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.pick(pairs[i], pairs[i+1])
	}
	b.submit("[form=answers]")
}

// change opens a setting of the file's reading, and gives it another value.
func (b tab) change(setting, name, value string) {
	b.t.Helper()
	within := fmt.Sprintf("[data-setting=%q] ", setting)
	b.press(within+"summary", "\r")
	b.pick(name, value)
	b.look("change-"+setting, within+"details[open]")
	b.submit(within + "button")
}

func TestOddValueIsAskedAboutAndThePreviewSaysHowItWasRead(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		b := aminasTab(t, lang)
		b.sendFile(samples + "odd-date-first.csv")
		b.look("odd-date", "#answers", "01/11/2025", b.says("1 November 2025 (day first)", "1 novembre 2025 (le jour d’abord)"))
		b.reply("date_order.delivered_on", "mdy")
		b.look("month-first", "#reading", b.says("01/11/2025 is 11 January 2025", "01/11/2025 est lu 11 janvier 2025"), b.says("a date, such as 12/31/2025", "une date, par exemple 12/31/2025"))
		b.change("date_order.delivered_on", "date_order.delivered_on", "dmy")
		b.look("day-first", "#reading", b.says("28 new, 0 changed, 1 to fix", "28 nouvelles, 0 modifiée, 1 à corriger"), "11/25/2025", "31/12/2025")

		b.sendFile(samples + "one-odd-date.csv")
		b.reply("column.Pesée", "weight_kg")
		b.reply("date_order.delivered_on", "dmy")
		b.look("one-odd-date", "[data-state=to_fix]", "04/13/2025", "Coopérative (Windows", b.says("Pesée → Weight (kg)", "Pesée → Poids (kg)"))

		b.sendFile(samples + "one-point.csv")
		b.look("one-point", "[name='decimal.area_ha']", b.says("1,250 is between 1 and 2", "1,250 est compris entre 1 et 2"))
		b.reply("decimal.area_ha", ",")
		b.submit("#confirm")
		b.await(".receipt")
		b.db.WantRows(t, `SELECT area_ha FROM delivery WHERE farmer >= 'LT20' ORDER BY farmer`, "1.25", "3.13")
	})
}

func TestColumnWrittenInTwoWaysIsAskedAboutWithAValueOfEach(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		b := aminasTab(t, lang)
		b.sendText(frenchHeader + "a;2025;SCOOP-00001;1,5;1;25/11/2025\nb;2025;SCOOP-00001;2.5;1;11/27/2025\n")
		b.look("marks-conflict", "#answers", b.says("two ways, as in 1,5 and in 2.5", "deux façons, comme dans 1,5 et dans 2.5"), b.says("a point: 2.5", "un point : 2.5"))
		b.reply("decimal.area_ha", ",")
		b.look("orders-conflict", "#answers", b.says("25/11/2025 is 25 November", "25/11/2025 est lu 25 novembre"), b.says("11/27/2025 is 27 November", "11/27/2025 est lu 27 novembre"))
		b.reply("date_order.delivered_on", "dmy")
		b.look("conflicts-settled", "#rejects", b.says("1 new", "1 nouvelle"), "3 2.5", "3 11/27/2025")
	})
}

func TestEachColumnHasItsAnswerAndRoundingIsAnnouncedWithoutJavaScript(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		b := aminasTab(t, lang)
		b.withoutScripts()
		b.sendFile(samples + "two-marks.csv")
		b.reply("decimal.area_ha", ",")
		b.reply("decimal.weight_kg", ".")
		b.look("rounded", ".rounded", b.says("One value of “Area (ha)” is rounded: 2,125 becomes 2.13.", "est arrondie : 2,125 devient 2,13."), "12000")
		b.change("rounding.area_ha", "rounding.area_ha", "refuse")
		b.look("not-rounded", "[data-state=to_fix]", b.says("more decimals than can be saved", "plus de décimales"))
		b.submit("#confirm")
		b.await(".receipt")
		b.db.WantRows(t, `SELECT farmer, area_ha, weight_kg FROM delivery`, "T1|1.25|3000")
	})
}

func (b tab) withoutScripts() {
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
}

func TestSenderSeesWhichRowAndColumnsWereTakenAndChangesBoth(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		b := aminasTab(t, lang)
		b.sendFile(samples + "title.csv")
		b.look("title", "#answers", b.says("Row 4: N° carte, Saison", "Ligne 4 : N° carte, Saison"))
		b.reply("header_row", "4")
		b.look("title-columns", "#answers select", "N° carte", "T1", "Rapport des livraisons")
		b.reply("column.N° carte", "campaign", "column.Saison", "campaign", "column.Coop", "cooperative", "column.Surface", "area_ha", "column.Kilos", "weight_kg", "column.Jour", "delivered_on")
		b.look("clash", "#answers", b.says("“N° carte”, “Saison” are each taken for “Campaign”", "sont chacune prises pour « Campagne »"))
		b.reply("column.Saison", "campaign")
		b.look("no-farmer", "[data-state=failed]", b.says("This column is missing", "Cette colonne manque"))
		b.change("columns", "column.N° carte", "farmer")
		b.look("title-preview", "[data-state=to_fix]", b.says("Row 6 0", "Ligne 6 0"), b.says("Row 2 Campagne, 2025-2026", "Ligne 2 Campagne, 2025-2026"))
		b.change("footer", "footer", "1")
		b.look("title-footer", "[data-state=ready]", "T2, 2025-2026")
		b.change("header_row", "header_row", "5")
		b.look("title-changed", "#answers select", "SCOOP-00042")
		b.change("header_row", "header_row", "4")
		b.submit("#confirm")
		b.look("title-receipt", ".receipt", b.says("N° carte → Farmer", "N° carte → Producteur"))
		b.db.WantRows(t, `SELECT farmer, campaign FROM delivery`, "T1|2025-2026")
	})
}

func TestAllOfARowsMistakesShowAtOnceWithWhatWouldDo(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		b := aminasTab(t, lang)
		b.sendFile(samples + "non-values.csv")
		b.look("non-values", "#rejects", "NaN", "today", "infinity", "25/11/0025", "25/11/20255", "1,23457E+11", b.says("cut off the end", "coupé la fin"))
		b.submit("#confirm")
		b.await(".receipt")
		b.db.WantRows(t, `SELECT farmer, delivered_on FROM delivery ORDER BY substr(farmer, 2)::int`,
			"O6|2025-12-03", "O7|2025-11-03", "O8|2025-12-03", "O9|2025-11-25", "O19|2025-11-25", "O20|2025-11-25", "O21|2025-11-25", "O22|2025-11-25")

		b.sendFile(samples + "four-mistakes.csv")
		mistakes := map[string][]string{
			"en": {"not in the reference list", "The area must be above zero", "Must be a whole number", "Must be a date, such as 2025-12-31"},
			"fr": {"pas dans la liste de référence", "doit être supérieure à zéro", "un nombre entier", "une date, par exemple 31/12/2025"},
		}[lang]
		b.look("four-mistakes", "#rejects", mistakes...)
		wantIn(t, must(chromedp.Run(b.ctx, chromedp.Evaluate[string](`fetch(csv.href).then(r => r.text())`, chromedp.EvalAwaitPromise))), mistakes...)

		b.submit(".problems a")
		b.look("list", ".entries", "SCOOP-00050 Cooperative 50")
		b.submit("[rel=next]")
		b.press("[name=q]", "ive 299\r")
		b.look("list-found", ".entries li:only-child", "SCOOP-00299")
	})
}

func TestRowsToFixFromAFrenchSpreadsheetLoadAndMixedTextNamesItsRow(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		b := aminasTab(t, lang)
		b.sendFile(samples + "mixed-encodings.csv")
		b.look("mixed-encodings", "[data-state=failed]", b.says("Row 3", "Ligne 3"), b.says("accented letters of this row", "lettres accentuées de cette ligne"))

		b.sendText(header + row("Ad\xe8le", 1))
		b.look("encoding", "#answers", "Adèle (Windows", "AdËle (Mac)")

		b.sendFile(samples + "mended-1252.csv")
		b.reply("date_order.delivered_on", "dmy")
		b.submit("#confirm")
		b.await(".receipt")
		b.db.WantRows(t, `SELECT count(*), sum(weight_kg), min(delivered_on) FROM delivery`, "4|7550|2025-12-04")
	})
}
