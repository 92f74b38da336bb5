package convert

import (
	"bytes"
	"errors"
	"math/big"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// builtIn holds the types that we encode, by the names that a Guess gives them.
var builtIn = func() map[string]*catalog.Type {
	types := map[string]*catalog.Type{}
	for name, t := range map[string]catalog.Type{
		"boolean": {OID: pgtype.BoolOID, Category: 'B'}, "smallint": {OID: pgtype.Int2OID, Category: 'N'},
		"integer": {OID: pgtype.Int4OID, Category: 'N'}, "bigint": {OID: pgtype.Int8OID, Category: 'N'},
		"real": {OID: pgtype.Float4OID, Category: 'N'}, "numeric": {OID: pgtype.NumericOID, Category: 'N'},
		"numeric(10,2)": {OID: pgtype.NumericOID, Category: 'N', Mod: 10<<16 + 2 + modHeader},
		"text":          {OID: pgtype.TextOID, Category: 'S'}, "char(3)": {OID: pgtype.BPCharOID, Category: 'S', Mod: 3 + modHeader},
		"bytea": {OID: pgtype.ByteaOID, Category: 'U'}, "uuid": {OID: pgtype.UUIDOID, Category: 'U'},
		"date": {OID: pgtype.DateOID, Category: 'D'}, "time": {OID: pgtype.TimeOID, Category: 'D'},
		"timestamp": {OID: pgtype.TimestampOID, Category: 'D'}, "timestamptz": {OID: pgtype.TimestamptzOID, Category: 'D'},
		"jsonb": {OID: pgtype.JSONBOID, Category: 'U'},
	} {
		if t.SQL, t.Binary = name, true; t.Mod == 0 {
			t.Mod = -1
		}
		types[name] = &t
		types[name+"[]"] = &catalog.Type{SQL: name + "[]", Mod: -1, Category: 'A', Binary: true, Element: &t, ElementOID: t.OID}
	}
	return types
}()

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		"12", "-1.5e3", "1 234,5", "$1,234.50", "1,234", "31/01/2024 2:30 PM", "04/07/22", "2024-01-31T10:00:00.123+02:00", "Jan 31, 2024",
		"1609459200.5", "10:00:01", `[1,[2,null],"x"]`, `{"a":"\ud83d\ude00\u0000"}`, `\xdead`, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "true", " ",
	} {
		f.Add(seed)
	}
}

func cell(text string) record.Value { return record.Value{Kind: record.Cell, Data: []byte(text)} }

// FuzzEncoders checks that any text ends in a documented outcome, and that a
// value's text form encodes to the same bytes as the value.
func FuzzEncoders(f *testing.F) {
	addSeeds(f)
	rules, _ := NewRules("", "", "", "Europe/Paris")
	canonical, _ := NewRules(".", "", "", "Europe/Paris")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		for name, typ := range builtIn {
			got, err := NewEncoder(typ, rules).Append([]byte("kept"), cell(text))
			got, kept := bytes.CutPrefix(got, []byte("kept"))
			_, ambiguous := errors.AsType[*Ambiguity](err)
			_, bad := errors.AsType[*report.Error](err)
			switch {
			case !kept:
				t.Fatalf("%s: the bytes before the value changed", name)
			case errors.Is(err, ErrPending):
				if bytes.IndexByte(got, 0) >= 0 || !utf8.Valid(got) {
					t.Fatalf("%s: the server cannot take %q as text", name, got)
				}
			case err == nil:
				spelled, err := NewEncoder(typ, rules).AppendText(nil, cell(text))
				again, errAgain := NewEncoder(typ, canonical).Append(nil, cell(string(spelled)))
				if err != nil || !errors.Is(errAgain, ErrPending) && !bytes.Equal(got, again) {
					t.Fatalf("%s: %x is spelled %q (%v), which gives %x (%v)", name, got, spelled, err, again, errAgain)
				}
			case !ambiguous && !bad && !errors.Is(err, ErrEmpty):
				t.Fatalf("%s: %v", name, err)
			}
		}
	})
}

// FuzzNumeric compares the numeric encoder with exact arithmetic, through pgx's decoder.
func FuzzNumeric(f *testing.F) {
	addSeeds(f)
	rules, _ := NewRules(".", "", "", "")
	types := pgtype.NewMap()
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := NewEncoder(builtIn["numeric"], rules).Append(nil, cell(text))
		if _, plain := parseDecimal([]byte(text)); err != nil || !plain {
			return
		}
		var decoded string
		if err := types.Scan(pgtype.NumericOID, pgtype.BinaryFormatCode, encoded, &decoded); err != nil {
			t.Fatal(err)
		}
		got, _ := new(big.Rat).SetString(decoded)
		if want, _ := new(big.Rat).SetString(text); got.Cmp(want) != 0 {
			t.Fatalf("%q became %s", text, decoded)
		}
	})
}

// FuzzGuess checks that a guessed type takes the values that it was guessed from.
func FuzzGuess(f *testing.F) {
	f.Add("1,234", "5,5")
	f.Add("04/07/2022", "31/01/2024 10:00+02")
	f.Add("12", "2147483648")
	rules, _ := NewRules("", "", "", "UTC")
	rec := &record.Record{Header: &record.Header{Tabular: true}}
	f.Fuzz(func(t *testing.T, a, b string) {
		g := NewGuess(rules)
		g.Observe(cell(a), rec)
		g.Observe(cell(b), rec)
		g.EndInput(false)
		name, fault := g.Type("v", false)
		if fault != nil || name == "text" {
			return
		}
		e := NewEncoder(builtIn[name], rules)
		for _, text := range []string{a, b} { // as a look ahead would
			_, _ = e.Append(nil, cell(text))
		}
		e.Conclude(false)
		for _, text := range []string{a, b} {
			if _, err := e.Append(nil, cell(text)); err != nil && !errors.Is(err, ErrPending) && !errors.Is(err, ErrEmpty) {
				t.Fatalf("%s does not take %q: %v", name, text, err)
			}
		}
	})
}

func TestCommonValuesNeedNeitherTheServerNorAnAllocation(t *testing.T) {
	rules, _ := NewRules("", "", "", "")
	rules = rules.OnServer("Europe/Paris")
	buf := make([]byte, 0, 256)
	for _, c := range [][2]string{
		{"boolean", "TRUE"}, {"integer", "-12"}, {"bigint", "12.0"}, {"real", "1.5e3"}, {"numeric(10,2)", "199.99"}, {"numeric", "1 234,5"},
		{"text", "é"}, {"char(3)", "a"}, {"bytea", `\xdead`}, {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, {"date", "31/01/2024"},
		{"time", "10:00"}, {"timestamp", "2024-01-31T10:00:00Z"}, {"timestamptz", "2024-03-31 02:30"}, {"timestamptz", "1609459200"},
		{"jsonb", `{"a":["\u00e9"]}`}, {"text[]", `["a\n",null]`},
	} {
		e, v := NewEncoder(builtIn[c[0]], rules), cell(c[1])
		allocations := testing.AllocsPerRun(100, func() {
			if _, err := e.Append(buf, v); err != nil {
				t.Fatalf("%s into %s: %v", c[1], c[0], err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s into %s allocates %v times", c[1], c[0], allocations)
		}
	}
}
