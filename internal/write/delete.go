package write

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Deletion says which stored rows the input replaces.
type Deletion struct {
	Where string // SQL over the table's columns; "" for all rows
	// Most is how many rows may go, in all tables. Nil allows half of those in scope.
	Most *int64
}

// A Loss is what a deletion took: rows of the target, and with them others.
type Loss struct {
	Rows     int64
	Cascades []report.Cascade
}

func (d Deletion) scope() string { return "(" + cmp.Or(d.Where, "true") + "\n)" }

// Allow returns an error if losing so many of the rows in scope looks like a
// mistake, such as an input that was cut short.
func (d Deletion) Allow(lost, inScope int64) error {
	switch {
	case d.Most != nil && lost > *d.Most:
		return report.Failuref("the input lacks %s, more than --max-delete %d; nothing was deleted", phrase.Count(lost, "stored row", "stored rows"), *d.Most).
			Try("check that the input is complete, and raise --max-delete")
	case d.Most == nil && lost*2 > inScope:
		return report.Failuref("the input lacks %d of %s, which is over half; nothing was deleted", lost, phrase.Count(inScope, "stored row", "stored rows")).
			Try("if the input is complete, add --max-delete %d", lost)
	}
	return nil
}

// allowCascades is Allow once the rows that went with the missing ones are known.
func (d Deletion) allowCascades(missing, inScope int64, lost Loss, table *catalog.Table) error {
	total, where := lost.Rows, []string{fmt.Sprintf("%d of %s", lost.Rows, table)}
	for _, c := range lost.Cascades {
		if c.Deleted > 0 {
			total, where = total+c.Deleted, append(where, fmt.Sprintf("%d of %s", c.Deleted, c.Table))
		}
	}
	limit := fmt.Sprintf("over half of its %d", inScope)
	switch {
	case d.Most != nil && total > *d.Most:
		limit = fmt.Sprintf("more than --max-delete %d", *d.Most)
	case d.Most != nil || lost.Rows*2 <= inScope:
		return nil
	}
	return report.Failuref("the input lacks %s, and with cascades %s would go, %s; nothing was deleted",
		phrase.Count(missing, "stored row", "stored rows"), strings.Join(where, " and "), limit).
		Try("if that is what you want, give --max-delete %d", total)
}

// considers tests that old is a row which the input could lack.
func (t *Target) considers(d Deletion) string {
	sql := d.scope() + " AND " + t.Live("old")
	if h := t.History; h != nil && (t.Newer == nil || h.Dated) { // the input says nothing of a later version
		sql += fmt.Sprintf(" AND (%s > %s) IS NOT TRUE", stored(h.From), h.endSQL())
	}
	return sql
}

// retiredIn returns the column that is set in place of deleting a row, or nil.
func (t *Target) retiredIn() *catalog.Column {
	if t.History != nil {
		return t.History.To
	}
	return t.SoftDelete
}

// removeSQL returns the statement that deletes, marks or closes the rows which meet a condition on old.
func (t *Target) removeSQL(condition string) string {
	switch {
	case t.History != nil:
		return fmt.Sprintf("UPDATE %s AS old SET %s WHERE %s", t.table.SQL(), t.History.closeSQL(), condition)
	case t.SoftDelete != nil:
		return fmt.Sprintf("UPDATE %s AS old SET %s WHERE %s", t.table.SQL(), t.markSQL(), condition)
	}
	return fmt.Sprintf("DELETE FROM %s AS old WHERE %s", t.table.SQL(), condition)
}

