package rowstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/session"
)

// A selection is a query in SQL, in parts that call a row old.
type selection struct {
	where string
	// arms, unless nil, share the rows out so that each can use an index of its own.
	arms  []arm
	order order  // ends with the identity
	join  string // that the order needs
	limit int    // 0 for none
}

// An arm is a condition that no row of another arm meets.
type arm struct {
	where string
	// narrow is true if the identity's index may have all that it reads.
	narrow bool
	// few is true if it has the rows of few parents, which may lie anywhere in the order.
	few bool
}

// sql selects each field as text, whether the row is deletable, and each term as text.
func (r *Rows) sql(s selection) string {
	shown := r.dataset.Projection(r.org)
	var items, places, sorted []string
	for _, c := range r.dataset.Table.Columns {
		if slices.Contains(shown.Columns, c.Name) {
			items = append(items, column(c))
		}
	}
	items = append(items, r.deletable()+" AS pgpour_deletable")
	for i, t := range s.order {
		name := fmt.Sprint("pgpour_", i)
		items, places, sorted = append(items, t.sql+" AS "+name), append(places, "shown."+name+"::text"), append(sorted, "shown."+name+t.direction())
	}
	limit := phrase.When(s.limit > 0, fmt.Sprint(" LIMIT ", s.limit))
	from := func(where string, by order) string {
		return fmt.Sprintf("FROM %s%s WHERE %s AND %s %s%s", r.source(), s.join, r.scope(), where, by.clause(), limit)
	}
	if s.arms == nil {
		s.arms = []arm{{where: "true"}}
	}
	var parts []string
	for _, a := range s.arms {
		where, by := s.where+" AND "+a.where, s.order
		if a.few {
			by = by.sorted()
		}
		if a.narrow && r.indexed && s.limit > 0 {
			where = fmt.Sprintf("(%s) IN (SELECT %[1]s %s)", r.identity.list(), from(where, by))
			by = by.sorted() // or the server would read every row before those
		}
		parts = append(parts, "(SELECT "+strings.Join(items, ", ")+" "+from(where, by)+")")
	}
	return fmt.Sprintf("SELECT %s, shown.pgpour_deletable, %s FROM (%s) AS shown%s ORDER BY %s%s",
		shown.Items, strings.Join(places, ", "), strings.Join(parts, " UNION ALL "), shown.Joins, strings.Join(sorted, ", "), limit)
}

// replaceable returns the condition that delete_where does not spare a row.
func (r *Rows) replaceable() string {
	if where := r.dataset.Options.DeleteWhere; where != "" {
		return "(" + where + "\n) IS TRUE"
	}
	return "true"
}

func (r *Rows) deletable() string {
	return "(" + r.replaceable() + phrase.When(r.numbered, " AND old.pgpour_copies = 1") + ")"
}

func (r *Rows) fetch(ctx context.Context, tx *session.Tx, s selection) (rows []Row, err error) {
	fields := len(r.dataset.Fields)
	_, err = tx.Binary(ctx, r.sql(s), nil, func(values [][]byte) {
		row := Row{Values: change.ValuesOf(values[:fields]), Deletable: values[fields][0] == 1, place: change.ValuesOf(values[fields+1:])}
		row.ID = r.seal.token(row.place[len(row.place)-len(r.identity):])
		row.Version = r.VersionOf(row.ID, row.Values)
		rows = append(rows, row)
	})
	return rows, err
}
