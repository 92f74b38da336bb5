package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

const repository = "../.."

func TestReferenceIsTheCommandsHelp(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Command reference\n\nEach command's `--help`. `make reference` writes this page.\n")
	var describe func(cmd *cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.HasParent() {
			fmt.Fprintf(&page, "\n## %s\n\n```text\n", cmd.CommandPath())
			cmd.SetOut(&page)
			cmd.HelpFunc()(cmd, nil)
			page.WriteString("```\n")
		}
		if cmd.Example == "" && cmd.Parent() == cmd.Root() {
			t.Errorf("the help of %s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			if sub.HasLocalFlags() || sub.HasSubCommands() || !cmd.HasParent() {
				describe(sub)
			}
		}
	}
	describe(newRootCommand(new(output)))

	path := filepath.Join(repository, "docs", "reference.md")
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(readPage(t, path), page.String()); diff != "" {
		t.Errorf("docs/reference.md is out of date; run make reference:\n%s", diff)
	}
}

func readPage(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	paths, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(paths, filepath.Join(repository, "README.md"))
}

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	timing       = regexp.MustCompile(`\d+\.\d+ s\b`)
	spacing      = regexp.MustCompile(` +\n`)
)

// A console block is a transcript: its "$ " lines are run, from the top of the
// repository and on a local database that each page starts with empty, and
// must print the other lines.
func TestTranscriptsInTheDocsAreReal(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		blocks := consoleBlock.FindAllStringSubmatch(readPage(t, path), -1)
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
				t.Fatal(err)
			}
			shell := func(command string) string {
				cmd := exec.Command("sh", "-c", command)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "PGPOUR_HOME="+filepath.Join(dir, "home"))
				out, _ := cmd.CombinedOutput() // a transcript may show a failure
				return string(out)
			}
			shell("pgpour db url")
			defer shell("pgpour db reset --yes")
			normal := func(text string) string {
				return strings.TrimSpace(spacing.ReplaceAllString(timing.ReplaceAllString(text, "0 s"), "\n"))
			}
			for _, block := range blocks {
				for _, step := range strings.Split("\n"+strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:] {
					command, want, _ := strings.Cut(step, "\n")
					if diff := cmp.Diff(normal(want), normal(shell(command))); diff != "" {
						t.Errorf("%s (-page +real):\n%s", command, diff)
					}
				}
			}
		})
	}
}

var (
	commandLine = regexp.MustCompile("(?m)(?:^|^ +|^\\$ |`|\\| |/)pgpour ([a-z][^`\n]*)")
	quoted      = regexp.MustCompile(`'[^']*'|"[^"]*"|#.*`)
	flagName    = regexp.MustCompile(` --([a-z-]+)`)
	codeSpan    = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// Commands that need an API, a MySQL server or the reader's own files cannot be
// run, but must at least exist with the flags that they are shown with.
func TestDocsNameOnlyCommandsFlagsAndPagesThatExist(t *testing.T) {
	root := newRootCommand(new(output))
	for _, path := range pages(t) {
		page := strings.ReplaceAll(readPage(t, path), "\\\n", "")
		for _, line := range commandLine.FindAllStringSubmatch(strings.Join(codeSpan.FindAllString(page, -1), "\n"), -1) {
			words, _, _ := strings.Cut(quoted.ReplaceAllString(line[1], "x"), " | ")
			cmd, _, err := root.Find(strings.Fields(words))
			if err != nil || cmd == root || cmd.DisableFlagParsing {
				continue // prose, or psql's flags
			}
			for _, name := range flagName.FindAllStringSubmatch(words, -1) {
				if name[1] != "help" && cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no flag --%s", path, cmd.CommandPath(), name[1])
				}
			}
		}
		for _, target := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
