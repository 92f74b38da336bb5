package migrate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
)

// A Verification compares the source's rows, translated and converted, with
// what the table has of them. Matched, skipped and rejected rows are left out.
type Verification struct {
	SourceRows int64 `json:"source_rows"`
	TargetRows int64 `json:"target_rows"`
	// Differing names the columns whose checksums are not the same.
	Differing []string `json:"differing_columns"`
	// ChangedInTarget counts the rows that a catch-up left out, because someone else has changed or deleted them.
	ChangedInTarget int64 `json:"changed_in_target,omitempty"`
	// SourceChanged is true if the source has had other rows since it was read.
	SourceChanged bool `json:"source_changed,omitempty"`
}

// OK reports whether the two sides agree.
func (v *Verification) OK() bool {
	return v.SourceRows == v.TargetRows && len(v.Differing) == 0 && !v.SourceChanged
}

// ErrDiffers is wrapped by the error of a verification that found a difference.
var ErrDiffers = errors.New("the target differs from the source")

func (m *migration) verify(ctx context.Context) error {
	var faults []string
	for _, s := range m.streams {
		c := &comparison{stream: s, sess: m.sess, whole: m.copy != nil && s.follower == nil, lenient: m.applies()}
		if reason := c.choose(); reason != "" {
			m.warn("not_verified", "stream %s was not verified: %s", s.Name, reason)
			continue
		}
		if err := c.run(ctx); err != nil {
			return fmt.Errorf("verify stream %s: %w", s.Name, err)
		}
		if c.changed > 0 {
			m.warn("changed_in_target", "%s of stream %s could not be verified, having been changed or deleted in the target", phrase.Count(c.changed, "row", "rows"), s.Name)
		}
		switch v := s.result.Verification; {
		case v.SourceRows != v.TargetRows:
			faults = append(faults, fmt.Sprintf("%s has %s for the %d of %s", s.table, phrase.Count(v.TargetRows, "row", "rows"), v.SourceRows, s.Name))
		case !v.OK():
			faults = append(faults, fmt.Sprintf("%s differs from %s in %s", s.table, s.Name, strings.Join(v.Differing, ", ")))
		}
	}
	if faults == nil {
		return m.verifySource(ctx)
	}
	return &report.Error{
		Message: "verification failed: " + strings.Join(faults, "; "), Err: ErrDiffers,
		Hint: "a trigger, a later stream or the application may have changed the rows since they were written",
	}
}

// verifySource reads the source as it is now, and fails unless that is as it was migrated.
func (m *migration) verifySource(ctx context.Context) error {
	if err := m.source.Renew(ctx); err != nil {
		return err
	}
	var changes []string
	for _, s := range m.streams {
		m.source.show(s.Name, "looking for changes", 0, 0)
		was := s.tally
		_, rows, err := m.source.read(ctx, s)
		if err == nil {
			err = eachRow(rows, func(*record.Record) error { return nil })
		}
		switch {
		case err != nil:
			return err
		case s.tally == was:
			continue
		case s.tally.rows != was.rows:
			changes = append(changes, fmt.Sprintf("%s has %s where it had %d", s.Name, phrase.Count(s.tally.rows, "row", "rows"), was.rows))
		default:
			changes = append(changes, s.Name+" has other values")
		}
		if v := s.result.Verification; v != nil {
			v.SourceChanged = true
		}
	}
	if changes == nil {
		return nil
	}
	return &report.Error{
		Message: "the target has what was read, but the source has changed since: " + strings.Join(changes, "; "), Err: ErrDiffers,
		Hint: "stop the writes to the source, and run the command with --catch-up --verify",
	}
}

// A comparison sums up both sides of one stream.
type comparison struct {
	*stream
	sess *session.Session
	// whole is true when the table has nothing else. Otherwise the stream's rows
	// are found by key.
	whole bool
	key   []*catalog.Column
	// lenient leaves out the rows that someone else has changed, and changed counts them.
	lenient bool
	changed int64

	columns        []*catalog.Column
	source, target checksums
}

// checksums do not depend on the order of rows.
type checksums struct {
	rows int64
	sums []uint64
}

// add takes in one value. The same row has the same seed on both sides.
func (c *checksums) add(column int, value []byte, seed int) {
	if value == nil {
		seed = ^seed
	}
	c.sums[column] += xxh3.HashSeed(value, uint64(seed))
}

