package migrate

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/mysqltest"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/spec"
)

const (
	billingSource = `
		CREATE TABLE customer (id int AUTO_INCREMENT PRIMARY KEY, email varchar(40) UNIQUE, name text);
		CREATE TABLE invoice (id int AUTO_INCREMENT PRIMARY KEY, customer_id int, total int, touched datetime, FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE CASCADE);
		INSERT INTO customer VALUES (1, 'ann', 'Ann'), (2, 'bob', 'Bob'), (3, 'cy', 'Cy'), (4, 'di', 'Di'), (5, 'ed', 'Ed');
		INSERT INTO invoice SELECT id, id, id * 10, '2020-01-01' FROM customer`
	billingTarget = `
		CREATE TABLE customer (id serial PRIMARY KEY, email text UNIQUE, name text, visits int);
		CREATE TABLE invoice (id serial PRIMARY KEY, customer_id int REFERENCES customer ON DELETE CASCADE, total int CHECK (total > 0), touched timestamp);
		INSERT INTO customer (email, name) VALUES ('ann', 'our Ann'); INSERT INTO invoice (customer_id, total) VALUES (1, 1)`
	billingPlan = `
streams:
  customers: {select: SELECT * FROM customer, into: customer, id: id, match: [email]}
  invoices: {select: SELECT * FROM invoice, into: invoice, id: id, refs: {customer_id: customers}}`
	billingRows = `SELECT name, string_agg(total::text, ',' ORDER BY total) FROM customer AS c LEFT JOIN invoice ON customer_id = c.id GROUP BY c.id ORDER BY name COLLATE "C"`
)

// migratedBilling returns the options of a catch-up. Edits are pairs of a text in the plan and what replaces it.
func migratedBilling(t *testing.T, targetSQL string, edits ...string) (pair, Options) {
	p := newPair(t, billingSource, billingTarget+";"+targetSQL)
	o := Options{Plan: p.plan(strings.NewReplacer(edits...).Replace(billingPlan))}
	p.migrate(o, "customers 4 inserted 1 skipped", "invoices 5 inserted")
	o.CatchUp = true
	return p, o
}

func TestACatchUpWritesOnlyWhatTheSourceHasChanged(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `
		INSERT INTO customer VALUES (6, 'flo', 'Flo'), (900, NULL, 'Gus'); INSERT INTO invoice VALUES (6, 900, 60, NULL), (7, 1, 70, NULL);
		UPDATE invoice SET customer_id = 6 WHERE id = 2; DELETE FROM customer WHERE id IN (2, 3); UPDATE customer SET name = 'Anne' WHERE id = 1`)
	p.target.Exec(t, `UPDATE customer SET name = 'our Di' WHERE name = 'Di'; INSERT INTO customer (name) VALUES ('ours')`)
	before, untouched := p.target.Rows(t, billingRows), p.target.Rows(t, `SELECT xmin::text FROM invoice WHERE total IN (10, 40, 50) ORDER BY id`)
	if !p.wantFailure(Options{Plan: o.Plan}, "the source has changed", "--catch-up") {
		t.Error("the error is not ErrChanged")
	}
	const done = "customers 2 inserted 2 deleted; invoices 2 inserted 1 updated 1 deleted"
	p.migrate(Options{Plan: o.Plan, CatchUp: true, Verify: true, Options: spec.Options{DryRun: true}}, done)
	p.target.WantRows(t, billingRows, before...)

	o.Verify, o.IDMap = true, p.file("ids.csv")
	res := p.migrate(o, done)
	p.target.WantRows(t, billingRows, "Ed|50", "Flo|20", "Gus|60", "our Ann|1,10,70", "our Di|40", "ours|NULL")
	p.target.WantRows(t, `SELECT xmin::text FROM invoice WHERE total IN (10, 40, 50) ORDER BY id`, untouched...)
	if v := res.Tables[0].Verification; v.SourceRows != 3 || v.ChangedInTarget != 1 {
		t.Errorf("verification = %+v", v)
	}
	ids := readFile(t, o.IDMap)
	wantParts(t, ids, "customers,1,1\n", "customers,900,"+p.target.Rows(t, `SELECT id FROM customer WHERE name = 'Gus'`)[0]+"\n")
	if strings.Contains(ids, "customers,2,") {
		t.Errorf("the id map has a deleted row:\n%s", ids)
	}
	p.migrate(Options{Plan: o.Plan}, "customers 5 resumed", "invoices 6 resumed")
	p.wantFailure(Options{Plan: o.Plan, Verify: true}, "differs from customers in name")
	p.source.Exec(t, `DELETE FROM customer WHERE id = 1`)
	p.wantFailure(Options{Plan: o.Plan}, "customers has 1 row deleted; invoices has 2 rows deleted")
	p.migrate(o, "customers", "invoices 2 deleted")
	p.target.WantRows(t, `SELECT name, total FROM customer AS c JOIN invoice ON customer_id = c.id WHERE email = 'ann'`, "our Ann|1")
}

