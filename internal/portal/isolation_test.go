package portal

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/portal/web"
)

// try requests a route for a dataset and an upload, with a file if it takes one.
func (u user) try(pattern, dataset, id string) response {
	method, path, found := strings.Cut(pattern, " ")
	if !found {
		method, path = "GET", pattern+"nothing"
	}
	path = strings.NewReplacer("{name}", dataset, "{id}", id, "{secret}", id, "{$}", "").Replace(path)
	if method == "POST" && strings.HasSuffix(path, "/uploads") {
		return u.postFile(path+"?confirm=true", "a.csv", header+row("intruder", 1))
	}
	return u.do(method, path, "", nil)
}

// northsSecrets gives north a dataset of its own, a stored row, and an upload that waits.
func northsSecrets(t *testing.T) (s *site, north user, id string, secrets []string) {
	s = start(t, example.Schema, example.Config+
		"  hidden: {title: Hush, into: delivery, key: [org, farmer, campaign], owner: org, organisations: [north]}\n")
	north = s.member("amina", "north")
	north.deliver(header + row("Kofi", 987654))
	id = decode[apiUpload](t, north.postFile("/api/v1/datasets/deliveries/uploads", "private.csv", header+row("Kofi", 876543)+row("Esi", -1)), 202).ID
	north.await(id, submission.Ready)
	return s, north, id, []string{"Kofi", "Esi", "987654", "876543", "private", "amina", "north", "Hush", id}
}

func (s *site) wantNorthUntouched(id string) {
	s.db.WantRows(s.t, `SELECT org, farmer, weight_kg FROM delivery`, "north|Kofi|987654")
	s.db.WantRows(s.t, `SELECT state, id = '`+id+`' FROM pgpour_portal.upload ORDER BY received_at`, "done|f", "ready|t")
}

func TestStrangerGetsNothingFromAnyRoute(t *testing.T) {
	t.Parallel()
	s, north, id, secrets := northsSecrets(t)
	token, cookie := north.header.Get("Authorization"), north.header.Get("Cookie")
	_, session, _ := strings.Cut(cookie, "=")
	strangers := []user{
		s.stranger(),
		s.stranger().with("Authorization", token+"x").with("Cookie", cookie+"x"),
		s.stranger().with("Authorization", "Bearer "+session).with("Cookie", "pgpour_session="+strings.TrimPrefix(token, "Bearer ")),
	}
	for _, route := range s.Routes() {
		wrongKind := s.stranger().with("Authorization", token)
		if route.Access == web.Program {
			wrongKind = s.stranger().with("Cookie", cookie)
		}
		for _, stranger := range append(strangers[:3:3], wrongKind) {
			r := stranger.try(route.Pattern, "deliveries", id)
			wantNotIn(t, r.body, secrets[:len(secrets)-1]...) // the way back names the id that was asked for
			switch needsSession := route.Access != web.Anyone || route.Pattern == "POST /password"; {
			case route.Access == web.Program:
				want(t, route.Pattern, r.status, http.StatusUnauthorized)
			case needsSession && !strings.HasPrefix(r.header.Get("Location"), "/signin"):
				t.Errorf("%s: got %d, want to be sent to sign in", route.Pattern, r.status)
			case !needsSession && !strings.HasSuffix(route.Pattern, "/signin"):
				want(t, route.Pattern, r.status, http.StatusNotFound)
			}
		}
	}
	s.wantNorthUntouched(id)
}

func TestAnotherOrganisationLearnsNothingFromAnyRoute(t *testing.T) {
	t.Parallel()
	s, _, id, secrets := northsSecrets(t)
	south, board := s.member("bruno", "south"), s.member("clara", "board")
	for _, route := range s.Routes() {
		for _, other := range []user{south, board} {
			if route.Pattern == "POST /signout" || route.Access == web.Supervisor && other.header.Get("Cookie") == board.header.Get("Cookie") {
				continue
			}
			real, madeUp := other.try(route.Pattern, "hidden", id), other.try(route.Pattern, "absent", strings.Repeat("A", len(id)))
			want(t, route.Pattern, real.body, madeUp.body)
			wantNotIn(t, real.body, secrets...)
			if route.Access == web.Supervisor || strings.Contains(route.Pattern, "{id}") || strings.Contains(route.Pattern, "{name}") {
				want(t, route.Pattern, real.status, http.StatusNotFound)
			}
		}
	}
	s.wantNorthUntouched(id)

	overview := board.get("/deliveries").body
	wantIn(t, overview, "1 of 2 organisations has delivered", "north", "1 file delivered", "1 under way", "south", "Nothing yet")
	wantNotIn(t, overview, "Kofi", "private", id)
}

