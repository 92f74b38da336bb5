package shape

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
)

// A horizon ends a draft before a row that may look up an earlier row of the
// same draft, which the server could not yet see.
type horizon struct {
	watches []*watch
	buf     []byte
}

// A watch follows one lookup whose parent is the target.
type watch struct {
	*filler
	probes  []*convert.Encoder // one for each key
	written map[uint64]bool    // hashes of the codes that the draft's rows have
	unsure  bool               // some row's code could not be told
}

// watch adds a lookup to the horizon, which may be nil.
func (h *horizon) watch(f *filler, rules convert.Rules) *horizon {
	if h == nil {
		h = &horizon{}
	}
	w := &watch{filler: f, written: map[uint64]bool{}}
	for _, key := range f.lookup.keys {
		w.probes = append(w.probes, convert.NewEncoder(key.Type, rules))
	}
	h.watches = append(h.watches, w)
	return h
}

// reset starts a new draft. The horizon may be nil.
func (h *horizon) reset() {
	if h != nil {
		for _, w := range h.watches {
			clear(w.written)
			w.unsure = false
		}
	}
}

// admit reports whether rec may join the draft, and if so notes its codes.
func (h *horizon) admit(s *Shaper, rec *record.Record) bool {
	if rec.Bad != nil {
		return true
	}
	slots := s.binding.slots
	for _, w := range h.watches {
		i := slices.IndexFunc(slots, func(sl slot) bool { return sl.filler == w.filler })
		if i < 0 {
			continue
		}
		hash, given, sure := h.hash(s, rec, w, func(k int) *input { return &slots[i].inputs[k] })
		if given && (w.unsure || w.written[hash] || !sure && len(w.written) > 0) {
			return false
		}
	}
	for _, w := range h.watches {
		hash, given, sure := h.hash(s, rec, w, func(k int) *input {
			i := slices.IndexFunc(slots, func(sl slot) bool { return sl.column.Number == w.lookup.keys[k].Number })
			if i < 0 || slots[i].flag != "" && slots[i].flag != MapFlag {
				return nil
			}
			return &slots[i].inputs[0]
		})
		w.written[hash], w.unsure = true, w.unsure || !given || !sure
	}
	return true
}

// hash returns a hash that equal codes share, if it is sure. The code is not
// given if any part of it is empty.
func (h *horizon) hash(s *Shaper, rec *record.Record, w *watch, part func(k int) *input) (hash uint64, given, sure bool) {
	sure = true
	for k, probe := range w.probes {
		in := part(k)
		if in == nil {
			return 0, true, false
		}
		v, err := s.cleaner.value(rec, in)
		if err != nil || v.Kind < record.Cell {
			return 0, false, true
		}
		probe.Reset(false)
		h.buf, err = probe.Append(h.buf[:0], v)
		textual := probe.Type().Category == 'S'
		if textual { // citext and some collations pass over case
			h.buf = bytes.ToLower(h.buf)
		}
		hash, sure = xxh3.HashSeed(h.buf, hash), sure && err == nil && (textual || probe.Type().EqualAsBytes())
	}
	return hash, true, sure
}