func TestARowThatBothSidesChangedIsBadUnlessOneIsPreferred(t *testing.T) {
	for side, want := range map[Side][]string{PreferSource: {"1", "11", "21", "41", "51"}, PreferTarget: {"1", "12", "32", "41", "51"}} {
		t.Run(string(side), func(t *testing.T) {
			p, o := migratedBilling(t, "")
			p.source.Exec(t, `UPDATE invoice SET total = total + 1; DELETE FROM invoice WHERE id = 3`)
			p.target.Exec(t, `
				UPDATE invoice SET total = total + 2 WHERE total IN (10, 30); DELETE FROM invoice WHERE total = 20;
				UPDATE invoice SET total = 41 WHERE total = 40; UPDATE customer SET visits = 1`)
			p.wantFailure(o, "both the source and the target have changed it", `id "1"`, "--prefer")
			o.Rejects = p.file("bad.jsonl")
			p.migrate(o, "customers", "invoices 3 rejected")
			wantParts(t, readFile(t, o.Rejects), "the target has deleted it", "the source has deleted the row of public.invoice with id")
			if again := p.migrate(o, "customers", "invoices 3 resumed").Tables[1]; again.RejectedEarlier != 3 {
				t.Errorf("%d rows were rejected earlier, want 3", again.RejectedEarlier)
			}
			o.Prefer, o.Verify = side, true
			p.migrate(o)
			p.target.WantRows(t, `SELECT total FROM invoice ORDER BY 1`, want...)
			o.Prefer = ""
			p.migrate(o, "customers", "invoices")
		})
	}
}

func TestWhatATriggerMakesOfARowIsNoConflict(t *testing.T) {
	p, o := migratedBilling(t, `
		CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := upper(NEW.name); RETURN NEW; END $$;
		CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON customer FOR EACH ROW EXECUTE FUNCTION shout()`)
	for _, name := range []string{"Rob", "Robert"} {
		p.source.Exec(t, `UPDATE customer SET name = '`+name+`' WHERE id = 2`)
		p.migrate(o, "customers 1 updated", "invoices")
		p.target.WantRows(t, `SELECT name FROM customer WHERE email = 'bob'`, strings.ToUpper(name))
	}
}

func TestADeletionNeverTakesTheApplicationsRows(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.target.Exec(t, `INSERT INTO invoice (customer_id, total) SELECT id, 2 FROM customer WHERE name = 'Bob'`)
	p.source.Exec(t, `DELETE FROM customer WHERE id IN (2, 3)`)
	for _, o.Prefer = range []Side{"", PreferSource} {
		p.wantFailure(o, "rows of public.invoice (customer_id) refer to it", "--prefer target")
	}
	o.Prefer = PreferTarget
	p.migrate(o, "customers", "invoices")
	p.target.WantRows(t, billingRows, "Bob|2", "Di|40", "Ed|50", "our Ann|1,10")
}

