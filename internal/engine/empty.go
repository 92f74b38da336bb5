package engine

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
)

// With the option AllowEmpty, a load of no rows succeeds. It makes no table, and deletes nothing.

// errNoRows ends such a load early.
var errNoRows = errors.New("the input has no rows to make a table from")

func (r *runner) hasNoInput() bool { return r.AllowEmpty && r.Feed == nil && len(r.Inputs) == 0 }

// idle is a load of no input. It only checks the options against the tables that would stay as they are.
func (l *Load) idle(ctx context.Context) error {
	defer l.reader.close()
	l.result.RejectsFile = ""
	if slices.ContainsFunc(l.tables, func(d *destination) bool { return d.missing() || d.evolves() }) {
		return nil
	}
	l.reader.open(ctx, nil)
	return l.each(func(d *destination) error {
		if err := d.table.aim(ctx, l.sess, d.job); err != nil {
			return err
		}
		return d.startShaping(ctx)
	})
}

// needRows returns errNoRows if a table would have to be made for an input that has none.
func (l *Load) needRows() error {
	if !l.job.AllowEmpty || l.job.Feed != nil || l.job.explains || !slices.ContainsFunc(l.tables, (*destination).missing) {
		return nil
	}
	stream := l.reader.stream
	mark := stream.Mark()
	for {
		rec, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return errNoRows
		} else if err != nil || !rec.HeaderOnly {
			return stream.Rewind(mark) // an error comes again
		}
	}
}

// checkBlanks makes sure that rows are not missing only because one of several files was empty.
func (l *Load) checkBlanks() error {
	at := slices.IndexFunc(l.job.Inputs, source.WasBlank)
	if at < 0 || !l.job.all().Deletes() || l.checkpoint().Position == 0 {
		return nil
	}
	return report.Failuref("the input is empty, and the others are not, so nothing was deleted").Because(report.EmptyInput).At(l.job.Inputs[at].Name(), 0).
		Try("if it is meant to have no rows, give it a header or leave it out")
}
