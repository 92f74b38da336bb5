package portal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startForms starts the portal of formConfig, with amina and bruno in one organisation.
func startForms(t *testing.T) *site {
	s := start(t, formTables, formConfig, noWorker)
	s.member("amina", "north")
	s.member("bruno", "north")
	return s
}

func (b tab) runScripts(on bool) {
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on}))
}

// fill types over fields, given as names and texts in turns.
func (b tab) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		selector := "#entry [name=" + pairs[i] + "]"
		b.await(selector)
		b.eval(fmt.Sprintf("document.querySelector(%q).select()", selector))
		b.press(selector, kb.Backspace+pairs[i+1])
	}
}

func (b tab) fillDelivery(farmer string) {
	b.t.Helper()
	b.fill("farmer", farmer, "cooperative", "C1", "area_ha", "1,5", "weight_kg", "900", "delivered_on", "2025-11-03")
}

// wantTyped checks fields, given as names and texts in turns.
func (b tab) wantTyped(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.await("#entry [name=" + pairs[i] + "]")
		want(b.t, pairs[i], b.eval(fmt.Sprintf("document.querySelector('#entry').elements[%q].value", pairs[i])), pairs[i+1])
	}
}

func (b tab) wantFocusOn(name string) {
	b.t.Helper()
	eventually(b.t, name+" has the focus", func() bool { return b.eval("document.activeElement.name") == name })
}

// follow presses Enter on an element, and waits for the next page.
func (b tab) follow(selector string) {
	b.t.Helper()
	b.await(selector)
	b.eval("document.body.id = 'left'")
	b.press(selector, "\r")
	b.await("body:not(#left)")
}

func (b tab) switchTo(name string) {
	b.t.Helper()
	b.press("summary", "\r")
	b.follow("[action='/signout'] button")
	b.signInAs(name)
}

