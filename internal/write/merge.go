package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// errSurprise sends a batch from the fast paths to the general one.
var errSurprise = errors.New("the batch needs the general path")

// A merge is one try at applying one batch, in one transaction.
type merge struct {
	statements
	batch *record.Batch
	keys  *keyIndex
	tx    *session.Tx

	// locate asks the probe where rows lie. That spares each update a search of
	// the index, and costs a little for every row that is read.
	locate bool
	// spans lets the probe try the range that sorted keys span.
	spans bool
	// roundTrip is the shortest that earlier batches saw, or 0.
	roundTrip time.Duration
	// suspect, unless nil, marks the rows that screening expects to be refused.
	suspect []bool
	// idsDrawn is called once the batch will draw no more ids.
	idsDrawn func()

	verdicts     []Verdict
	problems     map[int]*report.Error
	insertedKeys [][]string
	paths        [pathCount]bool // those that it took
	shipped      int             // rows that were sent to be updated
	foundKeys    bool            // the table had one of the batch's keys
	sparse       bool            // a span held far more rows than the batch
	refused      bool            // the server rejected a row
	unforeseen   bool            // for a reason that screening cannot see
}

func newMerge(j *job) *merge {
	m := &merge{
		statements: j.statements, batch: j.batch, keys: j.keys,
		verdicts: make([]Verdict, len(j.batch.Rows)), problems: maps.Clone(j.batch.Bad),
	}
	for row := range m.problems {
		m.verdicts[row] = Rejected
	}
	return m
}

func (m *merge) took(path Path) { m.paths[path] = true }

func (m *merge) reject(row int, e *report.Error) {
	if m.problems == nil {
		m.problems = make(map[int]*report.Error)
	}
	m.verdicts[row], m.problems[row] = Rejected, e.At(m.batch.Header(row).File, m.batch.Rows[row].Line)
}

func (m *merge) undecidedRows() []int32 {
	rows := make([]int32, 0, len(m.verdicts))
	for row, v := range m.verdicts {
		if v == undecided {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// applyKeys takes the rows of the groups through the fast paths. With
// assumeNew it does not ask which keys the table has, and fails if it has one.
func (m *merge) applyKeys(ctx context.Context, groups []group, assumeNew bool) (err error) {
	if len(groups) == 0 {
		return nil
	}
	var stored []storedRow
	if assumeNew {
		m.took(NoProbe)
	} else if stored, err = m.probe(ctx, groups); err != nil {
		return err
	}

	var w work
	for i, g := range groups {
		var s storedRow
		if stored != nil {
			s = stored[i]
		}
		m.foundKeys = m.foundKeys || s.found
		m.settle(&w, m.keys.entries[g.start:g.end], s)
	}
	if len(w.rounds) > m.mostRounds() {
		return errSurprise
	}
	if err := m.checkOverwritten(ctx, w.overwritten); err != nil {
		return err
	}

	if err := m.insertRows(ctx, w.inserts); err != nil {
		return err
	}
	if err := m.updateLocated(ctx, w.located); err != nil {
		return err
	}
	for _, rows := range w.rounds {
		if err := m.updateByKey(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

// mostRounds returns how many rounds of updates take as long as the general
// path would for the whole batch.
func (m *merge) mostRounds() int {
	const generalRow, leastRound = 20 * time.Microsecond, time.Millisecond
	round := max(cmp.Or(m.roundTrip, m.tx.RoundTrip), leastRound)
	return max(8, int(time.Duration(len(m.verdicts))*generalRow/round))
}

// expect turns a statement's result into a surprise if it affected another
// number of rows than it should have.
func expect(want int, got int64, err error) error {
	if err == nil && got != int64(want) {
		return fmt.Errorf("%w: %d rows, not %d", errSurprise, got, want)
	}
	return err
}
