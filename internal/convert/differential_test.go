package convert

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A trial is one spelling, and the text from which the server must store the same.
type trial struct{ ours, servers string }

func same(texts ...string) []trial {
	trials := make([]trial, len(texts))
	for i, text := range texts {
		trials[i] = trial{text, text}
	}
	return trials
}

func random(n int, one func(r *rand.Rand) string) []trial {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	texts := make([]string, n)
	for i := range texts {
		texts[i] = one(r)
	}
	return same(texts...)
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func digits(r *rand.Rand, most int) string {
	var b strings.Builder
	for range 1 + r.IntN(most) {
		b.WriteString(pick(r, "0", "0", "9", "9", "5", "1", "4", "7"))
	}
	return b.String()
}

func randomInteger(r *rand.Rand) string { return pick(r, "", "", "-", "+") + digits(r, 20) }

func randomDecimal(r *rand.Rand) string {
	return pick(r, "", "", "-") + digits(r, 9) + pick(r, "", "."+digits(r, 4), "."+digits(r, 12)) +
		pick(r, "", "", "", "e"+strconv.Itoa(r.IntN(24)-12))
}

func randomFloat(r *rand.Rand) string {
	return strconv.FormatFloat(math.Float64frombits(r.Uint64()), 'g', r.IntN(20), 64)
}

func randomClock(r *rand.Rand) string {
	return fmt.Sprintf("%02d:%02d", r.IntN(24), r.IntN(60)) + pick(r, "", ":07", ":59."+digits(r, 9), ":00."+digits(r, 6)+"5")
}

func randomDate(r *rand.Rand) string {
	return fmt.Sprintf("%04d-%02d-%02d", []int{1971 + r.IntN(120), 1971 + r.IntN(120), r.IntN(10000)}[r.IntN(3)], 1+r.IntN(12), 1+r.IntN(31))
}

func randomMoment(offsets ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return randomDate(r) + pick(r, " ", "T") + randomClock(r) + pick(r, offsets...)
	}
}

// aroundTransitions returns the half hours near each change of a zone's offset.
func aroundTransitions(zone string) (trials []trial) {
	location, _ := time.LoadLocation(zone)
	for at := time.Date(2010, 1, 1, 0, 0, 0, 0, location); at.Year() < 2014; {
		if _, at = at.ZoneBounds(); at.IsZero() {
			break
		}
		wall, _ := time.Parse(time.DateTime, at.Format(time.DateTime))
		for step := -5; step <= 5; step++ {
			trials = append(trials, same(wall.Add(time.Duration(step)*30*time.Minute).Format(time.DateTime))...)
		}
	}
	return trials
}

