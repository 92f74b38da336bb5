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
func Inputs(ctx context.Context, patterns []string, o spec.Options) ([]source.Input, error) {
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
	inputs, err := source.Expand(ctx, patterns)
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		source.MayBeWritten(in)
	}
	return withoutRejects(inputs, patterns, o.Rejects)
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
			kept = nil
			break
		}
	}
	if len(kept) == 0 {
		return nil, report.Usagef("--rejects %s would overwrite an input", rejectsPath).Try("name another file")
	}
	return kept, nil
}

// LoadNamed runs a job on the Inputs that patterns name.
func LoadNamed(ctx context.Context, sess *session.Session, patterns []string, job Job) (_ Result, err error) {
	job.Inputs, err = Inputs(ctx, patterns, job.Options)
	if err = cmp.Or(Check(job.Options, job.Tables...), err); err != nil {
		return NewResult(job.Options, job.Tables...), err
	}
	return Run(ctx, sess, job)
}

// ExplainNamed explains a job on the Inputs that patterns name.
func ExplainNamed(ctx context.Context, sess *session.Session, patterns []string, job Job) (_ Plan, err error) {
	job.Inputs, err = Inputs(ctx, patterns, job.Options)
	if err = cmp.Or(Check(job.Options, job.Tables...), err); err != nil {
		return Plan{}, err
	}
	return Explain(ctx, sess, job)
}