func TestRequestFromAnotherSiteChangesNothing(t *testing.T) {
	t.Parallel()
	s, north, id, _ := northsSecrets(t)
	for _, route := range s.Routes() {
		if strings.HasPrefix(route.Pattern, "POST") {
			want(t, route.Pattern, north.with("Sec-Fetch-Site", "cross-site").try(route.Pattern, "deliveries", id).status, http.StatusForbidden)
			want(t, route.Pattern, north.with("Origin", "https://other.example").try(route.Pattern, "deliveries", id).status, http.StatusForbidden)
		}
	}
	s.wantNorthUntouched(id)
}

func TestOwnerAndIdNeverComeFromTheFile(t *testing.T) {
	t.Parallel()
	s, _, _, secrets := northsSecrets(t)
	south := s.member("bruno", "south")
	file := "org,Org,ID,cooperative_id,pgpour_owner," + header + "north,north,1,2,north," + row("Kofi", 5)
	id := south.send("", file)
	want(t, "inserted", south.await(id, submission.Ready).Summary.Inserted, 1)
	wantNotIn(t, south.get("/uploads/"+id).body, slices.DeleteFunc(secrets, func(s string) bool { return strings.Contains(file, s) })...)
	south.deliver(file)
	south.deliver(`{"org": "north", "id": 1, "farmer": "Kofi", "campaign": "2025", "weight_kg": 6}`)
	want(t, "an answer that names the owner", south.postFile("/api/v1/datasets/deliveries/uploads?column.org=org", "a.csv", file).status, 400)
	s.db.WantRows(t, `SELECT org, id = 1, weight_kg, cooperative_id FROM delivery ORDER BY id`, "north|t|987654|1", "south|f|6|1")
}

const farms = `
	CREATE TABLE farm (id serial PRIMARY KEY, org text NOT NULL, code text NOT NULL, UNIQUE (org, code));
	CREATE TABLE crop (org text, name text, farm_id int REFERENCES farm, receipt text, note text, PRIMARY KEY (org, name));
	INSERT INTO farm (org, code) VALUES ('north', 'F1'), ('north', 'F2'), ('south', 'F1');`

func TestLookupFindsOnlyTheOrganisationsOwnParents(t *testing.T) {
	t.Parallel()
	s := start(t, farms, `datasets: {crop: {into: crop, key: [org, name], owner: org, lookup: {farm_id: farm.code}}}`)
	south := s.user("bruno", "south")
	id := south.send("?confirm=true&without_rejects=true", "name,farm,org,pgpour_owner\na,F1,north,north\nb,F2,north,north\nc,F9,north,north\nd,F1 ,,\n")
	want(t, "problems", south.await(id, submission.Done).problems(), []string{
		"[3 4] Farm: This code is not in the reference list.",
		"[5] Farm: This code is not in the reference list as it is written. Remove the space before or after it.",
	})
	s.db.WantRows(t, `SELECT org, name, farm_id FROM crop`, "south|a|3")
	wantIn(t, south.get("/api/v1/uploads/"+id+"/rejects").body, "What’s wrong,Name,Farm,org [not used],pgpour_owner [not used]\n", `",b,F2,north,north`+"\n")
}

func TestDeletingOptionsReachOnlyTheOrganisationsOwnRows(t *testing.T) {
	t.Parallel()
	for _, options := range []string{
		`key: [org, name], delete_missing: true`, `key: [org, name], replace: true, delete_where: "false OR true -- all"`, `replace: true`,
	} {
		s := start(t, farms+`INSERT INTO crop VALUES ('north', 'a'), ('north', 'z'), ('o''s', 'a'), ('o''s', 'b'), ('o''s', 'c'), ('o''s', 'd')`,
			`datasets: {crop: {into: crop, owner: org, ignore: [farm_id], `+options+`}}`)
		u := s.user("bruno", "o's")
		wantIn(t, fmt.Sprint(u.await(u.send("?confirm=true", "name\na\n"), submission.Failed).problems()), "looks incomplete")
		wantIn(t, fmt.Sprint(u.await(u.send("?confirm=true", "name\n"), submission.Failed).problems()), "has no rows")
		partly := u.await(u.send("?confirm=true&without_rejects=true", "name,note\na,\nb,\nc,\n,x\n"), submission.Failed)
		want(t, options, partly.problems(), []string{"[5] Name: A value is required."})
		u.deliver("name\na\nb\nc\n")
		s.db.WantRows(t, `SELECT org, name FROM crop ORDER BY 1, 2`, "north|a", "north|z", "o's|a", "o's|b", "o's|c")
	}
}

