package shape

import (
	"strings"
	"testing"
)

// lines returns a file with a header, and one row for each value.
func lines(header string, values ...string) string { return header + "\n" + strings.Join(values, "\n") }

func TestNoSingleValueDecidesTheOrderOfDates(t *testing.T) {
	const table = "d date"
	dayFirst := Options{ColumnDateOrder: cols{"d": "dmy"}}
	check(t, "", []example{
		{name: "odd one first", table: table, input: lines("d", "11/25/2025", "01/11/2025", "14/11/2025", "15/11/2025"), opts: Options{Rejects: "kept"},
			want: `error f1:3: column "d": "01/11/2025"…2 values with the day first ("14/11/2025" on line 4) and 1 value with the month first ("11/25/2025" on line 2)…--date-order d=dmy…`},
		{name: "odd one last", table: table, input: lines("d", "14/11/2025", "01/11/2025", "11/25/2025"), want: "error f1:3:…line 2…line 4…"},
		{name: "ambiguous one last", table: table, input: lines("d", "14/11/2025", "11/25/2025", "01/11/2025"), want: "error f1:4:…"},
		{name: "odd one in a bad row", table: "n int, d date", input: lines("n,d", "1,14/11/2025", "2,01/11/2025", "x,11/25/2025"), want: "error f1:3:…"},
		{name: "short years", table: table, input: lines("d", "14/11/25", "01/11/25", "11/25/25"), want: "error f1:2:…day first…month first…"},
		{name: "JSON", table: table, input: `[{"d":"14/11/2025"},{"d":"01/11/2025"},{"x":1},{"d":"11/25/2025"}]`, want: "error …day first…month first…"},
		{name: "JSON arrays", table: "d date[]", input: `[{"d":["01/11/2025"]},{"d":[null,"14/11/2025"]}]`, want: "{2025-11-01}; {NULL,2025-11-14}"},
		{name: "created", input: lines("d", "14/11/2025", "01/11/2025", "11/25/2025"), want: `error f1:3: column "d"…day first…month first…`},
		{name: "settled", table: table, input: lines("d", "11/25/2025", "01/11/2025"), opts: dayFirst, want: `2025-11-01; bad f1:2:…"11/25/2025"…`},
		{name: "outvoted", table: table, input: lines("d", "11/25/2025", "14/11/2025", "15/11/2025"), want: "2025-11-14; 2025-11-15; bad f1:2:…"},
		{name: "lone among semicolons", table: "n int, d date", input: lines("n;d", "1;03/11/2025", "2;04/13/2025", "3;04/13/2025"), want: `error f1:2:…only "04/13/2025" on line 3 shows the month first…`},
		{name: "lone beside commas", table: "n numeric, d date", input: lines("n|d", "1|03/11/2025", "2|04/13/2025", "2,5|"), want: "error f1:2:…only…"},
		{name: "lone with points", table: table, input: lines("d", "03.11.2025", "04.13.2025"), want: "error f1:2:…only…"},
		{name: "lone year first", table: table, input: lines("d", "13/01/24", "31/02/24"), want: `error f1:2:…only "31/02/24"…year first…`},
		{name: "two among semicolons", table: "n int, d date", input: lines("n;d", "1;03/11/2025", "2;04/13/2025", "3;04/14/2025"), want: "1|2025-03-11; 2|2025-04-13; 3|2025-04-14"},
		{name: "one among commas", table: "n int, d date", input: lines("n,d", "1,03/11/2025", "2,04/13/2025"), want: "1|2025-03-11; 2|2025-04-13"},
		{name: "each column its own", table: "a date, b date, c date", input: lines("a,b,C", "03/11/2025,03/11/2025,03/11/2025 24:00"),
			opts: Options{DateOrder: "mdy", ColumnDateOrder: cols{"A": "dmy", "c": "dmy"}}, want: "2025-11-03|2025-03-11|2025-11-03"},
		{name: "by its field", table: "a date", input: lines("Sent On", "03/11/2025"), opts: Options{Map: cols{"a": "Sent On"}, ColumnDateOrder: cols{"sent_on": "dmy"}}, want: "2025-11-03"},
		{name: "in a literal", table: "d daterange", input: lines("n;d", "1;[03/11/2025,)"), opts: Options{ColumnDateOrder: cols{"d": "dmy"}, Ignore: []string{"n"}}, want: "[2025-11-03,)"},
		{name: "no such column", table: table, input: "d\n", opts: Options{ColumnDateOrder: cols{"day": "dmy"}}, want: `error …no column "day"…`},
		{name: "no such order", table: table, input: "d\n", opts: Options{ColumnDateOrder: cols{"d": "dym"}}, want: `error --date-order "dym"…`},
	})
}

