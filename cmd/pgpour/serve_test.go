//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/localdb"
)

const examplePassword = "a long password"

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A newcomer is someone's browser at the example portal.
type newcomer struct {
	t      *testing.T
	client *http.Client
	site   *url.URL
}

// arrive signs in, after choosing a password if what the start has said invites the account.
func arrive(t *testing.T, address, name, said string) newcomer {
	jar, err := cookiejar.New(nil)
	noError(t, err)
	n := newcomer{t, &http.Client{Jar: jar}, &url.URL{Scheme: "http", Host: address}}
	if link := regexp.MustCompile(name + ` chooses.*\n(\S+)`).FindStringSubmatch(said); link != nil {
		n.visit(link[1], url.Values{"password": {examplePassword}, "again": {examplePassword}})
	}
	n.visit("/signin", url.Values{"name": {name}, "password": {examplePassword}})
	return n
}

// visit gets a page, or sends it a form. It returns where that leads once no upload is being worked on there, and wants texts on it.
func (n newcomer) visit(path string, form url.Values, texts ...string) (at, page string) {
	n.t.Helper()
	address, err := n.site.Parse(path)
	noError(n.t, err)
	var response *http.Response
	if form == nil {
		response, err = n.client.Get(address.String())
	} else {
		response, err = n.client.PostForm(address.String(), form)
	}
	noError(n.t, err)
	body, err := io.ReadAll(response.Body)
	noError(n.t, err)
	noError(n.t, response.Body.Close())
	if at, page = response.Request.URL.Path, string(body); response.StatusCode != http.StatusOK {
		n.t.Fatalf("%s answered %s:\n%s", path, response.Status, page)
	}
	if strings.Contains(page, `id="progress"`) {
		time.Sleep(50 * time.Millisecond)
		return n.visit(at, nil, texts...)
	}
	for _, text := range texts {
		if !strings.Contains(page, text) {
			n.t.Fatalf("%s lacks %q:\n%s", path, text, page)
		}
	}
	return at, page
}

// takeTheTour does what the start suggests.
func takeTheTour(t *testing.T, amina, rita newcomer) {
	const entry = "/datasets/deliveries/periods/2025-2026"
	amina.visit("/", nil, "north has 2 datasets left", "692 rows", "694 in 2024-2025")
	amina.visit("/datasets/season?period=2025-2026", nil, "Area sown (ha)", "Ginning")
	amina.visit("/datasets/deliveries/rows?q=00000123", nil, "00000123", "SCOOP-")
	lines, err := os.ReadFile(repository + "/examples/portal/deliveries.csv")
	noError(t, err)
	upload, preview := amina.visit("/datasets/deliveries/paste?period=2025-2026", url.Values{"pasted": {string(lines)}}, "5\u00a0new")
	confirmation := url.Values{}
	for _, hidden := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(preview, -1) {
		confirmation.Set(hidden[1], hidden[2])
	}
	amina.visit(upload+"/confirm", confirmation, "receipt")
	amina.visit(entry+"/submit", url.Values{}, "Submitted by amina", "697 rows")

	_, grid := rita.visit("/", nil, `data-state="empty"`, `data-state="submitted"`, `data-state="returned"`, `data-state="approved"`, "697 rows")
	_, past := rita.visit("/progress?period=2020-2021", nil, `id="approved">10<`)
	if strings.Contains(grid+past, "drifted") {
		t.Errorf("the example's states do not fit its rows:\n%s%s", grid, past)
	}
	rita.visit(entry+"/approve?org=north", url.Values{}, "Approved by rita")
	_, index := rita.visit("/reports", nil, "/reports/production")
	for _, report := range regexp.MustCompile(`/reports/\w+`).FindAllString(index, -1) {
		rita.visit(report, nil, "<svg", "<table", "2025-2026")
	}
}

func TestExamplePortalStartsWithOneCommandShowsEachPartAndStopsOnASignal(t *testing.T) {
	t.Parallel()
	env := append(os.Environ(), "PGPOUR_HOME="+t.TempDir())
	t.Cleanup(func() {
		reset := exec.Command("pgpour", "db", "reset", "--yes")
		reset.Env = env
		noError(t, reset.Run())
	})
	port, err := localdb.FreePort(0)
	noError(t, err)
	address := "127.0.0.1:" + strconv.Itoa(port)

	// The second start keeps the passwords that were chosen after the first, and what was done.
	for round, invited := range []int{4, 2} {
		start := exec.CommandContext(t.Context(), repository+"/examples/portal/start.sh", address)
		output, err := start.StdoutPipe()
		noError(t, err)
		start.Env, start.Stderr = env, start.Stdout
		noError(t, start.Start())
		lines, said := bufio.NewReader(output), ""
		for !strings.Contains(said, "portal listening") {
			line, err := lines.ReadString('\n')
			said += line
			if err != nil {
				t.Fatal(said)
			}
		}
		logged := make(chan []byte, 1)
		go func() {
			log, _ := io.ReadAll(lines) // Wait tells of a failure
			logged <- log
		}()
		links := regexp.MustCompile(`http://\S+/reset/\w+`).FindAllString(said, -1)
		if len(links) != invited {
			t.Fatalf("want %d links in:\n%s", invited, said)
		}
		if amina := arrive(t, address, "amina", said); round == 0 {
			takeTheTour(t, amina, arrive(t, address, "rita", said))
		} else {
			amina.visit("/", nil, "north has 1 dataset left", "697 rows")
		}

		noError(t, start.Process.Signal(syscall.SIGTERM))
		log := <-logged
		noError(t, start.Wait())
		for line := range strings.Lines(string(log)) {
			if !json.Valid([]byte(line)) || strings.Contains(line, examplePassword) || strings.Contains(line, links[0][len(links[0])-26:]) {
				t.Errorf("the log has %s", line)
			}
		}
	}
}
