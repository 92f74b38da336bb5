package portal

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/pgpour/pgpour/internal/portal/account"
)

// A tab is a person's browser. With PGPOUR_SCREENSHOTS set to a directory, it
// saves there each page that it is asked to look at.
type tab struct {
	*site
	ctx  context.Context
	lang string
}

func (s *site) browse(lang string) tab {
	var path string
	// The headless shell takes less than half the processor time of the whole browser.
	for _, name := range []string{os.Getenv("PGPOUR_CHROMIUM"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		path, _ = exec.LookPath(name)
		if path != "" {
			break
		}
	}
	if path == "" && os.Getenv("CI") == "" {
		s.t.Skip("Chromium is not installed")
	}
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("accept-lang", lang),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("ignore-certificate-errors", strings.HasPrefix(s.front, "https:")))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	s.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, opts...)
	s.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	s.t.Cleanup(cancel)
	b := tab{s, ctx, lang}
	b.do(chromedp.EmulateViewport(1200, 800))
	return b
}

// inEachLanguage runs a test in English and in French, side by side.
func inEachLanguage(t *testing.T, test func(t *testing.T, lang string)) {
	t.Parallel()
	for _, lang := range []string{"en", "fr"} {
		t.Run(lang, func(t *testing.T) {
			t.Parallel()
			test(t, lang)
		})
	}
}

// says returns the text that is in the tab's language.
func (b tab) says(en, fr string) string { return map[string]string{"en": en, "fr": fr}[b.lang] }

// signInAs signs in with an account that site.member has added.
func (b tab) signInAs(name string) {
	b.t.Helper()
	b.open("/signin")
	b.press("[name=name]", name+"\t"+password+"\r")
	b.await("nav")
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) open(path string) { b.do(chromedp.Navigate(b.URL() + path)) }

func (b tab) eval(expression string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")) // it fails between pages
	return value
}

// await waits for a page that has the element.
func (b tab) await(selector string) {
	b.t.Helper()
	found := false
	defer func() {
		if !found {
			b.t.Log(b.eval(`location + "\n" + document.body.innerText`))
		}
	}()
	eventually(b.t, "the page has "+selector, func() bool {
		found = b.eval(fmt.Sprintf("document.readyState == 'complete' && !!document.querySelector(%q)", selector)) == "true"
		return found
	})
}

// press works an element by keyboard.
func (b tab) press(selector, keys string) {
	b.t.Helper()
	b.await(selector)
	b.eval(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	b.do(chromedp.KeyEvent(keys))
}

// look waits for a page, wants texts on it, and checks that it is fit for use.
func (b tab) look(name, selector string, texts ...string) {
	b.t.Helper()
	b.await(selector)
	text := b.eval("document.body.innerText")
	wantIn(b.t, text, texts...)
	wantNotIn(b.t, text, "⟦", "--", "area_positive")
	wantNotIn(b.t, strings.Replace(text, b.eval(`document.querySelector("#reading")?.innerText`), "", 1), "weight_kg") // which quotes the file's headings
	want(b.t, name+": language, controls with no label, and elements from a file",
		b.eval(`[document.documentElement.lang, [...document.querySelectorAll("input, select, progress")].filter(e => e.labels && !e.hidden && !e.labels.length).length,
			document.querySelectorAll("main img, main script:not([src^='/static/']), main b").length]`), b.lang+",0,0")
	for _, width := range []int64{360, 1200} {
		b.do(chromedp.EmulateViewport(width, 700))
		want(b.t, fmt.Sprintf("%s fits %d pixels", name, width), b.eval("document.documentElement.scrollWidth <= innerWidth"), "true")
		dir := os.Getenv("PGPOUR_SCREENSHOTS")
		if dir != "" {
			picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
			must(0, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%s-%d.png", b.lang, name, width)), picture, 0o644))
		}
	}
}

// wantLight checks what the page weighs with all that it has fetched, before compression.
func (b tab) wantLight() {
	b.t.Helper()
	size := must(strconv.Atoi(b.eval(`performance.getEntries().reduce((sum, e) => sum + (e.decodedBodySize ?? 0), 0)`)))
	if size == 0 || size >= 100_000 {
		b.t.Errorf("the page, its styles and its scripts have %d bytes, want under 100,000", size)
	}
	b.t.Logf("%s has %d bytes", b.eval("location.pathname"), size)
}

func (b tab) sendFile(path string) {
	b.t.Helper()
	b.open("/datasets/deliveries")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{must(filepath.Abs(path))}))
	b.press("#send button", "\r")
}

func (b tab) sendText(text string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "file.csv")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	b.sendFile(path)
}

