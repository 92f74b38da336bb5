package inventory

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func TestDocumentsHashAlikeOnlyIfJSONBTakesThemForTheSame(t *testing.T) {
	t.Parallel()
	seen := map[uint64]string{}
	for _, spellings := range [][]string{
		{`{"a":1,"b":[2,3]}`, ` { "b" : [ 2, 3 ], "a" : 0, "\u0061" : 1 } `},
		{`{"a":1,"b":[3,2]}`}, {`{"b":1,"a":[2,3]}`}, {`{}`}, {`[]`}, {`[[]]`}, {`[[],1]`}, {`[[1]]`},
		{`100`, `1e2`, `1.00E+2`}, {`10`}, {`-100`}, {`0`, `-0.0`}, {`"100"`},
		{`12345678901234567890`}, {`12345678901234567891`},
		{`"é\""`, `"\u00e9\u0022"`}, {`""`}, {`null`}, {`true`}, {`false`},
	} {
		hash := HashJSON([]byte(spellings[0]))
		if other, taken := seen[hash]; taken {
			t.Errorf("%s has the hash of %s", spellings[0], other)
		}
		seen[hash] = spellings[0]
		for _, spelling := range spellings[1:] {
			if HashJSON([]byte(spelling)) != hash {
				t.Errorf("%s lacks the hash of %s", spelling, spellings[0])
			}
		}
	}
}

func FuzzHashJSON(f *testing.F) {
	for _, seed := range []string{`{"z": [1.50, "<\n>", {}], "a": null, "z": true}`, `{"a"`, `[}`, `{]`, `"\`, `-`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		hash := HashJSON(text)
		if !json.Valid(text) || !utf8.Valid(text) {
			return
		}
		var document any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&document); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.MarshalIndent(document, "", "\t"); HashJSON(again) != hash {
			t.Errorf("%s and %s have different hashes", text, again)
		}
	})
}
