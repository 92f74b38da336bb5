package migrate

import (
	"context"
	"fmt"
	"strconv"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/query"
)

// A census is what a stream's query will return.
type census struct {
	rows        int64 // for a copy, an estimate
	integers    bool  // its ids are, from least to most
	least, most int64
}

func (m *migration) takeCensus(ctx context.Context, s *stream) error {
	if m.copy != nil {
		s.census.rows = m.copy.byName[s.Name].rows
		return nil
	}
	m.show(s.Name, "counting", 0, 0)
	m.setClock(ctx, s)
	from, bounds := " FROM "+query.Subquery(s.Select), "0, 0"
	if s.renumbers() {
		id := m.snapshot.Quote(s.fields[s.idField])
		sample, err := m.snapshot.Query(ctx, s.Name, "SELECT "+id+from+" WHERE "+id+" IS NOT NULL LIMIT 1")
		if err != nil {
			return err
		}
		if first, err := sample.Next(); err == nil && first.Values[0].Kind == record.Number {
			s.census.integers, bounds = true, "min("+id+"), max("+id+")"
		}
	}
	answer, err := m.snapshot.Texts(ctx, s.Name, "SELECT count(*), "+bounds+from)
	if err != nil {
		return err
	}
	for i, n := range []*int64{&s.census.rows, &s.census.least, &s.census.most} {
		if *n, err = strconv.ParseInt(answer[0][i], 10, 64); err != nil {
			s.census.integers = false
		}
	}
	return nil
}

// slots returns a reservation that has no ids yet. Ids that are close together
// keep their distances, so that translating one is an addition.
func (c census) slots() ledger.Reservation {
	if distance := uint64(c.most - c.least); c.integers && distance < 2*uint64(c.rows) {
		return ledger.Reservation{Origin: &c.least, Slots: int64(distance) + 1}
	}
	return ledger.Reservation{Slots: c.rows}
}

// fits reports whether each row has a slot in r.
func (c census) fits(r ledger.Reservation) bool {
	if r.Origin == nil || c.rows == 0 {
		return c.rows <= r.Slots
	}
	return c.integers && c.least >= *r.Origin && uint64(c.most-*r.Origin) < uint64(r.Slots)
}

// sourceClock returns a MySQL source's time, in seconds since 1970.
func (m *migration) sourceClock(ctx context.Context) (int64, error) {
	if !m.snapshot.IsMySQL() {
		return 0, nil
	}
	now, err := m.snapshot.Texts(ctx, m.snapshot.Name, "SELECT unix_timestamp()")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(now[0][0], 10, 64)
}

// setClock gives NOW() the same value each time that the stream is read. Where
// the server forbids that, a rerun finds such a stream changed.
func (m *migration) setClock(ctx context.Context, s *stream) {
	if m.snapshot.IsMySQL() {
		_ = m.snapshot.Set(ctx, fmt.Sprint("timestamp = ", s.clock))
	}
}