func TestServersOwnWordsNeverReachTheSender(t *testing.T) {
	t.Parallel()
	s := start(t, farms+`
		ALTER TABLE crop ADD CONSTRAINT one_receipt UNIQUE (receipt);
		INSERT INTO crop VALUES ('north', 'Kofi', NULL, 'R1');
		CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF new.note = 'row' THEN RAISE 'clashes with %', (SELECT min(name) FROM crop WHERE org = 'north') USING CONSTRAINT = 'Kofi'; END IF;
			IF new.note = 'named' THEN RAISE 'Kofi' USING CONSTRAINT = 'closed'; END IF;
			IF new.note = 'load' THEN EXECUTE 'SELECT "Kofi of north"'; END IF;
			RETURN new; END $$;
		CREATE TRIGGER tell BEFORE INSERT ON crop FOR EACH ROW EXECUTE FUNCTION tell()`,
		`datasets: {crop: {into: crop, key: [org, name], owner: org, ignore: [farm_id], shared_keys: [one_receipt], messages: {closed: The season is over.}}}`)
	south := s.member("bruno", "south")
	for file, says := range map[string][]string{
		"name,receipt,note\na,R1,\nb,,row\nc,,named\n": {"cannot be used twice", "breaks one of the dataset’s rules", "The season is over."},
		"name,note\na,load\n":                          {"wrong on our side"},
	} {
		id := south.send("", file)
		south.await(id, submission.Failed)
		all := south.get("/api/v1/uploads/"+id).body + south.get("/uploads/"+id).body + south.get("/uploads/"+id+"/rejects").body
		wantIn(t, all, says...)
		wantNotIn(t, all, "Kofi", "north", "one_receipt")
	}
	wantIn(t, s.log.String(), "Kofi of north")
}

func TestConfigurationThatIsWrongOrUnsafeIsRefusedWithItsLine(t *testing.T) {
	t.Parallel()
	s := prepare(t, farms+`CREATE TABLE sale (org text, receipt text UNIQUE, n int); CREATE TABLE note (org text, author text)`)
	const crop = "datasets:\n  d:\n    into: crop\n    key: [org, name]\n"
	for yaml, says := range map[string]string{
		crop:                     ":2: dataset d: without an owner",
		crop + "    owner: note": ":2: dataset d: owner note is not part of the key",
		crop + "    owner: orgg": `:2: dataset d: public.crop has no column "orgg"`,
		crop + "    owner: org\n    map: {Org: x}":                                ":2: dataset d: owner org comes from the account",
		crop + "    owner: org":                                                   ":2: dataset d: through crop_farm_id_fkey a file could point at another organisation's row",
		crop + "    owner: org\n    evolve: true":                                 ":6: evolve would let",
		crop + "    ownr: org":                                                    `:5: unknown key "ownr"`,
		crop + "    owner: org\n    fields:\n      nam: {label: Name}":            `:7: unknown key "nam" (did you mean "name"?)`,
		crop + "    owner: org\n    messages: {nope: x}":                          `:2: dataset d: messages names "nope"`,
		crop + "    owner: org\n  e: {into: crop, shared: true}":                  "dataset ",
		"datasets: {d: {into: sale, owner: org}}":                                 ":1: dataset d: sale_receipt_key is unique across organisations",
		"datasets: {d: {into: sale, owner: org, ignore: receipt, key: org}}":      ":1: dataset d: public.sale has no unique index",
		"datasets: {d: {into: nothing, owner: org}}":                              ":1: dataset d: table nothing does not exist",
		"datasets: {a: {into: note, owner: org}, b: {into: note, owner: author}}": ":1: dataset b: another dataset has org as the owner",
		"language: de":     ":1: language must be en or fr",
		"max_upload: lots": ":1: max_upload must be a size",
		"title: x":         ":1: there are no datasets",
	} {
		wantIn(t, fmt.Sprint(s.open(yaml)), says)
	}
}

func TestReferenceListHasNoOtherOrganisationsCodesHoweverTheirOwnerIsKnown(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE farmer (organisation text, code text, PRIMARY KEY (organisation, code));
		CREATE TABLE farm (id int PRIMARY KEY, org text, code text, UNIQUE (org, code));
		INSERT INTO farmer VALUES ('north', 'N1'), ('south', 'S1');
		INSERT INTO farm VALUES (1, 'north', 'N1'), (2, 'south', 'S1');
		CREATE TABLE visit (org text, farmer text, PRIMARY KEY (org, farmer), FOREIGN KEY (org, farmer) REFERENCES farmer);
		CREATE TABLE price (k int PRIMARY KEY, farm_id int REFERENCES farm)`, `
datasets:
  visit: {into: visit, owner: org, key: [org, farmer]}
  price: {into: price, shared: true, key: [k], lookup: {farm_id: farm.code}}`)
	amina := s.user("amina", "north")
	for _, list := range []string{"visit/lists/farmer", "price/lists/farm"} {
		want(t, list, amina.get("/api/v1/datasets/"+list).body, `[{"code":"N1"}]`+"\n")
	}
}
