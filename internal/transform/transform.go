// Package transform is the stage between source and shape, in which a record
// becomes none, one or several.
package transform

import "github.com/pgpour/pgpour/internal/record"

// A Func appends to out what becomes of rec, which may also be the announcement
// of a header. It may change rec's values and append rec itself. What it appends
// must stay valid until its next call.
type Func func(rec *record.Record, out []*record.Record) ([]*record.Record, error)

// Rows returns the Func that applies change to each row, and keeps those for
// which it returns true.
func Rows(change func(*record.Record) (keep bool, err error)) Func {
	return func(rec *record.Record, out []*record.Record) ([]*record.Record, error) {
		if !rec.HeaderOnly {
			if keep, err := change(rec); !keep || err != nil {
				return out, err
			}
		}
		return append(out, rec), nil
	}
}

// Apply returns a reader of what f makes of r's records. The rows of one record
// keep its line, and all but the last say that there are More.
func (f Func) Apply(r record.Reader) record.Reader { return &reader{Reader: r, apply: f} }

type reader struct {
	record.Reader
	apply Func
	made  []*record.Record // of the latest record
	more  bool             // the latest record said so itself
	given int              // how many of those were handed out
}

func (r *reader) Next() (*record.Record, error) {
	for r.given == len(r.made) {
		rec, err := r.Reader.Next()
		if err != nil {
			return nil, err
		}
		made, err := r.apply(rec, r.made[:0])
		if err != nil {
			return nil, err
		}
		r.made, r.given, r.more = made, 0, rec.More
	}
	rec := r.made[r.given]
	r.given++
	rec.More = r.given < len(r.made) || r.more
	return rec, nil
}
