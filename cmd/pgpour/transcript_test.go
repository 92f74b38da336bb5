package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pgpour/pgpour/internal/localdb"
	"github.com/pgpour/pgpour/internal/mysqltest"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	hereDocument = regexp.MustCompile(`<<'(\w+)'$`)
	exported     = regexp.MustCompile(`^export (\w+)=`)
	shownPort    = regexp.MustCompile(`\b80[08]0\b`)
	timing       = regexp.MustCompile(`\d+\.\d+ s\b`)
	spacing      = regexp.MustCompile(` +\n`)
)

// shownMySQL is how transcripts name the database that the mysql command opens.
const shownMySQL = "mysql://user@host/forum"

// A console block is a transcript: its "$ " lines are run, from the top of the
// repository and on a local database that each page starts with empty, and
// must print the other lines.
func TestTranscriptsInTheDocsAreReal(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		var transcript string
		for _, block := range consoleBlock.FindAllStringSubmatch(readPage(t, path), -1) {
			transcript += "\n" + strings.ReplaceAll(block[1], "\\\n", "")
		}
		if transcript == "" {
			continue
		}
		t.Run(strings.TrimPrefix(path, repository+"/"), func(t *testing.T) {
			term := newTerminal(t)
			if strings.Contains(transcript, shownMySQL) {
				term.addMySQL()
			}
			for _, step := range strings.Split(transcript, "\n$ ")[1:] {
				command, want := cutCommand(step)
				if diff := cmp.Diff(untimed(want), untimed(term.enter(command))); diff != "" {
					t.Errorf("%s (-page +real):\n%s", command, diff)
				}
			}
		})
	}
}

// cutCommand parts a command, with its here-document, from what it prints.
func cutCommand(step string) (command, output string) {
	command, output, _ = strings.Cut(step, "\n")
	if end := hereDocument.FindStringSubmatch(command); end != nil {
		last := "\n" + end[1] + "\n"
		body, rest, _ := strings.Cut(output, last)
		return command + "\n" + body + last, rest
	}
	return command, output
}

func untimed(text string) string {
	return strings.TrimSpace(spacing.ReplaceAllString(timing.ReplaceAllString(text, "0 s"), "\n"))
}

// A terminal runs one page's commands, with a free port in place of 8000 or 8080.
type terminal struct {
	t        *testing.T
	dir      string
	env      []string
	port     string
	mysqlURL string
}

func newTerminal(t *testing.T) *terminal {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
		t.Fatal(err)
	}
	port, err := localdb.FreePort(0)
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, dir: dir, env: append(os.Environ(), "PGPOUR_HOME="+filepath.Join(dir, "home")), port: strconv.Itoa(port)}
	term.enter("pgpour db url")
	t.Cleanup(func() { term.enter("pgpour db reset --yes") })
	return term
}

func (term *terminal) addMySQL() {
	db := mysqltest.New(term.t, "DO 0")
	settings := fmt.Sprintf("[mysql]\nhost=127.0.0.1\nport=%d\nuser=%s\npassword=%s\ndatabase=%s\n",
		db.Server.Port, mysqltest.User, db.Server.Password, db.Name)
	if err := os.WriteFile(filepath.Join(term.dir, "my.cnf"), []byte(settings), 0o600); err != nil {
		term.t.Fatal(err)
	}
	term.env, term.mysqlURL = append(term.env, "MYSQL_HOME="+term.dir), db.URL
}

// enter returns what a command prints. An export holds for later commands, and
// one that ends in & serves the port until the page ends.
func (term *terminal) enter(command string) string {
	command = strings.ReplaceAll(shownPort.ReplaceAllString(command, term.port), shownMySQL, term.mysqlURL)
	if server, ok := strings.CutSuffix(command, " &"); ok {
		term.serve(server)
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	if name := exported.FindStringSubmatch(command); name != nil {
		value, err := term.shell(ctx, command+"; printenv "+name[1]).Output()
		if err != nil {
			term.t.Fatalf("%s: %v", command, err)
		}
		term.env = append(term.env, name[1]+"="+strings.TrimSpace(string(value)))
		return ""
	}
	printed, _ := term.shell(ctx, command).CombinedOutput() // a transcript may show a failure
	return string(printed)
}

func (term *terminal) shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env = term.dir, term.env
	return cmd
}

func (term *terminal) serve(command string) {
	cmd := term.shell(term.t.Context(), "exec "+command)
	if err := cmd.Start(); err != nil {
		term.t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the test's end kills it
		close(ended)
	}()
	term.t.Cleanup(func() { <-ended })
	for {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+term.port); err == nil {
			_ = conn.Close()
			return
		}
		select {
		case <-ended:
			term.t.Fatalf("%s: %v", command, cmd.ProcessState)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
