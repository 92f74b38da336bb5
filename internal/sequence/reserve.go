package sequence

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Range is Count ids, which are a sequence's increment apart.
type Range struct{ First, Count int64 }

// Room returns the furthest id that is in use, by the column's sequence or in
// the table, and how many more fit both the sequence and the column's type.
func Room(ctx context.Context, tx *session.Tx, table *catalog.Table, column *catalog.Column) (last, room int64, err error) {
	s, most := column.Sequence, int64(math.MaxInt64)
	if !s.CanDraw {
		return 0, 0, report.Failuref("role %s may not draw ids from sequence %s", table.Server.Role, s.SQL).
			Try("GRANT USAGE ON SEQUENCE %s TO %s", s.SQL, session.Identifier(table.Server.Role))
	}
	switch column.Type.OID {
	case pgtype.Int2OID:
		most = math.MaxInt16
	case pgtype.Int4OID:
		most = math.MaxInt32
	}
	furthest, aggregate, limit := "greatest", "max", min(s.Max, most)
	if s.Increment < 0 {
		furthest, aggregate, limit = "least", "min", max(s.Min, -most)
	}
	err = tx.QueryRow(ctx, fmt.Sprintf(`
		SELECT last::int8, least(greatest(div($3::int8 - last, $4::int8), 0), $5::int8)::int8
		FROM (SELECT %s(coalesce(pg_sequence_last_value($1::oid), $2::int8::numeric - $4::int8), %s(%s)) AS last FROM %s) AS used`,
		furthest, aggregate, column.SQL(), table.SQL()),
		s.OID, s.Start, limit, s.Increment, int64(math.MaxInt64)).Scan(&last, &room)
	if err != nil {
		return 0, 0, fmt.Errorf("read sequence %s: %w", s.SQL, err)
	}
	return last, room, nil
}

// Reserve takes n ids that s will never hand out again. They are one range if
// s can be locked for a moment. Otherwise they are drawn, and have gaps where
// the application drew too.
func Reserve(ctx context.Context, sess *session.Session, s *catalog.Sequence, n int64) (ranges []Range, err error) {
	for try := 0; s.Owned && n > smallGap && try < lockTries && (try == 0 || n > worthWaiting); try++ {
		if ranges, err = leap(ctx, sess, s, n); session.State(err) != session.LockNotAvailable {
			return ranges, err
		}
	}
	if n > mostDraws {
		return nil, report.Failuref("sequence %s could not be locked to reserve %s", s.SQL, phrase.Count(n, "id", "ids")).
			Try("run as role %s, at a time when no long transaction has drawn from it", s.Owner)
	}
	err = sess.Transact(ctx, func(tx *session.Tx) (err error) {
		ranges, err = pgx.CollectRows(tx.Query(ctx, `
			SELECT origin + min(n) * $3::int8, count(*)
			FROM (SELECT n, nextval($1::oid) - n * $3::int8 AS origin FROM (SELECT generate_series(1, $2::int8) AS n) AS turn) AS drawn
			GROUP BY origin ORDER BY min(n)`, s.OID, n, s.Increment), pgx.RowToStructByPos[Range])
		return err
	})
	return ranges, err
}

// leap moves s on by n ids. The last value lies past the ids that connections
// have cached.
func leap(ctx context.Context, sess *session.Session, s *catalog.Sequence, n int64) ([]Range, error) {
	var last int64
	err := whileLocked(ctx, sess, s, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, `SELECT setval($1::oid, coalesce(pg_sequence_last_value($1::oid), nextval($1::oid)) + $2::int8)`,
			s.OID, n*s.Increment).Scan(&last)
	})
	return []Range{{First: last - (n-1)*s.Increment, Count: n}}, err
}
