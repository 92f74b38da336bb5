package shape

import (
	"strings"
	"testing"
)

func TestFieldsFindTheirColumnsOrStopTheLoad(t *testing.T) {
	long := strings.Repeat("x", 63)
	check(t, "", []example{
		{name: "spellings", table: "order_id int, cooperative text", input: "Coopérative,Order ID\na,1\forderId\n2\fORDER_ID ,COOPERATIVE\n3,c\fORDERID\n4", want: "1|a; 2|NULL; 3|c; 4|NULL"},
		{name: "exact wins", table: `name text`, input: "Name,name\na,b", want: `b; unused_field×1: field "Name"…`},
		{name: "exact wins in each JSON record", table: `name text`, input: `{"Name":"a"}` + "\n" + `{"Name":"x","name":"b"}` + "\n" + `{"Name":"c"}`, want: `a; b; c; unused_field×1: field "Name"…`},
		{name: "repeated", table: "phone text", input: "phone,phone\na,b", want: `error f1:1: fields 1 ("phone") and 2 ("phone") would both fill…`},
		{name: "repeat chosen", table: "phone text", input: "phone,phone\na,b", opts: Options{Map: cols{"phone": "phone_2"}}, want: `b; unused_field…`},
		{name: "alike", table: "fee int", input: "fee$,fee#\n1,2", want: `error …"fee$"…"fee#"…`},
		{name: "long", table: long + " int", input: long + "a," + long + "b\n1,2", want: "error …xa\"…xb\"…"},
		{name: "digits stay apart", table: "id int, q11 int", input: "id,q1_1\n1,2", want: `error …"q1_1"…"q11"…`},
		{name: "unused", table: "id int", input: "id,extra\n1,a\n2,b", want: `1; 2; unused_field×2: field "extra"…`},
		{name: "fifty unused", table: "id int", input: "id" + strings.Repeat(",q", 50) + "\n1" + strings.Repeat(",a", 50), want: `1; unused_field×1: 50 fields fill no column and were left out: "q", "q_2", …"q_20", …`},
		{name: "unused keys", table: "id int", input: `{"id":1,"a":1}` + "\n" + `{"id":2,"b":1,"a":2}`, want: `1; 2; unused_field×2: 2 fields fill no column and were left out: "a", "b"`},
		{name: "globs", table: "id int, tmp text, q1 text", input: "id,tmp,Tmp kg/ha,Q1,q2\n1,a,b,c,d", opts: Options{Ignore: []string{"tmp_*", "q[0-9]"}}, want: "1|a|NULL"},
		{name: "a name is no glob", table: "id int, price_net int", input: "id,Price*,Price net\n1,2,3", opts: Options{Ignore: []string{"price*"}}, want: "1|3"},
		{name: "repeated symbols", input: "no.,%,no.,%\n1,2,3,4", want: "no …, % …, no_2 …, %_2 …; 1|2|3|4"},
		{name: "near miss", table: "id int, email text", input: "id,emial\n1,a", want: `error f1:1: field "emial"…"email"…--map…--ignore…`},
		{name: "near miss ignored", table: "id int, email text", input: "id,emial\n1,a", opts: Options{Ignore: []string{"emial"}}, want: "1|NULL"},
		{name: "numbered is no miss", table: "id int, address2 text", input: "id,address1\n1,a", want: "1|NULL; unused_field…"},
		{name: "JSON near miss", table: "id int, email text", input: `{"id":1}` + "\n" + `{"id":2,"emial":"a"}`, want: `error f1:2: field "emial"…`},
		{name: "JSON miss lifted later", table: "id int, tag text", input: `{"id":1,"tags":2}` + "\n" + `{"id":2,"tag":"a"}`, want: "1|NULL; 2|a; unused_field×1…"},
		{name: "no match", table: "id int", input: "a,b\n1,2", want: "error …--no-header…"},
		{name: "no JSON match", table: "id int", input: `{"a":1}` + "\n" + `{"b":1}`, want: "error …--records…"},
		{name: "absent and null", table: "id int, v int DEFAULT 7", input: "{}\n" + `{"id":1,"v":null}` + "\n" + `{"id":2}`, want: "NULL|7; 1|NULL; 2|7"},
		{name: "generated", table: "id int, twice int GENERATED ALWAYS AS (id*2) STORED", input: "id,twice\n2,9", want: "2|4; generated_column×1…"},
		{name: "required", table: "id int, v int", input: "v\n1", opts: Options{Key: []string{"ID"}}, want: `error …no field for column "id"…--map…`},
		{name: "unknown column", table: "email text", input: "email\na", opts: Options{Key: []string{"emial"}}, want: `error …no column "emial" (did you mean "email"?)`},
		{name: "rejects file", table: "id int, error text", input: "id,_error\n1,why", want: "1|NULL"},
	})
}