func TestNoSingleValueDecidesTheDecimalMark(t *testing.T) {
	const table = "id int, n numeric"
	check(t, "", []example{
		{name: "one point", table: table, input: lines("id;n", "1;1,250", "2;2.5", "3;3,125"), want: `error f1:2: column "n": "1,250"…"2.5" on line 3…--decimal 'n=,' reads it as 1.250, and --decimal 'n=.' as 1250)`},
		{name: "one point first", table: table, input: lines("id;n", "1;2.5", "2;2.75", "3;3,125"), want: "error f1:4:…"},
		{name: "settled", table: table, input: lines("id;n", "1;1,250", "2;2.5"), opts: Options{ColumnDecimal: cols{"n": ","}}, want: "1|1.250; bad f1:3:…"},
		{name: "commas do group", table: table, input: lines("id;n", "1;1,250", "2;1,250.5"), want: "1|1250; 2|1250.5"},
		{name: "a point among commas", table: table, input: lines("id,n", `1,"1,250"`, "2,2.5"), want: "1|1250; 2|2.5"},
		{name: "one comma", table: table, input: lines("id,n", "1,1.250", `2,"2,5"`, "3,3.125"), want: `error f1:2:…only "2,5" on line 3…`},
		{name: "both marks", table: table, input: lines("id|n", "1|2.5", "2|3.5", "3|1.250", "4|4,5"), want: `error f1:4:…2 values with a decimal point ("2.5" on line 2) and 1 value with a decimal comma ("4,5" on line 5)…`},
		{name: "outvoted", table: table, input: lines("id;n", "1;2.5", "2;3,5", "3;4,5"), want: "2|3.5; 3|4.5; bad f1:2:…"},
		{name: "outvoted in a new table", input: lines("id;n", "1;3,5", "2;2.5", "3;4,5"), want: "id int4, n numeric; 1|3.5; 3|4.5; bad f1:3:…"},
		{name: "points for thousands", table: table, input: lines("id,n", "1,12.000", "2,850", "3,3.000"), want: `error f1:2: column "n": "12.000"…--decimal 'n=,' reads it as 12000…`},
		{name: "the whole number first", table: "n int", input: lines("n", "850", "3.120"), want: "error f1:3:…"},
		{name: "points for thousands in JSON", table: "n int", input: `[{"n":"12.000"},{"n":850}]`, want: "error …--decimal…"},
		{name: "points for thousands in a new table", input: lines("id,n", "1,12.000", "2,850"), want: "error f1:2:…--decimal…"},
		{name: "settled in a new table", input: lines("id,Head Count", "1,12.000", "2,850"), opts: Options{ColumnDecimal: cols{"head_count": ","}}, want: "id int4, head_count int4; 1|12000; 2|850"},
		{name: "none ends in 0", table: table, input: lines("id,n", "1,12.125", "2,850"), want: "1|12.125; 2|850"},
		{name: "a point is proved", table: table, input: lines("id,n", "1,12.000", "2,850", "3,0.500"), want: "1|12.000; 2|850; 3|0.500"},
		{name: "each column its own", table: "a numeric, b int", input: lines("a;b", "1,250;3,000"), opts: Options{ColumnDecimal: cols{"a": ",", "b": "."}}, want: "1.250|3000"},
		{name: "one answer leaves the other open", table: "a numeric, b int", input: lines("a;b", "1,250;3,000"), opts: Options{ColumnDecimal: cols{"a": ","}}, want: `error f1:2: column "b"…`},
		{name: "lists", input: lines("choices,score", `"1,2",4.5`, "3,3", `"1,10",1`), want: "choices text, score numeric; 1,2|4.5; 3|3; 1,10|1"},
		{name: "lists overruled", input: lines("n,score", `"1,2",4.5`), opts: Options{ColumnDecimal: cols{"n": ","}}, want: "n numeric, score numeric; 1.2|4.5"},
		{name: "no lists", input: lines("n;version", "1,2;4.5", "1,05;4.6"), want: "n numeric, version numeric; 1.2|4.5; 1.05|4.6"},
	})
}

