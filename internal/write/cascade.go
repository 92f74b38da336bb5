package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// What foreign keys do after a DELETE is in no statement's result. The server's
// counters for the transaction have it, also for rows that the role cannot see.

// A tally is those counters for one table that a deletion may reach.
type tally struct {
	report.Cascade
	Own     bool // it is the target
	Reached bool // by a foreign key with an ON DELETE action
	Counts  bool // the server keeps the counters
}

// tallies returns the target's tally first, and then the others by name.
func tallies(ctx context.Context, tx *session.Tx, t *catalog.Table) ([]tally, error) {
	return pgx.CollectRows(tx.Query(ctx, `
		WITH RECURSIVE reach (oid, by_key) AS (
			SELECT unnest($2::oid[] || $1::oid), false
			UNION SELECT relid, false FROM pg_partition_ancestors($1::oid)
			UNION SELECT conrelid, true FROM pg_constraint JOIN reach ON confrelid = reach.oid WHERE confdeltype IN ('c', 'n', 'd')
		)
		SELECT min(nspname || '.' || relname), sum(pg_stat_get_xact_tuples_deleted(r.oid))::int8, sum(pg_stat_get_xact_tuples_updated(r.oid))::int8,
		       own, bool_or(by_key), current_setting('track_counts')::bool
		FROM (SELECT oid, bool_or(by_key) AS by_key, oid = ANY ($2::oid[] || $1::oid) AS own FROM reach GROUP BY oid) AS r
		JOIN pg_class AS c ON c.oid = CASE WHEN own THEN $1::oid ELSE coalesce(pg_partition_root(r.oid), r.oid) END
		JOIN pg_namespace AS n ON n.oid = relnamespace
		GROUP BY c.oid, own ORDER BY NOT own, 1`, t.OID, t.MemberOIDs()), pgx.RowToStructByPos[tally])
}

// talliesBefore returns the tallies before a deletion, or an error if they would not show what it does.
func (t *Target) talliesBefore(ctx context.Context, tx *session.Tx) ([]tally, error) {
	before, err := tallies(ctx, tx, t.table)
	if err != nil {
		return nil, err
	}
	if !before[0].Counts && slices.ContainsFunc(before, func(t tally) bool { return t.Reached }) {
		return nil, report.Failuref("deleting from %s cascades, and with track_counts off the server cannot tell how far; nothing was deleted", t.table).
			Try("ALTER DATABASE %s SET track_counts = on", session.Identifier(t.table.Server.Database))
	}
	return before, nil
}

// lossSince returns what went with the rows that a DELETE chose, and the target's own share of it.
func (t *Target) lossSince(ctx context.Context, tx *session.Tx, before []tally, chosen int64) (lost Loss, own tally, err error) {
	after, err := tallies(ctx, tx, t.table)
	if err != nil {
		return lost, own, err
	}
	for i, now := range after {
		if at := slices.IndexFunc(before, func(t tally) bool { return t.Table == now.Table }); at >= 0 {
			after[i].Deleted, after[i].Updated = now.Deleted-before[at].Deleted, now.Updated-before[at].Updated
		}
		if !now.Own && after[i].Deleted+after[i].Updated > 0 {
			lost.Cascades = append(lost.Cascades, after[i].Cascade)
		}
	}
	own = after[0]
	lost.Rows = max(own.Deleted, chosen)
	return lost, own, nil
}

// ErrTooManyDeleted means that more rows would go than a Deletion allows.
var ErrTooManyDeleted = errors.New("more rows would be deleted than --max-delete allows")

// DeleteChosen deletes the rows in d's scope that meet a condition on old. After an error tx must be rolled back.
func (t *Target) DeleteChosen(ctx context.Context, tx *session.Tx, d Deletion, condition string) (Loss, error) {
	if err := tx.Script(ctx, beforeDeletionSQL(t)); err != nil {
		return Loss{}, err
	}
	before, err := t.talliesBefore(ctx, tx)
	if err != nil {
		return Loss{}, err
	}
	chosen, err := t.delete(ctx, tx, d.scope()+" AND "+condition)
	if err != nil {
		return Loss{}, err
	}
	lost, _, err := t.lossSince(ctx, tx, before, chosen)
	total := lost.Rows
	for _, c := range lost.Cascades {
		total += c.Deleted
	}
	if err == nil && d.Most != nil && total > *d.Most {
		return Loss{}, ErrTooManyDeleted
	}
	return lost, err
}

// deleteUnstaged deletes the rows that are lacking, a condition on old. It fails if that
// deletes or changes a row which the stage has, and tx must then be rolled back.
func (t *Target) deleteUnstaged(ctx context.Context, tx *session.Tx, lacking, stage string) (lost Loss, err error) {
	before, err := t.talliesBefore(ctx, tx)
	if err != nil {
		return lost, err
	}
	var kept, left stagedRows
	if before[0].Reached {
		if kept, err = t.sumStaged(ctx, tx, stage); err != nil {
			return lost, err
		}
	}
	chosen, err := t.delete(ctx, tx, lacking)
	if err != nil {
		return lost, err
	}
	lost, own, err := t.lossSince(ctx, tx, before, chosen)
	if err != nil {
		return lost, err
	}
	if !before[0].Reached || own.Deleted <= chosen && own.Updated == 0 {
		return lost, nil
	}
	if left, err = t.sumStaged(ctx, tx, stage); err != nil || left == kept {
		return lost, err
	}
	harm := "change rows"
	if left.count < kept.count {
		harm = "delete " + phrase.Count(kept.count-left.count, "row", "rows")
	}
	return lost, report.Failuref("the input lacks %s, whose deletion would %s that it has, by a foreign key's ON DELETE; nothing was deleted",
		phrase.Count(chosen, "stored row", "stored rows"), harm).
		Try("add the rows that others refer to, or keep them with --delete-where")
}

// stagedRows sums up the stored rows that the input has, with their references.
type stagedRows struct{ count, hash int64 }

func (t *Target) sumStaged(ctx context.Context, tx *session.Tx, stage string) (s stagedRows, err error) {
	references := slices.DeleteFunc(slices.Clone(t.table.Columns), func(c *catalog.Column) bool {
		return !c.CanSelect || !slices.ContainsFunc(t.table.ForeignKeys, func(k catalog.ForeignKey) bool { return slices.Contains(k.Columns, c.Number) })
	})
	err = tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*), coalesce(sum(hashtext(ROW(%s)::text)), 0) FROM %s AS old WHERE NOT (%s)",
		phrase.List(references, stored), t.table.SQL(), missingSQL(t, stage))).Scan(&s.count, &s.hash)
	return s, err
}
