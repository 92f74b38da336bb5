package portal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// pasteInto replaces the text of a control, as pasting does.
func (b tab) pasteInto(selector, text string) {
	b.t.Helper()
	b.await(selector)
	want(b.t, "filling "+selector, b.eval(fmt.Sprintf(`(e => (e.focus(), e.select(), document.execCommand("insertText", false, %q)))(document.querySelector(%q))`, text, selector)), "true")
}

func (b tab) endSessions() {
	b.db.Exec(b.t, `UPDATE pgpour_portal.secret SET expires_at = now() WHERE kind = 'session'`)
}

func TestPastedRowsSurviveALostLinkAnExpiredSessionADoubleClickAndBack(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		s.member("amina", "north")
		link := s.behindSlowLink()
		b := s.browse(lang)
		b.signInAs("amina")
		b.open("/datasets/deliveries")
		b.press("#paste", "\r")
		b.look("paste", "form#paste", b.says("Paste rows", "Coller des lignes"))
		block := strings.ReplaceAll(frenchHeader, ";", "\t") + "\"Kofi\nMensah\"\t2025\tSCOOP-00001\t1,5\t10\t2025-11-03\n\"Big\" Esi\t2025\tSCOOP-00002\t2,5\t20\t2025-11-04\n"
		b.pasteInto("textarea", block)
		b.eval(`window.reach = fetch, window.fetch = () => Promise.reject()`)
		b.press("#paste button", "\r")
		b.look("paste-lost", "[role=alert]:not([hidden])", b.says("still here", "toujours là"))
		b.eval(`window.fetch = reach`)
		b.endSessions()
		b.press("#paste button", "\r")
		b.press("#resend [name=name]", "amina\ta slip\r")
		b.look("paste-signed-out", "#resend [role=alert]", b.says("holds what you entered", "conserve votre saisie"))
		want(t, "what is held", b.eval(`document.querySelector("textarea").value`), block)
		b.press("[name=password]", password+"\r")
		b.look("paste-preview", "#confirm", b.says("Pasted rows", "Lignes collées"), b.says("2 new", "2 nouvelles"))
		b.submit("#confirm")
		b.await(".receipt")

		b.open("/datasets/deliveries/paste")
		block = "Ama\t2025\tSCOOP-00003\t3,5\t30\t2025-11-05\nYao\t2025\tSCOOP-00003\t4,5\t40\t2025-11-05\n"
		b.pasteInto("textarea", block)
		b.clickTwice(link, "#paste button")
		b.look("paste-header", "#answers", "Ama")
		b.eval("history.back()")
		b.await("form#paste")
		eventually(t, "Back shows what was pasted", func() bool { return b.eval(`document.querySelector("textarea").value`) == block })
		b.eval("history.forward()")
		b.reply("header_row", "0")
		b.look("paste-unnamed", "#answers select", b.says("have no headings", "n’ont pas d’en-têtes"), "Ama")
		b.reply()
		b.submit("#confirm")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.upload`, "2")
		s.db.WantRows(t, `SELECT farmer, area_ha FROM delivery ORDER BY weight_kg`, "Kofi\nMensah|1.50", `"Big" Esi|2.50`, "Ama|3.50", "Yao|4.50")
	})
}

func TestRowsAreMendedInThePage(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		s.member("amina", "north")
		awa := s.member("awa", "north")
		link := s.behindSlowLink()
		b := s.browse(lang)
		b.signInAs("amina")
		line := func(farmer, code, area, weight string) string {
			return strings.Join([]string{farmer, "2025", code, area, weight, "2025-11-03"}, ";") + "\n"
		}
		b.sendText(frenchHeader + line("a", "scoop 42", "1,5", "1") + line("b", "scoop 42", "1,5", "2") + line("c", "SCOP-00107", "0", "<b>3") +
			line("d", "SCOOP-00001", "1,5", "4") + line("d", "SCOOP-00001", "1,5", "5") + line("e", "SCOOP-00001", "1,5", "-6"))
		b.await("a#mend")
		id := strings.TrimPrefix(b.eval("location.pathname"), "/uploads/")
		b.look("mend-preview", "a#mend", b.says("Correct the 6 rows here", "Corriger les 6 lignes ici"))
		b.submit("a#mend")
		b.press(".near input", " ")
		b.look("mend-values", ".edited", "SCOOP-00042 Cooperative 42", b.says("2 rows: 2, 3", "2 lignes : 2, 3"))
		b.clickTwice(link, "#check")
		b.look("mend-rows", ".twins", b.says("4 rows are left", "Il reste 4 lignes"), "SCOOP-00107", b.says("above zero", "supérieure à zéro"))

		b.press("#row4 .near input", " ")
		b.pasteInto("#row4 .cell:nth-child(4) [name^=typed]", "2,25")
		b.pasteInto("#row4 .cell:nth-child(5) [name^=typed]", "30")
		b.press("#row5 .out input", " ")
		awa.mendPage(id, "").save("change 4 weight_kg", "33")
		b.endSessions()
		b.press("#check", "\r")
		b.press("#resend [name=name]", "amina\t"+password+"\r")
		b.look("mend-doubts", "#doubts", b.says("From awa: 33", "Selon awa : 33"), b.says("From you: 30", "Selon vous : 30"))
		b.press("#doubts [value='30']", " \r")
		b.await("#row7:only-child")
		b.do(chromedp.Navigate(b.URL() + "/uploads/" + id))
		b.eval("history.back()")
		b.look("mend-back", "#row7", b.says("1 row is left", "Il reste 1 ligne"))

		b.open("/uploads/" + id)
		b.look("mend-mended", "#mends", b.says("by amina: 5 values changed, 1 row left out", "par amina : 5 valeurs modifiées, 1 ligne écartée"), "scoop 42 SCOOP-00042", "<b>3 30")
		b.submit("#confirm")
		b.look("mend-receipt", ".receipt #mended", "0 "+b.says("2.25", "2,25"), b.says("Corrected by awa", "Corrigé par awa"))

		b.withoutScripts()
		b.submit("#rest")
		b.pasteInto("#row2 [aria-invalid]", "6")
		b.do(chromedp.KeyEvent("\r"))
		b.submit("#confirm")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT farmer, cooperative_id, area_ha, weight_kg FROM delivery ORDER BY 1`,
			"a|42|1.50|1", "b|42|1.50|2", "c|107|2.25|30", "d|1|1.50|5", "e|1|1.50|6")
	})
}

