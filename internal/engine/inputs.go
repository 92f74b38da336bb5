package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/spec"
)

// Inputs returns the files, directories, globs and URLs that patterns name, or
// with a query its rows.
func Inputs(ctx context.Context, patterns []string, o spec.Options, tables ...spec.Options) ([]source.Input, error) {
	database := slices.ContainsFunc(patterns, query.IsURL)
	switch {
	case len(patterns) == 0:
		return nil, report.Usagef("no input is named").Try("name a file, a glob or a URL, or - for standard input")
	case database && o.Query == "":
		return nil, report.Usagef("a database as input needs --query").Try("add --query 'SELECT … ORDER BY …'; the target is named by --db")
	case o.Query != "" && (!database || len(patterns) > 1):
		return nil, report.Usagef("--query needs one mysql:// or postgres:// URL as the only input")
	case o.SinceColumn != "" && o.Query != "":
		return []source.Input{query.NewChanges(patterns[0], o)}, nil
	case o.Query != "":
		return []source.Input{query.Input(patterns[0], o.Query)}, nil
	}
	search := source.Search{Optional: o.AllowEmpty, Partial: o.EachFile || !o.Each(tables).Deletes(), Busy: o.HasFolder()}
	search.Outside = slices.DeleteFunc([]string{o.Archive, o.Quarantine}, func(dir string) bool { return dir == "" })
	inputs, err := search.Expand(ctx, patterns)
	if err != nil || len(inputs) == 0 {
		return nil, err
	}
	for _, in := range inputs {
		source.MayBeWritten(in, o.SkipLoaded)
	}
	kept, err := withoutRejects(inputs, patterns, o.Rejects)
	if err == nil && len(kept) == 0 && !o.AllowEmpty {
		err = errRejectsAreInput(o.Rejects)
	}
	return kept, err
}

// withoutRejects keeps the rejects file from being an input too. If a glob finds
// the one that an earlier run of this command wrote, it is left out.
func withoutRejects(inputs []source.Input, patterns []string, rejectsPath string) (kept []source.Input, err error) {
	// What a name with {date} or {file} stood for on other days, or for other inputs.
	anyOf, _ := filepath.Abs(strings.NewReplacer("{date}", "????-??-??", "{file}", "*").Replace(rejectsPath))
	file, _ := os.Stat(rejectsPath)
	if !strings.Contains(rejectsPath, "{") && (file == nil || !file.Mode().IsRegular()) {
		return inputs, nil
	}
	for _, in := range inputs {
		path := source.Path(in)
		input, err := os.Stat(path)
		if slices.Contains(patterns, "-") && !in.Reopens() {
			input, err = os.Stdin.Stat()
		}
		absolute, _ := filepath.Abs(path)
		if earlier, _ := filepath.Match(anyOf, absolute); earlier && file == nil && !slices.Contains(patterns, path) && rejects.IsRejects(path) {
			continue
		}
		if err != nil || !os.SameFile(file, input) {
			kept = append(kept, in)
		} else if path == "" || slices.Contains(patterns, path) || !rejects.IsRejects(path) {
			return nil, errRejectsAreInput(rejectsPath)
		}
	}
	return kept, nil
}

func errRejectsAreInput(path string) error {
	return report.Usagef("--rejects %s would overwrite an input", path).Try("name another file")
}

// LoadNamed runs a job on the Inputs that patterns name.
func LoadNamed(ctx context.Context, sess *session.Session, patterns []string, job Job) (_ Result, err error) {
	job.Inputs, err = Inputs(ctx, patterns, job.Options, job.Tables...)
	if err = cmp.Or(Check(job.Options, job.Tables...), err); err != nil {
		return NewResult(job.Options, job.Tables...), err
	}
	return Run(ctx, sess, job)
}

// ExplainNamed explains a job on the Inputs that patterns name.
func ExplainNamed(ctx context.Context, sess *session.Session, patterns []string, job Job) (_ Plan, err error) {
	job.Inputs, err = Inputs(ctx, patterns, job.Options, job.Tables...)
	if err = cmp.Or(Check(job.Options, job.Tables...), err); err != nil {
		return Plan{}, err
	}
	return Explain(ctx, sess, job)
}
