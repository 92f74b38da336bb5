package migrate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A column of each kind, its value, and the type and text that the copy gives it.
// With no value, the row takes the default, and so must a row added to the copy.
var columnCases = []struct{ definition, value, want string }{
	{"tinyint unsigned", "255", "smallint 255"},
	{"smallint unsigned", "65535", "integer 65535"},
	{"int(5) unsigned zerofill", "42", "bigint 42"},
	{"int unsigned", "4294967295", "bigint 4294967295"},
	{"bigint unsigned", "18446744073709551615", "numeric 18446744073709551615"},
	{"bigint DEFAULT -9223372036854775808", "", "bigint -9223372036854775808"},
	{"tinyint(1) NOT NULL DEFAULT 1", "", "boolean true"},
	{"tinyint(1)", "4", "smallint 4"},
	{"tinyint(1)", "-1", "smallint -1"},
	{"tinyint(1) DEFAULT 2", "0", "smallint 0"},
	{"decimal(30,20) DEFAULT 1.00000000000000000001", "", "numeric 1.00000000000000000001"},
	{"float", "16777216", "real 1.6777216e+07"},
	{"double", "0.1e0 + 0.2e0", "double precision 0.30000000000000004"},
	{"varchar(9) CHARACTER SET latin1", "_latin1 x'803520636166E9'", "character varying €5 café"},
	{"varchar(9)", "'😀'", "character varying 😀"},
	{`varchar(20) DEFAULT 'it''s a \\ "x"'`, "", `character varying it's a \ "x"`},
	{"char(4) DEFAULT 'NULL'", "", "character varying NULL"},
	{"varchar(4) NOT NULL DEFAULT ''", "", "character varying "},
	{"text DEFAULT ('hi')", "", "text hi"},
	{"time", "'61:15:00'", "interval 61:15:00"},
	{"time(3) DEFAULT '-00:20:00.5'", "", "interval -00:20:00.5"},
	{"time", "'838:59:59'", "interval 838:59:59"},
	{"timestamp(3) NULL", "from_unixtime(86400.25)", "timestamp with time zone 1970-01-02 05:30:00.25+05:30"},
	{"timestamp NULL DEFAULT '2020-01-01 00:00:00'", "", "timestamp with time zone 2020-01-01 08:30:00+05:30"},
	{"time", "'10:00:00'", "interval 10:00:00"},
	{"varchar(9) DEFAULT 'é€'", "", "character varying é€"},
	{"datetime(6) DEFAULT '2020-02-29 01:02:03.000004'", "", "timestamp without time zone 2020-02-29 01:02:03.000004"},
	{"date", "'1000-01-01'", "date 1000-01-01"},
	{"year DEFAULT 2155", "", "smallint 2155"},
	{"bit(6) DEFAULT b'101'", "", "bit 000101"},
	{"bit(1) DEFAULT b'1'", "", "boolean true"},
	{"bit(64)", "1 << 63", "bit 1" + fmt.Sprintf("%063d", 0)},
	{`enum('a,b', 'it''s', 'c\\d') DEFAULT 'it''s'`, "", "enum it's"},
	{`enum('a,b', 'c\\d')`, "2", `enum c\d`},
	{"enum('a') NOT NULL", "'no such'", "enum "},
	{`set('a', 'b"c', 'd') DEFAULT 'a,b"c'`, "", `text[] {a,"b\"c"}`},
	{"set('a')", "''", "text[] {}"},
	{"json", `'{"n": 12345678901234567890, "s": "é"}'`, `jsonb {"n": 12345678901234567890, "s": "é"}`},
	{"json", `'"text"'`, `jsonb "text"`},
	{"blob", "x'00ff5c'", `bytea \x00ff5c`},
	{"blob", "''", `bytea \x`},
	{"binary(3) DEFAULT 'ab'", "", `bytea \x616200`},
	{"varbinary(9) DEFAULT 0x00ff", "", `bytea \x00ff`},
	{"varbinary(9) NOT NULL DEFAULT 0x61003f275c0a1a62", "", `bytea \x61003f275c0a1a62`},
	{"varbinary(9) NOT NULL DEFAULT ''", "", `bytea \x`},
	{"binary(4) DEFAULT 0xff0061", "", `bytea \xff006100`},
	{"geometry", "ST_GeomFromText('POINT(1 2)')", `bytea \x0101000000000000000000f03f0000000000000040`},
}

