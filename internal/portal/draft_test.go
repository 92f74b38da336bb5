package portal

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/form"
)

// An entry is a form as a browser without scripts has it.
type entry struct {
	user
	address, page string
}

// arrive follows redirections to a page.
func (u user) arrive(r response, address string) entry {
	u.t.Helper()
	for r.status == http.StatusSeeOther {
		address = r.header.Get("Location")
		r = u.get(address)
	}
	return entry{u, address, html.UnescapeString(r.body)}
}

func (u user) openForm(address string) entry { return u.arrive(u.get(address), address) }

var hiddenInput = regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)

// press sends the form by one of its buttons, with names and texts in turns.
func (e entry) press(deed string, pairs ...string) entry {
	e.t.Helper()
	sent := []string{"pgpour_do", deed}
	for _, input := range hiddenInput.FindAllStringSubmatch(e.page, -1) {
		sent = append(sent, input[1], input[2])
	}
	return e.arrive(e.post(e.address, slices.Concat(sent, pairs)...), e.address)
}

func TestDraftsAndRowsOfAFormStayWithinTheirOrganisation(t *testing.T) {
	t.Parallel()
	s := start(t, formTables, formConfig, noWorker)
	north, south, board := s.member("amina", "north"), s.member("bruno", "south"), s.member("clara", "board")
	row := north.add(deliveryRows, deliveryOf("Kofi"))
	draft := north.openForm("/datasets/deliveries/form?row="+row.ID).press("keep", "farmer", "Kofi", "weight_kg", "987654")
	saved := north.openForm("/datasets/visits/form").press("save", "note", "private")
	wantIn(t, draft.page+saved.page, "987654", "private")

	for _, other := range []user{south, board} {
		stolen := entry{other, draft.address, strings.ReplaceAll(draft.page, "pgpour_org", "unsent")}
		pages := []entry{
			other.openForm(draft.address), other.openForm(saved.address), other.openForm("/datasets/deliveries"),
			other.openForm("/datasets/deliveries/rows/" + row.ID + "/delete"), stolen.press("take", "pgpour_from", "amina"),
			stolen.press("save", "weight_kg", "1", "pgpour_versus", row.ID, "pgpour_versus_version", row.Version), stolen.press("discard"),
		}
		for _, e := range pages {
			wantNotIn(t, e.page, "Kofi", "987654", "private", "by amina")
		}
	}
	want(t, "a supervisor's row", board.write("POST", deliveryRows, deliveryOf("Kofi")).String(), "404 not_found")
	wantIn(t, north.openForm(draft.address).page, "987654")
	s.db.WantRows(t, `SELECT org, weight_kg FROM delivery`, "north|900")
}

func TestDraftThatIsTakenOverIsSavedOnceAndNobodysTypingIsLost(t *testing.T) {
	t.Parallel()
	s := start(t, formTables, formConfig, noWorker)
	amina, bruno := s.member("amina", "north"), s.member("bruno", "north")
	hers := amina.openForm("/datasets/visits/form").press("keep", "note", "a\x00\xff")
	his := bruno.openForm(hers.address).press("take", "pgpour_from", "amina")
	wantIn(t, amina.openForm("/datasets/visits").page, "Draft by bruno")
	hers.press("keep", "note", "hers")
	his.press("save", "note", "his")
	his.press("keep", "note", "his") // it was on its way
	list := amina.openForm("/datasets/visits").page
	wantIn(t, list, "hers", "One draft")

	again := hers.press("save", "note", "hers")
	wantIn(t, again.page, "saved once already", `value="hers"`)
	s.db.WantRows(t, `SELECT note FROM visit`, "his")
	again.press("save", "note", "hers")
	must(0, s.Drafts.Sweep(t.Context()))
	s.db.WantRows(t, `SELECT note, (SELECT count(*) FROM pgpour_portal.draft) FROM visit ORDER BY 1`, "hers|0", "his|0")
}

func TestTwoPagesOfOneDraftDoNotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	s := start(t, formTables, formConfig, noWorker)
	amina := s.member("amina", "north")
	phone := amina.openForm("/datasets/season/form?period=2025")
	desk := phone.press("keep", "sown_ha", "11")
	desk.press("keep", "sown_ha", "11", "harvested_ha", "22")
	s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.draft`, "1")
	phone.press("keep", "sown_ha", "33")
	apart := phone.press("keep", "sown_ha", "44")
	wantIn(t, apart.page, `value="44"`, "on another device", html.UnescapeString(desk.address))
	wantIn(t, amina.openForm(desk.address).page, `value="22"`, "on another device")
	phone.press("discard")
	wantIn(t, amina.openForm("/datasets/season/form?period=2025").page, `value="22"`)
	s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.draft`, "1")

	// Visits have no key. A save is done once, whichever draft it has become.
	phone = amina.openForm("/datasets/visits/form")
	desk = phone.press("keep", "note", "begun")
	desk.press("keep", "note", "desk")
	for range 2 {
		wantIn(t, phone.press("save", "note", "phone").page, "Saved", "phone")
	}
	wantIn(t, amina.openForm(desk.address).page, `value="desk"`)
	later := desk.press("keep", "note", "desk")
	desk.press("save", "note", "desk")
	later.press("keep", "note", "later")
	desk.press("save", "note", "desk")
	phone.press("save", "note", "phone")
	s.db.WantRows(t, `SELECT note FROM visit ORDER BY 1`, "desk", "phone")
}

