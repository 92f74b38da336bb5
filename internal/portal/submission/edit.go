package submission

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/report"
)

// An Edit is a mend as a page asks for it.
type Edit struct {
	Kind  mend.Kind
	Row   int64   // or 0 for all rows to fix in which the Field Was that
	Twins []int64 // the rows that share its key
	Field string
	Was   string
	Typed string
}

// Edits are what a member sends from one page.
type Edits struct {
	All      []Edit
	Seen     string // as Mistakes.Seen returned it
	By       string
	Language locale.Language
}

// A HeldEdit is an edit that was not taken. If it has neither a Clash nor Meanings, what it
// is about is no longer there to mend.
type HeldEdit struct {
	Edit
	Clash    *mend.Mend // was made meanwhile
	Meanings []mend.Meaning
}

// ErrTooManyMends means that a submission's log is full.
var ErrTooManyMends = errors.New("the upload has too many mends")

// open reports whether what is read from the file may still change: nobody has confirmed it, or that failed.
func (s *Submission) open() bool {
	return !s.Expired && (s.State == Ready || s.State == Failed || s.Busy() && s.ConfirmedBy == "")
}

// CanMend reports whether the submission's rows may be corrected, as they may while it is checked again.
func (s *Submission) CanMend() bool { return s.open() && s.Result.Mendable }

// CanUnmend reports whether corrections may be taken back.
func (s *Submission) CanUnmend() bool { return s.open() && s.Result.Mended != nil }

// Notation returns how a field of the file was read.
func (r Reading) Notation(f *dataset.Field) mend.Notation {
	n := r.notationOf(f.Name)
	return mend.Notation{Kind: f.Kind(), Order: n[report.AmbiguousDate], Mark: n[report.AmbiguousDecimal], Percent: n[report.AmbiguousPercent]}
}

// Mend adds edits to a submission's log, and queues it to be checked again. It returns those
// that were not taken, and what a page that asks about them has seen. Repeating it changes nothing.
func (st *Store) Mend(ctx context.Context, s *Submission, d *dataset.Dataset, edits Edits) (doubts []HeldEdit, seen string, err error) {
	err = st.relog(ctx, s, edits.By, func(tx pgx.Tx, s *Submission, log *mend.Log) (bool, error) {
		m, err := decodeRow[Mistakes](tx.QueryRow(ctx, mistakesSQL, s.ID))
		if err != nil {
			return false, err
		}
		version, reading, _ := strings.Cut(edits.Seen, ".")
		since, _ := strconv.ParseUint(version, 10, 31)
		before := len(*log)
		if !s.CanMend() || reading != m.reading() {
			for _, e := range edits.All {
				doubts = append(doubts, HeldEdit{Edit: e})
			}
			return false, nil
		}
		*log, doubts = editor{&m, d, s.Result.Reading, edits}.take(*log, int(since))
		m.Version = len(*log)
		seen = m.Seen()
		return len(*log) > before, nil
	})
	return doubts, seen, err
}

// Unmend takes back the mend at a place in the log. Repeating it changes nothing.
func (st *Store) Unmend(ctx context.Context, s *Submission, by string, id int) error {
	return st.relog(ctx, s, by, func(_ pgx.Tx, s *Submission, log *mend.Log) (bool, error) {
		if !s.open() || id < 0 || id >= len(*log) || (*log)[id].Undone {
			return false, nil
		}
		(*log)[id].Undone = true
		return true, nil
	})
}

// relog has a submission's log changed, and if it was, has the file checked again.
func (st *Store) relog(ctx context.Context, s *Submission, by string, change func(pgx.Tx, *Submission, *mend.Log) (bool, error)) error {
	const maxSize = 16 << 20
	return st.act(ctx, s, Event{Deed: WasMended, By: by}, func(tx pgx.Tx, s *Submission) (bool, error) {
		log, err := decodeRow[mend.Log](tx.QueryRow(ctx, logSQL, s.ID))
		if err != nil {
			return false, err
		}
		if changed, err := change(tx, s, &log); !changed || err != nil {
			return false, err
		}
		content := encode(log)
		if len(content) > maxSize {
			return false, ErrTooManyMends
		}
		s.State, s.Answers = Queued, s.Answers.keeping(s.Result.Reading)
		s.unconfirm()
		_, err = tx.Exec(ctx, `
			INSERT INTO pgpour_portal.mend_log VALUES ($1, $2) ON CONFLICT (upload) DO UPDATE SET content = excluded.content`, s.ID, content)
		return true, err
	})
}

// keeping returns answers that hold dates and numbers to a reading, since the values that showed it may be mended away.
func (a Answers) keeping(r Reading) Answers {
	a.Unasked, a.Settings = !a.given(), merged(a.Settings, nil)
	for _, s := range r {
		if (s.Topic == report.AmbiguousDate || s.Topic == report.AmbiguousDecimal) && s.Value != "" && !a.settle(s.Name()) {
			a.Settings[s.Name()] = s.Value
		}
	}
	return a
}

