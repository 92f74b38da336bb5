package portal

import (
	"fmt"
	"net/http"
	"testing"
)

func TestCoverageFollowsAFilterHoweverThatIsSpelled(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE EXTENSION citext;
		CREATE TABLE t (org citext, farmer text, half citext, PRIMARY KEY (org, farmer, half));
		INSERT INTO t VALUES ('North', 'a', 'RAIN'), ('south', 'a', 'rain'), ('south', 'a', 'dry')`, `
periods: {Rain: {due: 2026-09-30}, Dry: {due: 2026-03-31}}
datasets: {t: {into: t, key: [org, farmer, half], owner: org, period: half}}
reports: {all: {dataset: t, by: [half, org], measures: {farmers: {count: rows}}}}`)
	north, rita := s.user("amina", "north"), s.reviewer("rita")
	s.user("bruno", "south")
	north.submit("t", "Rain")
	coverage := func(reader user, query string) string {
		return fmt.Sprint(decode[apiFigures](t, reader.get("/api/v1/reports/all"+query), http.StatusOK).Coverage)
	}
	for query, expected := range map[string]string{
		"?half=RAIN": "{2 1 0}", "?half=dry": "{2 0 0}", "?half=rain&half=dry": "{2 1 0}", "?half=dry&half=rain": "{2 1 0}",
		"?half=frost": "{2 0 0}", "?org=North": "{1 1 0}", "?org=SOUTH": "{1 0 0}", `?org=%5CN`: "{0 0 0}",
	} {
		want(t, query, coverage(rita, query), expected)
	}
	want(t, "a member's of another organisation", coverage(north, "?org=south"), "{0 0 0}")
}
