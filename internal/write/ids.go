package write

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
)

// IDs keeps the ids that an input supplies apart from those that the application
// draws. The zero value is for a load that has no Claim.
type IDs struct {
	// Claim, unless nil, is for the sequence of one of the key's columns.
	Claim *sequence.Claim
	// Keep is called before any row is written whose id the Claim did not have.
	Keep func(context.Context) error

	passed map[uint32]int64 // for each sequence, an id that it is known to be past

	// Of the ids outside the claim, these are the ones that the load has inserted
	// itself: before the batch that starts at latestStart, and in it.
	inserted, latest idSet
	latestStart      int64
}

// A Reach is how far the ids in one column of some rows go.
//
// It leaves out ids so far ahead that the application cannot come to them
// meanwhile. One of those may be a slip of the finger in a row that is about to
// be rejected, and must not use up the sequence.
type Reach struct {
	Column         *catalog.Column
	last, furthest int64
	far            bool // it left some out
	estimated      bool // last is where the sequence once stood
}

// Add takes in the rows of a batch.
func (r *Reach) Add(b *record.Batch) {
	s := r.Column.Sequence
	for _, id := range idsOf(b, r.Column) {
		switch {
		case !sequence.Before(s, r.furthest, id):
		case sequence.Far(s, r.last, id):
			r.far = true
		default:
			r.furthest = id
		}
	}
}

// Ahead reports whether the rows have an id that the sequence has yet to hand out.
func (r *Reach) Ahead() bool { return sequence.Before(r.Column.Sequence, r.last, r.furthest) }

// Reaches returns the reach of each column in which b may supply ids that a
// sequence has not passed.
func (ids *IDs) Reaches(ctx context.Context, sess *session.Session, p *Plan, b *record.Batch) (reaches []*Reach, err error) {
	for _, c := range p.layout.Columns {
		if !p.suppliesIDs(c) || p.DryRun {
			continue
		}
		passed, known := ids.passed[c.Sequence.OID]
		id, found := furthestID(b, c, func(int) bool { return true })
		if !found || known && !sequence.Before(c.Sequence, passed, id) {
			continue
		}
		// Where the sequence stood earlier will do, unless that makes an id seem far.
		if !known && ids.claims(c) && ids.Claim.Began != nil {
			passed, known = *ids.Claim.Began, true
		}
		r := &Reach{Column: c, last: passed, furthest: sequence.Outset(c.Sequence), estimated: true}
		r.Add(b)
		if !known || r.far {
			// With nothing to pass, this only finds the sequence's place.
			span, err := ids.advance(ctx, sess, p.table, c, sequence.Outset(c.Sequence))
			if err != nil {
				return nil, err
			}
			r = &Reach{Column: c, last: span.Through, furthest: span.Through}
			r.Add(b)
		}
		reaches = append(reaches, r)
	}
	return reaches, nil
}

// Pass moves each sequence as far as its reach, so that the application never
// draws one of those ids. It comes before any of them is written.
func (ids *IDs) Pass(ctx context.Context, sess *session.Session, t *catalog.Table, reaches []*Reach) error {
	for _, r := range reaches {
		passed := r.furthest
		if r.Ahead() || r.estimated {
			span, err := ids.advance(ctx, sess, t, r.Column, r.furthest)
			if err != nil {
				return err
			}
			passed = span.Through
		}
		if ids.passed == nil {
			ids.passed = make(map[uint32]int64)
		}
		ids.passed[r.Column.Sequence.OID] = passed
	}
	return nil
}

// passNear readies the sequences for q.
func (ids *IDs) passNear(ctx context.Context, sess *session.Session, q *queued) error {
	unclaimed := false
	for range ids.unclaimed(q.plan, q.batch) {
		unclaimed = true
		break
	}
	reaches, err := ids.Reaches(ctx, sess, q.plan, q.batch)
	if err == nil {
		err = ids.Pass(ctx, sess, q.plan.table, reaches)
	}
	q.farIDs = slices.ContainsFunc(reaches, func(r *Reach) bool { return r.far })
	if err != nil || !unclaimed {
		return err
	}
	return ids.Keep(ctx)
}

// passFar moves each sequence past the ids of the rows that were written.
func (ids *IDs) passFar(ctx context.Context, m *merge, applied int) error {
	for _, c := range m.plan.layout.Columns {
		if !m.plan.suppliesIDs(c) {
			continue
		}
		id, found := furthestID(m.batch, c, func(row int) bool { return row < applied && m.verdicts[row] <= Stale })
		if !found {
			continue
		}
		if _, err := ids.advance(ctx, m.tx.Session(), m.plan.table, c, id); err != nil {
			return err
		}
	}
	return nil
}