func TestFormThatCannotBeKeptOrSavedStillHasItsValues(t *testing.T) {
	t.Parallel()
	s := start(t, formTables, formConfig, noWorker)
	amina := s.member("amina", "north")
	open := amina.openForm("/datasets/deliveries/form?period=2025")
	amina.add(deliveryRows, deliveryOf("Kofi"))
	amina.post("/api/v1/datasets/deliveries/periods/2025/submit")
	locked := open.press("save", "farmer", "Esi", "campaign", "2025", "cooperative", "C1", "area_ha", "1", "weight_kg", "1", "delivered_on", "2025-11-03")
	wantIn(t, locked.page, "is submitted for 2025", `value="Esi"`)

	s.db.Exec(t, `INSERT INTO pgpour_portal.draft SELECT 'north', n, 'amina', 'gone', '', '', '', '' FROM generate_series(2, $1::int) AS n`, form.MostDrafts)
	full := amina.openForm("/datasets/visits/form").press("later", "note", "one more")
	wantIn(t, full.page, "too many drafts", `value="one more"`)
	wantNotIn(t, amina.with("Sec-Fetch-Site", "cross-site").post(full.address, "note", "planted").body, "planted")
	s.db.Exec(t, `DELETE FROM pgpour_portal.draft WHERE id = '2'`)
	full.press("later")
	wantIn(t, amina.openForm(full.address).press("save", "note", "one more").page, "Saved")
	s.db.WantRows(t, `SELECT note, (SELECT count(*) FROM delivery) FROM visit`, "one more|1")
}

func TestFormSavesWhatItShowed(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE stock (
			org text, k text, total int, size text DEFAULT 'm' CHECK (size IN ('s', 'm', 'x, l')), note text, seen timestamptz, ratio float8,
			made timestamptz NOT NULL DEFAULT now(), lot int NOT NULL DEFAULT 7, PRIMARY KEY (org, k));
		INSERT INTO stock VALUES ('north', ' a', 10, NULL, E' x\r\ny ', '2025-01-01 01:02:03.000004+00', 'NaN', '2020-01-01 00:00+00', 1)`,
		`datasets: {stock: {into: stock, key: [org, k], owner: org, on_update: {total: old.total + new.total}}}`, noWorker)
	amina := s.member("amina", "north")
	edit := amina.openForm("/datasets/stock/form?row=" + s.firstRow("stock", "north").ID)
	wantIn(t, edit.page, "Stored now: 10.", `value="x, l"`, "No answer")
	shown := []string{"k", " a", "total", "", "size", "", "note", " x\r\ny "}
	for _, name := range []string{"seen", "ratio", "made", "lot"} {
		shown = append(shown, name, regexp.MustCompile(`name="` + name + `"[^>]* value="([^"]*)"`).FindStringSubmatch(edit.page)[1])
	}
	wantIn(t, edit.press("save", append(shown, "lot", "")...).page, "Lot: A value is required.")
	asked := edit.press("save", append(shown, "total", "10")...)
	wantIn(t, asked.page, "10 → 20")
	s.db.WantRows(t, `SELECT total FROM stock`, "10")
	asked.press("combine")
	s.db.WantRows(t, `SELECT k, total, size, note, seen = '2025-01-01 01:02:03.000004+00', ratio, lot FROM stock`, " a|20|NULL| x\r\ny |t|NaN|1")

	add := amina.openForm("/datasets/stock/form")
	wantIn(t, strings.Join(strings.Fields(add.page), " "), `value="m" checked`, `value="7"`, "the database fills it in")
	wantIn(t, add.press("save", "k", "b", "lot", "").page, "Lot: A value is required.")
	add.press("save", "k", "b ", "size", "", "made", "", "lot", "7")
	s.db.WantRows(t, `SELECT size, made > '2021-01-01', lot FROM stock WHERE k = 'b'`, "NULL|t|7")
}

func TestFormAddsACodeToItsListOnlyWhenAskedTo(t *testing.T) {
	t.Parallel()
	s := start(t, formTables+`CREATE TABLE depot (k text PRIMARY KEY, cooperative_id int REFERENCES cooperative)`,
		`datasets: {depots: {into: depot, key: [k], shared: true, lookup: {cooperative_id: cooperative.code}, create_parents: true, fields: {cooperative: {show: name}}}}`, noWorker)
	amina := s.member("amina", "north")
	asked := amina.openForm("/datasets/depots/form").press("save", "k", "a", "cooperative", "kandi")
	wantIn(t, asked.page, "not in the reference list", "Kandi Sud", "Add “kandi” to the list")
	asked = asked.press("save", "k", "a", "cooperative", "C9", "pgpour_new.cooperative", "kandi")
	s.db.WantRows(t, `SELECT count(*), (SELECT count(*) FROM depot) FROM cooperative`, "3|0")
	asked.press("save", "k", "a", "cooperative", "C9", "pgpour_new.cooperative", "C9")
	amina.add("/api/v1/datasets/depots/rows", `{"values": {"k": "b", "cooperative": "C10"}}`)
	s.db.WantRows(t, `SELECT k, code FROM depot JOIN cooperative ON id = cooperative_id ORDER BY k`, "a|C9", "b|C10")
}