var (
	integerEdges = same("0", "-0", "+7", " 12 ", "007", "32767", "32768", "-32768", "-32769", "2147483647", "2147483648", "-2147483648",
		"-2147483649", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "18446744073709551617",
		"0x1F", "0b11", "1_000", "NaN", "abc", "-", "--1", "1--", "(1", "1 2", "true", "4.6", "1e-1", "1e999999999")
	decimalEdges = same("0", "-0", "0.000", "-0.004", "0.005", ".5", "5.", ".", "1e", "1e+", "1e5", "1.50e1", "1e-5", "0e5", "10000", "0.0001", "99999999.995",
		"99999999.994", "NaN", "nan", "Infinity", "-inf", "0x1F", "1_0.5", "89440000000000000011", "7.123456789012345678", "9999999999999999999",
		"1e19", "1e-19", "1e39", "1e-46", "1e-40", "1e309", "1e-320", "1e-400", "1e200000", " 1.5 ", "1.2.3", "five", "0."+strings.Repeat("0", 40))
	textEdges = same("", " ", "a", "abc", "abcd", "abc   ", "ab  c", "é", "ééé", "éééé", "ééé ", "\\N", "a\nb", "😀😀😀")
	dateEdges = same("2024-02-29", "2023-02-29", "1900-02-29", "2000-02-29", "0001-01-01", "0000-01-01", "9999-12-31", "10000-01-01", "2024-13-01",
		"2024-1-5", "2024/01/05", "2024.01.05", "20240131", "January 8, 1999", "Jan 8 1999", "8 jan 1999", "08-Jan-1999", "31 Feb 2024", "1999-Jan-08",
		"J2451187", "epoch", "infinity", "-infinity", "0001-02-29 BC", "2024-01-31 24:00", "2024-01-31 23:59:60", "2024-01-31 25:00",
		"2024-01-31 12:30 AM", "2024-01-31 12:30 pm", "2024-01-31 0:30 PM", "2024-01-31 13:30 PM", "2024-01-31 1:05:06.5 PM", " 2024-01-31 ", "2024-01-31 10:61",
		"1999-12-31 23:59:59.5", "1999-12-31 23:59:59.9999995", "1969-12-31 23:59:59.25", "2024-01-31 10:00:00.", "soon", "2024-01-31T", "Wed Jan 31 10:00:00 2024",
		"15-Jan-24", "15JAN24", "15/Jan/2024", "5 Sept 2024", "Jan 15 24", "31-Feb-24", "Wednesday, January 31, 2024", "Wed, 31 Jan 2024 10:00:00", "45964")
	offsetEdges = same("2024-01-31T10:00:00Z", "2024-01-31 10:00 UTC", "2024-01-31 10:00+15:59", "2024-01-31 10:00+16", "2024-01-31 10:00-0530", "2024-01-31 10:00+530",
		"2024-01-31 10:00+05:30:15", "2024-01-31 10:00 +2", "2024-01-31 10:00+05:60", "2024-01-31 10:00 PST", "2024-01-31 10:00 Asia/Tokyo", "0001-01-01 00:00+05",
		"2024-01-31 10:00 PM +02", "January 8 04:05:06 1999 PST")
	jsonEdges = same(`{}`, ` [1, 2.50, "é"] `, `{"a":1,"a":2}`, `"\ud83d\ude00"`, `"\\u0000"`, `89440000000000000011`, `1e400`, `1e200000`, `1e-20000`,
		`["1e200000"]`, `{a:1}`, `[1,]`, `01`, `NaN`, `true`, `null`, `1 2`, "\"a\tb\"", strings.Repeat("[", 1500)+strings.Repeat("]", 1500))
)

