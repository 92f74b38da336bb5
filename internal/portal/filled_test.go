package portal

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// warned returns the messages of an upload's warnings that have a code.
func (u user) warned(id, code string) (messages []string) {
	u.t.Helper()
	type warned struct {
		Summary struct {
			Warnings []struct{ Code, Message string }
		}
	}
	for _, w := range decode[warned](u.t, u.get("/api/v1/uploads/"+id), http.StatusOK).Summary.Warnings {
		if w.Code == code {
			messages = append(messages, w.Message)
		}
	}
	return messages
}

func TestValueThatTheDatabaseFillsInIsSavedAsShownOrSaidToBeUnsure(t *testing.T) {
	t.Parallel()
	const (
		table   = `CREATE TABLE t (org text, k text, v text DEFAULT %s, factor int, at timestamptz, UNIQUE (org, k)); INSERT INTO t VALUES ('north', 'a', '1', 2);`
		trigger = `CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.v = clock_timestamp(); RETURN new; END $$;
			CREATE TRIGGER f BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f()`
		updates, inserts = "k,v\na,100\n", "k\nb\n"
	)
	for name, c := range map[string]struct {
		fallback, sql, options, file, meanwhile string
		unsure                                  bool
	}{
		"on_update":           {"NULL", "", merging + `, on_update: {v: "abs(new.v::int * old.factor)"}`, updates, `UPDATE t SET factor = 3`, false},
		"constant default":    {"'kg'", "", merging, inserts, `ALTER TABLE t ALTER v SET DEFAULT 'g'`, false},
		"clock not needed":    {"now()", "", merging, "k,v\nb,1\n", "", false},
		"clock in default":    {"CURRENT_TIMESTAMP", "", merging, inserts, "", true},
		"chance in on_update": {"NULL", "", merging + `, on_update: {v: Random ()}`, updates, "", true},
		"clock by compute":    {"NULL", "", merging + `, on_update: {v: new.at}, compute: {at: now()}`, updates, "", true},
		"trigger":             {"'kg'", trigger, merging, updates, "", true},
		"default with no key": {"'kg'", "", `reload: true`, inserts, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, fmt.Sprintf(table, c.fallback)+c.sql, `datasets: {t: {into: t, owner: org, ignore: [factor, at], `+c.options+`}}`)
			amina := s.member("amina", "north")
			id := amina.preview(c.file)
			warnings := amina.warned(id, "filled_by_database")
			want(t, "whether she is warned", len(warnings) > 0, c.unsure)
			if c.unsure {
				wantIn(t, amina.get("/uploads/"+id).body, ">V: the database may fill in")
			}
			if c.meanwhile != "" {
				s.db.Exec(t, c.meanwhile)
				amina.confirm(id, submission.Ready)
			}
			shown := amina.changes(id).Changes[0].After
			amina.confirm(id, submission.Done)
			if !c.unsure {
				s.db.WantRows(t, `SELECT v FROM t WHERE k = '`+*shown["k"]+`'`, *shown["v"])
			}
		})
	}
}

func TestNewParentsAreShownAndHeldUnlessThatWouldTellOfOthers(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE farm (id serial PRIMARY KEY, org text, code text, UNIQUE (org, code));
		CREATE TABLE buyer (id serial PRIMARY KEY, code text UNIQUE);
		CREATE TABLE sale (org text, k int CHECK (k > 0), farm_id int REFERENCES farm, buyer_id int REFERENCES buyer, PRIMARY KEY (org, k));
		INSERT INTO farm (org, code) VALUES ('north', 'F1')`,
		`datasets: {sale: {into: sale, owner: org, key: [org, k], lookup: {farm_id: farm.code, buyer_id: buyer.code}, create_parents: true, batch_rows: 3}}`)
	amina := s.member("amina", "north")
	id := amina.preview("k,farm,buyer\n1,F1,B\n2,<F2>,B\n3,<F2>,B\n0,F9,B\n4,<F2>,B\n5,F3,B\n")
	want(t, "the preview", amina.warned(id, "new_parents"), []string{"Farm: 2 new codes for the reference list (<F2>, F3)."})
	wantIn(t, amina.get("/uploads/"+id+"/changes").body, "(&lt;F2&gt;, F3)")

	s.db.Exec(t, `DELETE FROM farm`)
	amina.confirm(id, submission.Ready)
	s.db.WantRows(t, `TABLE farm`)
	s.db.Exec(t, `INSERT INTO buyer (code) VALUES ('B')`)
	amina.confirm(id, submission.Done)
	want(t, "the receipt", amina.warned(id, "new_parents"), []string{"Farm: 3 new codes for the reference list (F1, <F2>, F3)."})
}
