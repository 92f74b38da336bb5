package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A scope is one combination of values for the Within columns: a day, or a parent. A load
// deletes only in the scopes that its input has. NULL is a value like any other there.

// scopes collects those of an input. The zero value has none.
type scopes struct {
	file    *tupleFile
	recent  map[string]bool // spares the file most repeats
	held    int             // bytes in recent
	nulls   []bool          // by column, whether some scope has NULL for it
	unnamed bool            // some row does not say which scope it is in
	cleared int64           // how much of the file ClearScopes has dealt with
	spared  *scopes         // those in which nothing may be deleted, or nil
}

// mostRecentBytes bounds the memory of scopes.
const mostRecentBytes = 1 << 20

func (s *scopes) add(p *Plan, b *record.Batch, n int) (err error) {
	places := p.places(p.Within)
	if len(places) == 0 {
		return nil
	}
	if s.file == nil {
		if s.file, err = newTupleFile(); err != nil {
			return err
		}
		s.recent, s.nulls = make(map[string]bool), make([]bool, len(places))
	}
	for row := range n {
		if !b.Good(row) {
			continue
		}
		named, err := namesScope(p, b, row, places)
		s.unnamed = s.unnamed || !named
		if err == nil && named {
			err = s.note(s.file.pick(b.Tuple(row), places))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// namesScope reports whether a row says which scope it is in. With a key, one that lacks
// a field may be a part of a stored row in any scope. With none, it is stored with NULL.
func namesScope(p *Plan, b *record.Batch, row int, places []int) (bool, error) {
	for i, at := range places {
		switch {
		case at >= 0 && !b.Absent(row).Has(at):
		case len(p.Key) > 0:
			return false, nil
		case at < 0 || p.Within[i].Default != "":
			return false, report.Failuref("the record has no value for column %q, so it is not known which stored rows it replaces", p.Within[i].Name).
				At(b.Header(row).File, b.Rows[row].Line).Try("give each record a value for the columns of --delete-within, or null")
		}
	}
	return true, nil
}

func (s *scopes) note(scope record.Tuple) error {
	if s.recent[string(scope)] {
		return nil
	}
	const entrySize = 32
	if s.held += len(scope) + entrySize; s.held > mostRecentBytes {
		clear(s.recent)
		s.held = 0
	}
	s.recent[string(scope)] = true
	for i, field := range scope.All() {
		s.nulls[i] = s.nulls[i] || field.Value() == nil
	}
	return s.file.add(scope)
}

func (s *scopes) close() (err error) {
	if s.spared != nil {
		err = s.spared.close()
	}
	if s.file != nil {
		err = errors.Join(err, s.file.file.Close())
	}
	return err
}

// Spare is like AddScopes, for scopes of which the input is only a part. Nothing is deleted in them.
func (k *InputKeys) Spare(p *Plan, b *record.Batch, n int) error {
	k.scopes.spared = cmp.Or(k.scopes.spared, new(scopes))
	return k.scopes.spared.add(p, b, n)
}

const (
	scopeStage  = "pg_temp.pgpour_scopes"
	sparedStage = "pg_temp.pgpour_spared"
)

// stageSpared returns the condition that old is in a spared scope, or "" if there is none. It
// holds until the caller drops sparedStage.
func (s *scopes) stageSpared(ctx context.Context, tx *session.Tx, t *Target) (string, error) {
	if s.spared == nil || s.spared.file == nil {
		return "", nil
	}
	return inScopeSQL(t, sparedStage, s.spared.nulls), s.spared.file.stage(ctx, tx, sparedStage, t.Within, 0)
}

// CheckSpared fails if ClearScopes has emptied a scope that was spared later. Input may be nil.
func (t *Target) CheckSpared(ctx context.Context, tx *session.Tx, input *InputKeys) error {
	if input == nil || input.scopes.cleared == 0 {
		return nil
	}
	spared, err := input.scopes.stageSpared(ctx, tx, t)
	if err != nil || spared == "" {
		return err
	}
	results, err := tx.Results(ctx, fmt.Sprintf("SELECT FROM (SELECT * FROM %s) AS old WHERE %s LIMIT 1; DROP TABLE %s", staged(t.Within, t.clearedStage()), spared, sparedStage))
	if err != nil || len(results[0].Rows) == 0 {
		return err
	}
	return report.Failuref("a list that failed shares its %s with another, whose rows would replace its own; nothing was deleted or loaded", names(t.Within)).
		Try("add --key, or have --delete-within name all that tells the lists apart")
}

// clearedStage is the table of the scopes that ClearScopes has emptied.
func (t *Target) clearedStage() string { return fmt.Sprintf("pg_temp.pgpour_cleared_%d", t.table.OID) }

// stage returns the condition that old is in one of the scopes that are not cleared. It
// holds until the caller drops scopeStage.
func (s *scopes) stage(ctx context.Context, tx *session.Tx, t *Target) (string, error) {
	if s.file == nil {
		return "false", nil
	}
	if s.unnamed && s.file.size == 0 {
		return "", report.Failuref("no record has a value for %s, which --delete-within names; nothing was deleted", names(t.Within)).
			Try("fill it with --map COL=FIELD or --const COL=VALUE")
	}
	return inScopeSQL(t, scopeStage, s.nulls), s.file.stage(ctx, tx, scopeStage, t.Within, s.cleared)
}

// inScopeSQL tests that old is in one of a table of scopes. Nulls says in which of
// its columns that table may have NULL.
func inScopeSQL(t *Target, stage string, nulls []bool) string {
	terms := make([]string, len(t.Within))
	for i, c := range t.Within {
		terms[i] = fmt.Sprintf("%s = new.%s", stored(c), c.SQL())
		// Arrays take NULLs for equal, and compare by the type's own operator, also if that is
		// outside the search path. Unlike IS NOT DISTINCT FROM, the server can hash them.
		if nulls[i] || strings.Contains(c.Type.Bare, ".") && c.Type.Category != 'E' {
			terms[i] = fmt.Sprintf("ARRAY[%s] = ARRAY[new.%s]%s", stored(c), c.SQL(),
				phrase.When(c.Type.Element != nil, fmt.Sprintf(" AND (old.%[1]s IS NULL) = (new.%[1]s IS NULL)", c.SQL())))
		}
	}
	return fmt.Sprintf("EXISTS (SELECT FROM %s WHERE %s)", staged(t.Within, stage), strings.Join(terms, " AND "))
}

// checkWithin returns an error if the input cannot name scopes by the Within columns.
func (t *Target) checkWithin() error {
	for _, c := range t.Within {
		if c.Generated {
			return report.Usagef("--delete-within needs column %q from the input, and only the server fills it", c.Name).
				Try("name the columns that it is computed from")
		}
	}
	if len(t.Key) > 0 && !slices.ContainsFunc(t.Key, func(c *catalog.Column) bool { return !slices.Contains(t.Within, c) }) {
		return report.Usagef("--delete-within has all of the key, so no stored row could be missing").
			Try("name only the columns that a group of rows shares, such as their day or parent")
	}
	return nil
}

// checkScopeSQL has the server say whether it can compare the Within columns.
func (t *Target) checkScopeSQL(ctx context.Context, tx *session.Tx) error {
	if len(t.Within) == 0 {
		return nil
	}
	if err := denied(t.table, missingRight(t.table, "SELECT", t.Within, func(c *catalog.Column) bool { return c.CanSelect })...); err != nil {
		return err
	}
	err := tx.Prepare(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM %s AS old", phrase.List(t.Within, stored), t.table.SQL()))
	if session.State(err) == "42883" { // undefined_function
		return report.Usagef("--delete-within %s: %s", names(t.Within), session.Describe(err)).Try("name columns whose values can be compared")
	}
	return err
}

// ClearScopes deletes the rows of the scopes that are new since its last call, for a load
// with no key that is one transaction. Call ScopesCleared once tx has succeeded.
func (t *Target) ClearScopes(ctx context.Context, tx *session.Tx, input *InputKeys, d Deletion) (int64, error) {
	s := &input.scopes
	if s.file == nil || s.cleared == s.file.size {
		return 0, nil
	}
	within, err := s.stage(ctx, tx, t)
	if err != nil {
		return 0, err
	}
	// The rows of a scope that comes again are the load's own.
	earlier := t.clearedStage()
	if s.cleared == 0 {
		if err := tx.Script(ctx, fmt.Sprintf("DROP TABLE IF EXISTS %[1]s; CREATE TEMP TABLE %[1]s (LIKE %s) ON COMMIT DROP", earlier, scopeStage)); err != nil {
			return 0, err
		}
	} else {
		within += " AND NOT " + inScopeSQL(t, earlier, s.nulls)
	}
	deleted, err := t.clear(ctx, tx, d.scope()+" AND "+within)
	if err != nil {
		return 0, err
	}
	return deleted, tx.Script(ctx, fmt.Sprintf("INSERT INTO %s TABLE %[2]s; DROP TABLE %[2]s", earlier, scopeStage))
}

// ScopesCleared says that the latest ClearScopes has taken effect.
func (k *InputKeys) ScopesCleared() {
	if k.scopes.file != nil {
		k.scopes.cleared = k.scopes.file.size
	}
}
