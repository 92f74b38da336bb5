//go:build linux

package portal

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/account"
)

// behindNginx puts nginx before the site, as the manual sets it up.
func (s *site) behindNginx() {
	program, err := exec.LookPath("nginx")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/nginx")
	}
	if err != nil && os.Getenv("CI") == "" {
		s.t.Skip("nginx is not installed")
	}
	dir, port := s.t.TempDir(), freePort()
	write := func(name string, content []byte) { must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600)) }

	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	lender.Close()
	write("survey.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	write("survey.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))}))
	s.client.Transport = lender.Client().Transport

	server := strings.NewReplacer("listen 443", "listen 127.0.0.1:"+port, "/etc/ssl", dir, "http://127.0.0.1:8080", s.URL()).Replace(fromManual("nginx"))
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		server += fmt.Sprintf("%s_temp_path %s;\n", kind, filepath.Join(dir, kind))
	}
	write("nginx.conf", []byte("daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "+server+"}"))
	runServer(s.t, port, exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	s.front = "https://127.0.0.1:" + port
}

func behindProxy(o *Options) { o.BehindProxy = true }

func TestSigningInAndUploadingBehindNginxWithHTTPS(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t, behindProxy)
		s.behindNginx()
		b := s.browse(lang)
		must(0, s.Accounts.Add(t.Context(), account.Account{Name: "amina", Org: "north"}))
		b.open("/reset/" + must(s.Accounts.StartReset(t.Context(), "amina")))
		b.press("[name=password]", password+"\t"+password+"\r")
		b.press("summary", "\r\t\t\r")
		b.press("[action='/signin'] [name=name]", "amina\t"+password+"\r")
		b.await(".cards")
		want(t, "origin", b.eval("location.origin"), s.front)

		const rows = 1500 // with their long names, more than the megabyte that nginx takes by default
		file := []byte(header)
		for i := range rows {
			file = append(file, row(fmt.Sprintf("F%0999d", i), 1)...)
		}
		path := filepath.Join(t.TempDir(), "large.csv")
		must(0, os.WriteFile(path, file, 0o600))
		b.sendFile(path)
		b.press("#confirm", "\r")
		b.await(".receipt")
		s.db.WantRows(t, `SELECT count(*) FROM delivery`, fmt.Sprint(rows))
		template := must(chromedp.Run(b.ctx, chromedp.Evaluate[string](`fetch("/datasets/deliveries/template.csv").then(r => r.text())`, chromedp.EvalAwaitPromise)))
		wantIn(t, template, b.says("Farmer,", "Producteur;"))
	})
}

func TestNginxPassesOnWhatThePortalGoesBy(t *testing.T) {
	t.Parallel()
	s := start(t, example.Schema, example.Config+"max_upload: 2MB\n", behindProxy, noWorker)
	s.behindNginx()
	amina := s.member("amina", "north")
	signedIn := s.stranger().with("Origin", s.front).signIn("amina", password)
	wantIn(t, signedIn.header.Get("Set-Cookie"), "__Host-pgpour_session=", "Secure", "HttpOnly")
	wantIn(t, signedIn.header.Get("Strict-Transport-Security"), "max-age=")
	want(t, "another origin, and metrics", []int{s.stranger().with("Origin", "https://127.0.0.1:1").signIn("amina", password).status, amina.get("/metrics").status}, []int{403, 404})
	tooLarge := amina.postFile("/api/v1/datasets/deliveries/uploads", "a.csv", strings.Repeat("x", 2_000_001))
	want(t, "who refuses a large file", decode[map[string]apiError](t, tooLarge, 413)["error"].Code, "too_large")

	from := func(last byte, claims string) int {
		transport := s.client.Transport.(*http.Transport)
		transport.CloseIdleConnections()
		transport.DisableKeepAlives = true
		transport.DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, last)}}).DialContext
		return s.stranger().with("X-Forwarded-For", claims).signIn(fmt.Sprint("user", last, claims), "a slip").status
	}
	from(2, "127.0.0.9")
	s.db.Exec(t, `UPDATE pgpour_portal.attempt SET count = 100`)
	want(t, "the address that is locked out, and another", []int{from(2, "127.0.0.3"), from(3, "127.0.0.2")}, []int{http.StatusTooManyRequests, http.StatusUnauthorized})
}
