package source

import (
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/spec"
)

func TestJSONReadsTheSameInEveryLayout(t *testing.T) {
	const a, b = `{"id":1,"v":"x"}`, `{"v":"y","id":2}`
	for name, e := range map[string]struct{ input, records string }{
		"lines": {a + "\n" + b + "\n", ""}, "CRLF and blanks": {"\uFEFF\r\n" + a + " \r\n\r\n" + b, ""}, "joined": {a + b, ""},
		"commas": {a + ",\n" + b + ",\n", ""}, "array": {"[" + a + " ,\n" + b + "]\n", ""}, "arrays": {"[" + a + "]\n[]\n[" + b + "]", ""},
		"indented": {"{\n  \"id\" : 1,\n  \"v\": \"x\"\n}\n{\n\t\"v\":\"y\",\"id\":2\n}", ""},
		"document": {`{"n":[1,{"items":[{}]}],"s":"]","data":{"items":[` + a + "," + b + `],"more":false}}`, "$.data.items"},
		"pages":    {`{"items":[` + a + "]}\n" + `{"items":null}` + `{"items":[` + b + "]}", "items"},
		"wildcard": {`[{"r":[` + a + `]},{"r":[` + b + "]}]", "$[*].r[*]"}, "by id": {`{"1":` + a + `,"2":` + b + "}", "$.*"},
		"index": {`[{"page":1},[` + a + "," + b + "]]", "$[1]"},
	} {
		check(t, []example{{name, e.input, Options{Options: spec.Options{Records: e.records}}, "# id|v ¶ …: 1|x ¶ …: 2|y"}})
	}
}

func TestJSONValuesStayAsWritten(t *testing.T) {
	check(t, []example{
		{"numbers", `{"a":89440000000000000011,"b":-1.20E+1,"c":[7.123456789012345678, {"d":null}]}`, Options{Options: spec.Options{Format: "jsonl"}}, `# a|b|c ¶ 1: 89440000000000000011|-1.20E+1|[7.123456789012345678, {"d":null}]`},
		{"escapes", `{"\u0061":"\"\n\u00e9\ud83d\ude00\/","b":"\u0000","c":"\\u0000"}`, Options{}, "# a|b|c ¶ 1: \"\né😀/|\x00|\\u0000"},
		{"absent, null and late keys", "{\"a\":true}\n{}\n{\"b\":\"\",\"a\":null}", Options{}, "# a ¶ 1: true ¶ 2: - ¶ 3: ∅|"},
		{"lines are counted inside records", "[{\"a\":[\n]},\n{\n\"a\":1},\n{\"a\":2}]", Options{}, "# a ¶ 1: [\n] ¶ 3: 1 ¶ 5: 2"},
		{"no records", "[]", Options{}, "# "},
	})
}

func TestBadJSONLineSpoilsOnlyItself(t *testing.T) {
	for line, cause := range map[string]string{
		`{"a":1,"a":2}`: `the key "a" appears twice…`, `{"x":{"b":1,"b":2}}`: `the key "b" appears twice…`, `{"x":"\ud83d"}`: "…surrogate…", `{"x":["\ude00"]}`: "…surrogate…",
		`{"x":`: "…cut short", `{"x":[1,`: "…cut short", `{"x":"y`: "…cut short", `{`: "…cut short", `{"x":1,}`: "invalid JSON…", `{"x":01}`: "invalid JSON…",
		`{"x":NaN}`: "invalid JSON…", `{"x":1} y`: `invalid JSON: " y" follows the value`, `[1]`: "…not a JSON object", `oops`: "invalid JSON…", "{\"x\":\"\t\"}": "invalid JSON…",
	} {
		check(t, []example{{line, "{\"a\":1}\n" + line + "\n{\"a\":3}\n{\"a\":4}\n", Options{}, "# a ¶ 1: 1 ¶ 2! " + cause + " ¶ 3: 3 ¶ 4: 4"}})
	}
}

func TestBrokenDocumentStopsAfterItsGoodRecords(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	check(t, []example{
		{"cut between records", `[{"a":1},`, Options{}, "# a ¶ 1: 1 ¶ error f:1: the JSON document is cut short"},
		{"cut in a record", "[{\"a\":1},\n{\"a\":2", Options{}, "# a ¶ 1: 1 ¶ error f:2: …cut short"},
		{"cut indented record", "{\"a\":1}\n{\n \"a\":2,", Options{}, "# a ¶ 1: 1 ¶ error f:2: …cut short"},
		{"missing comma", `[{"a":1} {"a":2}]`, Options{}, `# a ¶ 1: 1 ¶ error f:1: invalid JSON: expected ","…`},
		{"not objects", `[{"a":1},7,{"a":2}]`, Options{}, "# a ¶ 1: 1 ¶ 1! …not a JSON object ¶ 1: 2"},
		{"wrong path", `{"a":[]}`, Options{Options: spec.Options{Records: "$.b"}}, "error f: the document has nothing at $.b…"},
		{"deepest", nested(1000), Options{}, "# a ¶ 1: […"},
		{"too deep", nested(1001), Options{}, "error f:1: …deeper than the limit of 1000"},
	})
}

func TestRecordsUnderAKeyAskForTheFlag(t *testing.T) {
	const doc = `{"id":9,"tags":["a"],"data":{"the items":[{"id":1,"v":2}]}}`
	const asks = `error f:1: …--records '$.data["the items"]'…`
	check(t, []example{
		{"create", doc, Options{}, asks},
		{"table", doc, into("id", "v"), asks},
		{"the suggested path", doc, Options{Options: spec.Options{Records: `$.data["the items"]`}}, "# id|v ¶ 1: 1|2"},
		{"a column takes the key", doc, into("id", "v", "data"), "# id|tags|data ¶ 1: 9…"},
		{"one of many", doc + "\n" + doc, Options{}, `# id|tags|data ¶ 1: 9|["a"]… ¶ 2: 9…`},
		{"asked for", doc, Options{Options: spec.Options{Records: "$"}}, "# id|tags|data ¶ 1: 9…"},
	})
}