func TestNumbersAreReadAsBanksAndSpreadsheetsWriteThem(t *testing.T) {
	const barcodes = "ean\n4.00638E+12\n5901234123457\n1.2e1\n1e15\n1.5E+3\n4.006381333931E+12"
	const lost = `bad f1:2: column "ean": "4.00638E+12" has lost its last digits…`
	check(t, "", []example{
		{name: "signs", table: "v numeric", input: lines("v", "$400.00", "($30.00)", "$(12.34)", "(123.45)", "5.00-", `"+ £1,100.00"`, "−7.5", "- 2.5 €", "(8.5) €", "9.5 €-"),
			want: "400.00; -30.00; -12.34; -123.45; -5.00; 1100.00; -7.5; -2.5; -8.5; -9.5"},
		{name: "signs with commas", table: "n int, v money", input: lines("n;v", "(1.200);(1 234,50 €)", "1.200.000-;5,00-"), want: "-1200|-$1,234.50; -1200000|-$5.00"},
		{name: "no signs", table: "n int, v numeric", input: lines("n;v", "1;5,-", "2;(-5)", "3;(5", "4;5)", "5;-5-", "6;$5%"), want: "bad f1:2:…; bad f1:3:…; bad f1:4:…; bad f1:5:…; bad f1:6:…; bad f1:7:…"},
		{name: "percent", table: "v numeric", input: lines("v", "12.5%"), opts: Options{Rejects: "kept"}, want: `error f1:2: column "v": "12.5%"…--percent fraction…--percent number…`},
		{name: "fraction", table: "a numeric, b real", input: lines("a;b", "12.5%;12,5 %", "-3.25%;(50%)", "0.3;1"), opts: Options{Percent: "fraction"}, want: "0.125|0.125; -0.0325|-0.5; 0.3|1"},
		{name: "number", table: "a numeric, b int, s text", input: lines("a,b,s", "12.5%,+3%,5%"), opts: Options{Percent: "number"}, want: "12.5|3|5%"},
		{name: "no such unit", table: "v numeric", input: "v\n", opts: Options{Percent: "yes"}, want: "error --percent is fraction or number…"},
		{name: "barcodes", table: "ean bigint", input: barcodes, want: "5901234123457; 12; 1000000000000000; 1500; 4006381333931; " + lost},
		{name: "barcodes in French", table: "id int, ean bigint", input: lines("id;ean", "1;1,23457E+11", "2;4E+12", "3;4.00638e12"), want: "bad f1:2:…lost…; bad f1:3:…lost…; bad f1:4:…lost…"},
		{name: "barcodes as a text key", table: "ean text", input: lines("ean", "4.00638E+12", "12E34"), opts: Options{Key: []string{"ean"}}, want: "12E34; " + lost},
		{name: "barcodes as a numeric key", table: "ean numeric", input: lines("ean", "4.00638E+12"), opts: Options{Key: []string{"ean"}}, want: lost},
		{name: "barcodes in a new table", input: lines("ean", "4.00638E+12", "5901234123457"), want: "ean int8; 5901234123457; " + lost},
		{name: "measures", input: lines("n", "4.00638E+12", "17"), want: "n numeric; 4006380000000; 17"},
	})
}