func TestACopyKeepsEveryValueAndDefault(t *testing.T) {
	var source string
	for i, c := range columnCases {
		if c.value == "" {
			c.value = "DEFAULT"
		}
		source += fmt.Sprintf("CREATE TABLE t%d (c %s); INSERT INTO t%[1]d VALUES (%[3]s);", i, c.definition, c.value)
	}
	p := newPair(t, "SET time_zone = '-03:00';"+source, "")
	p.target.Exec(t, `ALTER DATABASE `+p.target.Name+` SET TimeZone = 'Asia/Kolkata'`)
	p.target.Pool.Reset()
	p.migrate(Options{Verify: true})
	for i, c := range columnCases {
		if c.value == "" {
			p.target.Exec(t, fmt.Sprintf(`INSERT INTO t%d DEFAULT VALUES`, i))
		}
		got := p.target.Rows(t, fmt.Sprintf(`SELECT DISTINCT replace(pg_typeof(c)::text, 't%d_c', 'enum') || ' ' || c::text FROM t%[1]d`, i))
		if len(got) != 1 || got[0] != c.want {
			t.Errorf("%s holding %s: got %q, want %q", c.definition, c.value, got, c.want)
		}
	}
}

func TestGeometryBecomesPostGISWhereThatIsInstalled(t *testing.T) {
	p := newPair(t, `CREATE TABLE place (at point NOT NULL); INSERT INTO place VALUES (ST_GeomFromText('POINT(1 2)', 3857)), (ST_GeomFromText('POINT(3 4)'))`, "")
	if len(p.target.Rows(t, `SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'`)) == 0 {
		t.Skip("this server has no PostGIS")
	}
	p.target.Exec(t, `CREATE EXTENSION postgis`)
	p.migrate(Options{Verify: true})
	p.target.WantRows(t, `SELECT ST_AsEWKT(at) FROM place`, "SRID=3857;POINT(1 2)", "POINT(3 4)")
}

const shopSource = `
	SET foreign_key_checks = 0;
	CREATE TABLE Orders (
		id bigint unsigned AUTO_INCREMENT PRIMARY KEY, lastItem int, code varchar(30) NOT NULL COMMENT 'it''s short', note text, mood char(1) DEFAULT '😀',
		seen timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
		UNIQUE KEY idx (code(3)), FULLTEXT KEY words (note), CONSTRAINT last FOREIGN KEY (lastItem) REFERENCES LineItem (lineNo)
	) COMMENT 'what was bought' AUTO_INCREMENT = 50;
	CREATE TABLE LineItem (
		lineNo int PRIMARY KEY, orderID bigint unsigned NOT NULL, price int CHECK (price > 0), twice int AS (price * 2),
		KEY idx (orderID, price), CONSTRAINT of_order FOREIGN KEY (orderID) REFERENCES Orders (id) ON DELETE CASCADE);
	CREATE TABLE huge (id bigint unsigned PRIMARY KEY);
	CREATE TABLE small (id bigint unsigned, CONSTRAINT to_huge FOREIGN KEY (id) REFERENCES huge (id));
	CREATE VIEW cheap AS SELECT * FROM LineItem;
	CREATE TRIGGER stamp BEFORE INSERT ON huge FOR EACH ROW SET @n = 1;
	CREATE PROCEDURE tidy() SELECT 1;
	INSERT INTO Orders (id, lastItem, code) VALUES (1, 2, 'abc1'), (2, NULL, 'abd');
	INSERT INTO LineItem (lineNo, orderID, price) VALUES (1, 1, 5), (2, 1, 6), (3, 2, 7);
	INSERT INTO huge VALUES (1), (18446744073709551615); INSERT INTO small VALUES (1), (2)`

const constraints = `
	SELECT conrelid::regclass || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
	WHERE connamespace = 'public'::regnamespace AND contype <> 'n' ORDER BY conrelid::regclass::text, conname`

var shopConstraints = []string{
	"huge PRIMARY KEY (id)",
	"line_item PRIMARY KEY (line_no)",
	"line_item FOREIGN KEY (order_id) REFERENCES orders(id) ON DELETE CASCADE",
	"orders FOREIGN KEY (last_item) REFERENCES line_item(line_no)",
	"orders PRIMARY KEY (id)",
	"small FOREIGN KEY (id) REFERENCES huge(id) NOT VALID",
}