func TestEmptyAndNullAreToldApart(t *testing.T) {
	check(t, "", []example{
		{name: "empty", table: "tag text, n int", input: "tag,n,x\n\"\",\"\",1\n,,1", opts: Options{Ignore: []string{"x"}}, want: "|NULL; NULL|NULL"},
		{name: "default", table: "id int, n int NOT NULL DEFAULT 7, s text NOT NULL DEFAULT 'd'", input: "id,n,s\n1,,\n2,\"\",\"\"", want: "1|7|d; 2|7|"},
		{name: "keep empty", table: "id int, s text NOT NULL", input: "id,s\n1,", opts: Options{KeepEmpty: []string{"s"}}, want: "1|"},
		{name: "kept exactly", table: "s text", input: "s\nNA\nnull\n Elm St ", want: "NA; null;  Elm St "},
		{name: "null and trim", table: "s text", input: "s\n NA\n Elm St ", opts: Options{Null: []string{"NA"}, Trim: true}, want: "NULL; Elm St"},
		{name: "numeric null", table: "n numeric, s text", input: "n;s\n-999.0;-999.0\n-999,00;-999\n5;x", opts: Options{Null: []string{"-999"}}, want: "NULL|-999.0; NULL|NULL; 5|x"},
		{name: "NUL", table: "s text, j jsonb", input: `{"s":"a\u0000"}` + "\n" + `{"j":["\u0000"]}` + "\n" + `{"s":"\\u0000","j":["\\u0000"]}`, want: `\u0000|["\\u0000"]; bad f1:1: column "s"…--strip-nul…; bad f1:2: column "j"…--strip-nul…`},
		{name: "strip NUL", table: "s text, j jsonb", input: `{"s":"a\u0000b","j":["\u0000\\u0000"]}`, opts: Options{StripNUL: true}, want: `ab|["\\u0000"]; stripped_nul×2…`},
		{name: "half a pair", table: "j jsonb", input: `{"j":["\ud83d"]}`, want: "bad f1:1:…surrogate…"},
		{name: "footer", table: "id int, n int", input: "id,n\n1,2\nTotal,2", want: `error f1:3: "Total, 2"…--footer 1…`},
		{name: "too long", table: "s varchar(3)", input: "s\nabcd\nabc", want: `abc; bad f1:2: column "s": "abcd"…`},
	})
}

