package shape

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
)

// selfLookups are the lookups whose parent is the target. They end a draft
// before a row that may look up an earlier row of the same draft, which the
// server could not yet see.
type selfLookups struct {
	all []*selfLookup
	buf []byte
}

// A selfLookup follows the codes of one of them through a draft.
type selfLookup struct {
	*filler
	keys    []*convert.Encoder // one for each key
	written map[uint64]bool    // hashes of the codes that the draft's rows have
	unsure  bool               // some row's code could not be told
}

// add returns the lookups, which may be nil, with one more.
func (ls *selfLookups) add(f *filler, rules convert.Rules) *selfLookups {
	if ls == nil {
		ls = &selfLookups{}
	}
	l := &selfLookup{filler: f, written: map[uint64]bool{}}
	for _, key := range f.lookup.keys {
		l.keys = append(l.keys, convert.NewEncoder(key.Type, rules))
	}
	ls.all = append(ls.all, l)
	return ls
}

// reset starts a new draft. The lookups may be nil.
func (ls *selfLookups) reset() {
	if ls != nil {
		for _, l := range ls.all {
			clear(l.written)
			l.unsure = false
		}
	}
}

// admit reports whether rec may join the draft, and if so notes its codes.
func (ls *selfLookups) admit(s *Shaper, rec *record.Record) bool {
	if rec.Bad != nil {
		return true
	}
	mappings := s.binding.mappings
	for _, l := range ls.all {
		i := slices.IndexFunc(mappings, func(m mapping) bool { return m.filler == l.filler })
		if i < 0 {
			continue
		}
		hash, given, sure := ls.hash(s, rec, l, func(k int) *input { return &mappings[i].inputs[k] })
		if given && (l.unsure || l.written[hash] || !sure && len(l.written) > 0) {
			return false
		}
	}
	for _, l := range ls.all {
		hash, given, sure := ls.hash(s, rec, l, func(k int) *input {
			i := slices.IndexFunc(mappings, func(m mapping) bool { return m.column.Number == l.lookup.keys[k].Number })
			if i < 0 || mappings[i].flag != "" && mappings[i].flag != MapFlag {
				return nil
			}
			return &mappings[i].inputs[0]
		})
		l.written[hash], l.unsure = true, l.unsure || !given || !sure
	}
	return true
}

// hash returns a hash that equal codes share, if it is sure. The code is not
// given if any part of it is empty.
func (ls *selfLookups) hash(s *Shaper, rec *record.Record, l *selfLookup, part func(k int) *input) (hash uint64, given, sure bool) {
	sure = true
	for k, encoder := range l.keys {
		in := part(k)
		if in == nil {
			return 0, true, false
		}
		v, err := s.cleaner.value(rec, in)
		if err != nil || v.Kind < record.Cell {
			return 0, false, true
		}
		encoder.Start(s.input)
		ls.buf, err = encoder.Append(ls.buf[:0], v)
		textual := encoder.Type().Category == 'S'
		if textual { // citext and some collations pass over case
			ls.buf = bytes.ToLower(ls.buf)
		}
		hash, sure = xxh3.HashSeed(ls.buf, hash), sure && err == nil && (textual || encoder.Type().EqualAsBytes())
	}
	return hash, true, sure
}