func TestACascadeThatTheRoleCannotSeeStopsADeletion(t *testing.T) {
	p := newPair(t, billingSource, billingTarget+`; CREATE TABLE secret (customer_id int REFERENCES customer ON DELETE CASCADE)`)
	plain, o := p, Options{Plan: p.plan(billingPlan)}
	plain.target = p.target.Role(t, `GRANT ALL ON customer, invoice, customer_id_seq, invoice_id_seq TO {role}; GRANT CREATE ON DATABASE `+p.target.Name+` TO {role}`)
	plain.migrate(o)
	p.target.Exec(t, `INSERT INTO secret SELECT id FROM customer WHERE name = 'Bob'`)
	p.source.Exec(t, `DELETE FROM customer WHERE id = 2`)
	o.CatchUp = true
	plain.wantFailure(o, "would also delete or change rows of public.secret")
	p.target.WantRows(t, `SELECT count(*) FROM secret`, "1")
}

func TestAPolymorphicReferenceHoldsOnlyRowsOfItsType(t *testing.T) {
	p := newPair(t, billingSource+`; CREATE TABLE note (id int PRIMARY KEY, about_id int)`, billingTarget+`; CREATE TABLE note (id serial PRIMARY KEY, about_type text, about_id int)`)
	o := Options{Plan: p.plan(billingPlan + `
  notes: {select: SELECT * FROM note, into: note, id: id, const: {about_type: Invoice}, refs: {about_id: invoices}}`)}
	p.migrate(o)
	p.target.Exec(t, `INSERT INTO note (about_type, about_id) SELECT CASE total WHEN 20 THEN 'Invoice' ELSE 'Other' END, id FROM invoice`)
	p.source.Exec(t, `DELETE FROM invoice WHERE id IN (2, 3)`)
	o.CatchUp = true
	p.wantFailure(o, "rows of public.note (about_id) refer to it")
	p.target.WantRows(t, `SELECT total FROM invoice ORDER BY 1`, "1", "10", "20", "40", "50")
}

func TestARowThatAnotherHasMatchedOutlivesItsOwn(t *testing.T) {
	p, o := migratedBilling(t, "", "SELECT * FROM customer", `"SELECT id, trim(LEADING '+' FROM email) AS email, name FROM customer"`)
	p.source.Exec(t, `INSERT INTO customer VALUES (6, '+bob', 'Bob again'); UPDATE invoice SET customer_id = 6 WHERE id = 2`)
	p.migrate(o, "customers 1 skipped", "invoices")
	p.source.Exec(t, `DELETE FROM customer WHERE id = 2`)
	p.migrate(o, "customers", "invoices")
	p.target.WantRows(t, billingRows, "Bob|20", "Cy|30", "Di|40", "Ed|50", "our Ann|1,10")
}

func TestDeletionsKeepWithinTheirLimit(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `DELETE FROM customer WHERE id > 2; UPDATE invoice SET total = 7`)
	p.wantFailure(o, "3 of the 4 migrated rows of stream customers", "--max-delete 6")
	o.MaxDelete = new(int64(5))
	p.wantFailure(o, "more than --max-delete 5")
	p.target.WantRows(t, `SELECT sum(total) FROM invoice`, "151")
	o.MaxDelete = new(int64(6))
	p.migrate(o, "customers 3 deleted", "invoices 2 updated 3 deleted")
}

func TestRowsThatTradeUniqueValuesFollowAndOnesThatClashWithOursDoNot(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `UPDATE customer SET email = NULL WHERE id = 2; UPDATE customer SET email = 'bob' WHERE id = 3; UPDATE customer SET email = 'cy' WHERE id = 2`)
	p.migrate(o, "customers 2 updated", "invoices")
	p.target.Exec(t, `INSERT INTO customer (email) VALUES ('taken')`)
	p.source.Exec(t, `UPDATE customer SET email = 'taken' WHERE id = 4`)
	p.wantFailure(o, "duplicate key", `id "4"`)
	p.target.WantRows(t, `SELECT email FROM customer WHERE name IN ('Bob', 'Cy', 'Di') ORDER BY name`, "cy", "bob", "di")
}

