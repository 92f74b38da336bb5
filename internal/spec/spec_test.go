package spec

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
)

// sample returns options in which only one field is set.
func sample(f Field) Options {
	var o Options
	value := reflect.ValueOf(&o).Elem().FieldByName(f.Name)
	text := map[reflect.Kind]string{
		reflect.String: `"skip"`, reflect.Bool: `true`, reflect.Int: `1`, reflect.Int64: `1`, reflect.Pointer: `0`,
		reflect.Slice: `["a"]`, reflect.Map: `{"a":"b"}`,
	}[value.Kind()]
	if value.Kind() == reflect.Func {
		value.Set(reflect.MakeFunc(value.Type(), nil))
	} else if err := json.Unmarshal([]byte(text), value.Addr().Interface()); err != nil {
		panic(f.Name + ": " + err.Error())
	}
	return o
}

func TestEveryOptionIsDeclaredForTheFingerprintAndTheFrontEnds(t *testing.T) {
	all, unset := []FrontEnd{Load, Poll, Migrate, Stream, Queue, Portal}, Options{}.Fingerprint()
	for _, f := range Fields {
		if !slices.Contains([]Effect{Merges, Selects, Converts, Neutral}, f.Effect) {
			t.Errorf(`%s needs the tag rows:"merge", rows:"data", rows:"values" or rows:"no"`, f.Name)
		}
		if len(f.FrontEnds) == 0 || slices.ContainsFunc(f.FrontEnds, func(e FrontEnd) bool { return !slices.Contains(all, e) }) {
			t.Errorf(`%s needs the tag in:"…", with some of %v`, f.Name, all)
		}
		o := sample(f)
		if got := o.Fingerprint(); (got.Merge != unset.Merge) != (f.Effect == Merges) || (got.Selection != unset.Selection) != (f.Effect == Selects) ||
			(got.Values != unset.Values) != (f.Effect == Selects || f.Effect == Converts) {
			t.Errorf("%s has the effect %q, and makes the fingerprint %x of %x", f.Name, f.Effect, got, unset)
		}
		for _, e := range all {
			if refused := e.Refused(o) != ""; refused == slices.Contains(f.FrontEnds, e) {
				t.Errorf("%s is refused by %s: %v", f.Name, e, refused)
			}
		}
		if _, err := json.Marshal(o); err != nil {
			t.Errorf("%s cannot be queued: %v", f.Name, err)
		}
	}
}

func TestTheFingerprintIsThatOfTheFirstStoredFormat(t *testing.T) {
	pair := map[string]string{"b": "2", "a": "1"}
	for text, o := range map[string]Options{
		``:                                  {Table: "t", OnConflict: Update, OnMissing: Insert, Key: []string{}, Const: map[string]string{}, Trim: true, Atomic: true},
		`key["k"]skip_knowntrueon_missing1`: {Key: []string{"k"}, OnConflict: Skip, OnMissing: Skip},
		`key["k","l"]newer"v"on_missing2update_columns["a"]on_update{"a":"1","b":"2"}update_if"x \u003e 1"` +
			`const{"a":"1","b":"2"}compute{"a":"1","b":"2"}lookup{"a":"1","b":"2"}timezone"UTC"`: {
			Key: []string{"k", "l"}, Newer: "v", OnMissing: Reject, UpdateColumns: []string{"a"}, OnUpdate: pair, UpdateIf: "x > 1",
			Const: pair, Compute: pair, Lookup: pair, Timezone: "UTC",
		},
	} {
		if got := o.Fingerprint().Merge; got != xxh3.HashString(text) {
			t.Errorf("the fingerprint of %+v is not the hash of %s", o, text)
		}
	}
}

func TestWithAndOnlyLeaveTheirOriginalAlone(t *testing.T) {
	o := Options{Table: "t", Trim: true, Timezone: "UTC"}
	got := o.With(Options{Table: "u", Null: []string{"-"}}).Only(Converts)
	if !reflect.DeepEqual(got, Options{Trim: true, Null: []string{"-"}}) || o.Table != "t" {
		t.Errorf("got %+v of %+v", got, o)
	}
}