func TestWholeJourneyInABrowser(t *testing.T) {
	t.Parallel()
	for lang, says := range map[string]map[string][]string{
		"en": {
			"signin": {"Sign in", "is wrong"}, "dataset": {"Area (ha)", "The area must be above zero.", "Excel template"},
			"first": {"5 new, 0 changed"}, "progress": {"You can close this page"}, "date": {"3 November 2025", "11 March 2025"},
			"preview": {"2 new, 2 changed, 5 to fix", "Row 7 0", "Row 9 beaucoup", "Must be a whole number", "3100 3250", "SCOOP-00042 SCOOP-00107"},
			"receipt": {"The good rows are delivered", "These rows were not saved"}, "history": {"Delivered in part"}, "overview": {"1 of 2 organisations"},
		},
		"fr": {
			"signin": {"Connexion", "est incorrect"}, "dataset": {"Superficie (ha)", "doit être supérieure à zéro.", "Modèle Excel"},
			"first": {"5 nouvelles, 0 modifiée"}, "progress": {"Vous pouvez fermer cette page"}, "date": {"3 novembre 2025", "11 mars 2025"},
			"preview": {"2 nouvelles, 2 modifiées, 5 à corriger", "Ligne 7 0", "Ligne 9 beaucoup", "un nombre entier", "3100 3250", "5,20"},
			"receipt": {"Les lignes correctes sont transmises", "n’ont pas été enregistrées"}, "history": {"Transmis en partie"}, "overview": {"1 organisation sur 2"},
		},
	} {
		t.Run(lang, func(t *testing.T) {
			s := startExample(t)
			b := s.browse(lang)
			s.user("bruno", "south")
			s.member("clara", "board")
			must(0, s.Accounts.Add(t.Context(), account.Account{Name: "amina", Org: "north"}))
			b.open("/reset/" + must(s.Accounts.StartReset(t.Context(), "amina")))
			b.press("[name=password]", password+"\t"+password+"\r")
			b.look("datasets", ".cards")
			b.press(".cards .primary", "\r")
			b.look("dataset", "#send", says["dataset"]...)

			b.sendFile("../../examples/portal/deliveries.csv")
			b.look("first", "[data-state=ready]", says["first"]...)
			release := s.hold()
			b.press("#confirm", "\r")
			s.awaitHeld()
			b.do(chromedp.Navigate("about:blank"))
			b.open("/uploads")
			b.press("tbody a", "\r")
			b.look("progress", "#progress", says["progress"]...)
			release()
			b.await(".receipt")

			b.sendFile("../../examples/portal/livraisons.csv")
			b.look("columns", "#answers select", "Pesée", "3250")
			b.press("select", map[string]string{"en": "W", "fr": "P"}[lang]+"\t\r")
			b.look("date", "[name^=date_order]", says["date"]...)
			b.press("[name^=date_order]", " \r")
			b.look("preview", "[data-state=to_fix]", says["preview"]...)
			s.db.WantRows(t, `SELECT count(*), sum(weight_kg) FROM delivery`, "5|14595")
			b.press("#confirm", "\r")
			b.look("receipt", ".receipt", says["receipt"]...)
			s.db.WantRows(t, `SELECT count(*), sum(weight_kg), max(delivered_on) FROM delivery WHERE org = 'north'`, "7|23295|2025-12-02")
			mend := must(chromedp.Run(b.ctx, chromedp.Evaluate[string](`fetch(csv.href).then(r => r.text())`, chromedp.EvalAwaitPromise)))
			wantIn(t, mend, b.says("What’s wrong;Farmer;", "Problème à corriger;Producteur;"), ";beaucoup;")
			b.open("/uploads")
			b.look("history", "tbody", append(says["history"], "livraisons.csv", "deliveries.csv")...)

			b.press("summary", "\r\t\t\r")
			b.press("[action='/signin'] [name=name]", "clara\twrong\r")
			b.look("signin", "[role=alert]", says["signin"]...)
			b.press("[name=password]", password+"\r")
			b.look("overview", "tbody", says["overview"]...)
			b.press("[hreflang]", "\r")
			b.await("html:not([lang=" + lang + "])")
			b.open("/")
			b.await("html:not([lang=" + lang + "])")
		})
	}
}

func TestMarkupInACellOrAFileNameStaysText(t *testing.T) { inEachLanguage(t, markupStaysText) }

func markupStaysText(t *testing.T, lang string) {
	const markup = "<img src=x onerror=alert(1)><b>"
	s := startExample(t)
	b := s.browse(lang)
	s.member("amina", "north").deliver(header + row(markup, 1))
	b.signInAs("amina")

	path := filepath.Join(t.TempDir(), markup+".csv")
	const cell = `<script>alert(2)</script>`
	file := strings.Replace(header, "weight_kg", "'>"+markup, 1) + row(markup, 2) + row(cell, 3) + "x,2025,SCOOP-00001,1," + cell + ",2025-11-03\n"
	must(0, os.WriteFile(path, []byte(file), 0o600))
	b.sendFile(path)
	b.look("markup-question", "select", markup+".csv", "'>"+markup, cell)
	b.press("select", b.says("W", "P")+"\t\r")
	b.look("markup-preview", "#update", markup+"\t2025", cell+"\t2025", b.says("Row 4 ", "Ligne 4 ")+cell)
	wantIn(t, b.eval("document.title"), markup)
	b.press("#confirm", "\r")
	b.look("markup-receipt", ".receipt", markup+".csv")
	b.open("/uploads")
	b.look("markup-history", "tbody", markup+".csv")
}