func TestNumbersAreReadByWhatTheirColumnProves(t *testing.T) {
	const table = "id int, n numeric"
	check(t, "", []example{
		{name: "whole", table: "n int", input: "n\n12.0\n1.2e1\n4.6", want: `12; 12; bad f1:4: column "n": "4.6"…`},
		{name: "exact", table: "n numeric, j jsonb", input: `{"n":89440000000000000011,"j":[7.123456789012345678]}`, want: "89440000000000000011|[7.123456789012345678]"},
		{name: "commas", table: table, input: "id;n\n1;3,50\n2;1.234,5\n3;1 234,5\n4;1\u00a0234,5 €\n5;12.000", want: "1|3.50; 2|1234.5; 3|1234.5; 4|1234.5; 5|12000"},
		{name: "points", table: table, input: "id|n\n1|1,234.5\n2|-$74.69\n3|1,234\n4|12,34,567", want: "1|1234.5; 2|-74.69; 3|1234; 4|1234567"},
		{name: "no proof", table: table, input: "id|n\n1|5\n2|1,234", want: `error f1:3: column "n":…"1,234"…--decimal…`},
		{name: "flag", table: table, input: "id|n\n1|1,234", opts: Options{Decimal: ","}, want: "1|1.234"},
		{name: "three decimals", table: table, input: "id,n\n1,12.000\n2,13.500", want: "1|12.000; 2|13.500"},
		{name: "semicolons", table: table, input: "id;n\n1;12.000", want: "error …--decimal…"},
		{name: "beside a comma", table: "a numeric, b numeric", input: "a|b\n12.000|1\n13.000|3,5", want: `error f1:2: column "a"…--decimal…`},
		{name: "late proof", table: table, input: "id|n\n1|12.000\n2|1,234\n3|0,5", want: "1|12000; 2|1.234; 3|0.5"},
		{name: "by column and file", table: "a numeric, b numeric", input: "a|b\n1,234|1,234\n1,5|1,000.5\fa|b\n1,234|1\n1.5|1", want: "1.234|1234; 1.5|1000.5; 1234|1; 1.5|1"},
		{name: "another file proves nothing", table: table, input: "id|n\n1|1,234\fid|n\n2|1,5", want: "error f1:2:…--decimal…"},
		{name: "money", table: "id int, m money", input: "id;m\n1;3,50\n2;1.234\fid|m\n3|$1,000.25\n4|($2.50)", want: "1|$3.50; 2|$1,234.00; 3|$1,000.25; 4|-$2.50"},
		{name: "interval", table: "id int, i interval", input: "id;i\n1;1,5 hours\n2;1 day, 2 hours", want: `2|1 day 02:00:00; bad f1:2: column "i"…comma…`},
		{name: "rejects", table: table, input: "_error,id,n\nwhy,1,1.234", want: "error …--decimal…"},
		{name: "JSON numbers have points", table: table, input: `{"id":1,"n":"1,5"}` + "\n" + `{"id":2,"n":1.234}`, want: "1|1.5; 2|1.234"},
	})
}