func TestARejectedRowIsTriedAgainWithItsChildren(t *testing.T) {
	p := newPair(t, billingSource, billingTarget+`; ALTER TABLE customer ADD CONSTRAINT picky CHECK (name <> 'Bob')`)
	o := Options{Plan: p.plan(billingPlan), Options: spec.Options{Rejects: p.file("bad.jsonl")}}
	p.migrate(o, "customers 3 inserted 1 skipped 1 rejected", "invoices 4 inserted 1 rejected")
	o.CatchUp, o.Verify = true, true
	p.migrate(o, "customers 1 resumed", "invoices 1 resumed")
	p.target.Exec(t, `ALTER TABLE customer DROP CONSTRAINT picky`)
	p.migrate(o, "customers 1 inserted", "invoices 1 inserted")
	p.target.WantRows(t, billingRows, "Bob|20", "Cy|30", "Di|40", "Ed|50", "our Ann|1,10")
}

func TestChangedSparesOnlyRowsThatCannotHaveChangedUnseen(t *testing.T) {
	p, o := migratedBilling(t, "", "customers}", "customers}, changed: touched")
	p.source.Exec(t, `UPDATE invoice SET total = 11, touched = now() WHERE id = 1; UPDATE invoice SET total = 21 WHERE id = 2; DELETE FROM invoice WHERE id = 3`)
	p.migrate(o, "customers", "invoices 1 updated 1 deleted")
	p.source.Exec(t, `UPDATE invoice SET total = 12 WHERE id = 1; UPDATE invoice SET customer_id = NULL WHERE id = 4`) // in the same second, and as a cascade does
	p.migrate(o, "customers", "invoices 2 updated")
	p.target.WantRows(t, `SELECT total FROM invoice ORDER BY 1`, "1", "12", "20", "40", "50")
	o.Verify = true
	p.migrate(o, "customers", "invoices 1 updated")
}

func TestAnUnfinishedMigrationResumesAlthoughTheSourceHasMovedOn(t *testing.T) {
	p := newPair(t, billingSource+`; UPDATE invoice SET total = 0 WHERE id = 4`, billingTarget)
	o := Options{Plan: p.plan(billingPlan), Verify: true}
	p.wantFailure(o, "invoices:4")
	p.source.Exec(t, `INSERT INTO customer VALUES (70, 'flo', 'Flo'); UPDATE invoice SET total = 7, customer_id = 70 WHERE id IN (1, 4); DELETE FROM customer WHERE id = 2`)
	p.migrate(o, "customers 4 resumed 1 inserted 1 deleted", "invoices 1 resumed 2 inserted 1 updated 1 deleted")
	p.target.WantRows(t, billingRows, "Cy|30", "Di|NULL", "Ed|50", "Flo|7,7", "our Ann|1")
	p.migrate(o, "customers 5 resumed", "invoices 4 resumed")
}

func TestVerifySaysThatTheSourceHasChangedSince(t *testing.T) {
	p := newPair(t, billingSource, "")
	written := false
	res, err := p.try(t.Context(), Options{Verify: true, Options: spec.Options{Progress: func(at spec.Progress) {
		if at.Phase == spec.Loading && !written {
			written = true
			p.source.Exec(t, `INSERT INTO invoice (total) VALUES (1); UPDATE customer SET name = 'Rob' WHERE id = 2`)
		}
	}}})
	if !errors.Is(err, ErrDiffers) || res.Tables[1].Verification.OK() {
		t.Fatalf("error = %v, want %v", err, ErrDiffers)
	}
	wantParts(t, err.Error(), "customer has other values", "invoice has 6 rows where it had 5", "--catch-up")
	p.source.Exec(t, `INSERT INTO invoice (id) VALUES (99); DELETE FROM invoice WHERE id = 99`)
	p.migrate(Options{CatchUp: true, Verify: true}, "customer 1 updated", "invoice 1 inserted")
	p.target.WantRows(t, `INSERT INTO invoice DEFAULT VALUES RETURNING id`, "100")
}

