package submission

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// columnPrefix, with a heading, names the answer about one column.
const columnPrefix = "column."

// Answers say how to read one file.
type Answers struct {
	Settings map[SettingName]string `json:"settings,omitempty"`
	// Columns give each heading its field, or "" to leave it out.
	Columns map[string]string `json:"columns,omitempty"`
	// Afresh is true once a member has asked that no Remembered answers be used.
	Afresh bool `json:"afresh,omitempty"`
	// Unasked is true while nobody has answered, and the Settings only keep a reading through mends.
	Unasked bool `json:"unasked,omitempty"`
}

// ParseAnswers reads answers from a form or query that holds nothing else.
func ParseAnswers(d *dataset.Dataset, form url.Values) (Answers, error) {
	a := Answers{Settings: map[SettingName]string{}, Columns: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(form)) {
		value := form.Get(name)
		if heading, isColumn := strings.CutPrefix(name, columnPrefix); isColumn && (value == "" || d.Field(value) != nil) {
			a.Columns[heading] = value
			continue
		}
		o := spec.Options{Table: "any"}
		if err := SettingName(name).apply(value, d, &o); errors.Is(err, errNoSetting) {
			return a, errors.New(name)
		} else if err != nil || engine.Check(o) != nil {
			return a, fmt.Errorf("%s=%s", name, value)
		}
		if value != "" {
			a.Settings[SettingName(name)] = value
		}
	}
	return a, nil
}

var errNoSetting, errBadValue = errors.New("no such setting"), errors.New("the setting does not take that value")

// apply puts an answer into the options of a load. The header's row is only checked,
// since it takes the file to tell its line.
func (n SettingName) apply(value string, d *dataset.Dataset, o *spec.Options) (err error) {
	topic, field := n.parts()
	subject, known := d.Subject(field)
	if field != "" && (!known || !slices.Contains(valueTopics, topic)) {
		return errNoSetting
	}
	set := func(all *string, own *map[string]string) {
		if field == "" {
			*all = value
		} else {
			*own = merged(*own, map[string]string{subject: value})
		}
	}
	switch topic {
	case report.AmbiguousSheet:
		o.Sheet = value
	case report.InvalidEncoding:
		o.Encoding = value
	case report.AmbiguousDelimiter:
		o.Delimiter = value
	case headerTopic:
		_, _, err = parseRows(value)
	case labelsTopic:
		o.SkipBelowHeader, err = parseCount(value)
	case footerTopic:
		o.Footer, err = parseCount(value)
	case report.AmbiguousDate:
		set(&o.DateOrder, &o.ColumnDateOrder)
	case report.AmbiguousDecimal:
		set(&o.Decimal, &o.ColumnDecimal)
	case report.AmbiguousPercent:
		set(&o.Percent, &o.ColumnPercent)
	case report.Rounding:
		if field == "" || value != round && value != refuse {
			return errBadValue
		} else if value == refuse {
			o.Exact = append(slices.Clip(o.Exact), subject)
		}
	default:
		return errNoSetting
	}
	return err
}

// parseCount reads a number of rows to pass over, which a reader holds in memory.
func parseCount(value string) (*int, error) {
	const bits = 10
	n, err := strconv.ParseUint(value, 10, bits)
	return new(int(n)), err
}

// parseRows reads the rows of a header: 4, 4-5, or 0 for none.
func parseRows(value string) (first, last int64, err error) {
	const mostRows = 20
	from, to, _ := strings.Cut(value, "-")
	first, errFirst := strconv.ParseInt(from, 10, 32)
	last, errLast := strconv.ParseInt(cmp.Or(to, from), 10, 32)
	if errFirst != nil || errLast != nil || last < first || last-first >= mostRows || first == 0 && last > 0 {
		return 0, 0, errBadValue
	}
	return first, last, nil
}

// applyTo puts the settings into the options of a load.
func (a Answers) applyTo(d *dataset.Dataset, o *spec.Options) {
	for name, value := range a.Settings {
		_ = name.apply(value, d, o) // one for a field that the dataset no longer has does nothing
	}
}

// settle reports whether the answers leave no room for a question of that name.
func (a Answers) settle(name SettingName) bool {
	topic, _ := name.parts()
	return a.Settings[name] != "" || a.Settings[nameOf(topic, "")] != ""
}

// sheet returns the one that was chosen, or "".
func (a Answers) sheet() string { return a.Settings[nameOf(report.AmbiguousSheet, "")] }

// with returns the answers that stand once more are given about a result.
func (a Answers) with(more Answers, r Result) Answers {
	settings := map[SettingName]string{}
	for name, value := range more.Settings {
		if q := r.Question; q != nil && name == nameOf(q.Topic, "") {
			name = q.Name() // an answer is about the column that was asked about
		}
		settings[name] = value
	}
	changes := func(topic report.Code) bool {
		was, now := r.Reading.find(nameOf(topic, "")).Value, settings[nameOf(topic, "")]
		return was != "" && now != "" && was != now
	}
	var moved []string // fields that another column now holds
	for _, c := range r.Reading.find(nameOf(columnsTopic, "")).Columns {
		if field, answered := more.Columns[c.Heading]; answered && c.Field != "" && field != c.Field {
			moved = append(moved, c.Field)
		}
	}
	kept := maps.Clone(a.Settings)
	maps.DeleteFunc(kept, func(name SettingName, _ string) bool { // those about what is no longer read
		topic, field := name.parts()
		return changes(report.AmbiguousSheet) || changes(headerTopic) && topic == labelsTopic ||
			slices.Contains(moved, field) || settings[nameOf(topic, "")] != ""
	})
	return Answers{Settings: merged(kept, settings), Columns: merged(a.Columns, more.Columns), Afresh: a.Afresh}
}

// given reports whether a member has answered anything.
func (a Answers) given() bool { return !a.Unasked && len(a.Settings)+len(a.Columns) > 0 }

func merged[K comparable](old, more map[K]string) map[K]string {
	all := map[K]string{}
	maps.Copy(all, old)
	maps.Copy(all, more)
	return all
}

// CanAnswer reports whether the way in which the submission's file is read may be changed.
func (s *Submission) CanAnswer() bool {
	return s.Asks() || (s.State == Ready || s.State == Failed) && len(s.Result.Reading) > 0
}