func TestACopyHasTheKeysAndListsWhatItLacks(t *testing.T) {
	p := newPair(t, shopSource, `CREATE TABLE orders_idx ()`)
	res := p.migrate(Options{Verify: true}, "LineItem 3 inserted", "Orders 2 inserted", "huge 2 inserted", "small 2 inserted")
	p.target.WantRows(t, constraints, shopConstraints...)
	p.target.WantRows(t, `SELECT indexdef FROM pg_indexes WHERE indexname LIKE '%idx%' AND schemaname = 'public' ORDER BY indexname`,
		"CREATE INDEX line_item_idx ON public.line_item USING btree (order_id, price)",
		"CREATE UNIQUE INDEX orders_idx_2 ON public.orders USING btree (substr((code)::text, 1, 3))")
	p.target.WantRows(t, `SELECT pg_typeof(order_id), twice, pg_typeof(small.id) FROM line_item, small LIMIT 1`, "bigint|10|numeric")
	p.target.WantRows(t, `INSERT INTO orders (code) VALUES ('new') RETURNING id, seen IS NOT NULL`, "50|t")
	p.target.WantRows(t, `SELECT description FROM pg_description WHERE objoid = 'orders'::regclass ORDER BY objsubid`, "what was bought", "it's short")
	p.target.WantRows(t, `SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'orders'::regclass AND attnum > 0 AND attnotnull`, "id code seen")
	wantParts(t, fmt.Sprint(res.NotCarried), "{view cheap}", "{trigger stamp}", "{routine tidy}", "{ON UPDATE Orders.seen}", "{full-text index Orders.words}",
		"{collation utf8mb4_", "{check constraint LineItem.", "{generation expression LineItem.twice}", "{default Orders.mood}")
	wantParts(t, fmt.Sprint(res.Warnings), "to_huge_fkey is NOT VALID")
	p.wantFailure(Options{Verify: true}, "public.orders has 3 rows for the 2 of Orders")
}

func TestAnInterruptedCopyFinishesFromAnyPhase(t *testing.T) {
	p := newPair(t, shopSource, "")
	p.migrate(Options{Verify: true, Options: spec.Options{DryRun: true}}, "LineItem 3 inserted", "Orders 2 inserted", "huge 2 inserted", "small 2 inserted")
	p.target.WantRows(t, `SELECT count(*) FROM pg_tables WHERE schemaname IN ('public', 'pgpour')`, "0")
	for _, phase := range []spec.Phase{spec.Loading, "finishing columns", "building indexes", "setting counters", "checking foreign keys"} {
		ctx, interrupt := context.WithCancel(t.Context())
		reports := 0
		_, err := p.try(ctx, Options{Options: spec.Options{BatchRows: 1, Connections: 1, Progress: func(at spec.Progress) {
			if at.Phase == phase {
				if reports++; reports == 2 || phase == "finishing columns" || phase == "setting counters" { // which have one step
					interrupt()
				}
			}
		}}})
		if interrupt(); err == nil {
			t.Fatalf("not interrupted while %s", phase)
		}
	}
	for range 2 {
		p.migrate(Options{Verify: true}, "LineItem 3 resumed", "Orders 2 resumed", "huge 2 resumed", "small 2 resumed")
		p.target.WantRows(t, constraints, shopConstraints...)
	}
	p.target.Exec(t, `DROP TABLE orders CASCADE`)
	p.migrate(Options{}, "LineItem 3 resumed", "Orders 2 inserted", "huge 2 resumed", "small 2 resumed")
	p.target.WantRows(t, constraints, shopConstraints...)
}