func TestACatchUpStopsWithTheCauseWhereItCannotBeRight(t *testing.T) {
	for name, c := range map[string]struct {
		source, target string
		copy           bool
		want           string
	}{
		"a new column":          {source: `ALTER TABLE invoice ADD note text`, want: "source's schema has changed"},
		"another type":          {source: `ALTER TABLE invoice MODIFY total decimal(9,2)`, want: "its fields have other types"},
		"an earlier release":    {target: `UPDATE pgpour.stream SET server = NULL, key = NULL`, want: "an earlier release migrated it"},
		"no migration":          {target: `DROP SCHEMA pgpour CASCADE`, want: "has no migration from"},
		"no key any more":       {target: `ALTER TABLE invoice DROP CONSTRAINT invoice_pkey`, want: "its id is no unique key"},
		"a copy's new column":   {copy: true, source: `ALTER TABLE invoice ADD note text`, want: "other columns or types"},
		"a copy's new table":    {copy: true, source: `CREATE TABLE more (id int)`, want: "no copy of more"},
		"a copy's former table": {copy: true, source: `DROP TABLE invoice`, want: "no longer has the table of invoice"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, billingSource, map[bool]string{false: billingTarget}[c.copy])
			var o Options
			if !c.copy {
				o.Plan = p.plan(billingPlan)
			}
			p.migrate(o)
			p.source.Exec(t, `UPDATE customer SET name = 'changed';`+c.source)
			p.target.Exec(t, `SELECT;`+c.target)
			o.CatchUp = true
			p.wantFailure(o, c.want)
			p.target.WantRows(t, `SELECT count(*) FROM customer WHERE name = 'changed'`, "0")
		})
	}
}

func TestAStreamUnderAnotherNameAndSelectIsNotAddedAgain(t *testing.T) {
	p, o := migratedBilling(t, "")
	renamed := strings.Replace(billingPlan, "invoices:", "bills:", 1)
	both := p.plan(strings.Replace(renamed, "FROM invoice", "FROM invoice WHERE id < 5", 1))
	p.wantFailure(Options{CatchUp: true, Plan: both}, "another name and another select")
	o.Plan = p.plan(renamed)
	p.migrate(o, "customers", "bills")
	o.Plan = both
	p.migrate(o, "customers", "bills 1 deleted")
}

func TestACopyFollowsValuesThatWouldHaveGivenItAnotherDesign(t *testing.T) {
	p := newPair(t, `
		CREATE TABLE country (code char(2) PRIMARY KEY);
		CREATE TABLE t (id bigint unsigned PRIMARY KEY, flag tinyint(1), mood enum('up'), code char(2), FOREIGN KEY (code) REFERENCES country (code));
		INSERT INTO country VALUES ('US'); INSERT INTO t VALUES (1, 1, 'up', 'US'), (18446744073709551615, 2, 'odd', 'US')`, "")
	o := Options{CatchUp: true, Verify: true}
	p.wantFailure(o, "has no copy of mysql://", "--schema")
	p.migrate(Options{})
	p.source.Exec(t, `DELETE FROM t WHERE id > 1; INSERT INTO t VALUES (2, 0, 'up', 'us')`)
	p.migrate(o, "country", "t 1 inserted 1 deleted")
	p.target.WantRows(t, `SELECT id, flag, code FROM t ORDER BY id`, "1|1|US", "2|0|US")
}

func TestTheRejectsFileKeepsWhatEachRunAndStreamSetAside(t *testing.T) {
	p := newPair(t, billingSource+`; UPDATE invoice SET total = -1 WHERE id = 1`, billingTarget+`; ALTER TABLE customer ADD CHECK (name <> 'bad')`)
	o := Options{Plan: p.plan(billingPlan), Options: spec.Options{Rejects: p.file("bad.jsonl")}}
	p.migrate(o, "customers 4 inserted 1 skipped", "invoices 4 inserted 1 rejected")
	o.CatchUp = true
	p.source.Exec(t, `UPDATE customer SET name = 'bad' WHERE id = 2; UPDATE invoice SET total = -2 WHERE id = 2`)
	p.migrate(o, "customers 1 rejected", "invoices 1 resumed 1 rejected")
	p.source.Exec(t, `UPDATE invoice SET total = -3 WHERE id = 3`)
	p.migrate(o, "customers 1 resumed", "invoices 2 resumed 1 rejected")
	rejected := readFile(t, o.Rejects)
	if wantParts(t, rejected, `"bad"`, ":-1", ":-2", ":-3"); strings.Count(rejected, "\n") != 4 {
		t.Errorf("want 4 rows in:\n%s", rejected)
	}
}