func TestDatesAndTimesAreNeverGuessed(t *testing.T) {
	const inTokyo = "SET LOCAL TimeZone = 'Asia/Tokyo'; CREATE TABLE t (v timestamptz)"
	paris := Options{Timezone: "Europe/Paris"}
	check(t, "", []example{
		{name: "day first", table: "v date", input: "v\n04/07/2022\n31.01.2024\n31 Jan 2024", want: "2022-07-04; 2024-01-31; 2024-01-31"},
		{name: "month first", table: "v timestamp", input: "v\n04/07/2022 2:30 PM\n01-31-2024\n04/07/2022 24:00", want: "2022-04-07 14:30:00; 2024-01-31 00:00:00; 2022-04-08 00:00:00"},
		{name: "no proof", table: "v date", input: "v\n05/05/2022\n04/07/2022\n2024-01-31", want: `error f1:3: column "v":…"04/07/2022"…--date-order v=dmy reads it as 2022-07-04, --date-order v=mdy as 2022-04-07)`},
		{name: "rejects prove nothing", table: "v date", input: "_error,v\nwhy,1/13/2024\nwhy,04/07/2024", want: "error f1:3:…--date-order…"},
		{name: "within literals", table: "a date[], r daterange", input: "a;r\n{2022-07-04};[2022-07-04,)\n{04/07/2022};", want: `error f1:3: column "a"…--date-order…`},
		{name: "the server is told", table: "a date[], r daterange, d date, next date", input: "a;r;d;x\n{04/07/2022};[04/07/2022,);040722;04/07/2022",
			opts: Options{DateOrder: "dmy", Compute: cols{"next": "x::date + 1"}}, want: "{2022-07-04}|[2022-07-04,)|2022-07-04|2022-07-05"},
		{name: "named offset", table: "v timestamptz", input: "v\n2024-01-31 10:00 UTC+02:00\n2024-01-31 10:00 GMT+0", want: "2024-01-31 08:00:00+00; 2024-01-31 10:00:00+00"},
		{name: "short years", table: "v date", input: "v\n31/01/24", want: "error …--date-order…"},
		{name: "flag", table: "v date", input: "v\n04/07/22", opts: Options{DateOrder: "ymd"}, want: "2004-07-22"},
		{name: "server's zone", table: inTokyo, input: "v\n2024-01-31 09:00\n1960-01-31 09:00", want: "2024-01-31 00:00:00+00; 1960-01-31 00:00:00+00"},
		{name: "given zone", table: inTokyo, input: "v\n2024-01-31 09:00\nWed Jan 31 09:00 2024", opts: paris, want: "2024-01-31 08:00:00+00; 2024-01-31 08:00:00+00"},
		{name: "given offset", table: inTokyo, input: "v\n2024-01-31 09:00\nWed Jan 31 09:00 2024", opts: Options{Timezone: "+02:00"}, want: "2024-01-31 07:00:00+00; 2024-01-31 07:00:00+00"},
		{name: "offset to UTC", table: "v timestamp", input: "v\n2024-01-31 09:00+02\n2024-01-31 09:00 PST", want: "2024-01-31 07:00:00; 2024-01-31 17:00:00"},
		{name: "offset to zone", table: "v timestamp", input: "v\n2024-01-31 09:00Z\n2024-01-31 09:00 GMT\nSun Mar 31 02:30 2024", opts: paris, want: "2024-01-31 10:00:00; 2024-01-31 10:00:00; 2024-03-31 02:30:00"},
		{name: "unknown zone", table: "v date", input: "v\n2024-01-31", opts: Options{Timezone: "Local"}, want: "error --timezone…"},
		{name: "epochs", table: "v timestamptz", input: `[{"v":1609459200},{"v":"1609459200"},{"v":1609459200.5},{"v":1609459200000},{"v":1609459200000001000}]`,
			want: "2021-01-01 00:00:00+00; 2021-01-01 00:00:00+00; 2021-01-01 00:00:00.5+00; 2021-01-01 00:00:00+00; 2021-01-01 00:00:00.000001+00"},
		{name: "no unit fits", table: "v timestamp", input: "v\n86400", want: `error f1:2: column "v": "86400"…--epoch…`},
		{name: "unit given", table: "v timestamp", input: "v\n-1500", opts: Options{Epoch: "ms"}, want: "1969-12-31 23:59:58.5"},
	})
}

func TestEveryTypeLoadsWithNoSetUp(t *testing.T) {
	check(t, `CREATE EXTENSION ltree; CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN code AS varchar(3)`, []example{
		{name: "nested", table: "a int[], j json, b jsonb, s text", input: `{"a":[1,2],"j":{"x":1},"b":"hi","s":[1,"a"]}`, want: `{1,2}|{"x":1}|"hi"|[1,"a"]`},
		{name: "others", table: "m mood, ms mood[], c code, cs code[], r int4range, i interval, l ltree",
			input: `{"m":"ok","ms":["sad"],"c":"abc","cs":["a"],"r":"[1,3]","i":"90 min","l":"a.b"}`, want: "ok|{sad}|abc|{a}|[1,4)|01:30:00|a.b"},
		{name: "refused by the server", table: "id int, i interval, n inet", input: "id,i,n\n1,1 day,::1\n2,long,::1\n3,2 days,x\n4,long,x\n5,3 days,::2",
			want: `1|1 day|::1; 5|3 days|::2; bad f1:3: column "i": "long"…; bad f1:4: column "n": "x"…; bad f1:5: column "i"…`},
		{name: "bad label", table: "m mood", input: "m\nglad", want: `bad f1:2:…"glad"…sad, ok…`},
	})
}

