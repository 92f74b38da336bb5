package write

import (
	"bytes"

	"github.com/pgpour/pgpour/internal/record"
)

// work is what remains for the server after the client has settled what it can.
type work struct {
	inserts []int32
	// located are updates of rows that the probe saw, and where it saw them.
	located []locatedRow
	// rounds are the other updates. No key is in a round twice, and a key's
	// rows are in input order from round to round.
	rounds [][]int32
	// overwritten are updates that are not written, since a later one is.
	overwritten []int32

	earlier, later []record.Field // scratch space
}

type locatedRow struct {
	row  int32
	ctid [6]byte
}

// settle follows one key's rows as the row-at-a-time loop would. It gives each
// its verdict where that can be known here, and adds the others to w.
func (m *merge) settle(w *work, entries []keyEntry, stored storedRow) {
	// Held is the row whose values the table is known to hold, or -1.
	held, judging := int32(-1), m.uses(ClientDrops)
	if !stored.found {
		switch m.OnMissing {
		case RejectMissing:
			return // the general path words the refusal
		case SkipMissing:
			m.decide(entries, Skipped)
			return
		case InsertMissing:
		}
		held, entries = entries[0].row, entries[1:]
		w.inserts = append(w.inserts, held)
		if len(entries) > 0 && judging && m.Newer != nil {
			// A version that the row lacks comes from a default.
			judging = m.newerAt >= 0 && !m.batch.Absent(int(held)).Has(m.newerAt)
			stored.version = m.version(held)
		}
	}
	if m.SkipKnown {
		m.decide(entries, Skipped)
		return
	}

	round, folded := 0, false
	for i, e := range entries {
		row := e.row
		if judging && m.Newer != nil {
			version := m.version(row)
			if version.olderThan(stored.version) {
				m.drop(row, Stale)
				continue
			}
			stored.version = version
		}
		same, known := i == 0 && stored.same, false
		if judging && held >= 0 {
			same, known = m.compare(w, held, row)
		}
		switch {
		case same:
			m.drop(row, Unchanged)
			if held < 0 {
				held = row
			}
			continue
		case known && m.foldable(w.later, row):
			// It differs from the row before it, so it is an update whatever the
			// server says, and of several such only the last need be written.
			m.verdicts[row] = Updated
			if folded && m.vouchesFor(w.later, w.earlier) {
				m.took(Fold)
				last := &w.rounds[round-1][len(w.rounds[round-1])-1]
				w.overwritten, *last = append(w.overwritten, *last), row
			} else {
				w.add(&round, row)
			}
			folded = true
		case stored.found && held < 0 && m.locate:
			w.located = append(w.located, locatedRow{row, stored.ctid})
		default:
			w.add(&round, row)
			folded = false
		}
		held = row
	}
}

// add puts row in a key's next round.
func (w *work) add(round *int, row int32) {
	if *round == len(w.rounds) {
		w.rounds = append(w.rounds, nil)
	}
	w.rounds[*round] = append(w.rounds[*round], row)
	*round++
}

func (m *merge) decide(entries []keyEntry, v Verdict) {
	for _, e := range entries {
		m.verdicts[e.row] = v
	}
}

func (m *merge) drop(row int32, v Verdict) {
	m.took(ClientDrops)
	m.verdicts[row] = v
}

func (m *merge) version(row int32) version {
	if m.newerAt < 0 {
		return version{}
	}
	return m.keys.versions[row]
}

// compare reports whether row would leave the table as held left it, and
// whether both rows are whole, so that the answer no is as sure as yes. It
// leaves row's fields in w.later.
func (m *merge) compare(w *work, held, row int32) (same, whole bool) {
	w.earlier, w.later = m.batch.Tuple(int(held)).Fields(w.earlier), m.batch.Tuple(int(row)).Fields(w.later)
	heldLacks, rowLacks := m.batch.Absent(int(held)), m.batch.Absent(int(row))
	whole = heldLacks.Empty() && rowLacks.Empty()
	for _, at := range m.compared {
		if !rowLacks.Has(at) && (heldLacks.Has(at) || !bytes.Equal(w.earlier[at], w.later[at])) {
			return false, whole
		}
	}
	return true, whole
}
