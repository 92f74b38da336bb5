package upload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/report"
)

// Answers say how to read one file.
type Answers struct {
	// Settings are by topic.
	Settings map[report.Code]string `json:"settings,omitempty"`
	// Columns give each heading its field, or "" to leave it out.
	Columns map[string]string `json:"columns,omitempty"`
}

// settings returns where each topic's answer goes.
func settings(cfg *pipeline.Config) map[report.Code]*string {
	return map[report.Code]*string{
		report.AmbiguousDate: &cfg.Shape.DateOrder, report.AmbiguousDecimal: &cfg.Shape.Decimal,
		report.AmbiguousDelimiter: &cfg.Source.Delimiter, report.AmbiguousSheet: &cfg.Source.Sheet, report.InvalidEncoding: &cfg.Source.Encoding,
	}
}

// ParseAnswers reads answers from a form or query that holds nothing else.
func ParseAnswers(d *dataset.Dataset, form url.Values) (Answers, error) {
	a := Answers{Settings: map[report.Code]string{}, Columns: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(form)) {
		var cfg pipeline.Config
		value := form.Get(name)
		if heading, ok := strings.CutPrefix(name, ColumnPrefix); ok && (value == "" || d.Field(value) != nil) {
			a.Columns[heading] = value
		} else if setting := settings(&cfg)[report.Code(name)]; setting == nil {
			return a, errors.New(name)
		} else if *setting = value; cmp.Or(cfg.Source.Check(), cfg.Shape.Check()) != nil {
			return a, fmt.Errorf("%s=%s", name, value)
		} else {
			a.Settings[report.Code(name)] = value
		}
	}
	return a, nil
}

func (a *Answers) add(more Answers) {
	a.Settings, a.Columns = merged(a.Settings, more.Settings), merged(a.Columns, more.Columns)
}

func merged[K comparable](old, more map[K]string) map[K]string {
	all := map[K]string{}
	maps.Copy(all, old)
	maps.Copy(all, more)
	return all
}

func (a Answers) apply(cfg *pipeline.Config) {
	for topic, setting := range settings(cfg) {
		*setting = cmp.Or(a.Settings[topic], *setting)
	}
}
