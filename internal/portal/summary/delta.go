package summary

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// Beyond these, a write's deltas only say where it was: adding them up would take
// longer than reading those rows of the table again.
const (
	maxDeltaRows    = 50_000
	maxDeltaPeriods = 100
	maxDeltaBytes   = 8 << 20
)

// A delta is the rows that one write added to a period of a dataset, and took from it.
type delta struct {
	dataset     *dataset.Dataset
	org, period string // "" for any
	signs       []int16
	rows        []change.Values
	written     int64 // its share of the rows that the server counts for the write
}

// A note is what one write leaves for the summaries.
type note struct {
	dataset *dataset.Dataset
	org     string
	deltas  []*delta
	changed []bool // by field, in some stored row; nil if that is not known
}

// Note tells the summaries of org's write, in its transaction, which has stored the changes.
// It waits for no other transaction.
func Note(ctx context.Context, tx *session.Tx, d *dataset.Dataset, org string, changes *change.Set) error {
	if changes.Total() == 0 {
		return nil
	}
	n := &note{dataset: d, org: d.Holder(org)}
	if d.ChangesOnlyOwn() {
		if err := n.read(ctx, tx, changes); err != nil {
			return fmt.Errorf("read the changes for the summaries: %w", err)
		}
	}
	withRows := n.deltas != nil
	for _, t := range changes.Touched {
		if t.Related || !withRows {
			n.deltas = append(n.deltas, &delta{dataset: t.Dataset, org: t.Org, period: t.Period})
		}
	}
	if !withRows && d.PeriodField == nil {
		n.deltas = append(n.deltas, &delta{dataset: d, org: n.org})
	}
	if own := slices.IndexFunc(n.deltas, func(other *delta) bool { return other.dataset == d }); own >= 0 {
		n.deltas[own].written = changes.Total()
	}
	for _, delta := range n.deltas {
		if err := delta.store(ctx, tx); err != nil {
			return fmt.Errorf("note the write for the summaries: %w", err)
		}
	}
	columns := n.parentColumns(changes)
	if len(columns) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO pgpour_portal.summary_delta (target, org, period_column, writer, parent_columns)
		VALUES ($1::text, nullif($2::text, ''), '', '', $3::text[])`, target(d.Table), n.org, columns)
	return err
}

// recordsAll reports whether a record has all that its write did to the table.
func recordsAll(d *dataset.Dataset, changes *change.Set) bool {
	t := d.Table
	selfRef := slices.ContainsFunc(t.ForeignKeys, func(key catalog.ForeignKey) bool { return key.SelfRef })
	hidden := t.UnknownTriggers || t.StatementTriggers || t.Rules || t.Restricted || t.Kind == catalog.View || changes.Related > 0 || selfRef
	unread := len(d.Key()) == 0 && (len(changes.Unsure) > 0 || t.UserTriggers)
	return !hidden && !unread
}

// read finds what has changed, and makes deltas of the rows if those are enough, and few enough.
func (n *note) read(ctx context.Context, tx *session.Tx, changes *change.Set) error {
	const fewRows = 100
	d, rows := n.dataset, changes.Total()+changes.Counts[change.Update]
	wanted := rows <= maxDeltaRows && len(changes.Touched) <= maxDeltaPeriods
	if wanted && rows > fewRows {
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pgpour_portal.summary)`).Scan(&wanted); err != nil {
			return err
		}
	}
	if !wanted {
		return nil
	}
	at, bytes, byPeriod, changed := slices.Index(d.Fields, d.PeriodField), 0, map[string]*delta{}, make([]bool, len(d.Fields))
	add := func(sign int16, row change.Values) {
		period := ""
		if at >= 0 && row[at] != nil {
			period = *row[at]
		}
		into := cmp.Or(byPeriod[period], &delta{dataset: d, org: n.org, period: period})
		byPeriod[period], into.signs, into.rows = into, append(into.signs, sign), append(into.rows, row)
		for _, value := range row {
			if value != nil {
				bytes += len(*value)
			}
		}
	}
	for c, err := range changes.All(ctx, tx, change.Actions...) {
		if err != nil || bytes > maxDeltaBytes {
			return err
		}
		if c.Before != nil {
			add(-1, c.Before)
		}
		if c.After != nil {
			add(1, c.After)
		}
		for i := range changed {
			changed[i] = changed[i] || c.Action == change.Update && !change.Same(c.Before[i], c.After[i])
		}
	}
	if n.changed = changed; recordsAll(d, changes) {
		n.deltas = slices.Collect(maps.Values(byPeriod))
	}
	return nil
}

func (d *delta) store(ctx context.Context, tx *session.Tx) error {
	var values []*string
	for i := range d.dataset.Fields {
		for _, row := range d.rows {
			values = append(values, row[i])
		}
	}
	texts := []string{target(d.dataset.Table), d.org, d.period, periodColumn(d.dataset), writer(d.dataset), fmt.Sprint(d.written)}
	params := []session.Param{{OID: pgtype.TextArrayOID}, {OID: pgtype.Int2ArrayOID}, {OID: pgtype.TextArrayOID}}
	types := pgtype.NewMap()
	for i, value := range []any{texts, d.signs, values} {
		var err error
		if params[i].Data, err = types.Encode(params[i].OID, pgtype.BinaryFormatCode, value, nil); err != nil {
			return err
		}
	}
	_, err := tx.Binary(ctx, `
		INSERT INTO pgpour_portal.summary_delta (target, org, period, period_column, writer, written, signs, field_values)
		VALUES ($1[1], nullif($1[2], ''), nullif($1[3], ''), $1[4], $1[5], $1[6]::bigint, $2, $3)`, params, nil)
	return err
}

// parentColumns returns those that the write may have changed for rows that refer to the table.
func (n *note) parentColumns(changes *change.Set) (columns []string) {
	d := n.dataset
	orphans := changes.Counts[change.Delete] > 0 && !d.Table.Referenced
	for _, c := range d.Table.Columns {
		fields := d.Fields.Of(c.Name)
		_, constant := d.Options.Const[c.Name]
		changed := len(fields) == 0 && (c.Generated || constant || d.Table.UserTriggers || d.Options.Compute[c.Name]+d.Options.OnUpdate[c.Name]+d.Options.Map[c.Name] != "") ||
			slices.ContainsFunc(fields, func(f *dataset.Field) bool { return n.changed == nil || n.changed[slices.Index(d.Fields, f)] })
		if orphans || changed && changes.Counts[change.Update] > 0 {
			columns = append(columns, qualified(d.Table, c))
		}
	}
	if changes.Related > 0 {
		columns = append(columns, cascade)
	}
	return columns
}

func periodColumn(d *dataset.Dataset) string {
	if f := d.PeriodField; f != nil {
		return qualified(d.Table, f.Column) + d.Options.Lookup[f.Column.Name]
	}
	return ""
}

// writer is the same for datasets whose deltas read alike, in this configuration or another.
func writer(d *dataset.Dataset) string {
	hash := sha256.New()
	fmt.Fprintln(hash, d.Table.SQL(), d.Options.Const, d.Options.Lookup)
	for _, f := range d.Fields {
		fmt.Fprintln(hash, f.Name, f.Type.SQL)
		if f.Column != nil {
			fmt.Fprintln(hash, f.Column.Number)
		}
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}
