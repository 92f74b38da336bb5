package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
	var all []string
	for _, pattern := range []string{"README.md", "CHANGELOG.md", "docs/*.md", "docs/recipes/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no %s: %v", pattern, err)
		}
		all = append(all, paths...)
	}
	return all
}

var (
	commandLine = regexp.MustCompile("(?m)(?:^|^ +|^\\$ |`|\\| |/)pgpour ([a-z][^`\n]*)")
	quoted      = regexp.MustCompile(`'[^']*'|"[^"]*"|#.*`)
	flagName    = regexp.MustCompile(` --([a-z-]+)`)
	codeSpan    = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names by which links reach a page's headings on GitHub.
func anchors(page string) []string {
	var names []string
	for _, title := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

// checkLinks follows a page's relative links, each to its file and its heading.
func checkLinks(t *testing.T, path string) {
	for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(readPage(t, path), ""), -1) {
		file, anchor := found[1], found[2]
		target := path
		if file != "" {
			target = filepath.Join(filepath.Dir(path), file)
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s: %v", path, err)
		} else if anchor != "" && !slices.Contains(anchors(readPage(t, target)), anchor) {
			t.Errorf("%s: %s has no heading #%s", path, target, anchor)
		}
	}
}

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
		checkLinks(t, path)
	}
}
