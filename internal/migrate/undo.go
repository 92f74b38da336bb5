package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// undo deletes, in one transaction, the rows that the streams have inserted, and has the ledger forget them.
// It is a catch-up with a source that has no rows.
func (m *migration) undo(ctx context.Context) error {
	if err := m.recall(ctx); err != nil {
		return err
	}
	for _, s := range m.streams {
		if err := m.checkServer(s); err != nil {
			return err
		}
		switch entry := s.journal.Entry; {
		case entry == nil:
			continue
		case entry.Position > 0 && s.key == nil:
			return m.cannot("undone", s)
		case s.key != nil:
			s.follower = &follower{stream: s}
		}
		s.result = &Table{Stream: s.Name, Result: engine.NewResult(s.options)}
		s.result.Table, s.changedField = s.table.String(), none
	}
	if !slices.ContainsFunc(m.streams, func(s *stream) bool { return s.result != nil }) {
		return m.nothingMigrated("undo")
	}
	c := m.newCatchUp()
	defer c.close()
	for i := 0; m.copy != nil && i < len(c.followers); i++ {
		if err := m.copy.BuildRowKey(ctx, c.followers[i].Name); err != nil {
			return err
		}
	}
	err := m.sess.TransactWith(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error {
		c.sess = tx.Session()
		return c.undo(ctx, tx)
	})
	for i := 0; err != nil && i < len(c.followers); i++ {
		c.followers[i].result.RolledBack()
	}
	return err
}

func (c *catchUp) undo(ctx context.Context, tx *session.Tx) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	c.records = false
	var scans []*scan
	for _, f := range c.followers {
		s := &scan{follower: f}
		if err := f.load(ctx); err != nil {
			return err
		}
		s.findDoomed()
		scans = append(scans, s)
		c.rest()
	}
	if c.maxDelete != nil {
		if err := c.checkDeletions(scans); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{c.rounds, c.untangle, c.wantNoneLeft} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	for _, s := range c.streams {
		if s.journal.Entry != nil {
			s.journal.Entry.Drop(tx)
		}
	}
	return c.indexErr()
}

// wantNoneLeft refuses to undo a part, and says what holds the rest, children first.
func (c *catchUp) wantNoneLeft(context.Context) error {
	var causes []string
	for _, f := range slices.Backward(c.followers) {
		rows, first := map[report.Code]int64{}, map[report.Code]string{}
		err := f.blocked.each(func(rec *record.Record) error {
			rows[rec.Bad.Code]++
			first[rec.Bad.Code] = rec.Bad.Message
			return nil
		})
		if err != nil {
			return err
		}
		for _, cause := range slices.Sorted(maps.Keys(rows)) {
			causes = append(causes, fmt.Sprintf("%s must stay, since %s%s", first[cause], cause,
				phrase.When(rows[cause] > 1, fmt.Sprintf(" (and so for %d more)", rows[cause]-1))))
		}
	}
	if c.left() == 0 {
		return nil
	}
	return report.Failuref("nothing was undone: %s", strings.Join(causes, "; ")).Try("delete the rows that refer to migrated ones, or point them elsewhere")
}