func TestOptionsFillColumns(t *testing.T) {
	const user = `{"user":{"id":89440000000000000011,"tags":[{"n":"a"},{"n":"b"}]}}` + "\n" + `{"user":{}}` + "\n" + `{"user":null}`
	check(t, "", []example{
		{name: "map", table: "a text, b text", input: "a,b\n1,2", opts: Options{Map: cols{"a": "B", "b": "a"}}, want: "2|1"},
		{name: "map of nothing", table: "a text", input: "mail\n1", opts: Options{Map: cols{"a": "mial"}}, want: `error f1:1: --map a=mial:…did you mean "mail"…`},
		{name: "path never met", table: "a text", input: `{"u":{"id":1}}`, opts: Options{Map: cols{"a": "$.u.idd"}}, want: "NULL; missing_field…"},
		{name: "unlisted fields", table: "a text, b text", input: "a,b,c\n1,2,3\n", opts: Options{Fields: []string{"a"}}, want: "1|NULL"},
		{name: "listed, with no column", table: "a text, b text", input: "a,b,zed\n1,2,3\n", opts: Options{Fields: []string{"a", "zed"}}, want: "1|NULL; unused_field…"},
		{name: "listed, never met", table: "a text, b text", input: `{"a":1,"b":2}`, opts: Options{Fields: []string{"a", "c"}}, want: "1|NULL; missing_field…"},
		{name: "listed, met later", table: "a text, b text", input: `{"a":1,"c":3} {"a":1,"b":2}`, opts: Options{Fields: []string{"a", "b"}, Strict: true}, want: "1|NULL; 1|2"},
		{name: "map never met", table: "a text, b text", input: `{"b":1}`, opts: Options{Map: cols{"a": "c"}}, want: "NULL|1; missing_field…"},
		{name: "paths", table: "id numeric DEFAULT 0, last text, tags text[]", input: user,
			opts: Options{Map: cols{"id": "$.user.id", "last": "$.user.tags[-1].n", "tags": "$.user.tags[*].n"}}, want: "89440000000000000011|b|{a,b}; 0|NULL|{}; NULL|NULL|NULL"},
		{name: "path in a cell", table: "n int", input: "id|j\n1|[4,5]\n2|[4", opts: Options{Map: cols{"n": "$.j[1]"}, Ignore: []string{"id"}}, want: "5; bad f1:3:…not JSON…"},
		{name: "bad path", table: "n int", input: "n\n1", opts: Options{Map: cols{"n": "$.["}}, want: "error --map n=$.[:…"},
		{name: "const", table: "id int, s text, i interval", input: "id\n1\n2", opts: Options{Const: cols{"s": "it's", "i": "1 day"}}, want: "1|it's|1 day; 2|it's|1 day"},
		{name: "bad const", table: "id int, i interval", input: "id\n1", opts: Options{Const: cols{"i": "long"}}, want: `error --const i=long: "long" is not a valid interval…`},
		{name: "two fillers", table: "id int", input: "id\n1", opts: Options{Const: cols{"id": "1"}, Map: cols{"ID": "id"}}, want: "error …both fill…"},
		{name: "compute", table: "name text, cents int, n int", input: "First Name,user,price\nAl,B,1.50\nCy,,x\nDi,E,2",
			opts: Options{Compute: cols{"name": `concat_ws(' ', first_name, "user") -- why`, "cents": "PRICE::numeric * 100", "n": "7"}},
			want: `Al B|150|7; Di E|200|7; bad f1:3: column "cents":…"x"…`},
		{name: "compute does not cut", table: "s varchar(2)", input: "s\na\nab", opts: Options{Compute: cols{"s": "s || '!'"}}, want: "a!; bad f1:3:…too long…"},
		{name: "compute in the zone", table: "v timestamptz", input: "d\n2024-01-31", opts: Options{Timezone: "Asia/Tokyo", Compute: cols{"v": "d::timestamptz"}}, want: "2024-01-30 15:00:00+00"},
		{name: "bad SQL", table: "n int", input: "n\n1", opts: Options{Compute: cols{"n": "n +"}}, want: "error --compute n=n +: syntax error…"},
		{name: "aggregate", table: "n int", input: "n\n1", opts: Options{Compute: cols{"n": "max(n)"}}, want: "error --compute…aggregate…"},
		{name: "unknown field", table: "n int", input: "n\n1", opts: Options{Compute: cols{"n": "m"}}, want: `error f1:1: --compute n=m: the input has no field "m"…`},
	})
}

