package rowstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// Searched returns the fields that a search looks in: those of the key and all that hold
// words or codes, but not the period. If there are none such, it is all of them.
func (t *table) Searched() dataset.Fields {
	fields := t.Fields().Where(func(f *dataset.Field) bool {
		return f != t.dataset.PeriodField && (f.Key || slices.Contains([]string{"text", "code", "choice", "other"}, f.Kind()))
	})
	if len(fields) == 0 {
		return t.Fields()
	}
	return fields
}

// search returns the arms of the rows that have each word in one of the fields. The first
// has those that need no parent for it, and each other one those that need one field's.
func (r *Rows) search(ctx context.Context, tx *session.Tx, fields dataset.Fields, words []dataset.Word) ([]arm, error) {
	inRow, anywhere := make([]string, len(words)), make([]string, len(words))
	byParent, many := map[*dataset.Field][]string{}, map[*dataset.Field]bool{}
	for i, w := range words {
		var own, parents []string
		for _, f := range fields {
			if !f.Lookup {
				own = append(own, w.In(column(f.Column), r.dataset.Table.Server))
			}
			if r.dataset.Parents(f, r.org) == "" {
				continue
			}
			found, listed, err := r.amongParents(ctx, tx, f, w.In("pgpour_code::text || ' ' || pgpour_name", r.dataset.Table.Server))
			if err != nil {
				return nil, err
			}
			if found != "false" {
				parents, byParent[f] = append(parents, found), append(byParent[f], found)
				many[f] = many[f] || !listed
			}
		}
		inRow[i], anywhere[i] = either(own), either(slices.Concat(parents, own))
	}
	earlier := []string{strings.Join(inRow, " AND ")}
	arms := []arm{{where: earlier[0], narrow: !slices.ContainsFunc(fields, func(f *dataset.Field) bool { return !f.Key && !f.Lookup })}}
	for _, f := range fields {
		if found := byParent[f]; found != nil {
			arms = append(arms, arm{where: fmt.Sprintf("%s AND %s IS NOT TRUE", either(found), either(earlier)), few: !many[f]})
			if len(words) > 1 {
				arms[len(arms)-1].where += " AND " + strings.Join(anywhere, " AND ")
			}
			earlier = append(earlier, found...)
		}
	}
	return arms, nil
}

func either(conditions []string) string {
	if len(conditions) == 0 {
		return "false"
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

// pointsAt returns the condition that a row's parent meets one.
func (r *Rows) pointsAt(f *dataset.Field, condition string) string {
	return fmt.Sprintf("%s IN (SELECT pgpour_id FROM (%s) AS parent WHERE %s)", column(f.Column), r.dataset.Parents(f, r.org), condition)
}

// amongParents is pointsAt with the parents listed, if they are few. The server
// then knows whether to seek their rows, or to come upon them.
func (r *Rows) amongParents(ctx context.Context, tx *session.Tx, f *dataset.Field, condition string) (sql string, listed bool, err error) {
	const few = 500
	var ids []string
	_, err = tx.Binary(ctx, fmt.Sprintf("SELECT pgpour_id::text FROM (%s) AS parent WHERE pgpour_id IS NOT NULL AND %s LIMIT %d", r.dataset.Parents(f, r.org), condition, few+1),
		nil, func(values [][]byte) { ids = append(ids, string(values[0])) })
	switch {
	case len(ids) == 0:
		return "false", true, err
	case len(ids) > few:
		return "(" + r.pointsAt(f, condition) + ") IS TRUE", false, err // as a join it might be run from the parents' side
	}
	return column(f.Column) + " IN (" + phrase.List(ids, session.Literal) + ")", true, err
}