func TestACopyNeverTouchesATableThatItDidNotCreate(t *testing.T) {
	p := newPair(t, shopSource, `CREATE TABLE orders (id int)`)
	p.wantFailure(Options{}, "already has orders", "--schema", "--exclude", "--plan")
	p.wantFailure(Options{Selection: mysql.Selection{Tables: []string{"order"}}}, `no table like "order"`)
	p.target.WantRows(t, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`, "orders")

	res := p.migrate(Options{Selection: mysql.Selection{Exclude: []string{"Ord*", "small"}}}, "LineItem 3 inserted", "huge 2 inserted")
	wantParts(t, fmt.Sprint(res.NotCarried), "{foreign key LineItem.of_order}")
	p.migrate(Options{Selection: mysql.Selection{Schema: "The Shop", Tables: []string{"Orders"}}}, "Orders 2 inserted")
	p.target.WantRows(t, `SELECT count(*), (SELECT count(*) FROM orders) FROM "The Shop".orders`, "2|0")
}

func TestZeroDatesAreNullAndReported(t *testing.T) {
	p := newPair(t, `
		CREATE TABLE day (id int PRIMARY KEY, zero date NOT NULL, part datetime NOT NULL, fine date NOT NULL, later date NOT NULL DEFAULT '0000-00-00');
		INSERT INTO day VALUES (1, '0000-00-00', '2019-05-00', '2019-05-01', '2019-05-02')`,
		`CREATE TABLE strict (zero date NOT NULL DEFAULT now())`)
	res := p.migrate(Options{})
	p.target.WantRows(t, `SELECT * FROM day`, "1|NULL|NULL|2019-05-01|2019-05-02")
	p.target.WantRows(t, `SELECT attname FROM pg_attribute WHERE attrelid = 'day'::regclass AND attnum > 0 AND attnotnull ORDER BY attnum`, "id", "fine")
	wantParts(t, fmt.Sprint(res.Warnings, res.Tables[0].Warnings), "day.zero allows NULL", "day.later allows NULL", `field "part" has a date with a zero`)
	p.wantFailure(Options{Plan: p.plan(`streams: {days: {select: SELECT zero FROM day, into: strict}}`)}, "days:1", "zero")
}

func TestTextWithANULIsNeverCutShort(t *testing.T) {
	p := newPair(t, `CREATE TABLE t (s text); INSERT INTO t VALUES ('a\0b')`, "")
	p.wantFailure(Options{}, "NUL", "--strip-nul")
	p.migrate(Options{Verify: true, Options: spec.Options{StripNUL: true}})
	p.target.WantRows(t, `SELECT s FROM t`, "ab")
}

func TestAUserWhoMayOnlySelectGetsTheSameKeysAndIsToldWhatIsHidden(t *testing.T) {
	p := newPair(t, shopSource+`; CREATE TABLE doc (body json, secret int); INSERT INTO doc VALUES ('[]', 1)`, "")
	reader := p.source.Name
	p.source.Exec(t, fmt.Sprintf(`CREATE USER %s IDENTIFIED BY '%s'; GRANT SELECT (body) ON doc TO %[1]s`, reader, p.source.Server.Password))
	p.source.URL = strings.Replace(p.source.URL, mysqltest.User, reader, 1)
	p.wantFailure(Options{}, "denied")

	p.source.Exec(t, `GRANT SELECT ON * TO `+reader)
	res := p.migrate(Options{Verify: true})
	p.target.WantRows(t, constraints, shopConstraints...)
	p.target.WantRows(t, `SELECT pg_typeof(body), secret FROM doc`, "jsonb|1")
	wantParts(t, fmt.Sprint(res.NotCarried), "{check constraint LineItem.", "without the TRIGGER right")
}

func TestReferencesThatOnlyTheCollationCallsEqualKeepTheirParents(t *testing.T) {
	p := newPair(t, `
		ALTER DATABASE COLLATE utf8mb4_general_ci; SET foreign_key_checks = 0;
		CREATE TABLE country (code varchar(4) PRIMARY KEY, ruler varchar(4), FOREIGN KEY (ruler) REFERENCES country (code));
		CREATE TABLE city (code varchar(4), n int, PRIMARY KEY (code, n), FOREIGN KEY (code) REFERENCES country (code));
		CREATE TABLE street (code varchar(4), n int, FOREIGN KEY (code, n) REFERENCES city (code, n));
		INSERT INTO country VALUES ('PÉ', 'us'), ('US', NULL); INSERT INTO city VALUES ('pe', 1), ('US ', 1);
		INSERT INTO street VALUES ('pe', 1), ('us', NULL), (NULL, 1)`, "")
	res := p.migrate(Options{Verify: true})
	p.target.WantRows(t, `SELECT code COLLATE "C", ruler FROM country UNION ALL SELECT code, n::text FROM city UNION ALL SELECT code, n::text FROM street ORDER BY 2, 1`,
		"PÉ|1", "PÉ|1", "US|1", "NULL|1", "PÉ|US", "US|NULL", "us|NULL")
	p.target.WantRows(t, `SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND convalidated AND connamespace = 'public'::regnamespace`, "3")
	wantParts(t, fmt.Sprint(res.Warnings), "some rows of city refer to country")
}

func TestValuesTooLongForAnIndexAreCopiedAndStayUnique(t *testing.T) {
	noise := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	p := newPair(t, fmt.Sprintf(`
		CREATE TABLE t (a varbinary(3000), b varbinary(3000), _error int, UNIQUE KEY one (a), KEY many (b));
		INSERT INTO t VALUES (x'%x', x'%[1]x', 1)`, noise), "")
	wantParts(t, fmt.Sprint(p.migrate(Options{Verify: true}).Warnings), "unique index one of t holds hashes", "index many of t is left out")
	p.target.WantRows(t, `INSERT INTO t TABLE t ON CONFLICT DO NOTHING RETURNING 1`)
	p.target.WantRows(t, `SELECT length(a), _error_2 FROM t`, "3000|1")
}

func TestTheApplicationsNextInsertWorksAfterAnyCounter(t *testing.T) {
	p := newPair(t, `
		CREATE TABLE grouped (g int, id int AUTO_INCREMENT, PRIMARY KEY (g, id)) ENGINE = MyISAM;
		INSERT INTO grouped (g) VALUES (1), (1), (1), (2);
		CREATE TABLE optional (g int, id int AUTO_INCREMENT NULL, UNIQUE (id));
		INSERT INTO optional (g) VALUES (1), (1); UPDATE optional SET id = NULL WHERE id = 1;
		CREATE TABLE beyond (g int, id smallint AUTO_INCREMENT PRIMARY KEY);
		CREATE TABLE child (parent smallint, FOREIGN KEY (parent) REFERENCES beyond (id));
		INSERT INTO beyond (g) VALUES (1); ALTER TABLE beyond AUTO_INCREMENT = 3000000000;
		CREATE TABLE vast (g int, id bigint unsigned AUTO_INCREMENT PRIMARY KEY);
		INSERT INTO vast (g) VALUES (1); ALTER TABLE vast AUTO_INCREMENT = 10000000000000000000;
		CREATE TABLE negative (g int, id int AUTO_INCREMENT PRIMARY KEY); INSERT INTO negative VALUES (1, -5)`, "")
	res := p.migrate(Options{Verify: true})
	for table, id := range map[string]string{"grouped": "4", "optional": "3", "beyond": "3000000000", "vast": "2", "negative": "1"} {
		p.target.WantRows(t, `INSERT INTO `+table+` (g) VALUES (1) RETURNING id`, id)
	}
	p.target.Exec(t, `INSERT INTO child VALUES (3000000000)`)
	wantParts(t, fmt.Sprint(res.NotCarried), "{numbering by group grouped.id}", "{auto-increment counter vast.id}")
}

func TestShortYearsKeepTheirCenturyAndPeriodsAreListed(t *testing.T) {
	p := newPair(t, `DO 1`, "")
	if !p.source.Server.MariaDB {
		t.Skip("only MariaDB has them")
	}
	p.source.Exec(t, `
		CREATE TABLE lease (room int, built year(2) DEFAULT 1950, s date, e date, PERIOD FOR term (s, e),
			PRIMARY KEY (room, term WITHOUT OVERLAPS), UNIQUE KEY single (built, term WITHOUT OVERLAPS));
		INSERT INTO lease VALUES (1, 1950, '2020-01-01', '2021-01-01'), (2, 50, '2021-01-01', '2022-01-01'), (3, 99, '2022-01-01', '2023-01-01')`)
	res := p.migrate(Options{Verify: true})
	p.target.WantRows(t, `SELECT built FROM lease ORDER BY room`, "1950", "2050", "1999")
	wantParts(t, fmt.Sprint(res.NotCarried), "{period lease.term}", "{WITHOUT OVERLAPS lease.PRIMARY}", "{WITHOUT OVERLAPS lease.single}", "{default lease.built}")
}

func TestAFailedWriteToTheLedgerIsAnErrorAndCanBeRetried(t *testing.T) {
	p := newPair(t, `CREATE TABLE t (n int); INSERT INTO t VALUES (1)`, "")
	if err := ledger.Schema.Require(t.Context(), session.OnPool(p.target.Pool)); err != nil {
		t.Fatal(err)
	}
	for _, table := range []string{"pgpour.run", "pgpour.stream"} {
		p.target.Exec(t, `ALTER TABLE `+table+` ADD CONSTRAINT never CHECK (false)`)
		_, err := p.try(t.Context(), Options{})
		wantParts(t, fmt.Sprint(err), `"never"`)
		p.target.Exec(t, `ALTER TABLE `+table+` DROP CONSTRAINT never`)
	}
	p.migrate(Options{Verify: true}, "t 1 inserted")
}
