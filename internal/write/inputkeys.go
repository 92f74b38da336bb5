package write

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// InputKeys collects the keys of a whole input, and its scopes where a target has Within.
type InputKeys struct {
	keys   *tupleFile
	unread int64  // rows that were skipped before they had a key
	date   []byte // the time of all rows, where a History is Dated
	scopes scopes
	adding sync.Mutex // to scopes and date
}

// NewInputKeys returns an empty collection, which the caller must close.
func NewInputKeys() (*InputKeys, error) {
	keys, err := newTupleFile()
	if err != nil {
		return nil, err
	}
	return &InputKeys{keys: keys}, nil
}

// Add adds the keys and scopes of a batch's first n rows.
func (k *InputKeys) Add(p *Plan, b *record.Batch, n int) error {
	for row := 0; row < n && len(p.Key) > 0; row++ {
		if b.Rows[row].Skipped {
			k.unread++
		}
		if !b.Good(row) {
			continue
		}
		if err := k.keys.add(k.keys.pick(b.Tuple(row), p.keyAt)); err != nil {
			return err
		}
	}
	return k.AddScopes(p, b, n)
}

// AddScopes adds only the scopes of a batch's first n rows. Those rows need not be
// written, and may have any value for other columns that are not constants: a parent that has no children
// names its scope so. It may be called beside Add.
func (k *InputKeys) AddScopes(p *Plan, b *record.Batch, n int) error {
	k.adding.Lock()
	defer k.adding.Unlock()
	for row := 0; row < n && k.date == nil && p.History != nil && p.History.Dated; row++ {
		if b.Good(row) {
			k.date = bytes.Clone(b.Tuple(row).Field(p.newerAt).Value())
		}
	}
	return k.scopes.add(p, b, n)
}

// HasScopes reports whether any was added. K may be nil.
func (k *InputKeys) HasScopes() bool {
	return k != nil && k.scopes.file != nil && k.scopes.file.size > 0
}

// stage copies the keys to a temporary table, and returns its name.
func (k *InputKeys) stage(ctx context.Context, tx *session.Tx, t *Target) (string, error) {
	const stage = "pg_temp.pgpour_keys"
	return stage, k.keys.stage(ctx, tx, stage, t.Key, 0)
}

// Close frees the files.
func (k *InputKeys) Close() error { return errors.Join(k.keys.file.Close(), k.scopes.close()) }

// WithLookups returns a batch that will not be written with the parents that are stored
// by now in place of its open lookups. A row whose parent is missing is bad in it.
func WithLookups(ctx context.Context, sess *session.Session, b *record.Batch) (*record.Batch, error) {
	if len(b.Lookups) == 0 {
		return b, nil
	}
	l := lookups{found: make([]map[string]record.Parent, len(b.Lookups)), spared: make([]map[string]record.Parent, len(b.Lookups))}
	err := sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		for i := 0; i < len(b.Lookups) && err == nil; i++ {
			l.found[i], err = l.find(ctx, tx, b, i, func(int) bool { return true }, false)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return b.Filled(func(i, row int) (record.Parent, bool) {
		parent, sought := l.found[i][string(b.Lookups[i].Codes[row])]
		return parent, sought
	}), nil
}
