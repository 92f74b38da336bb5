package submission

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A Prompt is one thing to answer, in words: a setting, or one of its Columns.
type Prompt struct {
	Name    string `json:"name"` // of the parameter that answers it
	Label   string `json:"label"`
	Heading string `json:"heading,omitempty"`
	// Value is that of the choice in force. It is "" for a column that is left out, and in a question unless one is suggested.
	Value    string    `json:"value"`
	Examples []string  `json:"examples,omitempty"`
	Rows     []Example `json:"passed_over,omitempty"`
	Choices  []Choice  `json:"choices"`
}

// A Choice is one answer.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Chosen returns the label of the choice in force.
func (p Prompt) Chosen() string {
	if i := slices.IndexFunc(p.Choices, func(c Choice) bool { return c.Value == p.Value }); i >= 0 {
		return p.Choices[i].Label
	}
	return p.Value
}

// Label says what the setting is about.
func (s Setting) Label(d *dataset.Dataset, l locale.Language) string {
	return l.Say("setting."+string(s.Topic), d.Label(s.field(), l))
}

// Text puts a question into words.
func (s Setting) Text(d *dataset.Dataset, l locale.Language) string {
	if s.conflicts() {
		return l.Say("question.conflict", d.Label(s.field(), l), s.Examples[0], s.Examples[1])
	}
	if s.Topic != columnsTopic {
		return l.Say("question."+string(s.Topic), len(s.Rows), s.example(), d.Label(s.field(), l))
	}
	var sentences []string
	for _, field := range s.Fields {
		var headings []string
		for _, c := range s.Columns {
			if c.Field == field {
				headings = append(headings, l.Say("quoted", c.label(l)))
			}
		}
		if headings != nil {
			sentences = append(sentences, l.Say("question.clash", strings.Join(headings, ", "), d.Label(field, l)))
		}
	}
	switch {
	case !slices.ContainsFunc(s.Columns, func(c Column) bool { return c.letter() == "" }):
		sentences = append(sentences, l.Say("question.unnamed"))
	case slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Field == "" }):
		sentences = append(sentences, l.Say("question.columns"))
	}
	if slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Suggested != "" }) {
		sentences = append(sentences, l.Say("question.suggested"))
	}
	return strings.Join(sentences, " ")
}

// Notice says that values were rounded.
func (s Setting) Notice(d *dataset.Dataset, l locale.Language) string {
	written := s.Examples[0]
	if !strings.Contains(written, ",") { // as a workbook's numbers are, whatever its sender saw
		written = l.Decimal(written)
	}
	return l.Say("rounded", s.Count, d.Label(s.field(), l), l.Say("choice.becomes", written, l.Decimal(s.Examples[1])))
}

// Lacking returns the labels of the required fields that none of a question's Columns claims.
func (s Setting) Lacking(d *dataset.Dataset, l locale.Language) (labels []string) {
	for _, name := range s.Fields {
		claimed := slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Field == name || c.Suggested == name })
		if s.Topic == columnsTopic && d.Field(name) != nil && d.Field(name).Required && !claimed {
			labels = append(labels, d.Label(name, l))
		}
	}
	return labels
}

// Prompts returns what there is to answer.
func (s Setting) Prompts(d *dataset.Dataset, l locale.Language) (prompts []Prompt) {
	if s.Topic != columnsTopic {
		p := Prompt{Name: string(s.Name()), Label: s.Label(d, l), Value: s.Value, Rows: s.passedOver(), Choices: s.choices(l)}
		if s.Value != "" && !slices.ContainsFunc(p.Choices, func(c Choice) bool { return c.Value == s.Value }) {
			p.Choices = append(p.Choices, Choice{s.Value, s.Value})
		}
		return []Prompt{p}
	}
	var fields []Choice
	for _, name := range s.Fields {
		fields = append(fields, Choice{name, d.Label(name, l)})
	}
	fields = append(fields, Choice{"", l.Say("choice.leave_out")})
	for _, c := range s.Columns {
		p := Prompt{Name: columnPrefix + c.Heading, Label: c.label(l), Heading: c.Heading, Value: c.Field, Examples: c.Examples, Choices: fields}
		if slices.ContainsFunc(s.Columns, func(other Column) bool { return other.Field == c.Field && other.Heading != c.Heading }) {
			p.Value = "" // so that sending the form as it is does not bring it back
		}
		p.Value = cmp.Or(p.Value, c.Suggested)
		prompts = append(prompts, p)
	}
	return prompts
}

// label is the column's heading, or its letter if it has none.
func (c Column) label(l locale.Language) string {
	if letter := c.letter(); letter != "" {
		return l.Say("column", letter)
	}
	return c.Heading
}

// letter is "" for a column that has a heading.
func (c Column) letter() string {
	place, unnamed := strings.CutPrefix(c.Heading, "column_")
	number, _ := strconv.Atoi(place)
	if letter, err := excelize.ColumnNumberToName(number); unnamed && err == nil {
		return letter
	}
	return ""
}

// passedOver returns the rows that the setting keeps from being data, or would.
func (s Setting) passedOver() []Example {
	if s.Topic != headerTopic {
		return s.Rows
	}
	first, _, _ := parseRows(s.Value)
	return slices.DeleteFunc(slices.Clone(s.Rows), func(e Example) bool { return e.Row >= first })
}