// CheckDeletion returns an error if d could not be carried out.
func (t *Target) CheckDeletion(ctx context.Context, tx *session.Tx, d Deletion) error {
	if c := t.retiredIn(); c != nil && !c.CanUpdate {
		return denied(t.table, missingRight(t.table, "UPDATE", []*catalog.Column{c}, func(c *catalog.Column) bool { return c.CanUpdate })...)
	} else if c == nil && !t.table.CanDelete {
		return denied(t.table, privilege{"delete from " + t.table.String(), "DELETE ON " + t.table.SQL()})
	}
	if len(t.Key) == 0 && t.table.Referenced {
		return report.Usagef("--replace without --key would delete every row of %s, and a foreign key points at it", t.table).
			Try("add --key, so that the rows which stay keep their children")
	}
	if err := t.checkWithin(); err != nil {
		return err
	}
	if err := t.checkScopeSQL(ctx, tx); err != nil || d.Where == "" {
		return err
	}
	return tx.Prepare(ctx, t.removeSQL(d.scope()))
}

// DeleteAll empties the table as far as the role can see it. TRUNCATE would
// ignore row security, and show readers with older snapshots an empty table.
func (t *Target) DeleteAll(ctx context.Context, tx *session.Tx, d Deletion) (int64, error) {
	return t.clear(ctx, tx, d.scope())
}

// clear deletes the rows that meet a condition, to make room for the input's.
func (t *Target) clear(ctx context.Context, tx *session.Tx, condition string) (int64, error) {
	// Two replacements side by side would leave the rows of both.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1::int, $2::int)`, tableLockClass+1, int32(t.table.OID)); err != nil {
		return 0, err
	}
	if err := tx.Script(ctx, beforeDeletionSQL(t)); err != nil {
		return 0, err
	}
	return t.delete(ctx, tx, condition)
}

// AllowReplacement returns an error if a load with no key, which has deleted and inserted
// so many rows, has lost too many.
func (t *Target) AllowReplacement(ctx context.Context, tx *session.Tx, d Deletion, deleted, inserted int64) error {
	lost, had := deleted-inserted, deleted
	if len(t.Within) > 0 {
		others, err := t.countOthers(ctx, tx, d, 2*lost, inserted)
		if err != nil {
			return err
		}
		had += others
	}
	return d.Allow(lost, had)
}

// countOthers counts the rows that d considers, as far as most, where that bears on its
// limit. New rows must not make up for the lost ones, or any large file would do.
func (t *Target) countOthers(ctx context.Context, tx *session.Tx, d Deletion, most, inserted int64) (n int64, err error) {
	if d.Most != nil || most <= 0 {
		return 0, nil
	}
	err = tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT FROM %s AS old WHERE %s LIMIT %d) AS considered", t.table.SQL(), t.considers(d), most+inserted)).Scan(&n)
	return max(n-inserted, 0), err
}

// DeleteMissing deletes the rows in scope whose keys the input lacks, after a
// load that had the given counts. After an error tx must be rolled back.
func (t *Target) DeleteMissing(ctx context.Context, tx *session.Tx, keys *InputKeys, d Deletion, load report.Counts) (lost Loss, err error) {
	if err := tx.Script(ctx, beforeDeletionSQL(t)); err != nil {
		return lost, err
	}
	stage, err := keys.stage(ctx, tx, t)
	if err != nil {
		return lost, err
	}
	t = t.closingAt(keys)
	considered := t.considers(d)
	if len(t.Within) > 0 {
		within, err := keys.scopes.stage(ctx, tx, t)
		if err != nil {
			return lost, err
		}
		spared, err := keys.scopes.stageSpared(ctx, tx, t)
		if err != nil {
			return lost, err
		}
		considered += " AND " + within + phrase.When(spared != "", " AND NOT "+spared)
	}

	// Count first, so that a wrong input locks no row and fires no trigger.
	var had int64
	lacking, missing, err := t.findMissing(ctx, tx, considered, stage)
	if err == nil {
		had, err = t.countOthers(ctx, tx, d, 2*missing, load.Inserted)
	}
	if err == nil {
		had = max(had, missing)
		err = d.Allow(missing, had)
	}
	if err == nil && missing > 0 && t.table.UserTriggers {
		err = checkKeysStored(ctx, tx, t, stage, load.Skipped+load.Rejected-keys.unread+t.staleBesideClosed(load))
	}
	if err == nil && missing > 0 && t.retiredIn() != nil {
		lost.Rows, err = t.delete(ctx, tx, lacking)
	} else if err == nil && missing > 0 {
		lost, err = t.deleteUnstaged(ctx, tx, lacking, stage)
	}
	if err == nil && lost.Rows > missing {
		had, err = t.countOthers(ctx, tx, d, lost.Rows, load.Inserted)
		had += lost.Rows
	}
	if err == nil {
		err = d.allowCascades(missing, had, lost, t.table)
	}
	if err != nil {
		return Loss{}, err
	}
	return lost, tx.Script(ctx, "DROP TABLE IF EXISTS "+stage+", "+scopeStage+", "+sparedStage+", "+missingStage)
}

