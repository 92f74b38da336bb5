package form

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A file's other rows show how its numbers and dates are written. A form has only its
// reader's language to go by, so a value that this leaves in doubt is a mistake.

// Show writes a value, which is as the server prints it, for a control in a language.
// Read makes the same value of that.
func Show(f *dataset.Field, value string, l locale.Language) string {
	switch f.Kind() {
	case "number":
		if strings.Contains(value, ".") && !strings.Contains(value, "e") {
			value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
		return l.Decimal(value)
	case "date", "datetime":
		written, rest := cutDate(value)
		if day, err := time.Parse(time.DateOnly, written); err == nil {
			return day.Format(dateLayouts[dateOrder(l)]) + rest
		}
	}
	return value
}

var dateLayouts = map[string]string{"dmy": "02/01/2006", "mdy": "01/02/2006", "ymd": time.DateOnly}

// dateOrder returns that of the dates in a language's forms. Under ymd, a date that
// starts with its day or its month must show by itself which.
func dateOrder(l locale.Language) string { return l.Say("form.date_order") }

// DateExample returns a date as a language's forms show it.
func DateExample(l locale.Language) string {
	return time.Date(2025, 12, 31, 0, 0, 0, 0, time.UTC).Format(dateLayouts[dateOrder(l)])
}

// Read returns what somebody who reads a language means by a text.
func Read(f *dataset.Field, typed string, l locale.Language) submission.Given {
	text := strings.TrimSpace(strings.ReplaceAll(typed, "\r\n", "\n"))
	given := submission.Given{Value: record.Value{Kind: record.Cell, Data: []byte(text)}}
	var readings []string
	kind, topic := record.Cell, report.AmbiguousDate
	switch {
	case text == "":
		return submission.Given{Value: record.Value{Kind: record.Blank}}
	case f.Kind() == "number" || f.Kind() == "integer":
		readings, kind, topic = numberReadings(f, text, l), record.Number, report.AmbiguousDecimal
	case f.Kind() == "date" || f.Kind() == "datetime":
		readings = dateReadings(text, l)
	default:
		return given
	}
	switch len(readings) {
	case 0:
		given.Doubt = &submission.Doubt{Code: submission.Invalid}
	case 1:
		given.Value = record.Value{Kind: kind, Data: []byte(readings[0])}
	default:
		given.Doubt = &submission.Doubt{Code: topic, Readings: readings}
	}
	return given
}

// numberReadings returns the numbers that a text may be. A phone's keypad may have only the
// other decimal mark, so that is taken where it can be nothing else. What is left is 1,500 and
// 1.500: they are read as the language writes them, unless the column makes that unlikely.
func numberReadings(f *dataset.Field, text string, l locale.Language) []string {
	mark, otherMark := ".", ","
	if l.Decimal(".") == "," {
		mark, otherMark = otherMark, mark
	}
	own, isOwn := convert.NumberIn(text, mark, "")
	other, isOther := convert.NumberIn(text, otherMark, "")
	switch {
	case !isOwn && !isOther:
		return nil
	case !isOwn:
		return []string{other}
	case !isOther || own == other:
		return []string{own}
	case strings.Contains(text, mark) && f.KeepsDecimals(3):
		return []string{own}
	case strings.Contains(text, otherMark) && !f.KeepsDecimals(3) && strings.Contains(l.Number(1_000_000), otherMark):
		return []string{own}
	}
	return []string{own, other}
}

var (
	// dateAndTime parts a text before its time of day, if it has one.
	dateAndTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(.*?)([ T]+\d{1,2}:\d\d.*)?$`) })
	// wholeDate matches one that has its day and all four digits of its year.
	wholeDate = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\d{4}\D+\d{1,2}\D+\d{1,2}\.?|\D*\d{1,2}(?:\D+\d{1,2})?\D+\d{4}\.?)$`)
	})
	monthAndYear = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+\PL\d{4}\.?$`) })
)

func cutDate(text string) (date, rest string) {
	parts := dateAndTime().FindStringSubmatch(text)
	return parts[1], parts[2]
}

// dateReadings returns the days that a text may be, in ISO's form and with its time of day.
func dateReadings(text string, l locale.Language) (readings []string) {
	written, rest := cutDate(text)
	if fields := strings.Fields(written); len(fields) == 3 && strings.Trim(written, "0123456789 ") == "" {
		written = strings.Join(fields, "/")
	}
	if !wholeDate().MatchString(written) || monthAndYear().MatchString(written) {
		return nil
	}
	orders := []string{dateOrder(l)}
	if orders[0] == "ymd" {
		orders = []string{"dmy", "mdy"}
	}
	for _, order := range orders {
		day, ok := convert.DateIn(written, order)
		if reading := day.Format(time.DateOnly) + rest; ok && (readings == nil || readings[0] != reading) {
			readings = append(readings, reading)
		}
	}
	return readings
}

// translate writes what was typed in one language for a reader of another. A text
// that has no one meaning stays as it is.
func translate(f *dataset.Field, typed string, from, to locale.Language) string {
	given := Read(f, typed, from)
	if from == to || given.Doubt != nil || string(given.Data) == strings.TrimSpace(typed) && Show(f, typed, to) == typed {
		return typed
	}
	return Show(f, string(given.Data), to)
}