func TestDatesAndBooleansAreReadInTheirOwnLanguage(t *testing.T) {
	check(t, "", []example{
		{name: "months", table: "v date", input: lines("v", "4 févr. 2024", "03-déc-25", "3. März 2021", "5 de enero de 2024", "16 Oktober 2019", "1er AOÛT 2020", "1 fevrier 2020",
			"lundi 4 mars 2024", "7 maggio 2022", "9 mrt. 2023", "2 października 2021 r.", "2019. ápr. 19.", "8 de março de 2020", "5 января 2024 г.", "15-Jan-24"),
			want: "2024-02-04; 2025-12-03; 2021-03-03; 2024-01-05; 2019-10-16; 2020-08-01; 2020-02-01; 2024-03-04; 2022-05-07; 2023-03-09; 2021-10-02; 2019-04-19; 2020-03-08; 2024-01-05; 2024-01-15"},
		{name: "year first", table: "v date", input: lines("v", "03-déc-25", "03-Dec-25"), opts: Options{DateOrder: "ymd"}, want: "2003-12-25; 2003-12-25"},
		{name: "a server with the year first", table: "SET LOCAL DateStyle = 'ISO, YMD'; CREATE TABLE t (v date)", input: lines("v", "15-Jan-24"), want: "2024-01-15"},
		{name: "no such day", table: "v date", input: lines("v", "30 février 2024", "4 brumaire 2024", "2021-13"), want: "bad f1:2:…; bad f1:3:…; bad f1:4:…"},
		{name: "spellings", table: "v timestamptz", opts: Options{Timezone: "UTC"},
			input: lines("v", "2019.04.19.", "2021-01", "19. 4. 2019", "1/31/2023 4:28\u202fPM", "2024/01/15 2:05:11 PM GMT+1"),
			want:  "2019-04-19 00:00:00+00; 2021-01-01 00:00:00+00; 2019-04-19 00:00:00+00; 2023-01-31 16:28:00+00; 2024-01-15 13:05:11+00"},
		{name: "times", table: "v time", input: lines("v", "18.00.00", "4:28\u202fPM", "12:05\u00a0am"), want: "18:00:00; 16:28:00; 00:05:00"},
		{name: "offsets", table: "a timetz, b tstzrange", input: lines("a;b", "10:00 GMT+1;[2024-01-31 10:00 UTC-2,)"), want: `10:00:00+01|["2024-01-31 12:00:00+00",)`},
		{name: "words", table: "v boolean", input: lines("v", "VRAI", "FAUX", "WAHR", "FALSCH", "Oui", "Nein", "sí", "NÃO", "onwaar", "peut-être"), want: "t; f; t; f; t; f; t; f; f; bad f1:11:…"},
		{name: "words in an array", table: "v boolean[]", input: `{"v":[["oui"],["non"]]}`, want: "{{t},{f}}"},
	})
}

