package submission

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/text"
	"github.com/pgpour/pgpour/internal/spec"
)

// columnsTopic is that of a question about columns that match no field. The
// other topics are the codes of ambiguous input.
const columnsTopic report.Code = "columns"

// columnPrefix, with a heading, names the answer about one column.
const columnPrefix = "column."

// A Question is an ambiguity that only the sender can settle.
type Question struct {
	Topic    report.Code // also the name of the answer, but for columnsTopic
	Row      int64
	Fields   []string // that it is about, or that Columns may hold
	Examples []string // as report.Error has them; for an encoding, a reading by each candidate
	Columns  []Column
}

// A Column is one that matches no field.
type Column struct {
	Heading  string
	Examples []string
}

// A Prompt is one thing to answer: the whole question, or one of its Columns.
type Prompt struct {
	Name     string   `json:"name"` // of the parameter that answers it
	Heading  string   `json:"heading,omitempty"`
	Examples []string `json:"examples,omitempty"`
	Choices  []Choice `json:"choices"`
}

// A Choice is one answer to a question.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// encodings are those in which Excel saves English and French.
var encodings = [...]string{"windows-1252", "macintosh", "cp850"}

// ask returns the question that an error amounts to, if it does.
func ask(d *dataset.Dataset, e *report.Error) (*Question, bool) {
	q := &Question{Topic: e.Code, Row: e.Line, Fields: d.Fields.Of(e.Column).Names(), Examples: e.Examples}
	if e.Code == report.InvalidEncoding {
		q.Examples = readings(e.Examples[0], e.Examples[1]+"\n")
		return q, q.Examples != nil
	}
	return q, slices.Contains([]report.Code{report.AmbiguousDate, report.AmbiguousDecimal, report.AmbiguousPercent, report.AmbiguousDelimiter, report.AmbiguousSheet}, e.Code)
}

// readings returns what each encoding makes of the accented cells around a byte
// that is not UTF-8, or nil if they are not text at all.
func readings(before, after string) (all []string) {
	line := before[strings.LastIndexAny(before, "\r\n")+1:] + after[:strings.IndexAny(after, "\r\n")]
	if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' }) {
		return nil
	}
	cells := slices.DeleteFunc(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;|\t\"", r) }), utf8.ValidString)
	for _, name := range encodings {
		encoding, _ := text.Encoding(name) // a known one
		reading, _ := encoding.NewDecoder().String(strings.Join(cells, ", "))
		all = append(all, reading)
	}
	return all
}

// Text puts the question into words.
func (q *Question) Text(d *dataset.Dataset, l locale.Language) string {
	var example string
	if len(q.Examples) > 0 {
		example = q.Examples[0]
	}
	return l.Say("question."+string(q.Topic), q.Row, example, Problem{Fields: q.Fields}.Subject(d, l))
}

// Lacking returns the labels of the required fields that Columns may hold.
func (q *Question) Lacking(d *dataset.Dataset, l locale.Language) (labels []string) {
	for _, name := range q.Fields {
		if q.Topic == columnsTopic && d.Field(name) != nil && d.Field(name).Required {
			labels = append(labels, d.Label(name, l))
		}
	}
	return labels
}

// Prompts returns what there is to answer.
func (q *Question) Prompts(d *dataset.Dataset, l locale.Language) (prompts []Prompt) {
	if q.Topic != columnsTopic {
		return []Prompt{{Name: string(q.Topic), Choices: q.choices(l)}}
	}
	var fields []Choice
	for _, name := range q.Fields {
		fields = append(fields, Choice{name, d.Label(name, l)})
	}
	fields = append(fields, Choice{"", l.Say("choice.leave_out")})
	for _, c := range q.Columns {
		prompts = append(prompts, Prompt{columnPrefix + c.Heading, c.Heading, c.Examples, fields})
	}
	return prompts
}

