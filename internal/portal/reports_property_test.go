package portal

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// unnoticed begins a write that the server does not count, so that the portal cannot know of it.
const unnoticed = `SET LOCAL track_counts = off; `

// Dead rows make the table too large to be read for each report.
const crops = unnoticed + `
	CREATE TYPE grade AS ENUM ('low', 'fair', 'high');
	CREATE TABLE coop (id serial PRIMARY KEY, code text NOT NULL UNIQUE, region text, secret text);
	CREATE TABLE plot (id serial PRIMARY KEY, org text NOT NULL, tag text NOT NULL, soil text, UNIQUE (org, tag));
	CREATE TABLE crop (
		org text NOT NULL, farmer text NOT NULL, campaign text NOT NULL, coop_id int REFERENCES coop, plot_id int REFERENCES plot ON DELETE CASCADE,
		kg int, ha numeric(6, 2), damp float8, grade grade, sold timestamptz, UNIQUE (farmer, org, campaign)
	) WITH (autovacuum_enabled = false, fillfactor = 10);
	INSERT INTO coop (code, region, secret) VALUES ('c0', 'East', 'hush'), ('c1', 'West', 'hush'), ('c2', 'West', 'hush'), ('c3', NULL, 'hush');
	INSERT INTO plot (org, tag, soil) SELECT org, 'p' || n, 'clay' FROM unnest('{north,south}'::text[]) AS org, generate_series(0, 2) AS n;
	INSERT INTO crop (org, farmer, campaign) SELECT '', n, '' FROM generate_series(1, 3000) AS n;
	DELETE FROM crop;
	INSERT INTO crop (org, farmer, campaign, coop_id, kg, ha, damp) VALUES
		('north', 'old', '2022', 1, 7, 1.5, 'NaN'), ('south', 'old', '2022', 2, NULL, 2.25, 0.1), ('gone', 'old', '2024', 3, 11, 'NaN', 0.2)`

const cropConfig = `
periods: {2026: {}, 2025: {}, 2024: {closed: true}, 2023: {closed: true}}
datasets:
  crop:
    into: crop
    key: [org, farmer, campaign]
    owner: org
    period: campaign
    delete: true
    timezone: Pacific/Auckland
    lookup: {coop_id: coop.code, plot_id: plot.tag}
  plot: {into: plot, key: [org, tag], owner: org, delete: true}
reports:
  yield:
    title: Yield
    dataset: crop
    by: [campaign]
    filters: [grade]
    measures: {kg: {sum: kg}, ha: {sum: ha, label: Area}, yield: {ratio: [kg, ha]}, mean: {avg: damp}}
    chart: line
  regions: {dataset: crop, by: [coop.region, org], measures: {farmers: {count: rows}}, chart: stacked}
  extremes: {dataset: crop, by: [grade, sold.month], measures: {least: {min: kg}, most: {max: ha}, weighed: {count: kg}}, chart: bar}
  soils: {dataset: crop, by: [plot.soil], measures: {kg: {sum: kg}, damp: {sum: damp}}}
  plots: {dataset: plot, by: [soil], measures: {plots: {count: rows}}}
`

// census is a second way into the crops, whose files also delete.
const census = `datasets:
  census:
    into: crop
    key: [org, farmer, campaign]
    owner: org
    period: campaign
    delete_missing: true
    max_delete: 100
    lookup: {coop_id: coop.code, plot_id: plot.tag}`

// A plainReport is one as a person would write it in SQL.
type plainReport struct{ name, by, measures, from string }

const (
	cropJoins = `crop AS t LEFT JOIN coop ON coop.id = coop_id LEFT JOIN plot ON plot.id = plot_id`
	plainHa   = `nullif(ha, 'NaN')`
	plainDamp = `nullif(damp, 'NaN')::text::numeric`
)

var plainReports = []plainReport{
	{"yield", "campaign", `sum(kg), sum(` + plainHa + `), sum(kg) / nullif(sum(` + plainHa + `), 0), avg(` + plainDamp + `)`, cropJoins},
	{"regions", "region, t.org", "count(*)", cropJoins},
	{"extremes", `grade, to_char(sold AT TIME ZONE 'Pacific/Auckland', 'YYYY-MM')`, `min(kg), max(` + plainHa + `), count(kg)`, cropJoins},
	{"soils", "soil", `sum(kg), sum(` + plainDamp + `)`, cropJoins},
	{"plots", "soil", "count(*)", "plot AS t"},
}

const plainCoverageSQL = `
	SELECT count(*), count(*) FILTER (WHERE deed IN ('submitted', 'approved')), count(*) FILTER (WHERE deed = 'approved')
	FROM unnest('{north,south,east}'::text[]) AS t(org)
	LEFT JOIN LATERAL (SELECT deed FROM pgpour_portal.period_event AS e WHERE (e.org, period) = (t.org, '2025') ORDER BY id DESC LIMIT 1) AS latest ON true
	WHERE `

