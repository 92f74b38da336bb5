package flags

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/pgpour/pgpour/internal/poll"
)

func fromYAML(t *testing.T, text string) (poll.Options, error) {
	t.Helper()
	path, opts := filepath.Join(t.TempDir(), "f.yaml"), poll.Defaults()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	top, err := ReadYAML(path)
	if err != nil {
		return opts, err
	}
	entries, err := top.Entries()
	for groups := Poll(&opts); err == nil && len(entries) > 0; entries = entries[1:] {
		err = entries[0].Apply(groups)
	}
	return opts, err
}

func TestYAMLSaysWhatTheFlagsSay(t *testing.T) {
	t.Setenv("TOKEN", "a,b: ${c}")
	got, err := fromYAML(t, `
into: t
create: yes
key: [a, "b,c"]
ignore: x, y
on_update: {n: "greatest(old.n, new.n)"}
max_rejects: 0
http_header: ["A: ${TOKEN}", "B: 2"]
rate: 30/m
max_reply: 1MiB
every: 10m
rejects: null
newer:
null: NULL
`)
	if err != nil {
		t.Fatal(err)
	}

	want, set := poll.Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, g := range Poll(&want) {
		set.AddFlagSet(g.FlagSet)
	}
	err = set.Parse([]string{"--into=t", "--create", `--key=a,"b,c"`, "--ignore=x,y", "--on-update=n=greatest(old.n, new.n)", "--max-rejects=0",
		"--http-header=A: ${TOKEN}", "--http-header=B: 2", "--rate=30/m", "--max-reply=1MiB", "--every=10m", "--null=NULL"})
	if err != nil || ExpandPoll(&want) != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(got.API)); diff != "" || got.API.Interval != 2*time.Second || got.API.Headers[0] != "A: a,b: ${c}" {
		t.Errorf("got %+v\n%s", got, diff)
	}
}

func TestMistakeInYAMLNamesItsLineAndNoSecret(t *testing.T) {
	t.Setenv("TOKEN", "hunter2")
	for text, want := range map[string]string{
		"into: t\nkye: id":           `f.yaml:2: unknown key "kye" (did you mean "key"?)`,
		"into: t\ninto: u":           `f.yaml:2: "into" is given twice`,
		"\n\ninto: [t, u]":           "f.yaml:3: into does not take a list",
		"timeout: ${TOKEN}":          "f.yaml:1: timeout has a value that it cannot take",
		"into: t\nbody: ${NOT_SET_}": "f.yaml:2: environment variable NOT_SET_ is not set",
		"- into":                     "f.yaml:1: expected keys and values",
		"into: t\n---\nkey: id":      "f.yaml:2: the file has a second YAML document",
		"const: {a: null}":           "f.yaml:1: const would store null as text",
		"# nothing":                  "the file is empty",
	} {
		if _, err := fromYAML(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: error = %v, want %s", text, err, want)
		}
	}
}
