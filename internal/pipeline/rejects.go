package pipeline

import (
	"os"
	"slices"

	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
)

// setRejectsApart keeps the rejects file from being an input too. If a glob
// finds the one that an earlier run of this command wrote, it is left out.
func (l *load) setRejectsApart() error {
	file, err := os.Stat(l.Rejects)
	if err != nil || !file.Mode().IsRegular() {
		return nil //nolint:nilerr // a file that is not there is no input
	}
	for i, in := range l.inputs {
		path := source.Path(in)
		input, err := os.Stat(path)
		if slices.Contains(l.Patterns, "-") && !in.Reopens() {
			input, err = os.Stdin.Stat()
		}
		if err != nil || !os.SameFile(file, input) {
			continue
		}
		if path == "" || len(l.inputs) == 1 || slices.Contains(l.Patterns, path) || !rejects.IsRejects(path) {
			return report.Usagef("--rejects %s would overwrite an input", l.Rejects).Try("name another file")
		}
		l.inputs = slices.Delete(slices.Clone(l.inputs), i, i+1)
		return l.setRejectsApart()
	}
	return nil
}

// openRejects opens the rejects file where the run left it.
func (l *load) openRejects() (*rejects.File, error) {
	if _, err := os.Stat(l.Rejects); os.IsNotExist(err) && l.from.RejectsSize > 0 {
		l.warn("rejects_restarted", "the rows that the earlier run rejected are not in %s, which starts anew", l.Rejects)
		l.from.RejectsSize, l.from.RejectsSum = 0, 0
	}
	return rejects.Open(l.Rejects, l.from.RejectsSize, l.from.RejectsSum)
}
