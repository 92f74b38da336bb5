package convert

import (
	"bytes"
	"errors"
	"math/big"
	"strings"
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
		"($1,234.50)", "5,00-", "12.5%", "4 févr. 2024 18.00.00", "15-Jan-24", "2019. 4. 19.", "2021-01", "1/31/2023 4:28\u202fPM GMT+1", "2024-03-05 09:00 IST",
		"2024013112", "4.00638E+12", "45964", "Sí",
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
			e := NewEncoder(typ, rules)
			got, err := e.AppendAlone([]byte("kept"), cell(text))
			got, kept := bytes.CutPrefix(got, []byte("kept"))
			_, bad := errors.AsType[*report.Error](err)
			switch {
			case !kept:
				t.Fatalf("%s: the bytes before the value changed", name)
			case errors.Is(err, ErrPending):
				if bytes.IndexByte(got, 0) >= 0 || !utf8.Valid(got) {
					t.Fatalf("%s: the server cannot take %q as text", name, got)
				}
			case err == nil:
				spelled, err := e.AppendText(nil, cell(text))
				again, errAgain := NewEncoder(typ, canonical).Append(nil, cell(string(spelled)))
				if err != nil || !errors.Is(errAgain, ErrPending) && !bytes.Equal(got, again) {
					t.Fatalf("%s: %x is spelled %q (%v), which gives %x (%v)", name, got, spelled, err, again, errAgain)
				}
			case !bad && !errors.Is(err, ErrEmpty):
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
	for _, pair := range [][2]string{
		{"12", "2147483648"}, {"(3.25)", "3.25-"}, {"05:40", "18.00.00"}, {"03-déc-25", "2021-01"}, {"Oui", "nein"}, {"4.00638E+12", "5901234123457"},
	} {
		f.Add(pair[0], pair[1])
	}
	rules, _ := NewRules("", "", "", "UTC")
	f.Fuzz(func(t *testing.T, a, b string) {
		input := &Input{Header: &record.Header{Tabular: true}}
		g := NewGuess(rules)
		g.Observe(cell(a), input)
		g.Observe(cell(b), input)
		EndInput(input, g)
		name, fault := g.Type("v", false)
		if fault != nil || name == "text" {
			return
		}
		e := NewEncoder(builtIn[name], rules)
		e.Start(input)
		if e.Open() { // as a look ahead would
			e.Observe(cell(a))
			e.Observe(cell(b))
		}
		if fault := e.Conclude(); fault != nil {
			t.Fatalf("%s: %v", name, fault)
		}
		for _, text := range []string{a, b} {
			_, err := e.Append(nil, cell(text))
			outvoted := err != nil && strings.Contains(err.Error(), "does not fit this column's")
			if err != nil && !errors.Is(err, ErrPending) && !errors.Is(err, ErrEmpty) && !outvoted && !lostDigits(cell(text)) {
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
		{"boolean", "VRAI"}, {"numeric", "($1,234.50)"}, {"date", "5 de enero de 2024"},
		{"jsonb", `{"a":["\u00e9"]}`}, {"text[]", `["a\n",null]`},
	} {
		e, v := NewEncoder(builtIn[c[0]], rules), cell(c[1])
		_, _ = e.AppendAlone(buf, v) // which settles its conventions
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
