package portal

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A slowLink stands before a site, and can lose the answer to a form as a second click does.
type slowLink struct {
	losing atomic.Bool
	lost   chan struct{}
}

func (s *site) behindSlowLink() *slowLink {
	link, target := &slowLink{lost: make(chan struct{}, 1)}, must(url.Parse(s.URL()))
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorHandler = s.client.Transport, func(http.ResponseWriter, *http.Request, error) {}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !link.losing.Swap(false) {
			proxy.ServeHTTP(w, r)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		link.lost <- struct{}{}
		<-r.Context().Done()
	}))
	s.t.Cleanup(server.Close)
	s.front = server.URL
	return link
}

// clickTwice clicks a button again once the server has acted on the first click, whose answer never comes.
func (b tab) clickTwice(link *slowLink, selector string) {
	b.t.Helper()
	b.await(selector)
	var x, y float64
	must(fmt.Sscan(b.eval(fmt.Sprintf(`(e => (e.scrollIntoView(), e = e.getBoundingClientRect(), e.x + 9 + " " + (e.y + 9)))(document.querySelector(%q))`, selector)), &x, &y))
	link.losing.Store(true)
	b.do(chromedp.MouseClickXY(x, y))
	select {
	case <-link.lost:
	case <-time.After(45 * time.Second):
		b.t.Fatalf("%s sent no form", selector)
	}
	b.do(chromedp.MouseClickXY(x, y))
}

func TestDoubleClickOnASlowLinkActsOnce(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		link := s.behindSlowLink()
		b := s.browse(lang)
		must(0, s.Accounts.Add(t.Context(), account.Account{Name: "amina", Org: "north"}))
		b.open("/reset/" + must(s.Accounts.StartReset(t.Context(), "amina")))
		b.press("[name=password]", "the first one\tthe first one")
		b.clickTwice(link, "form .primary")
		b.look("chosen", ".cards", "amina")

		b.open("/password?changed")
		want(t, "a claim by the address alone", b.eval(`document.querySelectorAll(".notice").length`), "0")
		b.press("[name=current]", "the first one\t"+password+"\t"+password)
		b.clickTwice(link, "form .primary")
		b.look("changed", "#notice", "amina", b.says("Your password is changed", "Votre mot de passe est modifié"))
		b.open("/password")
		want(t, "a claim on the next visit", b.eval(`document.querySelectorAll(".notice").length`), "0")

		b.press("summary", "\r")
		b.clickTwice(link, "[action='/signout'] button")
		b.press("[action='/signin'] [name=name]", "amina\t"+password)
		want(t, "notices after signing out", b.eval(`document.querySelectorAll(".notice").length`), "0")
		b.clickTwice(link, "form .primary")
		b.await(".cards")

		// The script turns this button off, so it is without it that a file can come twice.
		scripts := func(on bool) {
			must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on}))
		}
		scripts(false)
		b.open("/datasets/deliveries")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{must(filepath.Abs("../../examples/portal/deliveries.csv"))}))
		b.clickTwice(link, "#send button")
		eventually(t, "the upload's page shows", func() bool { return strings.HasPrefix(b.eval("location.pathname"), "/uploads/") })
		scripts(true)
		b.open(b.eval("location.pathname"))
		b.clickTwice(link, "#confirm")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT state, (SELECT count(*) FROM delivery) FROM pgpour_portal.upload`, "done|5")
	})
}

func TestFormsSentTwiceAtOnceActOnce(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	twice := func(send func() response) (both [2]response) {
		var clicks sync.WaitGroup
		for i := range both {
			clicks.Go(func() { both[i] = send() })
		}
		clicks.Wait()
		want(t, "statuses", [2]int{both[0].status, both[1].status}, [2]int{303, 303})
		want(t, "where the second click leads", both[1].header.Get("Location"), both[0].header.Get("Location"))
		return both
	}
	sendForm := func() string {
		return html.UnescapeString(regexp.MustCompile(`id="send"[^>]* action="([^"]+)"`).FindStringSubmatch(amina.get("/datasets/deliveries").body)[1])
	}

	form, file := sendForm(), header+row("a", 1)
	page := twice(func() response { return amina.postFile(form, "a.csv", file) })[0].header.Get("Location")
	id := strings.TrimPrefix(page, "/uploads/")
	amina.await(id, submission.Ready)
	s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.upload`, "1")
	want(t, "the other click's file", strings.Count(strings.Join(s.files(), " "), ".csv"), 1)
	twice(func() response { return amina.post(page + "/cancel") })

	amina.postFile(form, "a.csv", file)
	amina.postFile(form, "a.csv", header+row("b", 1))
	amina.postFile(form, "a.csv", file)
	amina.postFile(sendForm(), "a.csv", file)
	s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.upload`, "5") // none of those repeats the click before it

	for _, r := range twice(func() response {
		return amina.post("/password", "current", password, "password", "the second", "again", "the second")
	}) {
		want(t, "after changing the password", amina.withSessionOf(r).get("/").status, 200)
	}
	want(t, "a third password through the old session", amina.post("/password", "current", "the second", "password", "the third", "again", "the third").header.Get("Location"),
		"/signin?interrupted=true&next=%2Fpassword")

	link := "/reset/" + must(s.Accounts.StartReset(t.Context(), "amina"))
	for _, r := range twice(func() response { return s.stranger().post(link, "password", password, "again", password) }) {
		want(t, "after choosing a password", amina.withSessionOf(r).get("/").status, 200)
	}
}

