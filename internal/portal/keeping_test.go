package portal

import (
	"fmt"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

const stockDataset = "datasets:\n  stock: {into: stock, key: [org, item], owner: org, delete_missing: true, delete: true, %s}\n"

// keepingModes are the tables in which rows that go stay, the options for them, and the condition that one is live.
var keepingModes = map[string]struct{ ddl, options, live string }{
	"history": {
		`CREATE TABLE stock (org text, item text, n int, since timestamptz, until timestamptz, PRIMARY KEY (org, item, since))`,
		"history: [since, until]", "until IS NULL",
	},
	"soft delete": {
		`CREATE TABLE stock (org text, item text, n int, gone timestamptz); CREATE UNIQUE INDEX ON stock (org, item) WHERE gone IS NULL`,
		"soft_delete: gone", "gone IS NULL",
	},
}

func TestAConfirmedFileClosesOrMarksWhatItLacks(t *testing.T) {
	t.Parallel()
	for name, mode := range keepingModes {
		t.Run(name, func(t *testing.T) {
			s := start(t, mode.ddl, fmt.Sprintf(stockDataset, mode.options))
			north, south := s.member("amina", "north"), s.member("bea", "south")
			south.deliver("item,n\nz,1\n")
			north.deliver("item,n\na,1\nb,1\nc,1\n")
			id := north.send("", "item,n\na,2\nb,1\n")
			want(t, "the preview", north.await(id, submission.Ready).Summary.Counts, report.Counts{Read: 2, Updated: 1, Unchanged: 1, Deleted: 1})
			north.act(id, "confirm")
			north.await(id, submission.Done)
			s.db.WantRows(t, `SELECT item, n FROM stock WHERE `+mode.live+` ORDER BY 1`, "a|2", "b|1", "z|1")
			s.db.WantRows(t, `SELECT n FROM stock WHERE item = 'c'`, "1")
			counts := must(s.Datasets[0].CountRows(t.Context(), session.OnPool(s.db.Pool)))
			want(t, "north's rows", counts.Of("north"), 2)
		})
	}
}

func TestAnOwnerThatIsOnlyInAnExpressionIsRefused(t *testing.T) {
	t.Parallel()
	s := prepare(t, `CREATE TABLE stock (org text, item text); CREATE UNIQUE INDEX ON stock ((org || item))`)
	wantIn(t, fmt.Sprint(s.open(fmt.Sprintf(stockDataset, "trim: true"))), "only in an expression")
}