func TestRowIsAddedChangedAndDeletedInABrowser(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startForms(t)
		b := s.browse(lang)
		b.runScripts(lang == "fr")
		b.signInAs("amina")
		b.open("/datasets/deliveries?period=2025")
		b.look("form-dataset", "#add")
		b.follow("#add")
		b.look("form-empty", "#entry", b.says("1 of 6 filled", "1 sur 6"))

		const markup = `<b>"Kofi"</b>`
		b.fill("farmer", markup, "cooperative", "kandi", "area_ha", "0", "weight_kg", "2.000", "delivered_on", b.says("03/11/2025", "31/11/2025"))
		b.follow("#save")
		b.look("form-mistakes", ".mistakes", b.says("4 things need", "4 points sont"), "The area must be above zero.", "Kandi Sud",
			b.says("This may be 2 or 2000.", "de 2000 ou de 2."), b.says("3 November 2025 or 11 March 2025", "par exemple 31/12/2025"))
		b.wantFocusOn("cooperative")
		b.wantTyped("farmer", markup, "weight_kg", "2.000")
		want(t, "fields marked", b.eval(`document.querySelectorAll("[aria-invalid]").length`), "4")

		if lang == "fr" {
			b.fill("cooperative", "sud")
			b.look("form-search", "[role=listbox]:not([hidden]) li:only-child", "Kandi Sud")
			b.press("[name=cooperative]", kb.ArrowDown)
			b.eval(`document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}))`) // a sent key would go on to press Save
			b.wantTyped("cooperative", "C3")
		} else {
			b.fill("cooperative", "sud")
			b.follow("[value='search.cooperative']")
			b.press(".matches input", " ")
		}
		b.fill("area_ha", b.says("1,234.5", "1 234,5"), "weight_kg", b.says("2,000", "2 000"), "delivered_on", b.says("3 Nov 2025", "03/11/2025"))
		b.follow("#another")
		b.look("form-another", ".notice.good", markup+" · 2025")
		b.wantFocusOn("farmer")
		b.wantTyped("farmer", "", "campaign", "2025")
		s.db.WantRows(t, `SELECT farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on FROM delivery`, markup+"|2025|3|1234.50|2000|2025-11-03")

		b.fillDelivery("Esi")
		b.follow("#save")
		b.look("form-saved", ".receipt", "C1 · Banikoara", b.says("3 November 2025", "3 novembre 2025"))
		b.follow("#edit")
		b.look("form-edit", "[name=farmer][readonly]", "Banikoara")
		b.wantTyped("area_ha", b.says("1.5", "1,5"), "delivered_on", b.says("2025-11-03", "03/11/2025"))
		b.fill("weight_kg", "950")
		b.follow("[name=weight_kg]")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT weight_kg FROM delivery WHERE farmer = 'Esi'`, "950")

		b.follow("#edit")
		b.follow("#delete")
		b.look("form-delete", "button#delete", "Esi", "950")
		s.db.Exec(t, `UPDATE delivery SET weight_kg = 951 WHERE farmer = 'Esi'`)
		b.follow("#delete")
		b.look("form-delete-changed", ".notice.warn", "951")
		b.follow("#delete")
		b.look("form-deleted", "#notice", b.says("The row is deleted.", "La ligne est supprimée."))
		s.db.WantRows(t, `SELECT farmer, (SELECT count(*) FROM pgpour_portal.draft) FROM delivery`, markup+"|0")
	})
}

func TestDraftOutlivesItsTabAndPassesToAColleagueInHerLanguage(t *testing.T) {
	t.Parallel()
	s := startForms(t)
	b := s.browse("fr")
	b.signInAs("amina")
	b.open("/datasets/season?period=2025")
	b.look("season-empty", "#entry legend", "La campagne en chiffres · 2025", "Buying", "1 sur 7")
	b.wantLight()
	b.fill("sown_ha", "100,5", "fibre_tonnes", "12,125", "buying_began", "03/11/2025", "remarks", "a\rb")
	b.look("season-draft", "#kept.kept", "4 sur 7", "Abandonner le brouillon")
	b.do(chromedp.Navigate("about:blank"))
	b.open("/datasets/season?period=2025")
	b.wantTyped("sown_ha", "100,5", "remarks", "a\nb")
	s.db.WantRows(t, `SELECT count(*) FROM season`, "0")

	b.switchTo("bruno")
	b.lang = "en"
	b.open("/datasets/season/periods/2025?lang=en")
	b.look("season-submit", "main", "Draft by amina")
	b.open("/datasets/season?period=2025")
	b.look("season-colleague", ".drafts", "Draft by amina", "4 of 7")
	b.follow(".drafts button")
	b.wantTyped("sown_ha", "100.5", "fibre_tonnes", "12.125", "buying_began", "2025-11-03")
	b.fill("harvested_ha", "200")
	b.follow("#save")
	b.look("season-mistakes", ".mistakes", "3 things need", "More cannot be harvested than was sown.")
	b.fill("harvested_ha", "99", "price_per_kg", "300")
	b.press("[name=rain][value=good]", " ")
	b.follow("#save")
	b.look("season-saved", ".receipt", "12.125")
	s.db.WantRows(t, `SELECT org, campaign, sown_ha, rain, buying_began, buying_ended, fibre_tonnes, sells_organic, remarks FROM season`,
		"north|2025|100.50|good|2025-11-03|NULL|12.125|f|a\nb")

	b.open("/datasets/season?period=2025")
	b.wantTyped("rain", "good", "sells_organic", "false")
	b.fill("sown_ha", "101")
	b.press("#discard:not([hidden]) summary", "\r")
	b.look("season-discard", "#discard[open]", "will be lost")
	s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.draft`, "1")
	b.follow("#discard button")
	s.db.WantRows(t, `SELECT sown_ha, (SELECT count(*) FROM pgpour_portal.draft) FROM season`, "100.50|0")
	b.open("/datasets/season?period=2024")
	b.look("season-closed", ".notice.warn", "2024 is closed")
}