func TestATableWithNoKeyStopsACatchUpUntilItIsLeftOut(t *testing.T) {
	p := newPair(t, billingSource+`; CREATE TABLE log (line text); INSERT INTO log VALUES ('a')`, "")
	p.migrate(Options{})
	p.source.Exec(t, `INSERT INTO log VALUES ('b'); DELETE FROM invoice WHERE id = 1`)
	o := Options{CatchUp: true}
	p.wantFailure(o, "stream log cannot be caught up: it has no key", "--exclude log")
	o.Exclude = []string{"log"}
	p.migrate(o, "customer", "invoice 1 deleted")
	p.target.Exec(t, `DROP TABLE log`)
	p.migrate(Options{Verify: true}, "customer 5 resumed", "invoice 4 resumed", "log 2 inserted")
}

func TestAnotherServersDatabaseOfTheSameNameIsRefused(t *testing.T) {
	p, o := migratedBilling(t, "")
	other, err := mysqltest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if err := other.Exec(t.Context(), "", "CREATE DATABASE "+p.source.Name, "USE "+p.source.Name, billingSource, "DELETE FROM invoice WHERE id = 1"); err != nil {
		t.Fatal(err)
	}
	moved := pair{t, &mysqltest.DB{URL: other.URL(p.source.Name)}, p.target}
	moved.wantFailure(o, "another server's database", "--source-moved")
	moved.wantFailure(Options{Plan: o.Plan, Undo: true}, "another server's database")
	o.SourceMoved = true
	moved.migrate(o, "customers", "invoices 1 deleted")
	o.SourceMoved = false
	p.wantFailure(o, "another server's database")
}

func TestOtherOptionsForValuesMustLeaveTheStoredRowsAsTheyAre(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `INSERT INTO customer VALUES (6, 'flo', 'F\0lo')`)
	p.wantFailure(o, "NUL")
	p.wantFailure(Options{CatchUp: true, Plan: p.plan(strings.Replace(billingPlan, "match:", `"null": [Bob], match:`, 1))}, "store those rows differently")
	o.StripNUL = true
	p.migrate(o, "customers 1 inserted", "invoices")
}

