package portal

import (
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

const (
	harvests = `CREATE TABLE harvest (org text, farmer text, campaign text, kg int NOT NULL, PRIMARY KEY (org, farmer, campaign));`
	seasons  = "periods: {2026: {due: 2999-06-30}, 2025: {due: 2020-06-30}, 2024: {closed: true}}\n"
	// harvestConfig lacks the ends of its dataset and of the list.
	harvestConfig = seasons + "datasets: {harvest: {title: Harvests, into: harvest, key: [org, farmer, campaign], owner: org, period: campaign"

	closedRow = "Campaign: This period is closed, or is not one of those being collected."
)

func TestRowsThatChangeAClosedPeriodAreRowsToFixAndOthersTakeTheChosenOne(t *testing.T) {
	t.Parallel()
	s := start(t, harvests+`INSERT INTO harvest VALUES ('north', 'a', '2024', 1), ('north', 'b', '2024', 1)`, harvestConfig+"}}")
	north := s.user("amina", "north")
	id := north.send("?period=2026", "farmer,campaign,kg\na,2024,1\nb,2024,2\nc,2025,3\nd,1999,4\ne,,5\n")
	want(t, "problems", north.await(id, submission.Ready).problems(), []string{"[3 5] " + closedRow, "[6] Campaign: A value is required."})
	north.act(id, "confirm", "without_rejects", "true")
	north.await(id, submission.Done)

	want(t, "with no period", north.await(north.send("", "farmer,kg\nf,6\n"), submission.Failed).Problems[0].Code, "missing_column")
	north.await(north.send("?confirm=true&period=2026", "farmer,kg\nf,6\n"), submission.Done)
	north.await(north.send("?confirm=true&period=2026", `[{"farmer": "g", "kg": 7}, {"farmer": "h", "campaign": 2025, "kg": 8}, {"farmer": "i", "kg": 9}]`), submission.Done)
	oneLine := north.await(north.send("?period=2024", `[{"farmer": "j", "kg": 7}, {"farmer": "k", "campaign": 2025, "kg": 8}]`), submission.Ready)
	want(t, "rows of one line", []int64{oneLine.Summary.Rejected, oneLine.Summary.Inserted}, []int64{1, 1})
	s.db.WantRows(t, `SELECT farmer, campaign, kg FROM harvest ORDER BY 1`, "a|2024|1", "b|2024|1", "c|2025|3", "f|2026|6", "g|2026|7", "h|2025|8", "i|2026|9")
}
