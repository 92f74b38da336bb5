package portal

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/account"
)

func TestSessionCookieAndPagesAreHardened(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker, func(o *Options) { o.BehindProxy = true })
	amina := s.member("amina", "north")
	wantIn(t, s.stranger().signIn(" Amina", password).header.Get("Set-Cookie"), "__Host-", "HttpOnly", "Secure", "SameSite=Lax")
	page := amina.get("/")
	want(t, "status", page.status, 200)
	wantIn(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	want(t, "caching", page.header.Get("Cache-Control"), "no-store")
	want(t, "metrics", amina.get("/metrics").status, 404)

	for next, goes := range map[string]string{
		"/uploads": "/uploads", "/uploads?page=2": "/uploads?page=2",
		"//other.example": "/", `/\other.example`: "/", "https://other.example": "/", "/a/..//other.example": "/", "/\t/other.example": "/",
	} {
		want(t, next+", when signed in", amina.get("/signin?next="+url.QueryEscape(next)).header.Get("Location"), goes)
		want(t, next, s.stranger().post("/signin", "name", "amina", "password", password, "next", next).header.Get("Location"), goes)
	}
	amina.post("/signout")
	want(t, "status after signing out", amina.get("/").status, http.StatusSeeOther)
}

func TestSignInAttemptsAreLimitedAlikeForKnownAndUnknownNames(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	s.member("amina", "north")
	s.user("program", "north")
	want(t, "an account with no password", s.stranger().signIn("program", "").status, http.StatusUnauthorized)
	want(t, "a name that is not text", s.stranger().signIn("\x00\xff", "").status, http.StatusUnauthorized)
	for _, name := range []string{"amina", "nobody"} {
		for range 10 {
			want(t, name, s.stranger().signIn(name, "a guess").status, http.StatusUnauthorized)
		}
		want(t, name, s.stranger().signIn(strings.ToUpper(name), password).status, http.StatusTooManyRequests)
	}
	s.db.Exec(t, `UPDATE pgpour_portal.attempt SET count = 100`)
	want(t, "a new name from that address", s.stranger().with("X-Forwarded-For", "192.0.2.1").signIn("third", "x").status, http.StatusTooManyRequests)
	s.db.Exec(t, `UPDATE pgpour_portal.attempt SET ends_at = now()`)
	want(t, "later", s.stranger().signIn("amina", password).status, http.StatusSeeOther)
}

func TestChangingAPasswordEndsOtherSessions(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	here := s.member("amina", "north")
	elsewhere := s.stranger().withSessionOf(s.stranger().signIn("amina", password))
	change := func(current, first, second string) response {
		return here.post("/password", "current", current, "password", first, "again", second)
	}
	wantIn(t, change("a guess", "the new one", "the new one").body, "The current password is wrong")
	wantIn(t, change(password, "short", "short").body, `role="alert">Use at least 8`)
	wantIn(t, change(password, "the new one", "another one").body, "differ")

	changed := change(password, "the new one", "the new one")
	want(t, "session cookies", strings.Count(strings.Join(changed.header.Values("Set-Cookie"), "\n"), "pgpour_session="), 1)
	want(t, "here, elsewhere, old and new password", []int{
		here.withSessionOf(changed).get("/").status, elsewhere.get("/").status,
		s.stranger().signIn("amina", password).status, s.stranger().signIn("amina", "the new one").status,
	}, []int{200, 303, 401, 303})
}

func TestResetLinkWorksOnceAndNoSecretIsStoredOrLogged(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	amina := s.member("amina", "north")
	secret := must(s.Accounts.StartReset(t.Context(), "amina"))
	want(t, "the old session and password", []int{amina.get("/").status, s.stranger().signIn("amina", password).status}, []int{303, 401})
	dump := func() string {
		return strings.Join(s.db.Rows(t, `SELECT a::text FROM pgpour_portal.account AS a UNION ALL SELECT encode(hash, 'escape') FROM pgpour_portal.secret`), "\n")
	}
	before := dump()

	choose := func(password string) response {
		return s.stranger().post("/reset/"+secret, "password", password, "again", password)
	}
	amina = amina.withSessionOf(choose("the new one"))
	want(t, "the new session, the link again, with another password, and as a session", []int{
		amina.get("/").status, s.stranger().get("/reset/" + secret).status, choose("another one").status,
		s.stranger().with("Cookie", "pgpour_session="+secret).get("/").status,
	}, []int{200, 404, 404, 303})
	_, session, _ := strings.Cut(amina.header.Get("Cookie"), "=")
	wantNotIn(t, before+dump()+s.log.String(), secret, session, password, "the new one", strings.TrimPrefix(amina.header.Get("Authorization"), "Bearer "))

	s.db.Exec(t, `UPDATE pgpour_portal.secret SET expires_at = now() WHERE kind = 'session'`)
	want(t, "an old session, and the token", []int{amina.get("/").status, amina.get("/api/v1/uploads").status}, []int{303, 200})
	must(0, s.Accounts.Remove(t.Context(), "amina"))
	must(0, s.Accounts.Add(t.Context(), account.Account{Name: "amina", Org: "south"}))
	want(t, "the token of a removed account", amina.get("/api/v1/uploads").status, 401)
}

func TestSignInAttemptsFromOneIPv6NetworkCountTogether(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker, func(o *Options) { o.BehindProxy = true })
	from := func(address string) int {
		return s.stranger().with("X-Forwarded-For", address).signIn(address, "a guess").status
	}
	from("2001:db8::1")
	s.db.Exec(t, `UPDATE pgpour_portal.attempt SET count = 100`)
	want(t, "statuses", []int{from("2001:db8::2"), from("2001:db8:0:1::1")}, []int{http.StatusTooManyRequests, http.StatusUnauthorized})
}