func TestTimesAreNotTakenForOthers(t *testing.T) {
	const table = "at timestamptz"
	in := func(zone string) Options { return Options{Timezone: zone} }
	check(t, "", []example{
		{name: "date and hour", table: "at timestamp", input: lines("at", "2024013112", "2024013113", "2024013125"), want: `error f1:2: column "at": "2024013112"…--date-order at=ymd…--epoch s…`},
		{name: "as a date", table: "at timestamp", input: lines("at", "2024013112", "2024013113", "2024013125"), opts: Options{ColumnDateOrder: cols{"at": "ymd"}}, want: "2024-01-31 12:00:00; 2024-01-31 13:00:00; bad f1:4:…"},
		{name: "as a Unix time", table: "at timestamp", input: lines("at", "2024013112"), opts: Options{Epoch: "s"}, want: "2034-02-20 01:…"},
		{name: "among Unix times", table: "at timestamp", input: `[{"at":2024013112},{"at":1706011512}]`, want: "2034-02-20 01:…; 2024-01-23 12:05:12"},
		{name: "count of days", table: "d date", input: lines("d", "45964", "45964.125"), want: `bad f1:2: column "d": "45964"…count of days…2025-11-03…; bad f1:3:…count of days…`},
		{name: "India", table: table, input: lines("at", "2024-03-05 09:00:00 IST", "Tue Mar 5 09:00:00 IST 2024"), opts: in("Asia/Kolkata"), want: "2024-03-05 03:30:00+00; 2024-03-05 03:30:00+00"},
		{name: "China", table: "at timestamp", input: lines("at", "2024-03-05 09:00:00 CST", "2024-03-05 09:00:00 EST"), opts: in("Asia/Shanghai"), want: "2024-03-05 09:00:00; 2024-03-05 22:00:00"},
		{name: "Chicago", table: table, input: lines("at", "2024-07-05 09:00 CST", "2024-07-05 09:00 CDT"), opts: in("America/Chicago"), want: "2024-07-05 15:00:00+00; 2024-07-05 14:00:00+00"},
		{name: "Ireland", table: table, input: lines("at", "2024-07-05 09:00 IST"), opts: in("Europe/Dublin"), want: "2024-07-05 08:00:00+00"},
		{name: "Manila", table: table, input: lines("at", "2024-07-05 09:00 PST"), opts: in("Asia/Manila"), want: "2024-07-05 01:00:00+00"},
		{name: "a zone without letters", table: table, input: lines("at", "2024-07-05 09:00 BST"), opts: in("Asia/Dhaka"), want: "2024-07-05 03:00:00+00"},
		{name: "no zone", table: table, input: lines("at", "2024-03-05 09:00:00 IST"), opts: Options{Rejects: "kept"}, want: `error f1:2: column "at": IST…--timezone Asia/Kolkata…`},
		{name: "another zone", table: table, input: lines("at", "2024-03-05 09:00:00 CST"), opts: in("America/New_York"), want: "error …--timezone America/Chicago…"},
		{name: "a date needs none", table: "d date", input: lines("d", "2024-03-05 09:00:00 IST"), want: "2024-03-05"},
	})
}