type apiFigures struct {
	Columns  []string
	Rows     [][]json.RawMessage
	Totals   []json.RawMessage
	Coverage struct{ Expected, Submitted, Approved int }
	Outdated bool
}

// figureLine writes values as pgtest does, with numbers to nine decimals.
func figureLine(values []string, dimensions int) string {
	for i, value := range values {
		values[i] = strings.ReplaceAll(strings.Trim(value, `"`), "null", "NULL")
		if number, ok := new(big.Rat).SetString(value); ok && i >= dimensions {
			values[i] = strings.TrimSuffix(strings.TrimRight(number.FloatString(9), "0"), ".")
		}
	}
	return strings.Join(values, "|")
}

// report returns a line for each of a report's rows, and one for its totals.
func (u user) report(path string) (lines []string) {
	u.t.Helper()
	f := decode[apiFigures](u.t, u.get("/api/v1/reports/"+path), http.StatusOK)
	for _, row := range append(f.Rows, f.Totals) {
		var values []string
		for _, value := range row {
			values = append(values, string(value))
		}
		lines = append(lines, figureLine(values, len(row)-len(f.Totals)))
	}
	return lines
}

// plain is report by SQL. A count of no rows is a gap.
func (s *site) plain(r plainReport, where string) (lines []string) {
	dimensions := len(strings.Split(strings.Split(r.by, "(")[0], ","))
	for _, row := range s.db.Rows(s.t, fmt.Sprintf(`SELECT %[1]s, %[2]s FROM %[3]s WHERE %[4]s GROUP BY %[1]s ORDER BY %[1]s`, r.by, r.measures, r.from, where)) {
		lines = append(lines, figureLine(strings.Split(row, "|"), dimensions))
	}
	total := s.db.Rows(s.t, fmt.Sprintf(`SELECT %s FROM %s WHERE %s`, r.measures, r.from, where))[0]
	if lines == nil {
		return []string{strings.Repeat("|NULL", strings.Count(total, "|")+1)[1:]}
	}
	return append(lines, figureLine(strings.Split(total, "|"), 0))
}

// A grower makes random writes for an organisation.
type grower struct {
	user
	org string
	*rand.Rand
}

func (g grower) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

var cropFields = []string{"farmer", "campaign", "coop", "plot", "kg", "ha", "damp", "grade", "sold"}

func (g grower) crop(farmer string) []string {
	return []string{
		farmer, g.pick("2025", "2026"), g.pick("c0", "c1", "c2", "c3", ""), g.pick("p0", "p0", "p1", "p2", ""), g.pick("", "0", "-3", fmt.Sprint(g.IntN(50))),
		g.pick("", "0", fmt.Sprintf("%.2f", g.Float64()*9)), g.pick("", "0.1", "0.7", "1e15"), g.pick("", "low", "fair", "high"),
		g.pick("", "2025-12-31T10:59:59Z", "2025-12-31T11:00:00Z", "2026-03-15T00:00:00Z"),
	}
}

func (g grower) call(method, path string, body any) {
	r := g.do(method, "/api/v1/datasets/"+path, "application/json", strings.NewReader(string(must(json.Marshal(body)))))
	if r.status >= 500 || r.status == http.StatusBadRequest {
		g.t.Errorf("%s %s: %d %s\n%s", method, path, r.status, r.body, g.log)
	}
}

// form adds, changes or deletes a row. Its period may be locked, or its key taken.
func (g grower) form(dataset string, values map[string]any, keys ...string) {
	type row struct {
		ID, Version string
		Values      map[string]any
	}
	rows := decode[struct{ Rows []row }](g.t, g.get("/api/v1/datasets/"+dataset+"/rows"), http.StatusOK).Rows
	if len(rows) == 0 || g.IntN(4) == 0 {
		g.call("POST", dataset+"/rows", map[string]any{"values": values})
		return
	}
	stored := rows[g.IntN(len(rows))]
	if g.IntN(3) == 0 {
		g.call("DELETE", dataset+"/rows/"+stored.ID+"?version="+url.QueryEscape(stored.Version), nil)
		return
	}
	for _, key := range keys {
		values[key] = stored.Values[key]
	}
	g.call("PUT", dataset+"/rows/"+stored.ID, map[string]any{"version": stored.Version, "values": values})
}

func (g grower) cropForm() {
	values := map[string]any{}
	for i, value := range g.crop(fmt.Sprint("f", g.IntN(8))) {
		if values[cropFields[i]] = value; value == "" {
			values[cropFields[i]] = nil
		}
	}
	g.form("crop", values, "farmer", "campaign")
}

