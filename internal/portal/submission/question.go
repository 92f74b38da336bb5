package submission

import (
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
)

// A stop ends a load, with something to tell the sender.
type stop struct {
	problems []Problem
	question *Setting
}

func (*stop) Error() string { return "the file does not fit the dataset" }

func stopFor(problems ...Problem) *stop { return &stop{problems: problems} }

// conclude notes in r how a load read the file, and returns what it ends with: err, or
// a question about a reading that the load was content with and a person might not be.
func (in *input) conclude(r *Result, readings report.Readings, err error) error {
	in.reading = in.describe(readings)
	r.Reading = in.reading
	for i, p := range r.Problems {
		r.Problems[i] = p.readAs(in.reading)
	}
	if e, ok := errors.AsType[*report.Error](err); err != nil && (!ok || e.Code != "") {
		return err
	}
	for _, reading := range readings {
		if examples := doubts(reading); examples != nil {
			return &stop{question: &Setting{Topic: reading.Code, Fields: in.dataset.SubjectOf(reading.Column), Examples: examples}}
		}
	}
	return err
}

// doubts returns the values to ask about, or nil if the reading is beyond doubt.
func doubts(r report.Reading) []string {
	switch {
	case r.Conflict[0] != "":
		return []string{shorten(r.Conflict[0]), shorten(r.Conflict[1])}
	case !r.Given && r.Example != "" && r.Proofs <= 1: // one value may be a slip
		return []string{r.Example}
	}
	return nil
}

// explain turns what stopped a load into a question or a problem.
func (in *input) explain(err error, log *slog.Logger) Result {
	s, ok := errors.AsType[*stop](err)
	if !ok {
		s = in.stopAt(err, log)
	}
	r := Result{Problems: s.problems, Question: s.question, Reading: in.reading}
	if q := s.question; q != nil {
		// What was read in doubt is no reading. The question's example serves the next one.
		r.Reading = slices.DeleteFunc(slices.Clone(r.Reading), func(s Setting) bool {
			return s.Name() == q.Name() && q.Topic != columnsTopic || slices.Contains(valueTopics, s.Topic) && !in.sub.Answers.settle(s.Name())
		})
		if q.Topic != columnsTopic {
			r.Reading = append(r.Reading, *q)
		}
	}
	return r
}

func (in *input) stopAt(err error, log *slog.Logger) *stop {
	problem := Problem{Code: internalError}
	if e, ok := errors.AsType[*report.Error](err); ok {
		if q := in.ask(e); q != nil && !in.sub.Answers.settle(q.Name()) { // so no question comes twice
			return &stop{question: q}
		}
		problem = fileProblem(in.dataset, e)
	}
	if problem.Code == internalError {
		log.Error("upload could not be processed", "error", err)
	} else {
		log.Info("upload could not be read", "error", err)
	}
	return stopFor(problem)
}

// ask returns the question that an error amounts to, or nil if no answer would help.
func (in *input) ask(e *report.Error) *Setting {
	q, layout := &Setting{Topic: e.Code}, in.layout
	switch e.Code {
	case report.AmbiguousDate, report.AmbiguousDecimal, report.AmbiguousPercent:
		q.Fields, q.Examples = in.dataset.SubjectOf(e.Column), e.Examples
	case report.AmbiguousDelimiter, report.AmbiguousSheet:
		q.Examples = e.Examples
	case report.InvalidEncoding:
		accented, isText := accentedCells(e)
		if !isText || layout.Declared {
			return nil
		}
		q.Examples = decodings(strings.Join(accented, ", "))
	case report.UnknownHeader, report.UnclearHeader, report.HeaderRows:
		q.Topic, q.Rows, q.Joined = headerTopic, layout.headerCandidates(), span(layout.rows(layout.Doubted))
	case report.LabelRows:
		q.Rows = layout.rows(layout.Doubted)
	case report.Footer:
		q.Rows = layout.lastRows(layout.Doubted)
		if q.Rows == nil { // another table follows
			return nil
		}
	default:
		return nil
	}
	return q
}

// span returns rows as the value of a setting about the header.
func span(rows []Example) string {
	if len(rows) == 0 {
		return ""
	}
	value := strconv.FormatInt(rows[0].Row, 10)
	if len(rows) > 1 {
		value += "-" + strconv.FormatInt(rows[len(rows)-1].Row, 10)
	}
	return value
}