// An editor makes mends of one page's edits.
type editor struct {
	mistakes *Mistakes
	dataset  *dataset.Dataset
	reading  Reading
	edits    Edits
}

// take adds to a log the edits that clash with nothing after its first since mends.
func (ed editor) take(log mend.Log, since int) (_ mend.Log, doubts []HeldEdit) {
	all := slices.SortedStableFunc(slices.Values(ed.edits.All), func(a, b Edit) int {
		return slices.Index(mend.Kinds, a.Kind) - slices.Index(mend.Kinds, b.Kind)
	})
	var own mend.Log
	var edits []Edit
	for _, e := range all {
		m, meanings := ed.mendOf(e, log, own)
		if len(m.Rows) > 0 {
			own, edits = append(own, m), append(edits, e)
		} else if e.Kind != mend.KeepFirst && e.Kind != mend.KeepLast {
			doubts = append(doubts, HeldEdit{Edit: e, Meanings: meanings})
		}
	}
	later := log.Since(since)
	others := later.Without(own) // which a first click has added
	for i, m := range own {
		switch clash, found := others.Clash(m, edits[i].Twins); {
		case later.Has(m):
		case found:
			doubts = append(doubts, HeldEdit{Edit: edits[i], Clash: &clash})
		default:
			log = append(log, m)
		}
	}
	return log, doubts
}

// mendOf returns a mend with no rows if the edit is ambiguous, or about nothing.
func (ed editor) mendOf(e Edit, log, own mend.Log) (m mend.Mend, meanings []mend.Meaning) {
	m = mend.Mend{Kind: e.Kind, Sheet: ed.mistakes.Sheet, Field: e.Field, By: ed.edits.By, At: time.Now().UTC()}
	if e.Kind == mend.Change {
		f, read := ed.dataset.Field(e.Field), false
		if m.Column, read = ed.mistakes.Columns[e.Field]; !read || f == nil {
			return m, nil
		}
		if m.Value, meanings = ed.reading.Notation(f).Read(e.Typed, ed.edits.Language); meanings != nil {
			return m, meanings
		}
	}
	unchecked := log.Since(ed.mistakes.Version)
	switch {
	case e.Kind == mend.KeepFirst, e.Kind == mend.KeepLast:
		m.Rows = ed.mistakes.surplus(e.Kind, slices.Concat(unchecked, own))
	case e.Row > 0:
		m.Rows = []int64{e.Row}
	default:
		m.Wide, m.Was, m.Rows = true, e.Was, ed.mistakes.rowsWith(e.Field, e.Was, log.Since(0), unchecked)
	}
	return m, nil
}

// rowsWith returns the rows to fix that have a wrong value, but for those that the unchecked mends have
// dealt with. If a mend has dealt with them all, it returns that one's.
func (m *Mistakes) rowsWith(field, value string, all, unchecked mend.Log) []int64 {
	about := func(other mend.Mend) bool { return other.About(field, value) }
	i := slices.IndexFunc(m.Values, func(v WrongValue) bool { return v.Field == field && string(v.Value.Data) == value })
	if i >= 0 && !slices.ContainsFunc(unchecked, about) {
		return slices.DeleteFunc(slices.Clone(m.Values[i].Rows), func(row int64) bool { return unchecked.Touches(row, field) })
	}
	for _, other := range slices.Backward(all) {
		if about(other) {
			return other.Rows
		}
	}
	return nil
}

// surplus returns all but the first or last row of each shared key, unless a mend is about one of its rows.
func (m *Mistakes) surplus(keep mend.Kind, mends mend.Log) (rows []int64) {
	kept, settled := map[int]int64{}, map[int]bool{}
	for _, s := range m.Shared {
		if kept[s.Key] == 0 || keep == mend.KeepLast {
			kept[s.Key] = s.Row
		}
		if mends.Touches(s.Row, "") {
			settled[s.Key] = true
		}
	}
	for _, s := range m.Shared {
		if kept[s.Key] != s.Row && !settled[s.Key] {
			rows = append(rows, s.Row)
		}
	}
	return rows
}

// Resend makes a new submission of the rows to fix that a delivered one has left, unless there is one.
func (st *Store) Resend(ctx context.Context, s *Submission, by string, l locale.Language, quota int64) (*Submission, error) {
	rest := &Submission{Org: s.Org, Dataset: s.Dataset, Period: s.Period, Sender: by, Language: l, FileName: s.RejectsName(l) + ".csv", Form: "rest_" + s.ID}
	made, err := one(st.pool.Query(ctx, `
		SELECT `+columns+` FROM pgpour_portal.upload WHERE org = $1 AND form = $2 AND state <> 'cancelled' LIMIT 1`, s.Org, rest.Form))
	if !errors.Is(err, ErrNotFound) {
		return made, err
	}
	if !s.CanResend() {
		return nil, ErrWrongState
	}
	file, err := st.Rejects(ctx, s, false)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return rest, st.Receive(ctx, rest, file, quota)
}

// CanResend reports whether the submission was delivered without some rows, which could be mended as another.
func (s *Submission) CanResend() bool {
	return s.State == Done && s.HasRejects() && s.Result.Mendable
}
