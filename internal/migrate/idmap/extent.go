package idmap

import (
	"context"
	"strconv"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/query"
)

// An Extent is what a stream's query will return.
type Extent struct {
	Rows        int64 // for a copy, an estimate
	integers    bool  // its ids are, from least to most
	least, most int64
}

// Measure counts the rows of a stream's query, and finds the range of idField,
// unless that is "".
func Measure(ctx context.Context, snapshot *query.Snapshot, stream, sql, idField string) (e Extent, err error) {
	from, bounds := " FROM "+query.Subquery(sql), "0, 0"
	if idField != "" {
		id := snapshot.Quote(idField)
		sample, err := snapshot.Query(ctx, stream, "SELECT "+id+from+" WHERE "+id+" IS NOT NULL LIMIT 1")
		if err != nil {
			return e, err
		}
		if first, err := sample.Next(); err == nil && first.Values[0].Kind == record.Number {
			e.integers, bounds = true, "min("+id+"), max("+id+")"
		}
	}
	answer, err := snapshot.Texts(ctx, stream, "SELECT count(*), "+bounds+from)
	if err != nil {
		return e, err
	}
	for i, n := range []*int64{&e.Rows, &e.least, &e.most} {
		*n, err = strconv.ParseInt(answer[0][i], 10, 64)
		if err != nil {
			e.integers = false
		}
	}
	return e, nil
}

// Slots returns a reservation that has no ids yet. Ids that are close together
// keep their distances, so that translating one is an addition.
func (e Extent) Slots() ledger.Reservation {
	if distance := uint64(e.most - e.least); e.integers && distance < 2*uint64(e.Rows) {
		return ledger.Reservation{Origin: &e.least, Slots: int64(distance) + 1}
	}
	return ledger.Reservation{Slots: e.Rows}
}

// Fits reports whether each row has a slot in r.
func (e Extent) Fits(r ledger.Reservation) bool {
	if r.Origin == nil || e.Rows == 0 {
		return e.Rows <= r.Slots
	}
	return e.integers && e.least >= *r.Origin && uint64(e.most-*r.Origin) < uint64(r.Slots)
}