func TestAnswerOrRestartThatComesAgainAfterItsCheckActsOnce(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	id := amina.send("", header+strings.Replace(row("a", 1), "2025-11-03", "03/11/2025", 1))
	question := amina.await(id, submission.Failed).Problems[0].Questions[0].Name
	for range 2 {
		want(t, "answering", amina.post("/uploads/"+id+"/answers", question, "dmy").status, http.StatusSeeOther)
		amina.await(id, submission.Ready)
	}
	for range 2 {
		want(t, "restarting", amina.post("/uploads/"+id+"/restart").status, http.StatusSeeOther)
		amina.await(id, submission.Failed)
	}
	s.db.WantRows(t, `SELECT jsonb_array_length(events) FROM pgpour_portal.upload`, "2")
}

func TestSigningInAfterAnExpiredSessionLeadsBackAndSaysThatNothingIsSaved(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		s.member("amina", "north")
		b := s.browse(lang)
		expire := func() { s.db.Exec(t, `UPDATE pgpour_portal.secret SET expires_at = now() WHERE kind = 'session'`) }
		b.signInAs("amina")
		b.sendFile("../../examples/portal/deliveries.csv")
		b.await("#confirm")
		upload := b.eval("location.pathname")

		expire()
		b.press("#confirm", "\r")
		b.look("signed-out", "[name=name]", b.says("was not carried out", "n’a pas été effectuée"))
		b.press("[name=name]", "amina\ta slip\r")
		b.await("[role=alert]")
		b.press("[name=password]", password+"\r")
		b.look("back", "#notice", b.says("signed out, so nothing is saved yet", "terminée : rien n’est encore enregistré"))
		want(t, "page", b.eval("location.pathname"), upload)
		s.db.WantRows(t, stored)
		b.press("#confirm", "\r")
		b.await(".receipt")
		want(t, "the notice on the receipt", b.eval(`!!document.querySelector("#notice")`), "false")

		b.open("/datasets/deliveries")
		expire()
		b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{must(filepath.Abs("../../examples/portal/deliveries.csv"))}))
		b.press("#send button", "\r")
		b.press("[action^='/signin'] [name=name]", "amina\t"+password+"\r")
		b.look("back-to-send", "#notice ~ #send", b.says("was not carried out", "n’a pas été effectuée"))
	})
}

func TestSupervisorLandsOnSupervisionAndTheLanguageLinkKeepsTheAddress(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t, noWorker)
		s.member("clara", "board")
		b := s.browse(lang)
		other := b.says("fr", "en")
		b.signInAs("clara")
		want(t, "first page", b.eval("location.pathname"), "/deliveries")
		b.press("nav [href='/datasets']", "\r")
		b.look("supervisors-datasets", ".cards")

		b.open("/uploads?page=2&lang=" + lang)
		b.do(chromedp.EmulateViewport(360, 700))
		want(t, "the link is a finger wide and high", b.eval(`(r => Math.min(r.width, r.height) >= 44)(document.querySelector("[hreflang]").getBoundingClientRect())`), "true")
		b.press("[hreflang]", "\r")
		b.await("html[lang=" + other + "]")
		want(t, "address", b.eval("location.pathname + location.search"), "/uploads?lang="+other+"&page=2")

		s.db.Exec(t, `DELETE FROM pgpour_portal.secret`)
		b.open("/uploads?page=2")
		b.press("[name=name]", "clara\ta slip\r")
		b.press("body:has([role=alert]) [hreflang]", "\r")
		b.press("html[lang="+lang+"] [name=name]", "clara\t"+password+"\r")
		b.await("nav")
		want(t, "address after a slip and a change of language", b.eval("location.pathname + location.search"), "/uploads?page=2")
	})
}