func TestTwoPeopleOnOneRowChooseBetweenTheirValues(t *testing.T) {
	t.Parallel()
	s := startForms(t)
	colleague := s.user("clara", "north")
	row := colleague.add(deliveryRows, deliveryOf("Kofi"))
	b := s.browse("en")
	b.signInAs("amina")
	b.open("/datasets/deliveries/form?row=" + row.ID)
	b.fill("weight_kg", "1000", "area_ha", "2")
	row = colleague.put(deliveryRows, row, `{"weight_kg": 1100, "cooperative": "C2"}`)
	b.follow("#save")
	b.look("versus", ".versus", "changed meanwhile", "clara", "1000", "1100", "C1 · Banikoara", "C2 · Kandi Nord")
	want(t, "the likely choices", b.eval(`[...document.querySelectorAll(":checked")].map(c => c.name + "=" + c.value)`), "pgpour_keep.cooperative=stored,pgpour_keep.area_ha=typed")

	colleague.put(deliveryRows, row, `{"weight_kg": 1200}`)
	b.press("[name='pgpour_keep.weight_kg'][value=typed]", " ")
	b.follow("#save")
	b.look("versus-again", ".versus", "1200")
	s.db.WantRows(t, `SELECT cooperative_id, area_ha, weight_kg FROM delivery`, "2|1.50|1200")
	b.press("[name='pgpour_keep.weight_kg'][value=typed]", " ")
	b.follow("#save")
	b.await(".receipt")
	s.db.WantRows(t, `SELECT cooperative_id, area_ha, weight_kg FROM delivery`, "2|2.00|1000")

	b.open("/datasets/deliveries/form?period=2025")
	b.fillDelivery("Kofi")
	b.follow("#save")
	b.look("versus-taken", ".versus", "already stored", "900", "1000")
	b.follow("#amend")
	b.fill("farmer", "Esi")
	b.follow("#save")
	b.follow("#edit")
	b.fill("weight_kg", "7")
	s.db.Exec(t, `DELETE FROM delivery WHERE farmer = 'Esi'`)
	b.follow("#save")
	b.look("versus-gone", ".notice.warn", "has been deleted")
	b.follow("#save")
	b.await(".receipt")
	s.db.WantRows(t, `SELECT farmer, weight_kg FROM delivery ORDER BY 1`, "Esi|7", "Kofi|1000")
}

// A poorLink stands before a site. While it is down nothing is answered, and if it is only deaf, requests still arrive.
type poorLink struct{ down, deaf atomic.Bool }

func (s *site) behindPoorLink() *poorLink {
	link, proxy := new(poorLink), httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL())))
	proxy.Transport, proxy.ErrorHandler = s.client.Transport, func(http.ResponseWriter, *http.Request, error) {}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case link.deaf.Load():
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		case !link.down.Load():
			proxy.ServeHTTP(w, r)
			return
		}
		panic(http.ErrAbortHandler)
	}))
	s.t.Cleanup(server.Close)
	s.front = server.URL
	return link
}

