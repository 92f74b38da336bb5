package web

import (
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

// A cellView is one of a stored row's values, in a reader's words.
type cellView struct {
	Label, Value string
	Name         string // that a reference list has for it
	Number, Key  bool
}

// A valueWriter writes the values of a dataset's rows for a page.
type valueWriter struct {
	dataset *dataset.Dataset
	lang    locale.Language
	names   map[*dataset.Field]map[string]string
}

func (w valueWriter) cell(f *dataset.Field, row change.Values) cellView {
	cell := cellView{Label: f.Label.In(w.lang), Number: isNumber(f), Key: f.Key}
	if value := row[slices.Index(w.dataset.Fields, f)]; value != nil {
		cell.Value, cell.Name = written(f, *value, w.lang), w.names[f][*value]
	}
	return cell
}

// short cuts a cell to what a list has room for.
func (c cellView) short() cellView {
	const room = 80
	c.Value, c.Name = clip(c.Value, room), clip(c.Name, room)
	return c
}

func clip(text string, letters int) string {
	for at := range text {
		if letters--; letters < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// isNumber reports whether a field holds an amount.
func isNumber(f *dataset.Field) bool { return f.Kind() == "number" || f.Kind() == "integer" }

func isDay(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// written is Field.Format, which also puts booleans and the day of a time into words.
func written(f *dataset.Field, value string, l locale.Language) string {
	date, clock, _ := strings.Cut(value, " ")
	switch day, err := time.Parse(time.DateOnly, date); {
	case f.Kind() == "boolean" && (value == "true" || value == "false"):
		return l.Say("rows." + value)
	case f.Kind() == "datetime" && err == nil:
		return strings.TrimSuffix(l.Date(day)+", "+clock, ", ")
	}
	return f.Format(value, l)
}