// choices returns the values of the setting, with what each would make of the file.
func (s Setting) choices(l locale.Language) (choices []Choice) {
	switch s.Topic {
	case headerTopic:
		return s.headerChoices(l)
	case labelsTopic, footerTopic:
		return s.countChoices(l)
	case report.AmbiguousDate:
		return s.dateChoices(l)
	case report.AmbiguousDecimal:
		if s.conflicts() {
			return markChoices(s.Examples, l)
		}
		return decimalChoices(cmp.Or(s.example(), "1,250"), l)
	case report.AmbiguousPercent:
		return percentChoices(cmp.Or(s.example(), "50%"), l)
	case report.Rounding:
		rounds := l.Say("choice.round")
		if len(s.Examples) > 1 {
			rounds = l.Say("colon", rounds, l.Say("choice.becomes", s.Examples[0], l.Decimal(s.Examples[1])))
		}
		return []Choice{{round, rounds}, {refuse, l.Say("choice.refuse")}}
	case report.InvalidEncoding:
		return s.encodingChoices(l)
	}
	separators := map[string]string{",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
	for _, example := range s.Examples {
		c := Choice{example, example}
		if name, ok := separators[example]; ok && s.Topic == report.AmbiguousDelimiter {
			c.Label = l.Say("choice." + name)
		}
		choices = append(choices, c)
	}
	return choices
}

func (s Setting) encodingChoices(l locale.Language) (choices []Choice) {
	examples := append(slices.Clone(s.Examples), make([]string, len(text.Legacy))...)
	for i, name := range text.Legacy {
		choices = append(choices, Choice{name, strings.TrimSpace(l.Say("choice."+name, examples[i]))})
	}
	if s.Value != "" { // in a question the file has shown that it is not
		choices = append(choices, Choice{"utf-8", "UTF-8"})
	}
	return choices
}

func (s Setting) headerChoices(l locale.Language) (choices []Choice) {
	for _, e := range s.Rows {
		row := strconv.FormatInt(e.Row, 10)
		choices = append(choices, Choice{row, l.Say("colon", l.Say("row", row), e.Value)})
	}
	joined := cmp.Or(s.Joined, s.Value)
	if i := slices.IndexFunc(choices, func(c Choice) bool { return c.Value == s.Value }); i >= 0 && i+1 < len(choices) {
		joined = span(s.Rows[i : i+2])
	}
	if first, last, several := strings.Cut(joined, "-"); several {
		choices = append(choices, Choice{joined, l.Say("choice.joined", first, last)})
	}
	return append(choices, Choice{"0", l.Say("choice.no_header")})
}

// countChoices returns how many rows may be passed over. A question is about its Rows alone.
func (s Setting) countChoices(l locale.Language) (choices []Choice) {
	if s.Value == "" {
		return []Choice{{strconv.Itoa(len(s.Rows)), l.Say("choice.not_data", len(s.Rows))}, {"0", l.Say("choice.data", len(s.Rows))}}
	}
	current, _ := strconv.Atoi(s.Value)
	choices = []Choice{{"0", l.Say("choice." + string(s.Topic) + ".none")}}
	for _, n := range slices.Compact([]int{1, 2, 3, max(current, 3)}) {
		choices = append(choices, Choice{strconv.Itoa(n), l.Say("choice."+string(s.Topic), n)})
	}
	return choices
}

func (s Setting) dateChoices(l locale.Language) (choices []Choice) {
	for _, order := range []string{"dmy", "mdy", "ymd"} {
		example := cmp.Or(s.example(), "03/11/2025")
		day, fits := convert.DateIn(example, order)
		if !fits && s.conflicts() {
			example = s.Examples[1]
			day, fits = convert.DateIn(example, order)
		}
		switch {
		case fits && s.Value == "" && !s.conflicts():
			choices = append(choices, Choice{order, l.Say("choice."+order, l.Date(day))})
		case fits:
			choices = append(choices, Choice{order, l.Say("choice."+order, l.Say("choice.is", example, l.Date(day)))})
		case order == s.Value || s.Value != "" && order != "ymd":
			choices = append(choices, Choice{order, l.Say("choice."+order, l.Say("choice.misfit", example))})
		}
	}
	return choices
}

var markMessages = map[string]string{",": "choice.mark_comma", ".": "choice.mark_point"}

// markChoices returns the decimal mark of each of some numbers that fit just one.
func markChoices(examples []string, l locale.Language) (choices []Choice) {
	for _, example := range examples {
		mark := ","
		if _, fits := convert.NumberIn(example, mark, "number"); !fits {
			mark = "."
		}
		choices = append(choices, Choice{mark, l.Say(markMessages[mark], example)})
	}
	return choices
}

func decimalChoices(example string, l locale.Language) (choices []Choice) {
	marks := []string{",", "."}
	if !strings.Contains(example, ",") {
		slices.Reverse(marks)
	}
	for _, mark := range marks {
		plain, fits := convert.NumberIn(example, mark, "number")
		whole, _, hasDecimals := strings.Cut(plain, ".")
		units, _ := strconv.ParseInt(whole, 10, 64)
		next := units + 1
		if strings.HasPrefix(plain, "-") {
			next = units - 1
		}
		label := l.Say("choice.thousands", example, plain)
		if !fits {
			label = l.Say(markMessages[mark], l.Say("choice.misfit", example))
		} else if hasDecimals {
			label = l.Say("choice.decimals", example, units, next)
		}
		choices = append(choices, Choice{mark, label})
	}
	return choices
}

func percentChoices(example string, l locale.Language) (choices []Choice) {
	for _, unit := range []string{"fraction", "number"} {
		written := example
		plain, ok := convert.NumberIn(strings.Replace(written, ",", ".", 1), ".", unit)
		if !ok || isAmbiguous(report.AmbiguousDecimal, written) {
			written = "50%"
			plain, _ = convert.NumberIn(written, ".", unit)
		}
		choices = append(choices, Choice{unit, l.Say("choice."+unit, l.Say("choice.is", written, l.Decimal(plain)))})
	}
	return choices
}
