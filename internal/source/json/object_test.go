package json

import (
	"bytes"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// FuzzObject checks that we accept the objects that jsontext accepts, and no
// others, with the same values, whatever keys came before.
func FuzzObject(f *testing.F) {
	const earlier = `{"a":1,"b\n":2}`
	f.Add([]byte(`{"a":-0.5e+3, "b\n" : "\ud83d\uDE00\u00e9\\","c":[{"d":null}],"e":true,"f":false,"":null}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		if input = bytes.ToValidUTF8(input, nil); len(input) > 2*MaxDepth {
			return
		}
		r := NewLineReader(nil, record.Header{})
		if _, err := r.Parse([]byte(earlier), 1); err != nil {
			t.Fatal(err)
		}
		rec, err := r.Parse(input, 2)
		var want map[string]jsontext.Value
		valid := jsonv2.Unmarshal(input, &want) == nil && want != nil
		if err != nil || valid != (rec.Bad == nil) {
			t.Fatalf("valid is %v, but got %+v, %v", valid, rec, err)
		}
		for i, v := range rec.Values {
			data, kind, _ := scalar.AppendFromJSON(nil, want[rec.Header.Fields[i]])
			if kind != v.Kind || !bytes.Equal(data, v.Data) {
				t.Fatalf("%q is %q of kind %d, want %q of kind %d", rec.Header.Fields[i], v.Data, v.Kind, data, kind)
			}
			delete(want, rec.Header.Fields[i])
		}
		if valid && len(want) > 0 {
			t.Fatalf("lost %v", want)
		}
	})
}
