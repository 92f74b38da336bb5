package submission

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Rows to fix lack those that showed how their file was written, and pass through a
// spreadsheet that has habits of its own. So each heading says how its column is read,
// as in "Delivered on [31/12/2025]", and no value in it can be read in two ways.

// A notation is how a column's values are written, as the values of its settings.
type notation map[report.Code]string

// A sign stands for a setting in a heading.
type sign struct {
	text  string
	topic report.Code
	value string
}

var signs = []sign{
	{dataset.DateExample("dmy"), report.AmbiguousDate, "dmy"},
	{dataset.DateExample("mdy"), report.AmbiguousDate, "mdy"},
	{dataset.DateExample("ymd"), report.AmbiguousDate, "ymd"},
	{"1234,5", report.AmbiguousDecimal, ","},
	{"1234.5", report.AmbiguousDecimal, "."},
	{"50%=0.5", report.AmbiguousPercent, "fraction"},
	{"50%=50", report.AmbiguousPercent, "number"},
	Apostrophe.sign(),
	Quotes.sign(),
	{dataset.OwnFile, ownTopic, dataset.OwnFile},
}

// notationOf returns that in which a field was read.
func (r Reading) notationOf(field string) notation {
	n := notation{}
	for _, s := range signs {
		if r.find(nameOf(s.topic, field)).Value == s.value {
			n[s.topic] = s.value
		}
	}
	return n
}

// after returns a heading that declares the notation.
func (n notation) after(heading string) string {
	var texts []string
	for _, s := range signs {
		if n[s.topic] == s.value {
			texts = append(texts, s.text)
		}
	}
	if texts == nil {
		return heading
	}
	return heading + " [" + strings.Join(texts, " ") + "]"
}

// cutNotation returns a heading without the notation that it declares, if any.
func cutNotation(heading string) (name string, n notation) {
	at := strings.LastIndex(heading, " [")
	if at < 0 || !strings.HasSuffix(heading, "]") {
		return heading, nil
	}
	n = notation{}
	for text := range strings.SplitSeq(heading[at+len(" ["):len(heading)-1], " ") {
		i := slices.IndexFunc(signs, func(s sign) bool { return s.text == text })
		if i < 0 {
			return heading, nil
		}
		n[signs[i].topic] = signs[i].value
	}
	return heading[:at], n
}

// errorHeadings returns the first heading of rows to fix, in each language.
func errorHeadings() (all []string) {
	for _, l := range locale.Languages() {
		all = append(all, l.Say("rejects.heading"))
	}
	return all
}

// unused returns a heading that says, in l, that its column is left out.
func unused(heading string, l locale.Language) string {
	if isUnused(heading) {
		return heading
	}
	return heading + " [" + l.Say("rejects.unused") + "]"
}

func isUnused(heading string) bool {
	return strings.HasSuffix(heading, "]") &&
		slices.ContainsFunc(locale.Languages(), func(l locale.Language) bool { return strings.HasSuffix(heading, " ["+l.Say("rejects.unused")+"]") })
}

// meanings returns what a value is under each setting of a topic that it fits.
func meanings(topic report.Code, value string) (all []string) {
	for _, s := range signs {
		if day, ok := convert.DateIn(value, s.value); topic == report.AmbiguousDate && s.topic == topic && ok {
			all = append(all, day.Format(time.DateOnly))
		}
		if topic == report.AmbiguousDecimal && s.topic == topic {
			if number, ok := convert.NumberIn(value, s.value, "number"); ok {
				all = append(all, number)
			}
		}
	}
	return all
}

func isAmbiguous(topic report.Code, value string) bool {
	return len(slices.Compact(meanings(topic, value))) > 1
}

// respell returns a field's value in the notation, and so that no spreadsheet can
// take it for another.
func (n notation) respell(f *dataset.Field, v record.Value, l locale.Language) record.Value {
	var text string
	switch f.Kind() {
	case "date":
		text = n.plainDate(v, l)
	case "number", "integer":
		text = n.plainNumber(v)
	}
	if text == "" {
		return v
	}
	return record.Value{Kind: record.Cell, Data: []byte(text)}
}

// plainDate returns a date with its month by name, or "" if it may stay as it is. The point
// after it keeps a spreadsheet from making a date of it, which it would save in its own order.
func (n notation) plainDate(v record.Value, l locale.Language) string {
	written, order := strings.TrimSpace(string(v.Data)), n[report.AmbiguousDate]
	day, ok := convert.DateIn(written, cmp.Or(order, "dmy"))
	if !ok || day.Year() < 1000 || v.Kind != record.Date && (order == "" || strings.Trim(written, "0123456789/.-") != "") {
		return ""
	}
	if read, ok := convert.DateIn(l.Date(day)+".", "dmy"); ok && read.Equal(day) {
		return l.Date(day) + "."
	}
	return day.Format("2006.01.02.") // a load does not know the language's months
}

// plainNumber returns a number with no mark for thousands and never just three
// decimals, or "" if it may stay as it is.
func (n notation) plainNumber(v record.Value) string {
	written, mark, percent := string(v.Data), n[report.AmbiguousDecimal], n[report.AmbiguousPercent]
	readWith := mark
	if v.Kind == record.Number {
		readWith = "."
	} else if !isAmbiguous(report.AmbiguousDecimal, written) && !strings.Contains(written, "%") {
		return ""
	}
	plain, ok := convert.NumberIn(written, readWith, percent)
	if !ok || mark == "" && (v.Kind == record.Number || isAmbiguous(report.AmbiguousDecimal, written)) {
		return ""
	}
	return strings.Replace(plainly(plain), ".", cmp.Or(mark, "."), 1)
}

// plainly writes a number that has three decimals so that they cannot be taken for thousands.
func plainly(number string) string {
	if isAmbiguous(report.AmbiguousDecimal, number) {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	if isAmbiguous(report.AmbiguousDecimal, number) {
		number += "0"
	}
	return number
}
