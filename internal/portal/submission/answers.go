package submission

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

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
