package transform

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzExplodeFindsTheElementsThatADecoderDoes(f *testing.F) {
	for _, seed := range []string{`[]`, `[{"l":[1, "]\"" ,{"l":[]}]} , {"x":"l","l":null},{"\u006c":[[2]],"y":{}}]`, `[{"l":1,"l":[true]}]`, `[3]`, `null`} {
		f.Add([]byte(seed))
	}
	steps := []Step{{Each: true}, {Member: "l"}, {Each: true}}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !json.Valid(text) {
			return
		}
		w := walker{steps: steps}
		text = bytes.TrimSpace(text)
		n, _, stray := w.walk(text)
		var objects []map[string]json.RawMessage
		var want []json.RawMessage
		err := json.Unmarshal(text, &objects)
		for i := 0; i < len(objects) && err == nil; i++ {
			var elements []json.RawMessage
			if list, ok := objects[i]["l"]; ok {
				err = json.Unmarshal(list, &elements)
			}
			want = append(want, elements...)
		}
		if (stray != nil) != (err != nil) {
			t.Fatalf("stray = %q, and the decoder says %v", stray, err)
		} else if err != nil {
			return
		}
		var got []json.RawMessage
		for i := range n {
			var row map[string]json.RawMessage
			made := w.appendRow(nil, text, i)
			if err := json.Unmarshal(made, &row); err != nil {
				t.Fatalf("row %q: %v", made, err)
			}
			got = append(got, row["l"])

			again, restored := walker{steps: steps}, enclose(made, steps)
			if n, _, _ := again.walk(restored); n != 1 || !bytes.Equal(again.appendRow(nil, restored, 0), made) {
				t.Errorf("%q does not give just %q", restored, made)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("elements = %q, want %q", got, want)
		}
	})
}
