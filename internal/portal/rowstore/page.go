package rowstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// A Cursor says where a page lies: after one row, before one, or with neither at the start.
// It is a place in the order and not a row, so pages lose and repeat nothing when rows come and go.
type Cursor struct{ After, Before string }

// ErrCursor means that a cursor is not of these rows, in this order.
var ErrCursor = errors.New("the cursor is of another list")

// A Page is some of a query's rows.
type Page struct {
	Rows []Row
	// Previous and Next are the Before and After of the pages beside it, or "" if there is none.
	Previous, Next string
}

// Page returns up to size rows. Its error may be a *FilterError.
func (r *Rows) Page(ctx context.Context, q Query, at Cursor, size int) (page Page, err error) {
	err = r.read(ctx, func(tx *session.Tx) error {
		s, err := r.selection(ctx, tx, q)
		if err != nil {
			return err
		}
		s.limit = size + 1
		page, err = r.page(ctx, tx, s, at)
		if err == nil && at.Before != "" && page.Previous == "" { // the first page is always a full one
			page, err = r.page(ctx, tx, s, Cursor{})
		}
		return err
	})
	if session.State(err) == dataset.Untranslatable {
		return Page{}, nil
	}
	return page, err
}

func (r *Rows) page(ctx context.Context, tx *session.Tx, s selection, at Cursor) (page Page, err error) {
	cursors, backwards := r.seal.of(s.order.clause(), s.join), at.Before != ""
	if backwards {
		s.order = s.order.reversed()
	}
	from := cmp.Or(at.Before, at.After)
	if from != "" {
		place, err := cursors.open(from, len(s.order))
		if err != nil {
			return page, ErrCursor
		}
		s.where += " AND " + s.order.after(place)
	}
	if page.Rows, err = r.fetch(ctx, tx, s); err != nil {
		return page, err
	}
	if len(page.Rows) == s.limit {
		page.Rows = page.Rows[:s.limit-1]
		page.Next = cursors.token(page.Rows[len(page.Rows)-1].place)
	}
	if page.Previous = from; from != "" && len(page.Rows) > 0 {
		page.Previous = cursors.token(page.Rows[0].place)
	}
	if backwards {
		slices.Reverse(page.Rows)
		page.Previous, page.Next = page.Next, page.Previous
	}
	return page, nil
}

// Count returns how many rows a query has, or most+1 if they are more than most.
func (r *Rows) Count(ctx context.Context, q Query, most int64) (n int64, err error) {
	err = r.read(ctx, func(tx *session.Tx) error {
		s, err := r.selection(ctx, tx, q)
		if err != nil {
			return err
		}
		if s.arms != nil {
			s.where += " AND " + anyOf(s.arms)
		}
		return tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT FROM %s WHERE %s AND %s LIMIT %d) AS counted", r.source(), r.scope(), s.where, most+1)).Scan(&n)
	})
	return n, err
}

// Names returns what reference lists show beside the codes of some rows, by field and code.
func (r *Rows) Names(ctx context.Context, rows ...Row) (map[*dataset.Field]map[string]string, error) {
	names := map[*dataset.Field]map[string]string{}
	return names, r.read(ctx, func(tx *session.Tx) (err error) {
		for i, f := range r.dataset.Fields {
			var codes []string
			for _, row := range rows {
				if code := row.Values[i]; code != nil {
					codes = append(codes, *code)
				}
			}
			if names[f], err = f.Names(ctx, tx, r.org, codes); err != nil {
				return err
			}
		}
		return nil
	})
}

// SparesSome reports whether Each leaves out rows that delete_where spares. Without a
// key, a file that had those would add them a second time.
func (t *table) SparesSome() bool {
	return len(t.dataset.Key()) == 0 && t.dataset.Deletes() && t.dataset.Options.DeleteWhere != ""
}

// Each calls visit with the values of a query's rows, as they were at one moment, for a file
// that is to be sent again. They are valid during the call. It holds a connection until it returns.
func (r *Rows) Each(ctx context.Context, q Query, visit func(values [][]byte) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	whole := session.Prelude{Lasting: true, Settings: slices.Concat(reading.Settings, session.Indivisible.Settings)}
	err := r.sess.PeekWith(ctx, whole, func(tx *session.Tx) error {
		s, err := r.selection(ctx, tx, q)
		if err != nil {
			return err
		}
		if r.SparesSome() {
			s.where += " AND " + r.replaceable()
		}
		_, err = tx.Binary(ctx, r.sql(s), nil, func(values [][]byte) {
			if ctx.Err() != nil {
				return
			}
			if err := visit(values[:len(r.dataset.Fields)]); err != nil {
				stop(err)
			}
		})
		return err
	})
	if session.State(err) == dataset.Untranslatable {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}