// choose picks the columns and the key, or says why it cannot.
func (c *comparison) choose() (reason string) {
	if merge := c.Load; merge.Newer != "" || len(merge.UpdateColumns)+len(merge.OnUpdate) > 0 {
		return "its rows need not be stored as they come"
	}
	for _, column := range c.table.Columns {
		from := c.sources[column]
		filled := !column.Generated && from.Fills()
		if filled && !from.Varies(column) && (column.Type.Canonical() || column.Wire().ArrayOID != 0) {
			c.columns = append(c.columns, column)
		}
	}
	c.source.sums, c.target.sums = make([]uint64, len(c.columns)), make([]uint64, len(c.columns))
	for _, key := range c.table.UniqueKeys() {
		usable := !slices.ContainsFunc(key, func(k *catalog.Column) bool { return !k.NotNull || !slices.Contains(c.columns, k) })
		if usable && (c.key == nil || slices.Equal(key, []*catalog.Column{c.idColumn})) {
			c.key = key
		}
	}
	if c.key == nil && !c.whole && c.follower == nil {
		return "it fills no unique key by which to find its rows"
	}
	return ""
}

func (c *comparison) compareLoaded(ctx context.Context) error {
	if err := c.reader.openFeed(ctx); err != nil {
		return err
	}
	err := convertRows(ctx, c.sess, c.table, c.options, c.reader.storedRows("verifying"), math.MaxInt64, func(draft *shape.Draft) error { return c.addBatch(ctx, draft) })
	if err == nil && c.whole {
		prelude := session.Indivisible
		prelude.Settings = slices.Concat(prelude.Settings, session.Portable.Settings)
		err = c.sess.PeekWith(ctx, prelude, func(tx *session.Tx) error {
			_, err := tx.Binary(ctx, "SELECT "+c.selected()+" FROM "+c.table.SQL()+" AS t", nil, func(values [][]byte) { c.addStored(0, values) })
			return err
		})
	}
	return err
}

func (c *comparison) run(ctx context.Context) error {
	compare := c.compareLoaded
	if c.follower != nil {
		compare = c.compareFollowed
		defer c.follower.run.rest()
	}
	if err := compare(ctx); err != nil {
		return err
	}
	c.result.Verification = &Verification{SourceRows: c.source.rows, TargetRows: c.target.rows, Differing: []string{}, ChangedInTarget: c.changed}
	for i, column := range c.columns {
		if c.source.sums[i] != c.target.sums[i] {
			c.result.Verification.Differing = append(c.result.Verification.Differing, column.Name)
		}
	}
	return nil
}

// selected lists the columns. One whose equal values may have different bytes
// is compared by the server's text for it.
func (c *comparison) selected() string {
	return phrase.List(c.columns, func(column *catalog.Column) string {
		return "t." + column.SQL() + phrase.When(!column.Type.Canonical(), "::text")
	})
}

func (c *comparison) seed(row int) int {
	if c.whole {
		return 0
	}
	return row
}

func (c *comparison) addStored(row int, values [][]byte) {
	c.target.rows++
	for i, value := range values {
		c.target.add(i, value, c.seed(row))
	}
}

func (c *comparison) addBatch(ctx context.Context, draft *shape.Draft) error {
	b, err := draft.Complete(ctx)
	if err != nil {
		return err
	}
	c.source.rows += int64(len(b.Rows))
	var rows []int
	for row := range b.Rows {
		if b.Bad[row] == nil {
			rows = append(rows, row)
		}
	}
	return c.sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		for i := range c.columns {
			if err := c.addColumn(ctx, tx, b, rows, i); err != nil {
				return err
			}
		}
		if c.whole {
			return nil
		}
		return fetch(ctx, tx, c.table, c.key, b, rows, c.selected(), c.addStored)
	})
}

func (c *comparison) addColumn(ctx context.Context, tx *session.Tx, b *record.Batch, rows []int, i int) error {
	column, at := c.columns[i], place(b.Layout, c.columns[i])
	if column.Type.Canonical() {
		for _, row := range rows {
			c.source.add(i, b.Tuple(row).Field(at).Value(), c.seed(row))
		}
		return nil
	}
	sql := fmt.Sprintf(`SELECT value::%s::text FROM unnest($1) AS value`, column.Type.SQL)
	_, err := tx.Binary(ctx, sql, []session.Param{arrayOf(b, rows, at)}, func(values [][]byte) {
		c.source.add(i, values[0], c.seed(rows[0]))
		rows = rows[1:]
	})
	return err
}