// Visits have no key, so nothing but its form keeps one from being saved twice.
func TestDroppedLinkAndEndedSessionLoseNothingAndSaveOnce(t *testing.T) {
	t.Parallel()
	s := startForms(t)
	link := s.behindPoorLink()
	b := s.browse("en")
	b.signInAs("amina")

	b.open("/datasets/visits/form")
	b.fill("note", "answer lost")
	link.deaf.Store(true)
	b.press("#save", "\r")
	b.look("link-lost", "#trouble:not([hidden])", "will not be saved twice")
	link.deaf.Store(false)
	b.follow("#save")
	b.await(".receipt")

	b.follow("#add")
	link.down.Store(true)
	b.fill("note", "typed offline")
	b.look("link-down", "#kept.offline", "kept on this device")
	b.do(chromedp.Navigate("about:blank"))
	link.down.Store(false)
	b.open("/datasets/visits")
	b.await("#entry")
	b.wantTyped("note", "typed offline")

	s.db.Exec(t, `ALTER TABLE pgpour_portal.draft RENAME TO away`)
	b.fill("note", "not taken")
	b.look("draft-refused", "#kept.refused", "cannot take the draft")
	s.db.Exec(t, `ALTER TABLE pgpour_portal.away RENAME TO draft`)

	s.db.Exec(t, `DELETE FROM pgpour_portal.secret WHERE kind = 'session'`)
	b.fill("note", "left at the password")
	b.follow("#save")
	b.await("[name=password]")
	b.signInAs("amina")
	b.open("/datasets/visits")
	b.wantTyped("note", "left at the password")

	for _, scripts := range []bool{true, false} {
		note := fmt.Sprint("signed out, scripts ", scripts)
		b.fill("note", note)
		s.db.Exec(t, `DELETE FROM pgpour_portal.secret WHERE kind = 'session'`)
		b.follow("#save")
		b.look("signed-out", "[name=password]", "you will find all that you typed")
		b.press("[name=name]", "amina\twrong\r")
		b.await("[role=alert]")
		b.press("[name=password]", password+"\r")
		b.look("signed-in-again", "#entry", "not saved yet")
		b.wantTyped("note", note)
		b.runScripts(false)
		b.follow("#another")
	}

	b.fill("note", "table away")
	s.db.Exec(t, `ALTER TABLE visit RENAME TO away`)
	b.follow("#save")
	b.look("held", ".summary", "on our side", "table away")
	s.db.Exec(t, `ALTER TABLE away RENAME TO visit`)
	b.follow("main button")
	b.await(".receipt")
	s.db.WantRows(t, `SELECT note FROM visit ORDER BY 1`, "answer lost", "signed out, scripts false", "signed out, scripts true", "table away")
}

func TestDoubleClickAndBackSaveARowOnce(t *testing.T) {
	t.Parallel()
	s := startForms(t)
	link := s.behindSlowLink()
	b := s.browse("en")
	b.runScripts(false)
	b.signInAs("amina")
	b.open("/datasets/visits/form")
	b.fill("note", "one")
	b.clickTwice(link, "#another")
	b.await(".notice.good")
	b.eval("document.body.id = 'left', history.back()")
	b.await("body:not(#left) .sheet")
	if b.eval("!!window.save") == "true" { // a browser may have kept the page as it was left
		b.follow("#save")
	}
	b.look("back", ".receipt", "one")

	b.runScripts(true)
	b.follow("#add")
	b.fill("note", "two")
	b.eval("document.body.id = 'left', save.click(), save.click()")
	b.await("body:not(#left) .receipt")
	b.follow("#add")
	b.fill("note", "left behind")
	b.follow(".crumb a")
	b.eval("history.back()")
	eventually(t, "what was typed is back", func() bool { return b.eval("document.querySelector('[name=note]')?.value") == "left behind" })
	s.db.WantRows(t, `SELECT note FROM visit ORDER BY 1`, "one", "two")
}

func TestFormIsSavedOnlyForTheOrganisationThatOpenedIt(t *testing.T) {
	t.Parallel()
	s := startForms(t)
	s.member("sana", "south")
	b := s.browse("en")
	b.signInAs("amina")
	b.open("/datasets/visits/form")
	b.await("#entry")
	signIn := fmt.Sprintf(`fetch("/signin", {method: "POST", body: new URLSearchParams({name: "sana", password: %q})}).then(r => r.ok)`, password)
	want(t, "another tab has signed in", must(chromedp.Run(b.ctx, chromedp.Evaluate[bool](signIn, chromedp.EvalAwaitPromise))), true)
	b.fill("note", "of the north")
	b.await("#kept.out")
	b.follow("#save")
	b.press("[name=name]", "sana\t"+password+"\r")
	b.look("other-organisation", "[role=alert]", "for another organisation")
	s.db.WantRows(t, `SELECT count(*), (SELECT count(*) FROM pgpour_portal.draft) FROM visit`, "0|0")
	b.eval(`document.querySelector("[name=name]").value = ""`)
	b.press("[name=name]", "amina\t"+password+"\r")
	b.wantTyped("note", "of the north")
	b.follow("#save")
	s.db.WantRows(t, `SELECT org, note FROM visit`, "north|of the north")
}