func TestACatchUpFollowsAPostgreSQLSource(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE doc (id uuid PRIMARY KEY, slug text UNIQUE, body jsonb, version int);
		CREATE TABLE tag (doc_id uuid REFERENCES doc, name text, PRIMARY KEY (doc_id, name));
		CREATE FUNCTION u(int) RETURNS uuid LANGUAGE sql AS 'SELECT md5($1::text)::uuid';`
	source := pgtest.New(t, tables+`INSERT INTO doc SELECT u(n), n, '{"tags": ["a", "b"]}', 1 FROM generate_series(1, 4) AS n`)
	p := pair{t, &mysqltest.DB{URL: source.URL}, pgtest.New(t, tables+`INSERT INTO doc VALUES (u(100), 1)`)}
	o := Options{Plan: p.plan(`
streams:
  docs: {select: SELECT * FROM doc, into: doc, id: id, match: [slug], changed: version}
  tags: {select: "SELECT id AS doc_id, body->'tags' AS name FROM doc", into: tag, explode: name, refs: {doc_id: docs}}`)}
	p.migrate(o, "docs 3 inserted 1 skipped", "tags 8 inserted")
	source.Exec(t, `UPDATE doc SET body = '{"tags": ["a", "c"]}', version = 2 WHERE slug < '3'; DELETE FROM doc WHERE slug = '3'; INSERT INTO doc VALUES (u(5), 5, '{"tags": ["e"]}')`)
	o.CatchUp = true
	p.migrate(o, "docs 1 inserted 1 updated 1 deleted", "tags 3 inserted 4 deleted")
	p.target.WantRows(t, `SELECT slug, string_agg(name, '' ORDER BY name) FROM doc JOIN tag ON doc_id = id GROUP BY 1 ORDER BY 1`, "1|ac", "2|ac", "4|ab", "5|e")
	o.Verify = true
	p.migrate(o, "docs", "tags")
}

func TestOfTwoCatchUpsTheLaterOneGoesOn(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `INSERT INTO invoice VALUES (6, 1, 60, NULL); UPDATE customer SET name = 'Rob' WHERE id = 2`)
	first, overtaken := o, false
	first.Progress = func(at spec.Progress) {
		if at.Phase == spec.Loading && !overtaken {
			overtaken = true
			p.migrate(o, "customers", "invoices 1 inserted")
		}
	}
	if _, err := p.try(t.Context(), first); !errors.Is(err, ledger.ErrFenced) {
		t.Errorf("error = %v, want %v", err, ledger.ErrFenced)
	}
	p.target.WantRows(t, `SELECT count(*) FROM invoice WHERE total = 60`, "1")
}

func TestALostAnswerToACatchUpsCommitAddsNoRowTwice(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `INSERT INTO invoice SELECT id + 10, id, 7, NULL FROM customer`)
	proxy := pgtest.NewProxy(t, p.target)
	o.BatchRows, o.Progress = 1, func(at spec.Progress) {
		if at.Phase == spec.Loading && proxy.Cuts() < 2 {
			proxy.CutAtCommit(1, pgtest.AfterCommit)
		}
	}
	pair{t, p.source, proxy.DB}.migrate(o, "customers", "invoices 5 inserted")
	p.target.WantRows(t, fmt.Sprintf(`SELECT count(*), %d > 0 FROM invoice WHERE total = 7`, proxy.Cuts()), "5|t")
}

func TestTheInventoryDoesNotGrowWithTheCatchUps(t *testing.T) {
	p := newPair(t, `
		CREATE TABLE counter (id int PRIMARY KEY, n int);
		INSERT INTO counter WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 500) SELECT n, 0 FROM c`, "")
	p.migrate(Options{})
	for range 5 {
		p.source.Exec(t, `UPDATE counter SET n = n + 1`)
		p.migrate(Options{CatchUp: true}, "counter 500 updated")
	}
	p.target.WantRows(t, `SELECT sum(length(items)) < 500 * 35 FROM pgpour.stream_block`, "t")
}

func TestUndoDeletesAllThatWasInsertedOrNothing(t *testing.T) {
	p, o := migratedBilling(t, "")
	p.source.Exec(t, `INSERT INTO invoice VALUES (6, 1, 60, NULL)`)
	p.migrate(o)
	p.target.Exec(t, `INSERT INTO invoice (customer_id, total) SELECT id, 2 FROM customer WHERE name IN ('Bob', 'Cy'); UPDATE customer SET name = 'Eddie' WHERE name = 'Ed'`)
	before, undo := p.target.Rows(t, billingRows), Options{Plan: o.Plan, Undo: true}
	p.wantFailure(undo, "nothing was undone", "public.customer with id", "rows of public.invoice (customer_id) refer to it", "1 more")
	p.target.WantRows(t, billingRows, before...)
	p.target.Exec(t, `DELETE FROM invoice WHERE total = 2`)
	for _, undo.DryRun = range []bool{true, false} {
		p.migrate(undo, "customers 4 deleted", "invoices 6 deleted")
	}
	p.target.WantRows(t, billingRows, "our Ann|1")
	p.wantFailure(undo, "has no migration")
	p.migrate(Options{Plan: o.Plan}, "customers 4 inserted 1 skipped", "invoices 6 inserted")
}

func TestUndoTakesApartRowsThatReferToEachOther(t *testing.T) {
	const all = `SELECT (SELECT count(*) FROM members), (SELECT count(*) FROM topics), (SELECT count(*) FROM notes), (SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND connamespace = 'public'::regnamespace)`
	for name, left := range map[string]string{"merge": "2|0|0|4", "copy": "0|0|0|4"} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, forumSource+`; UPDATE topics SET member_id = id / 3 WHERE id IN (30, 60)`, map[string]string{"merge": forumTarget}[name])
			o := Options{Verify: true}
			if name == "merge" {
				o.Plan = p.plan(forumPlan)
			}
			p.migrate(o)
			full := p.target.Rows(t, all)
			p.migrate(Options{Plan: o.Plan, Undo: true})
			p.target.WantRows(t, all, left)
			p.migrate(o)
			p.target.WantRows(t, all, full...)
		})
	}
}