func TestLookupsFindParentsByTheirCodes(t *testing.T) {
	const table = "n int, coop_id int REFERENCES coop"
	byCode := cols{"coop_id": "coop.code"}
	check(t, `CREATE TABLE coop (id int PRIMARY KEY, code text, region int, name text NOT NULL);
		INSERT INTO coop VALUES (1, 'A', 1, 'a'), (2, 'B', 1, 'b'), (3, 'B', 2, 'c')`, []example{
		{name: "single", table: table, input: "n,coop\n1,A\n2,\n3,Z\n4,B\n5,A", opts: Options{Lookup: byCode},
			want: `1|1; 2|NULL; 5|1; bad f1:4: column "coop_id": no row of public.coop has code "Z"…--create-parents…; bad f1:5:…2 rows of public.coop have code "B"…`},
		{name: "composite", table: table, input: "n,c,region\n1,B,2.0\n2,B,\n3,B,x\n4,B,0xg", opts: Options{Lookup: cols{"coop_id": "public.coop.code:c,region"}},
			want: `1|3; bad f1:3:…part of the key…; bad f1:4:…"x"…; bad f1:5:…"0xg"…`},
		{name: "no field", table: table, input: "n,c\n1,A", opts: Options{Lookup: byCode}, want: `error …no field "coop"…KEY:FIELD…`},
		{name: "no parent", table: table, input: "n\n1", opts: Options{Lookup: cols{"coop_id": "nowhere.code"}}, want: "error --lookup coop_id=nowhere.code:…"},
		{name: "parent needs more", table: table, input: "n,coop\n1,Z", opts: Options{Lookup: byCode, CreateParents: true}, want: `error …no value for column "id"…`},
		{name: "create", table: `CREATE TABLE tag (id serial PRIMARY KEY, code text UNIQUE CHECK (code <> 'x')); INSERT INTO tag (code) VALUES ('old');
			CREATE TABLE t (n int, tag_id int REFERENCES tag)`, input: "n,tag\n1,z\n2,old\nbad,y\n4,a\n5,z", opts: Options{Lookup: cols{"tag_id": "tag.code"}, CreateParents: true},
			want: "1|2; 2|1; 4|3; 5|2; bad f1:4:…; created_parent×2…"},
		{name: "refused parent", table: `CREATE TABLE tag (id serial PRIMARY KEY, code text CHECK (code <> 'x')); CREATE TABLE t (tag_id int)`,
			input: "tag\na\nx\nb", opts: Options{Lookup: cols{"tag_id": "tag.code"}, CreateParents: true}, want: `…; …; bad f1:3:…refuses a new row with code "x"…; created_parent×2…`},
	})
}