func (g grower) upload() (id string) {
	file := strings.Join(cropFields, ",") + "\n"
	for _, farmer := range g.Perm(8)[:1+g.IntN(6)] {
		file += strings.Join(g.crop(fmt.Sprint("f", farmer)), ",") + "\n"
	}
	return g.sendTo(g.pick("crop", "crop", "census"), "?confirm=true&without_rejects=true", file)
}

func (g grower) step(reviewer user) {
	period := "crop/periods/" + g.pick("2025", "2026")
	switch g.IntN(12) {
	case 0:
		g.form("plot", map[string]any{"tag": g.pick("p1", "p2"), "soil": g.pick("clay", "sand")}, "tag")
	case 1:
		g.call("POST", period+"/submit", struct{}{})
		if g.IntN(2) == 0 {
			grower{user: reviewer}.call("POST", period+"/approve?org="+g.org, struct{}{})
		}
	case 2, 3:
		grower{user: reviewer}.call("POST", period+"/return?org="+g.org, map[string]string{"comment": "Again."})
	case 4, 5, 6:
		id := g.upload()
		g.cropForm()
		g.settled(id)
	default:
		g.cropForm()
	}
}

var reportRounds = flag.Int("report-rounds", 14, "rounds of random writes after which the reports are compared")

func TestEveryReportEqualsThePlainQueryAfterAnyWritesForEachRole(t *testing.T) {
	t.Parallel()
	s := start(t, crops, strings.Replace(cropConfig, "datasets:", census, 1))
	second, _, err := s.run(Options{Config: s.Config, Listen: "127.0.0.1:0", Worker: s.service.worker})
	if err != nil {
		t.Fatal(err)
	}
	other := *s
	other.service = second
	rita, random := s.reviewer("rita"), rand.New(rand.NewPCG(18, 0))
	growers := []grower{{s.user("amina", "north"), "north", rand.New(rand.NewPCG(18, 1))}, {s.user("bruno", "south"), "south", rand.New(rand.NewPCG(18, 2))}}
	readers := map[string]user{"true": rita, "t.org = 'north'": growers[0].user, "t.org = 'south'": growers[1].user, "t.org = 'east'": s.user("esi", "east")}
	supervisor := s.user("clara", "board")
	filters := [][2]string{
		{"", "true"}, {"", "true"}, {"campaign=2025", "campaign = '2025'"}, {"org=south", "t.org = 'south'"}, {`grade=high&grade=\N`, "coalesce(grade, 'high') = 'high'"},
		{"coop.region=West&period=2026", "region = 'West' AND campaign = '2026'"},
		{"approved_only=true", `(SELECT deed FROM pgpour_portal.period_event AS e WHERE (e.org, period) = (t.org, campaign) ORDER BY id DESC LIMIT 1) = 'approved'`},
	}
	for round := range *reportRounds {
		var writing sync.WaitGroup
		for _, g := range growers {
			writing.Go(func() {
				for range 3 {
					g.step(rita)
				}
			})
		}
		switch random.IntN(6) {
		case 0:
			s.db.Rows(t, fmt.Sprintf(`UPDATE coop SET region = 'R%d' WHERE id = %d`, round, 1+random.IntN(2)))
		case 1, 2:
			s.db.Rows(t, unnoticed+fmt.Sprintf(`UPDATE crop SET kg = %d WHERE ctid IN (SELECT ctid FROM crop LIMIT 3 FOR UPDATE SKIP LOCKED)`, round))
			want(t, "refresh", rita.post("/api/v1/reports/yield/refresh").status, http.StatusOK)
		}
		writing.Wait()
		for _, r := range plainReports {
			filter := filters[random.IntN(len(filters))]
			if r.name == "plots" {
				filter = filters[0]
			}
			want(t, r.name+" for a supervisor", supervisor.get("/api/v1/reports/"+r.name+"?"+filter[0]).status, http.StatusNotFound)
			for scope, reader := range readers {
				if round%2 == 1 {
					reader.site = &other
				}
				want(t, fmt.Sprintf("round %d, %s?%s for %s", round, r.name, filter[0], scope), reader.report(r.name+"?"+filter[0]), s.plain(r, scope+" AND "+filter[1]))
			}
		}
		for scope, reader := range readers {
			c := decode[apiFigures](t, reader.get("/api/v1/reports/yield?campaign=2025"), http.StatusOK).Coverage
			s.db.WantRows(t, plainCoverageSQL+scope, fmt.Sprint(c.Expected, "|", c.Submitted, "|", c.Approved))
		}
		if t.Failed() {
			t.FailNow()
		}
	}
	s.db.WantRows(t, `SELECT count(*) > 6 FROM crop`, "t")
	s.db.WantRows(t, `SELECT count(*) > 5 AND count(DISTINCT dataset) > 1 FROM pgpour_portal.upload WHERE state = '`+string(submission.Done)+`'`, "t")
	wantNotIn(t, s.log.String(), "could not refresh")
}