func TestEncodersStoreWhatTheServersParserStores(t *testing.T) {
	t.Parallel()
	join := func(lists ...[]trial) (all []trial) {
		for _, list := range lists {
			all = append(all, list...)
		}
		return all
	}
	integers := join(integerEdges, random(200, randomInteger), []trial{
		{"- 1", "-1"}, {"1-", "-1"}, {"(7)", "-7"}, {"12.0", "12"}, {"1.2e1", "12"}, {"-12.000000000000000000000", "-12"}, {"9223372036854775807.0", "9223372036854775807"},
	})
	decimals := join(decimalEdges, random(600, randomDecimal))
	walls := join(dateEdges, random(400, randomMoment("")))
	walls = append(walls, []trial{
		{"4 févr. 2024", "2024-02-04"}, {"3. März 2021 18.00.00", "2021-03-03 18:00"}, {"03-déc-25, 10:00", "2025-12-03 10:00"}, {"30 février 2024", "2024-02-30"},
		{"2019.04.19.", "2019-04-19"}, {"2021-01", "2021-01-01"}, {"Jan 31, 2024, 4:28\u202fPM", "2024-01-31 16:28"}, {"Jan. 8, 2024", "2024-01-08"},
	}...)
	eastward := []trial{{"2024-01-31 10:00 GMT+1", "2024-01-31 10:00+01"}, {"Wed Jan 31 10:00 2024 UTC-05:30", "2024-01-31 10:00-05:30"}}
	instants := join(walls, eastward, offsetEdges, random(300, randomMoment("Z", "+02", "-03:30", " +0545")))
	clocks := join(same("24:00", "23:59:60", "23:59:59.9999999", "4:05 PM", "12:00 AM", "040506", "allballs", "10:00+02", "25:00", "10:5", "x"), random(300, randomClock))
	cases := []struct {
		typ, zone string
		trials    []trial
	}{
		{"boolean", "", same("t", "TRUE", "tr", "truee", "y", "no", "on", "o", "of", "OFF", "1", "0", "2", " f ", "10")},
		{"smallint", "", integers}, {"integer", "", integers}, {"bigint", "", integers},
		{"real", "", join(decimals, random(100, randomFloat))}, {"float8", "", join(decimals, random(300, randomFloat))},
		{"numeric", "", decimals}, {"numeric(10,2)", "", decimals}, {"numeric(5)", "", decimals}, {"numeric(7,7)", "", decimals}, {"numeric(30,9)", "", decimals},
		{"text", "", textEdges}, {"varchar(3)", "", textEdges}, {"char(3)", "", textEdges}, {"bpchar", "", textEdges}, {"citext", "", textEdges}, {"name", "", textEdges},
		{"bytea", "", same(`\x`, `\xDEADbeef`, `\xde ad`, `\xd`, `\xzz`, `abc`, `a\\b\001`, `a\b`, " ")},
		{"uuid", "", same("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "{a0eebc99-9c0b4ef8-bb6d6bb9-bd380a11}", "a0eebc99", "g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")},
		{"mood", "", same("sad", "Sad", " sad", "", "so, so")},
		{"date", "", join(instants, same("1999.008"), random(300, randomDate))},
		{"time", "", clocks}, {"time(2)", "", clocks},
		{"timestamp", "", walls}, {"timestamp(0)", "", walls}, {"timestamptz", "UTC", instants}, {"timestamptz(3)", "Asia/Kolkata", instants},
		{"timestamptz", "America/New_York", join(instants, aroundTransitions("America/New_York"))},
		{"timestamptz", "Europe/Dublin", aroundTransitions("Europe/Dublin")},
		{"timestamptz", "Australia/Lord_Howe", aroundTransitions("Australia/Lord_Howe")},
		{"timestamptz", "Pacific/Apia", join(aroundTransitions("Pacific/Apia"), same("2011-12-30 12:00"))},
		{"json", "", jsonEdges}, {"jsonb", "", join(jsonEdges, same(`"\u0000"`, `{"\u0000":1}`, `"\ud83d"`, `"\ude00\ud83d"`, `"\ud83dx"`))},
		{"integer[]", "", []trial{{"[]", "{}"}, {"[1,null,3.0]", "{1,NULL,3}"}, {"[[1,2],[3,4.0]]", "{{1,2},{3,4}}"}, {"[[1],[3,4]]", "{{1},{3,4}}"}, {`["x"]`, "{x}"}, {"{1,2}", "{1,2}"}, {"[0:1]={1,2}", "[0:1]={1,2}"}}},
		{"varchar(3)[]", "", []trial{{`["a\"b","","NULL"]`, `{"a\"b","","NULL"}`}, {`[["a\\","{"]]`, `{{"a\\","{"}}`}, {`["a",null]`, "{a,NULL}"}, {"{abcd}", "{abcd}"}}},
		{"numeric(4,1)[]", "", []trial{{`[1.25,"NaN"]`, "{1.25,NaN}"}, {`[1.25]`, "{1.25}"}}},
		{"timestamptz[]", "Asia/Tokyo", []trial{{`[1609459200,"2024-01-31 10:00","infinity"]`, `{2021-01-01 00:00Z,2024-01-31 10:00,infinity}`}}},
		{"date[]", "", []trial{{`["31/01/2024","epoch"]`, `{2024-01-31,epoch}`}}},
		{"mood[]", "", []trial{{`["sad","so, so"]`, `{sad,"so, so"}`}, {`["glad"]`, "{glad}"}}},
		{"positive[]", "", []trial{{`[1,2]`, `{1,2}`}}},
		{"json[]", "", []trial{{`[{"a": 1},[2],"x"]`, `{"{\"a\": 1}",[2],"\"x\""}`}}},
		{"box[]", "", []trial{{`["(1,1),(0,0)","(2,2),(0,0)"]`, `{(1,1),(0,0);(2,2),(0,0)}`}}},
		{"interval(0)", "", same("1 day 2:03:04.6", "P1Y", "long")}, {"bit(3)", "", same("101", "1010", "1")},
		{"int4range", "", same("[1,5]", "[5,1]")}, {"hstore", "", same("b=>1, a=>2", "a=>")},
	}
	db := pgtest.New(t, `
		CREATE EXTENSION citext; CREATE EXTENSION hstore;
		CREATE TYPE mood AS ENUM ('sad', '', 'so, so');
		CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		CREATE PROCEDURE store(target text, texts text[]) LANGUAGE plpgsql AS $$ BEGIN
			FOR n IN 1..cardinality(texts) LOOP
				BEGIN EXECUTE format('INSERT INTO %s VALUES (%s, %L)', target, n - 1, texts[n]);
				EXCEPTION WHEN OTHERS THEN END;
			END LOOP;
		END $$`)
	for i, c := range cases {
		t.Run(c.typ+" "+c.zone, func(t *testing.T) {
			table := fmt.Sprintf("t%d", i)
			db.Exec(t, fmt.Sprintf("CREATE TABLE %s (n int, v %s)", table, c.typ))
			rules, _ := NewRules(".", "", "", c.zone)
			p := Parser{Session: session.OnPool(db.Pool), Rules: rules}
			typ, want := stored(t, p, table, c.trials)
			ourselves := 0
			for n, trial := range c.trials {
				got, pending := convertFully(t, p, typ, trial.ours)
				if !pending {
					ourselves++
				}
				if w, accepted := want[n]; accepted != (got.Err == nil) || accepted && !bytes.Equal(got.Value, w) {
					t.Errorf("%.60q: got %.40x, %v; the server stores %.40x (accepted: %v)", trial.ours, got.Value, got.Err, w, accepted)
				}
			}
			if len(c.trials) > 100 && ourselves < len(c.trials)/3 {
				t.Errorf("only %d of %d values were converted without the server", ourselves, len(c.trials))
			}
		})
	}
}

// stored has the server store each trial, and returns the values that it took.
func stored(t *testing.T, p Parser, table string, trials []trial) (typ *catalog.Type, values map[int][]byte) {
	t.Helper()
	texts := make([]string, len(trials))
	for i, trial := range trials {
		texts[i] = trial.servers
	}
	values = map[int][]byte{}
	err := p.Session.Peek(t.Context(), func(tx *session.Tx) error {
		loaded, err := catalog.Load(t.Context(), tx, table)
		if err != nil {
			return err
		}
		typ = loaded.Column("v").Type
		if err := tx.Script(t.Context(), p.Rules.SetupSQL()); err != nil {
			return err
		}
		if _, err := tx.Exec(t.Context(), "CALL store($1, $2::text[])", table, texts); err != nil {
			return err
		}
		_, err = tx.Binary(t.Context(), "SELECT n, v FROM "+table, nil, func(row [][]byte) {
			values[int(signedInteger(row[0]))] = bytes.Clone(row[1])
		})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return typ, values
}

func convertFully(t *testing.T, p Parser, typ *catalog.Type, text string) (a Result, pending bool) {
	t.Helper()
	value, err := NewEncoder(typ, p.Rules).AppendAlone(nil, record.Value{Kind: record.Cell, Data: []byte(text)})
	switch {
	case errors.Is(err, ErrPending):
		results, err := p.Parse(t.Context(), typ, [][]byte{value})
		if err != nil {
			t.Fatal(err)
		}
		return results[0], true
	case errors.As(err, &a.Err):
	case err != nil:
		t.Fatalf("%q: %v", text, err)
	case typ.OID == pgtype.JSONBOID: // which the server must accept, and then rewrites
		err := p.Session.Peek(t.Context(), func(tx *session.Tx) error {
			_, err := tx.Binary(t.Context(), "SELECT $1", []session.Param{{OID: typ.OID, Data: value}}, func(row [][]byte) { a.Value = bytes.Clone(row[0]) })
			return err
		})
		if err != nil {
			t.Errorf("%.60q: the server refuses what we passed: %v", text, err)
		}
	default:
		a.Value = value
	}
	return a, false
}

func TestParserBlamesOnlyTheBadValues(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.New(t, ""))
	rules, _ := NewRules("", "", "", "")
	inet := &catalog.Type{OID: pgtype.InetOID, Mod: -1, SQL: "inet", Bare: "inet", Binary: true}
	texts := make([][]byte, 5000)
	for i := range texts {
		if texts[i] = fmt.Appendf(nil, "10.0.%d.%d", i/256, i%256); i%1000 < 2 {
			texts[i] = []byte("nowhere")
		}
	}

	results, err := Parser{Session: session.OnPool(proxy.DB.Pool), Rules: rules}.Parse(t.Context(), inet, texts)
	if err != nil {
		t.Fatal(err)
	}
	for i, a := range results {
		if bad := i%1000 < 2; bad != (a.Err != nil) || !bad && a.Value[7] != byte(i) {
			t.Fatalf("result %d = %x, %v", i, a.Value, a.Err)
		}
	}
	if trips := proxy.RoundTrips(); trips > 100 {
		t.Errorf("10 bad values took %d round trips", trips)
	}
}