func TestCreatedTablesHoldTheirInputExactly(t *testing.T) {
	long := strings.Repeat("x", 63)
	check(t, "", []example{
		{name: "late fraction", input: "n\n" + strings.Repeat("4\n", 500) + "4.6", want: "…n numeric…; 4; 4.6"},
		{name: "codes", input: "ip;phone\n192.168.100.200;612 345 678\n72.217.168.142;699 000 111", want: "…ip text…phone text…192.168.100.200|612 345 678…"},
		{name: "stray with digits", input: "n\n1\n2\n3\n#DIV/0!", want: `error f1:5: column "n": "#DIV/0!" is a stray…`},
		{name: "against the flag", input: "d\n31/01/2024\n1/31/2024", opts: Options{DateOrder: "dmy"}, want: "…d date…2024-01-31; bad f1:3:…"},
		{name: "a row that cannot be read", input: "name,zip\nAda,10001\nSmith, John,02134", want: "error f1:3: 3 fields…"},
		{name: "types", input: "Order ID,zip,big,n,ok,day,at,tz,id,nothing\n1,0042,2147483648,4,TRUE,31/01/2024,2024-01-31,2024-01-31 10:00+02,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,\n2,7,1,4.6,false,,2024-01-31 10:00,,,",
			want: "order_id int4, zip text, big int8, n numeric, ok bool, day date, at timestamp, tz timestamptz, id uuid, nothing text; 1|0042|2147483648|4|t|2024-01-31|2024-01-31 00:00:00|2024-01-31 08:00:00+00|a0ee…; 2|7|1|4.6|f|NULL|…"},
		{name: "not numbers or dates", input: "phone,version,code,nanos,price\n+33612345678,1.2.3,12E3,2024-01-31 10:00:00.123456789,$5\n+33612345679,1.2.4,1E5,,€5", want: "phone text, version text, code text, nanos text, price text; …"},
		{name: "conventions", input: "a;b\n1.234;1,234\n1.234.567;1,5", want: "a int4, b numeric; 1234|1.234; 1234567|1.5"},
		{name: "ambiguous", input: "id,d\n1,04/07/2022", want: `error f1:2: column "d"…--date-order…`},
		{name: "JSON", input: `{"s":"12","m":1,"o":{"a":1},"at":"2024-01-31T10:00:00Z"}` + "\n" + `{"m":"x","late":1.5}`,
			want: `s text, m jsonb, o jsonb, at timestamptz, late numeric; 12|1|{"a": 1}|2024-01-31 10:00:00+00|NULL; NULL|"x"|NULL|NULL|1.5`},
		{name: "stray", input: "id,n\n1,1\n2,n/a\n3,3", want: `error f1:3: column "n": "n/a"…--null…--type…--rejects…`},
		{name: "stray as null", input: "id,n\n1,1\n2,n/a\n3,3", opts: Options{Null: []string{"n/a"}}, want: "id int4, n int4; 1|1; 2|NULL; 3|3"},
		{name: "stray typed", input: "id,n\n1,1\n2,n/a\n3,3", opts: Options{Types: cols{"N": "text"}}, want: "id int4, n text; 1|1; 2|n/a; 3|3"},
		{name: "stray rejected", input: "id,n\n1,1\n2,n/a\n3,3", opts: Options{Rejects: "kept"}, want: "id int4, n int4; 1|1; 3|3; bad f1:3:…"},
		{name: "mostly words", input: "n\n1\na\nb", want: "n text; 1; a; b"},
		{name: "clashing names", input: "phone,phone,fee$,fee#,xmin,%,,Name,name\n1,2,3,4,5,6,7,8,9\ffee#,fee$\n4,3",
			want: "phone int4, phone_2 int4, fee$ int4, fee# int4, xmin_ int4, % int4, column_7 int4, Name int4, name int4; 1|2|3|4|5|6|7|8|9; NULL|NULL|3|4|…"},
		{name: "long names", input: long + "a," + long + "b\n1,2", want: "xxx…_… int4, xxx…_… int4; 1|2"},
		{name: "spellings across files", input: "Order ID\n1\forder_id\n1.5", want: "order_id numeric; 1; 1.5"},
		{name: "options", input: "mail,x,n\na,b,2", opts: Options{Map: cols{"email": "mail"}, Ignore: []string{"x"}, Const: cols{"year": "2024"}, Compute: cols{"twice": "n::int * 2"}, Types: cols{"twice": "int"}},
			want: "email text, n int4, twice int4, year int4; a|2|4|2024"},
		{name: "key", input: "Assignment\na\na", opts: Options{Key: []string{"Assignment"}}, want: "error …t_pkey…"},
		{name: "unknown key", input: "a\n1", opts: Options{Key: []string{"b"}}, want: `error t has no column "b"…`},
		{name: "evolve", table: "a smallint, b int, c int, d int", evolve: true, input: "a,b,c,d,New Field\n40000,2147483648,4.6,12.0,x",
			want: "a int4, b int8, c numeric, d int4, new_field text; 40000|2147483648|4.6|12|x"},
		{name: "never to text", table: "a int", evolve: true, input: "a\nx", want: "a int4; bad f1:2:…"},
		{name: "evolve adds no misspelling", table: "id int, email text", evolve: true, input: "id,emial\n1,a", want: `error f1:1: field "emial"…`},
	})
}
