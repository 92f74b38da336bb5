//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pgpour/pgpour/internal/localdb"
)

func TestExamplePortalStartsWithOneCommandAndStopsOnASignal(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env := append(os.Environ(), "PGPOUR_HOME="+t.TempDir())
	t.Cleanup(func() {
		reset := exec.Command("pgpour", "db", "reset", "--yes")
		reset.Env = env
		check(reset.Run())
	})
	port, err := localdb.FreePort(0)
	check(err)
	address := "127.0.0.1:" + strconv.Itoa(port)
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	post := func(address string, form url.Values) {
		response, err := client.PostForm(address, form)
		check(err)
		check(response.Body.Close())
		if response.StatusCode != http.StatusSeeOther {
			t.Errorf("%s answered %s", address, response.Status)
		}
	}

	// The second start keeps the password that was chosen after the first.
	for _, invited := range []int{4, 3} {
		start := exec.CommandContext(t.Context(), repository+"/examples/portal/start.sh", address)
		output, err := start.StdoutPipe()
		check(err)
		start.Env, start.Stderr = env, start.Stdout
		check(start.Start())
		lines, said := bufio.NewReader(output), ""
		for !strings.Contains(said, "portal listening") {
			line, err := lines.ReadString('\n')
			said += line
			if err != nil {
				t.Fatal(said)
			}
		}
		links := regexp.MustCompile(`http://\S+/reset/\w+`).FindAllString(said, -1)
		if len(links) != invited {
			t.Fatalf("want %d links in:\n%s", invited, said)
		}
		const password = "a long password"
		if invited == 4 {
			post(links[0], url.Values{"password": {password}, "again": {password}})
		}
		post("http://"+address+"/signin", url.Values{"name": {"amina"}, "password": {password}})

		check(start.Process.Signal(syscall.SIGTERM))
		log, err := io.ReadAll(lines)
		check(err)
		check(start.Wait())
		for line := range strings.Lines(string(log)) {
			if !json.Valid([]byte(line)) || strings.Contains(line, password) || strings.Contains(line, links[0][len(links[0])-26:]) {
				t.Errorf("the log has %s", line)
			}
		}
	}
}