func TestCastsAndComputedTextsAreReadAsColumnsAre(t *testing.T) {
	computing := func(sql string) Options { return Options{Compute: cols{"v": sql}} }
	const prices, days = "id;price\n1;1.234\n2;2,5", "d\n04/07/2022\n31/01/2024"
	check(t, "CREATE DOMAIN euros AS numeric; CREATE TABLE other (price text); INSERT INTO other VALUES ('7.5')", []example{
		{name: "by the flag", table: "v int", input: "price\n1.234", opts: Options{Decimal: ",", Compute: cols{"v": "price::numeric*100"}}, want: "123400"},
		{name: "by the field's flag", table: "v int", input: "price\n1.234", opts: Options{ColumnDecimal: cols{"price": ","}, Compute: cols{"v": "price::numeric*100"}}, want: "123400"},
		{name: "by proof", table: "id int, v text", input: prices, opts: computing(`concat_ws(' ', price, CAST(price AS numeric(6,1)), (price)::euros, "price" :: double precision, 'é price::numeric')`),
			want: "1|1.234 1234.0 1234 1234 é price::numeric; 2|2,5 2.5 2.5 2.5 é price::numeric"},
		{name: "dates", table: "v date", input: days, opts: computing("d::date+30"), want: "2022-08-03; 2024-03-01"},
		{name: "dates by a call", table: "v date", input: days, opts: computing("date(d)"), want: "2022-07-04; 2024-01-31"},
		{name: "other spellings", table: "v text", input: "d,b,n,at\n4 févr. 2024,Oui,(3),18.00.00", opts: computing("concat_ws(' ', d::timestamp without time zone, b::bool, n::int, at::time)"), want: "2024-02-04 00:00:00 t -3 18:00:00"},
		{name: "no proof", table: "v date", input: "d\n04/07/2022", opts: computing("d::date+30"), want: `error f1:2: column "v"…--date-order d=dmy…`},
		{name: "against the flag", table: "v numeric", input: "n\n1.5", opts: Options{Decimal: ",", Compute: cols{"v": "n::numeric"}}, want: `bad f1:2:…--compute fails on "1.5": "1.5" does not fit…`},
		{name: "guarded", table: "v numeric", input: "n\nn/a\n5%\n7", opts: computing("CASE WHEN n ~ '^[0-9]+$' THEN n::numeric END"), want: "NULL; NULL; 7"},
		{name: "not the field", table: "id int, v text", input: prices, opts: computing("replace(price, ',', '.')::numeric || ' ' || (SELECT price::numeric FROM other)"), want: "1|1.234 7.5; 2|2.5 7.5"},
		{name: "names are kept", table: "id int, v json", input: prices, opts: computing("(SELECT to_json(r) FROM (SELECT id, price::numeric) AS r)"), want: `1|{"id":"1","price":1234}; 2|{"id":"2","price":2.5}`},
		{name: "text", table: "v date", input: days + "\fd\n04/07/2022\n05/07/2022\n06/07/2022\n01/31/2024", opts: computing("trim(d)"), want: "2022-07-04; 2024-01-31; 2022-04-07; 2022-05-07; 2022-06-07; 2024-01-31"},
		{name: "text from parts", table: "v numeric", input: "a,b\n1,250\n2,5\n3,75", opts: computing("a || ',' || b"), want: "1.250; 2.5; 3.75"},
		{name: "text in conflict", table: "v date", input: days + "\n01/31/2024", opts: Options{Compute: cols{"v": "trim(d)"}, Rejects: "kept"}, want: `error f1:2: column "v"…line 3…line 4…--date-order v=dmy…`},
		{name: "text among semicolons", table: "id int, v int", input: "id;n\n1;12.000", opts: computing("trim(n)"), want: "error f1:2:…--decimal 'v=,'…"},
		{name: "text by the flag", table: "v date", input: "d\n04/07/2022", opts: Options{Compute: cols{"v": "trim(d)"}, ColumnDateOrder: cols{"v": "dmy"}}, want: "2022-07-04"},
	})
}

func TestNullCanBeMeantForOneColumn(t *testing.T) {
	const table, input = "code text, n int", "code,n\nNA,NA\nFR,1\nDE,2"
	check(t, "", []example{
		{name: "hint", table: table, input: input, want: `FR|1; DE|2; bad f1:2: column "n": "NA"…--null n=NA)`},
		{name: "hint for a new table", input: input, want: "error …--null n=NA reads…"},
		{name: "one column", table: table, input: input, opts: Options{Null: []string{"n=NA"}}, want: "NA|NULL; FR|1; DE|2"},
		{name: "in a new table", input: input, opts: Options{Null: []string{"N=NA"}}, want: "code text, n int4; NA|NULL; FR|1; DE|2"},
		{name: "one field", table: "code text, v int", input: input, opts: Options{Null: []string{"n=NA"}, Compute: cols{"v": "n::int"}}, want: "NA|NULL; FR|1; DE|2"},
		{name: "swapped fields", table: "a text, b text", input: "a,b\nNA,NA", opts: Options{Null: []string{"a=NA"}, Map: cols{"a": "b", "b": "a"}}, want: "NULL|NA"},
		{name: "no column", table: table, input: "code,n\nx=y,=NA()", opts: Options{Null: []string{"x=y", "=NA()"}}, want: "NULL|NULL; unknown_column×1: --null x=y…"},
		{name: "line break", table: "n int", input: "n\n\"it's not\r\nknown\"", want: `bad f1:2:…--null 'n=it'\''s not known')`},
		{name: "line break as null", table: "n int", input: "n\n\"not\r\nknown\"", opts: Options{Null: []string{"n=not known"}}, want: "NULL"},
		{name: "as the file has it", table: "d timestamp, n int", input: "d,n\n31/01/2024 25:00,1\n31/01/2024,\\N\n31/01/2024,1\u00a0x",
			want: `bad f1:2: column "d": "31/01/2024 25:00" is not…range: "31/01/2024 25:00"…--null 'd=31/01/2024 25:00'); bad f1:3: column "n": "\N"…--null 'n=\N'); bad f1:4: column "n": "1` + "\u00a0" + `x"…`},
	})
}

