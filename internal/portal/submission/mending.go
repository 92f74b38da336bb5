package submission

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// Mended sums up what members have mended in a file.
type Mended struct {
	Cells   int64    `json:"cells"`
	Rows    int64    `json:"realigned_rows,omitempty"`
	LeftOut int64    `json:"left_out_rows"`
	By      []string `json:"by"`
}

// Notice says so in a sentence.
func (m Mended) Notice(l locale.Language) string {
	var parts []string
	say := func(id string, count int64) {
		if count > 0 {
			parts = append(parts, l.Say(id, count))
		}
	}
	say("mended.cells", m.Cells)
	say("mended.realigned", m.Rows)
	say("mended.left_out", m.LeftOut)
	return l.Say("mended", strings.Join(m.By, ", "), strings.Join(parts, ", "))
}

// RowsSent counts the file's rows, with those that members have left out.
func (r Result) RowsSent() int64 {
	if r.Mended == nil {
		return r.Counts.Read
	}
	return r.Counts.Read + r.Mended.LeftOut
}

// A mending is a submission's log, and what one attempt makes of it.
type mending struct {
	log      mend.Log
	applied  mend.Applied // by the last reader that came to the file's end
	mistakes *Mistakes    // once every row of a table is checked
}

// The log and the mistakes are in tables of their own, so that a member who adds to one
// never waits for a worker that replaces the other.
const (
	logSQL      = `SELECT (SELECT content FROM pgpour_portal.mend_log WHERE upload = $1::text)`
	mistakesSQL = `SELECT (SELECT content FROM pgpour_portal.mistakes WHERE upload = $1::text)`
)

// decodeRow returns the value that a row holds, or the zero value for NULL.
func decodeRow[T any](row pgx.Row) (value T, err error) {
	var content []byte
	if err = row.Scan(&content); err == nil && content != nil {
		err = gob.NewDecoder(bytes.NewReader(content)).Decode(&value)
	}
	return value, err
}

func encode[T any](value T) []byte {
	var content bytes.Buffer
	_ = gob.NewEncoder(&content).Encode(value) // of strings and numbers
	return content.Bytes()
}

// store notes in r what was mended, and keeps what is left to mend unless the submission is done.
func (m *mending) store(ctx context.Context, tx *session.Tx, s *Submission, r *Result) error {
	r.Mended = m.summary()
	r.Mendable = r.Complete && m.mistakes != nil && (r.Counts.Rejected > 0 || len(m.log) > 0)
	if !r.Mendable && len(m.log) == 0 {
		return nil
	}
	kept := Mistakes{}
	if r.Mendable && s.stateAfter(*r) != Done {
		kept = *m.mistakes
	}
	kept.Version, kept.Applied = len(m.log), m.applied
	content := encode(kept)
	r.RejectsSize += int64(len(content))
	_, err := tx.Exec(ctx, `
		INSERT INTO pgpour_portal.mistakes VALUES ($1::text, $2::bytea)
		ON CONFLICT (upload) DO UPDATE SET content = excluded.content`, s.ID, content)
	return err
}

// summary returns nil if no mend had an effect.
func (m *mending) summary() *Mended {
	var sum Mended
	for i, effect := range m.applied {
		if effect.Rows == 0 {
			continue
		}
		switch m.log[i].Kind {
		case mend.Change:
			sum.Cells += effect.Rows
		case mend.Realign:
			sum.Rows += effect.Rows
		default:
			sum.LeftOut += effect.Rows
		}
		if by := m.log[i].By; !slices.Contains(sum.By, by) {
			sum.By = append(sum.By, by)
		}
	}
	if sum.By == nil {
		return nil
	}
	return &sum
}

var errLeftOut = errors.New("a member has left the row out")

// mend returns the row that was just read as members have mended it, and puts that in r.rec too.
func (r *reader) mend(rec *record.Record) (*record.Record, error) {
	if !r.overlay.Mends(r.rec.Line) || !r.input.mendable() {
		return rec, nil
	}
	cells := r.binding.aligned(rec)
	switch r.overlay.Apply(cells, r.binding.columns) {
	case mend.LeftOut:
		if at, ok := r.binding.at[r.input.dataset.PeriodField]; ok {
			r.notePeriod(cells[at]) // the empty cells below it may still stand for that one
		}
		return nil, errLeftOut
	case mend.Untouched:
		return rec, nil
	}
	r.rec.Values, r.rec.Bad, r.rec.Raw = cells, nil, nil
	return &record.Record{Header: rec.Header, Line: rec.Line, Values: cells}, nil
}

// aligned returns a copy of a row's cells, one for each heading. Of a row that does not line up
// with them it has those that fall under fields, which are all that a page shows.
func (b *binding) aligned(rec *record.Record) []record.Value {
	cells := slices.Repeat([]record.Value{{Kind: record.Blank}}, len(b.original.Fields))
	if len(rec.Values) > 0 {
		copy(cells, rec.Values)
		return cells
	}
	split := b.split(rec.Raw)
	for _, at := range b.at {
		if at < len(split) && len(split[at].Data) > 0 {
			cells[at] = record.Value{Kind: split[at].Kind, Data: bytes.ToValidUTF8(split[at].Data, nil)}
		}
	}
	return cells
}

// Mistakes returns those of a submission that is Mendable or Mended.
func (st *Store) Mistakes(ctx context.Context, s *Submission) (*Mistakes, error) {
	m, err := decodeRow[Mistakes](st.pool.QueryRow(ctx, mistakesSQL, s.ID))
	return &m, err
}

// A Correction is a mend that had an effect, with its place in the log.
type Correction struct {
	mend.Mend
	Effect mend.Effect
	ID     int
}

// Corrections returns what was mended in a submission, as of its last check.
func (st *Store) Corrections(ctx context.Context, s *Submission) (all []Correction, err error) {
	m, err := st.Mistakes(ctx, s) // before the log, which only grows
	if err != nil {
		return nil, err
	}
	log, err := decodeRow[mend.Log](st.pool.QueryRow(ctx, logSQL, s.ID))
	for i, effect := range m.Applied[:min(len(m.Applied), len(log))] {
		if effect.Rows > 0 {
			all = append(all, Correction{log[i], effect, i})
		}
	}
	return all, err
}
