package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
)

// With History the set-based strategy inserts new keys as ever. Each round of updates
// closes versions and inserts the next, and then corrects those that lasted no time.

// declineVersions returns why versions must be written row by row.
func declineVersions(p *Plan) string {
	if p.History == nil {
		return ""
	}
	return cmp.Or(
		phrase.When(p.table.RunsCode() || p.guards() || p.triggerSets(p.History.From) || p.triggerSets(p.History.To),
			"a trigger or policy sees each version of --history closed and the next inserted"),
		phrase.When(len(p.selfReferences) > 0, "the versions of --history refer to each other"),
		phrase.When(p.table.VolatileDefaults || len(p.defaultIDs) > 0 && !p.drawsFirst() ||
			p.anyColumn(func(c *catalog.Column) bool { return c.DrawsIDs && p.renews(c) }),
			"the ids of new versions cannot be drawn beforehand"))
}

// copiesFrom reports whether COPY can be given each new row's From.
func (p *Plan) copiesFrom() bool {
	h := p.History
	if h == nil || p.Newer == nil {
		return h == nil || h.From.Type.OID == pgtype.TimestamptzOID
	}
	return p.newerAt >= 0 && p.Newer.Type.OID == h.From.Type.OID
}

// fromColumn returns the column that does so.
func (m *merge) fromColumn() extra {
	p := m.plan
	micros := p.History.Start.UnixMicro() - time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	start := record.AppendField(nil, binary.BigEndian.AppendUint64(nil, uint64(micros)))
	return extra{appendField: func(dst []byte, row int32) []byte {
		if p.Newer == nil {
			return append(dst, start...)
		}
		return append(dst, m.batch.Tuple(int(row)).Field(p.newerAt)...)
	}}
}

// writeVersions is writeAll for a table that draws ids. New keys and new versions both
// take one, so all are drawn first, in input order.
func (s *setBased) writeVersions(ctx context.Context, w writes) (err error) {
	c := s.plan.defaultIDs[0]
	takers := w
	if !s.plan.renews(c) {
		takers.rounds = nil
	} else if len(w.rounds) > 0 && !s.plan.comparesInClient() { // or a reload would use up an id for each row
		if w.rounds[0], err = dropUnwritten(ctx, s.merge, w.rounds[0]); err != nil {
			return err
		}
	}
	rows := takers.inOrder()
	var ids [][]byte
	if err := drawMore(ctx, s.merge, c, &ids, len(rows)); err != nil {
		return err
	}
	w.idsDrawn()
	s.sql.predrawn = drawnIDs{c, make([][]byte, len(s.verdicts))}
	defer func() { s.sql.predrawn = drawnIDs{} }() // no lookup is to count on them
	for i, row := range rows {
		s.sql.predrawn.byRow[row] = ids[i]
	}
	return s.writeAll(ctx, w)
}

// dropUnwritten gives their verdict to those of rows that would write nothing, and returns the others.
func dropUnwritten(ctx context.Context, m *merge, rows []int32) ([]int32, error) {
	from, params, err := m.send(ctx, rows)
	if err != nil {
		return nil, err
	}
	sql := fmt.Sprintf("SELECT new.pgpour_row, (SELECT %s FROM %s AS old WHERE %s) FROM %s", m.sql.verdict(nil), m.plan.table.SQL(), m.plan.keysMatch(), from)
	_, err = m.tx.Binary(ctx, sql, params, func(values [][]byte) {
		if v := values[1]; v != nil && slices.Contains([]Verdict{Unchanged, Stale, Skipped}, Verdict(integer(v))) {
			m.verdicts[integer(values[0])] = Verdict(integer(v))
		}
	})
	return slices.DeleteFunc(rows, func(row int32) bool { return m.verdicts[row] != undecided }), err
}