func (ids *IDs) advance(ctx context.Context, sess *session.Session, t *catalog.Table, c *catalog.Column, id int64) (sequence.Span, error) {
	passed, err := sequence.Advance(ctx, sess, c.Sequence, id)
	if err != nil {
		return passed, fmt.Errorf("move the sequence of %s.%s: %w", t, c.Name, err)
	}
	if ids.claims(c) {
		ids.Claim.Add(passed)
	}
	return passed, nil
}

func (ids *IDs) claims(c *catalog.Column) bool {
	return ids.Claim != nil && c.Sequence != nil && c.Sequence.OID == ids.Claim.Sequence.OID
}

// unclaimed yields the rows of b whose keys have an id outside the claim, and those ids.
func (ids *IDs) unclaimed(p *Plan, b *record.Batch) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		i := slices.IndexFunc(p.Key, ids.claims)
		if i < 0 || !p.suppliesIDs(p.Key[i]) {
			return
		}
		for row, id := range idsOf(b, p.Key[i]) {
			if !ids.Claim.Has(id) && !yield(row, id) {
				return
			}
		}
	}
}

// checkUpdates fails if m has updated a row that someone else inserted, with an id
// that they drew during the load. It is called for each attempt in its turn.
func (ids *IDs) checkUpdates(m *merge, applied int) error {
	if m.batch.Start > ids.latestStart { // so that batch was committed
		ids.inserted.addAll(ids.latest)
	}
	ids.latest, ids.latestStart = nil, m.batch.Start
	for row, id := range ids.unclaimed(m.plan, m.batch) {
		switch {
		case row >= applied:
		case m.verdicts[row] == Inserted:
			ids.latest.add(id>>6, 1<<(id&63))
		case m.verdicts[row] == Updated && !ids.inserted.has(id) && !ids.latest.has(id):
			return report.Failuref("id %d was drawn from sequence %s for another row of %s after this load began, and this row would overwrite that one",
				id, ids.Claim.Sequence.SQL, m.plan.table).At(m.batch.Header(row).File, m.batch.Rows[row].Line).
				Try("give one of the two rows another id; if they are the same row, add --reload")
		}
	}
	return nil
}

// An idSet has 64 ids to a word. Once it is full it takes no more, so that a key
// which comes again is taken for someone else's.
type idSet map[int64]uint64

const mostIDWords = 1 << 19

func (s idSet) has(id int64) bool { return s[id>>6]&(1<<(id&63)) != 0 }

func (s *idSet) add(word int64, bits uint64) {
	if *s == nil {
		*s = make(idSet)
	}
	if len(*s) < mostIDWords {
		(*s)[word] |= bits
	}
}

func (s *idSet) addAll(other idSet) {
	for word, bits := range other {
		s.add(word, bits)
	}
}

// furthestID returns the id, of the rows that count, that c's sequence would reach last.
func furthestID(b *record.Batch, c *catalog.Column, counts func(row int) bool) (furthest int64, found bool) {
	for row, id := range idsOf(b, c) {
		if (!found || sequence.Before(c.Sequence, furthest, id)) && counts(row) {
			furthest, found = id, true
		}
	}
	return furthest, found
}

// idsOf yields the good rows of b whose value for c a sequence could have given, and those values.
func idsOf(b *record.Batch, c *catalog.Column) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		at := slices.IndexFunc(b.Layout.Columns, func(supplied *catalog.Column) bool { return supplied.Name == c.Name })
		for row := 0; at >= 0 && row < len(b.Rows); row++ {
			if !b.Good(row) {
				continue
			}
			if id, ok := decodeID(c.Type, b.Tuple(row).Field(at).Value()); ok && !yield(row, id) {
				return
			}
		}
	}
}

var decodeNumeric = pgtype.NumericCodec{}.PlanScan(nil, pgtype.NumericOID, pgtype.BinaryFormatCode, new(pgtype.Numeric))

func decodeID(t *catalog.Type, value []byte) (id int64, ok bool) {
	switch {
	case value == nil:
		return 0, false
	case t.Integer():
		return integer(value), true
	case t.OID == pgtype.NumericOID:
		var whole pgtype.Numeric
		if decodeNumeric.Scan(value, &whole) != nil || whole.Int == nil {
			return 0, false
		}
		n, err := whole.Int64Value()
		return n.Int64, err == nil
	}
	id, err := strconv.ParseInt(string(value), 10, 64)
	return id, err == nil
}
