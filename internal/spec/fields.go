package spec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A FrontEnd is one way of asking for a load.
type FrontEnd string

// The front ends, as the tag "in" of a field of Options lists them.
const (
	Load    FrontEnd = "load"
	Poll    FrontEnd = "poll"
	Migrate FrontEnd = "migrate" // for all of a migration's streams
	Stream  FrontEnd = "stream"  // for one stream of its plan
	Queue   FrontEnd = "queue"
	Portal  FrontEnd = "portal"
)

// An Effect says how an option bears on the rows that are committed.
type Effect string

// The effects, as the tag "rows" of a field of Options names them.
const (
	// Merges decides what a row does, in a way that its converted values do not show.
	Merges Effect = "merge"
	// Selects says which of the input's data is loaded, and where to. That shows in the converted values.
	Selects Effect = "data"
	// Converts shows in the converted values, or in which rows are bad.
	Converts Effect = "values"
	// Neutral leaves each row's effect as it is.
	Neutral Effect = "no"
)

// A Field is the declaration of one option.
type Field struct {
	Name      string // in Go
	Flag      string // "" for a callback
	Effect    Effect
	FrontEnds []FrontEnd
}

// Fields lists the options in their order. It must not be modified.
var Fields = func() (fields []Field) {
	for f := range reflect.TypeFor[Options]().Fields() {
		field := Field{Name: f.Name, Flag: f.Tag.Get("flag"), Effect: Effect(f.Tag.Get("rows"))}
		for name := range strings.FieldsSeq(f.Tag.Get("in")) {
			field.FrontEnds = append(field.FrontEnds, FrontEnd(name))
		}
		fields = append(fields, field)
	}
	return fields
}()

// Takes reports whether the front end takes the option that has this flag.
func (e FrontEnd) Takes(flag string) bool {
	return slices.ContainsFunc(Fields, func(f Field) bool { return f.Flag == flag && slices.Contains(f.FrontEnds, e) })
}

// given calls yield with each option that is set, and its value.
func (o *Options) given(yield func(Field, reflect.Value) bool) {
	all := reflect.ValueOf(o).Elem()
	for i, f := range Fields {
		value := all.Field(i)
		empty := value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		if !empty && !yield(f, value) {
			return
		}
	}
}

// With returns o, overruled by each option that other sets.
func (o Options) With(other Options) Options {
	for f, value := range other.given {
		reflect.ValueOf(&o).Elem().FieldByName(f.Name).Set(value)
	}
	return o
}

// Only returns those of the options that have one of the effects.
func (o Options) Only(effects ...Effect) Options {
	for f, value := range o.given {
		if !slices.Contains(effects, f.Effect) {
			value.SetZero()
		}
	}
	return o
}

// Differences says how other must change to be o: "with --trim", "without --null".
func (o Options) Differences(other Options) (changes []string) {
	for i, f := range Fields {
		want := reflect.ValueOf(o).Field(i)
		switch {
		case reflect.DeepEqual(want.Interface(), reflect.ValueOf(other).Field(i).Interface()):
		case want.IsZero():
			changes = append(changes, "without --"+f.Flag)
		case want.Kind() == reflect.Bool:
			changes = append(changes, "with --"+f.Flag)
		default:
			text, _ := json.Marshal(want.Interface()) // of strings and numbers
			changes = append(changes, fmt.Sprintf("with --%s %s", f.Flag, strings.Trim(string(text), "[]")))
		}
	}
	return changes
}
