package upload

import (
	"errors"
	"log/slog"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/write"
)

// A run is one attempt at checking or loading an upload.
type run struct {
	*Worker
	*Upload
	dataset  *dataset.Dataset
	log      *slog.Logger
	progress func(rows int64, percent int)
}

// A pass gathers what one trip through the pipeline shows.
type pass struct {
	Findings
	run   *run
	input *input

	keys     keys   // as converted
	repeated []bool // by place, whether a row shares its key; nil if none does
	samples  []pipeline.Change
	mend     mending
}

// note takes in a batch once it is final, with its bad rows.
func (p *pass) note(o write.Outcome) error {
	if p.input.repeated == nil {
		p.keys.addConverted(o)
	}
	p.Counts = o.Checkpoint.Counts
	for row, verdict := range o.Verdicts {
		if verdict != write.Rejected {
			continue
		}
		rec := o.Batch.Original(row)
		b := p.input.bindingOf(rec.Header)
		b.restore(rec)
		problem, value := classify(p.run.dataset, o.Problems[row], b, rec)
		p.add(problem, rec.Line, value)

		if p.mend.text == nil {
			if err := p.mend.start(p.run, b); err != nil {
				return err
			}
			p.JSONRejects = !rec.Header.Tabular
		}
		l := p.run.Language
		p.mend.add(rec, l.Say("mend.reason", strconv.FormatInt(rec.Line, 10), problem.Sentence(p.run.dataset, l)))
		if p.mend.size > p.run.MaxUpload {
			return report.BadRowf("the rows to mend are more than can be sent back")
		}
	}
	return nil
}

// conclude completes the findings of a load that ended with err.
func (p *pass) conclude(res pipeline.Result, err error) {
	deletes := p.run.dataset.Deletes()
	e, _ := errors.AsType[*report.Error](err)
	// The pipeline declines to delete after it has judged every row.
	declined := deletes && e != nil && e.Kind == report.Failure && e.File == "" && e.Err == nil && p.input.ended.Load()
	switch {
	case (err == nil || declined) && p.Counts.Read == 0:
		p.Problems = []Problem{{Code: emptyFile}}
	case declined && p.Counts.Rejected == 0:
		p.Problems = []Problem{{Code: deletesTooMany}}
	case err == nil || declined:
		p.Counts.Deleted, p.samples, p.repeated = res.Deleted, res.Changes, repeated(p.Counts.Read, p.keys, p.input.keys)
		p.Whole, p.Separable = true, !deletes && p.Counts.Rejected < p.Counts.Read
		p.LeftOut = p.input.leftOut()
		p.sortProblems()
	case e != nil && e.Kind == report.BadRow:
		p.sortProblems()
		p.Problems = append([]Problem{{Code: tooManyBadRows}}, p.Problems...)
	default:
		p.Findings = p.run.explain(err)
	}
}

// explain turns what stopped a load into a question or a problem.
func (r *run) explain(err error) Findings {
	if stop, ok := errors.AsType[*stop](err); ok {
		return stop.Findings
	}
	problem := Problem{Code: ourFault}
	if e, ok := errors.AsType[*report.Error](err); ok {
		if q := ask(r.dataset, e); q != nil {
			return Findings{Question: q}
		}
		problem = fileProblem(r.dataset, e)
	}
	if problem.Code == ourFault {
		r.log.Error("upload could not be processed", "error", err)
	} else {
		r.log.Info("upload could not be read", "error", err)
	}
	return Findings{Problems: []Problem{problem}}
}

// shorten makes a value fit to be kept as an example.
func shorten(value string) string {
	const most = 120
	if len(value) > most {
		return strings.ToValidUTF8(value[:most], "") + "…"
	}
	return value
}
