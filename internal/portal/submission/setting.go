package submission

import (
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
)

// The topics of settings, beside report's codes for ambiguous input.
const (
	headerTopic  report.Code = "header_row"
	labelsTopic              = report.LabelRows
	footerTopic              = report.Footer
	columnsTopic report.Code = "columns"
)

// The values of a setting about rounding.
const round, refuse = "round", "refuse"

// valueTopics are those that each field has a setting for.
var valueTopics = []report.Code{report.AmbiguousDate, report.AmbiguousDecimal, report.AmbiguousPercent, report.Rounding}

// A Setting is one thing about how a file is read, which its sender may change.
// A question is a setting that the file leaves open, and so has no Value.
type Setting struct {
	Topic report.Code
	// Fields has the one that it is about, or those that Columns may hold. A column
	// that no single field fills stands in for one.
	Fields []string
	Value  string `json:",omitempty"` // as an answer would have it

	// Examples are a value from the file, and after rounding what became of it, or in a
	// conflict one for each side. For a sheet or a separator they are the candidates, and
	// for an encoding what each of text.Legacy makes of some accented letters.
	Examples []string
	Count    int64 `json:",omitempty"` // of rounded values
	// Rows are those that may be the header, or that are not data.
	Rows []Example `json:",omitempty"`
	// Joined is a header of several Rows that the file may have, as a Value.
	Joined  string `json:",omitempty"`
	Columns []Column
}

// A Column is one of a file's.
type Column struct {
	Heading  string
	Examples []string
	Field    string `json:",omitempty"` // that it holds, or in a question claims beside another
	// Suggested is the field that it is likely to hold, in a question.
	Suggested string `json:",omitempty"`
}

// A SettingName is what an answer is given under: a topic, or TOPIC.FIELD.
type SettingName string

func nameOf(topic report.Code, field string) SettingName {
	if field == "" {
		return SettingName(topic)
	}
	return SettingName(string(topic) + "." + field)
}

func (n SettingName) parts() (topic report.Code, field string) {
	before, field, _ := strings.Cut(string(n), ".")
	return report.Code(before), field
}

// Name returns that of the setting's answer. Each of its Columns has one of its own.
func (s Setting) Name() SettingName { return nameOf(s.Topic, s.field()) }

// field returns the one that the setting is about, or "" for the whole file.
func (s Setting) field() string {
	if len(s.Fields) != 1 || !slices.Contains(valueTopics, s.Topic) {
		return ""
	}
	return s.Fields[0]
}

func (s Setting) example() string {
	if len(s.Examples) == 0 {
		return ""
	}
	return s.Examples[0]
}

// conflicts reports whether the field has dates, or numbers, that are written in two ways.
func (s Setting) conflicts() bool {
	return (s.Topic == report.AmbiguousDate || s.Topic == report.AmbiguousDecimal) && len(s.Examples) > 1
}

// A Reading says how a file was read, as far as that was a matter of choice. After a
// stop it goes as far as the reading did.
type Reading []Setting

// find returns the setting of that name, or an empty one.
func (r Reading) find(name SettingName) Setting {
	if i := slices.IndexFunc(r, func(s Setting) bool { return s.Name() == name }); i >= 0 {
		return r[i]
	}
	return Setting{}
}

// Settled returns the settings that are not in question.
func (r Reading) Settled() Reading {
	return slices.DeleteFunc(slices.Clone(r), func(s Setting) bool { return s.Value == "" && s.Topic != columnsTopic })
}

// Rounded returns the settings of the fields in which values were rounded.
func (r Reading) Rounded() Reading {
	return slices.DeleteFunc(slices.Clone(r), func(s Setting) bool { return s.Count == 0 })
}