func TestCreatedColumnsGetTheTypeThatAcceptsTheirSpelling(t *testing.T) {
	newer := Options{Key: []string{"id"}, Newer: "t"}
	const spellings = "brackets,trailing,share,opens,booked\n10.50,10.50,12%,05:40,15-Jan-24\n(3.25),3.25-,3%,9:00,03-déc-24"
	check(t, "", []example{
		{name: "percent", input: spellings, want: `error f1:2: column "share"…--percent…`},
		{name: "spellings", input: spellings, opts: Options{Percent: "fraction"},
			want: "brackets numeric, trailing numeric, share numeric, opens time, booked date; 10.50|10.50|0.12|05:40:00|2024-01-15; -3.25|-3.25|0.03|09:00:00|2024-12-03"},
		{name: "more spellings", input: "a;b;c;d;e;f;g\nVRAI;2019.04.19.;2021-01;18.00.00;1/31/2023 4:28\u202fPM;2024/01/15 2:05:11 PM GMT+1;Wed, 31 Jan 2024 10:00:00 GMT\nNein;19. 4. 2019;2021-02;09.10.11;;;",
			want: "a bool, b date, c date, d time, e timestamp, f timestamptz, g timestamptz; t|2019-04-19|2021-01-01|18:00:00|2023-01-31 16:28:00|2024-01-15 13:05:11+00|2024-01-31 10:00:00+00; f|2019-04-19|…"},
		{name: "codes", input: "country,season,ratio,version,answer\nNO,2010-11,1:10,10.11.12,yes\nSI,2011-12,1:20,1.10.00,maybe", want: "country text, season text, ratio text, version text, answer text; …"},
		{name: "stray among JSON numbers", input: `[{"n":"n/a"},{"n":2.5},{"n":3}]`, want: `error …"n/a" is a stray word…numeric…--null n=n/a…`},
		{name: "stray in JSON as null", input: `[{"n":"n/a"},{"n":2.5},{"n":""}]`, opts: Options{Null: []string{"n=n/a"}}, want: "n numeric; NULL; 2.5; NULL"},
		{name: "no such day", input: lines("d", "2024-01-30", "2024-02-30", "2024-03-30"), want: `error f1:3:…"2024-02-30" is a stray…date…`},
		{name: "newer of mixed kinds", input: `[{"id":1,"t":1251763200},{"id":2,"t":"1706745600"}]`, opts: newer, want: "id int4, t int4; 1|1251763200; 2|1706745600"},
		{name: "newer in strings", input: `[{"id":1,"t":"0999"},{"id":2,"t":"1000"}]`, opts: newer, want: "id int4, t int4; 1|999; 2|1000"},
		{name: "newer as text", input: lines("id,t", "1,v9", "2,v10"), opts: newer, want: `error column "t": --newer would compare…--type t=text…`},
		{name: "newer as text of one length", input: lines("id,t", "1,v09", "2,v10"), opts: newer, want: "id int4, t text; …"},
	})
}