func TestRememberedAnswerIsShownAndCanBeChangedOrForgotten(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		awa := s.member("awa", "north")
		s.member("amina", "north")
		file := "Net," + strings.Replace(header, "weight_kg", "Gross", 1) + "9," + row("a", 10)
		awa.settled(awa.send("?column.Gross=weight_kg&column.Net=", file))
		link := s.behindSlowLink()
		b := s.browse(lang)
		b.signInAs("amina")
		weight := " → " + b.says("Weight (kg)", "Poids (kg)")
		recalled := func() string { return b.eval(`document.querySelector("#recalled").innerText`) }

		b.sendText(file)
		b.look("recalled", "#recalled", b.says("as awa answered", "comme awa l’a indiqué"))
		wantIn(t, recalled(), "Gross"+weight)
		b.press("[data-setting=columns] summary", "\r")
		b.pick("column.Gross", "")
		b.pick("column.Net", "weight_kg")
		b.submit("[data-setting=columns] button")
		b.await("#confirm")

		b.sendText(file)
		b.await("#recalled")
		wantIn(t, recalled(), "Net"+weight, "amina")
		b.endSessions()
		b.submit("#recalled button")
		b.press("[name=name]", "amina\t"+password+"\r")
		b.clickTwice(link, "#recalled button")
		b.await("#answers select")
		b.reply("column.Net", "weight_kg")
		b.submit("#confirm")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT weight_kg FROM delivery`, "9")

		b.open("/datasets/deliveries")
		b.submit("#headings")
		b.look("remembered", "#remembered", "Net"+weight)
		b.submit("#remembered button")
		b.eval("history.back()")
		b.sendText(file)
		b.await("#answers select")
	})
}