// choices returns the values of a setting, with what each would make of the example.
func (q *Question) choices(l locale.Language) (choices []Choice) {
	switch q.Topic {
	case report.AmbiguousDate:
		return dateChoices(q.Examples[0], l)
	case report.AmbiguousDecimal:
		return decimalChoices(q.Examples[0], l)
	case report.AmbiguousPercent:
		return []Choice{{"fraction", l.Say("choice.fraction")}, {"number", l.Say("choice.number")}}
	}
	separators := map[string]string{",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
	for i, example := range q.Examples {
		c := Choice{example, example}
		if q.Topic == report.InvalidEncoding {
			c = Choice{encodings[i], l.Say("choice."+encodings[i], example)}
		} else if name, ok := separators[example]; ok && q.Topic == report.AmbiguousDelimiter {
			c.Label = l.Say("choice." + name)
		}
		choices = append(choices, c)
	}
	return choices
}

func dateChoices(example string, l locale.Language) (choices []Choice) {
	for _, order := range []string{"dmy", "mdy", "ymd"} {
		if day, ok := convert.DateIn(example, order); ok {
			choices = append(choices, Choice{order, l.Say("choice."+order, l.Date(day))})
		}
	}
	return choices
}

func decimalChoices(example string, l locale.Language) []Choice {
	mark, other := ",", "."
	if !strings.Contains(example, mark) {
		mark, other = other, mark
	}
	whole, _, _ := strings.Cut(example, mark)
	units, _ := strconv.ParseInt(strings.TrimFunc(whole, func(r rune) bool { return !unicode.IsDigit(r) }), 10, 64)
	return []Choice{
		{mark, l.Say("choice.decimals", example, units, units+1)},
		{other, l.Say("choice.thousands", example, strings.Replace(example, mark, "", 1))},
	}
}

// Answers say how to read one file.
type Answers struct {
	// Settings are by topic.
	Settings map[report.Code]string `json:"settings,omitempty"`
	// Columns give each heading its field, or "" to leave it out.
	Columns map[string]string `json:"columns,omitempty"`
}

// ParseAnswers reads answers from a form or query that holds nothing else.
func ParseAnswers(d *dataset.Dataset, form url.Values) (Answers, error) {
	a := Answers{Settings: map[report.Code]string{}, Columns: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(form)) {
		value := form.Get(name)
		heading, isColumn := strings.CutPrefix(name, columnPrefix)
		switch known, valid := checkSetting(report.Code(name), value); {
		case isColumn && (value == "" || d.Field(value) != nil):
			a.Columns[heading] = value
		case !known:
			return a, errors.New(name)
		case !valid:
			return a, fmt.Errorf("%s=%s", name, value)
		default:
			a.Settings[report.Code(name)] = value
		}
	}
	return a, nil
}

func merged[K comparable](old, more map[K]string) map[K]string {
	all := map[K]string{}
	maps.Copy(all, old)
	maps.Copy(all, more)
	return all
}

// settings returns where each topic's answer goes.
func settings(o *spec.Options) map[report.Code]*string {
	return map[report.Code]*string{
		report.AmbiguousDate: &o.DateOrder, report.AmbiguousDecimal: &o.Decimal, report.AmbiguousPercent: &o.Percent,
		report.AmbiguousDelimiter: &o.Delimiter, report.AmbiguousSheet: &o.Sheet, report.InvalidEncoding: &o.Encoding,
	}
}

// checkSetting reports whether a topic has a setting, and whether that takes the value.
func checkSetting(topic report.Code, value string) (known, valid bool) {
	o := spec.Options{Table: "any"}
	setting, known := settings(&o)[topic]
	if known {
		*setting = value
	}
	return known, engine.Check(o) == nil
}

// explain turns what stopped a load into a question or a problem.
func (in *input) explain(err error, log *slog.Logger) Result {
	if stop, ok := errors.AsType[*stop](err); ok {
		return stop.result
	}
	problem := Problem{Code: internalError}
	if e, ok := errors.AsType[*report.Error](err); ok {
		if q, ok := ask(in.dataset, e); ok {
			return Result{Question: q}
		}
		problem = fileProblem(in.dataset, e)
	}
	if problem.Code == internalError {
		log.Error("upload could not be processed", "error", err)
	} else {
		log.Info("upload could not be read", "error", err)
	}
	return Result{Problems: []Problem{problem}}
}

// sheet returns the one that was chosen, or "".
func (a Answers) sheet() string { return a.Settings[report.AmbiguousSheet] }
