package submission

import (
	"context"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// Entries returns a part of the reference list of a field that is listed for org.
func (st *Store) Entries(ctx context.Context, f *dataset.Field, org, search string, offset, limit int) (entries []dataset.Entry, err error) {
	err = session.OnPool(st.pool.Pool).PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		entries, err = f.Entries(ctx, tx, org, search, offset, limit)
		return err
	})
	return entries, err
}
