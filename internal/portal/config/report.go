package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/report"
)

// A Report is figures drawn from a dataset, as the file describes them.
type Report struct {
	Name               string
	Title, Description locale.Text
	Dataset, Chart     Word
	By, Filters        []Word
	Labels             []Label
	Measures           []Measure
	Entry              flags.Entry
}

// A Word is a name that only the catalog can judge, and where it is in the file.
type Word struct {
	Text string
	Node flags.Node
}

// A Label is what people call something that a report groups or filters by.
type Label struct {
	Of   Word
	Text locale.Text
}

// A Measure is one figure of a report.
type Measure struct {
	Name     string
	Label    locale.Text // nil if it has none
	Function string      // one of Functions
	Of       []Word      // a field, or a ratio's two measures
	Decimals int         // that are shown; -1 if that is left open
	Entry    flags.Entry
}

// Functions are the keys that say what a measure is.
var Functions = []string{"sum", "avg", "min", "max", "count", "ratio"}

// Errorf returns a usage error at the line of one of the report's values.
func (r *Report) Errorf(at flags.Node, format string, args ...any) *report.Error {
	return at.Errorf("report %s: "+format, append([]any{r.Name}, args...)...)
}

func (r *Report) errorAt(e flags.Entry, format string, args ...any) *report.Error {
	return r.Errorf(e.Value, format, args...).At(e.Value.File, e.Line)
}

const exampleMeasures = "measures: {weight: {sum: weight_kg}, farmers: {count: rows}}"

func readReports(n flags.Node) (all []Report, err error) {
	if _, err := n.Entries(); err != nil && !n.IsMapping() {
		return nil, n.Errorf("reports must be names, each with its keys").Try("write them as in reports: {NAME: {dataset: DATASET, by: [FIELD], %s}}", exampleMeasures)
	}
	err = n.Each(func(e flags.Entry) error {
		r := Report{Name: e.Key, Title: locale.Text{locale.English: e.Key}, Entry: e}
		switch err := e.Value.Each(r.set); {
		case err != nil:
			return err
		case !regexp.MustCompile(`^[\w-]+$`).MatchString(r.Name):
			return r.errorAt(e, "the name is part of addresses, so it takes only ASCII letters, digits, - and _").Try("put the rest in title")
		case r.Dataset.Text == "":
			return r.errorAt(e, "no dataset is named").Try("add dataset: NAME")
		case len(r.Measures) == 0:
			return r.errorAt(e, "it has no measures").Try("add some, as in %s", exampleMeasures)
		}
		all = append(all, r)
		return nil
	})
	return all, err
}

func (r *Report) set(e flags.Entry) (err error) {
	switch e.Key {
	case "title":
		r.Title, err = readText(e.Value)
	case "description":
		r.Description, err = readText(e.Value)
	case "dataset":
		r.Dataset, err = readWord(e.Value)
	case "chart":
		r.Chart, err = readWord(e.Value)
	case "by":
		r.By, err = readWords(e.Value)
	case "filters":
		r.Filters, err = readWords(e.Value)
	case "labels":
		err = e.Value.Each(func(e flags.Entry) error {
			text, err := readText(e.Value)
			r.Labels = append(r.Labels, Label{Word{e.Key, e.Value}, text})
			return err
		})
	case "measures":
		if !e.Value.IsMapping() {
			return r.errorAt(e, "measures must be names, each with its keys").Try("write them as in %s", exampleMeasures)
		}
		err = e.Value.Each(r.addMeasure)
	default:
		err = e.Unknown("title", "description", "dataset", "by", "measures", "filters", "labels", "chart")
	}
	return err
}

func (r *Report) addMeasure(e flags.Entry) error {
	m := Measure{Name: e.Key, Decimals: -1, Entry: e}
	if !e.Value.IsMapping() {
		return r.errorAt(e, "measure %s does not say what it is", m.Name).Try("write it as in %s", exampleMeasures)
	}
	err := e.Value.Each(func(e flags.Entry) (err error) {
		switch {
		case e.Key == "label":
			m.Label, err = readText(e.Value)
		case e.Key == "decimals":
			m.Decimals, err = parse(e, "a number from 0 to 10", func(text string) (int, bool) {
				n, err := strconv.Atoi(text)
				return n, err == nil && n >= 0 && n <= 10
			})
		case !slices.Contains(Functions, e.Key):
			err = e.Unknown(append(slices.Clone(Functions), "label", "decimals")...)
		case m.Function != "":
			err = r.errorAt(e, "measure %s has both %s and %s", m.Name, m.Function, e.Key).Try("make two measures of it")
		default:
			m.Function = e.Key
			m.Of, err = readWords(e.Value)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case m.Function == "":
		return r.errorAt(e, "measure %s does not say what it is", m.Name).Try("give it one of %s", strings.Join(Functions, ", "))
	case m.Function == "ratio" && len(m.Of) != 2:
		return r.errorAt(e, "ratio %s needs two measures", m.Name).Try("write ratio: [DIVIDEND, DIVISOR]")
	case m.Function != "ratio" && len(m.Of) != 1:
		return r.errorAt(e, "measure %s needs one field", m.Name).Try("write %s: FIELD", m.Function)
	}
	r.Measures = append(r.Measures, m)
	return nil
}

func readWord(n flags.Node) (Word, error) {
	text, err := n.Text()
	return Word{text, n}, err
}

func readWords(n flags.Node) (words []Word, err error) {
	for _, item := range n.Items() {
		word, err := readWord(item)
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}