const missingStage = "pg_temp.pgpour_missing"

// findMissing counts the considered rows that the stage lacks, and returns a condition on old
// for them. Their keys are noted, since that spares comparing all of the input's again.
func (t *Target) findMissing(ctx context.Context, tx *session.Tx, considered, stage string) (lacking string, n int64, err error) {
	lacking = considered + " AND " + missingSQL(t, stage)
	results, err := tx.Results(ctx, fmt.Sprintf(`
		CREATE TABLE %[1]s AS SELECT %s FROM %s AS old WHERE %s;
		ANALYZE %[1]s;
		SELECT FROM %[1]s AS new WHERE num_nulls(%[5]s) > 0 LIMIT 1`,
		missingStage, phrase.List(t.Key, func(c *catalog.Column) string { return stored(c) + " AS " + c.SQL() }), t.table.SQL(), lacking,
		phrase.List(t.index.Keys, t.incomingTerm)))
	if err != nil {
		return "", 0, err
	}
	if allHaveKeys := len(results[2].Rows) == 0; allHaveKeys {
		lacking = fmt.Sprintf("%s AND EXISTS (SELECT FROM %s AS new WHERE %s)", considered, missingStage, t.withoutNulls().termsMatch())
	}
	return lacking, results[0].CommandTag.RowsAffected(), nil
}

// withoutNulls returns the target as it is for keys that have no NULL. A
// condition with OR cannot be hashed, so it is kept for those that have.
func (t *Target) withoutNulls() *Target {
	strict, index := *t, *t.index
	strict.index, index.NullsNotDistinct = &index, false
	return &strict
}

// checkKeysStored fails if more of the input's keys are not in the table than
// were skipped. A trigger has then stored rows under other keys, and they would
// be deleted as missing.
func checkKeysStored(ctx context.Context, tx *session.Tx, t *Target, stage string, skipped int64) error {
	var absent int64
	err := tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE NOT EXISTS (SELECT FROM %s AS old WHERE %s)",
		staged(t.Key, stage), t.table.SQL(), t.keysMatch())).Scan(&absent)
	if err != nil || absent <= skipped {
		return err
	}
	return report.Failuref("%s not in %s, maybe because a trigger changed a key; nothing was deleted", phrase.Count(absent-skipped, "of the input's keys is", "of the input's keys are"), t.table).
		Try("give the keys as they are stored, with --compute")
}

// missingSQL tests that the stage has no row with old's key.
func missingSQL(t *Target, stage string) string {
	from := staged(t.Key, stage)
	if !t.index.NullsNotDistinct {
		return fmt.Sprintf("NOT EXISTS (SELECT FROM %s WHERE %s)", from, t.termsMatch())
	}
	hasNull := func(term func(catalog.IndexKey) string) string {
		return "num_nulls(" + phrase.List(t.index.Keys, term) + ") > 0"
	}
	return fmt.Sprintf("%s AND NOT (%s AND EXISTS (SELECT FROM %s WHERE %s AND %s))",
		missingSQL(t.withoutNulls(), stage), hasNull(t.storedTerm), from, hasNull(t.incomingTerm), t.termsMatch())
}
