package migrate

import (
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
)

// A rowKey is what tells a stream's rows apart, in the source and in the table.
type rowKey struct {
	fields  []int
	columns []*catalog.Column
}

// integer reports whether an item's Target is the table's key itself.
func (k *rowKey) integer() bool { return len(k.columns) == 1 && k.columns[0].Type.Integer() }

func (k *rowKey) names() (names []string) {
	for _, c := range k.columns {
		names = append(names, c.Name)
	}
	return names
}

// chooseKey returns the first of the table's keys that the stream's fields settle, or
// nil and why there is none. Recorded, unless nil, names the only one that will do.
func (s *stream) chooseKey(keys [][]*catalog.Column, recorded []string) (key *rowKey, lack string) {
	wanted, lack := recorded, "it has no key"
	switch {
	case len(s.options.History) > 0:
		return nil, "it keeps a history"
	case len(s.options.Key) > 0 && !s.options.Repeatable():
		return nil, "its on_update reads the stored row, and would be applied twice"
	case s.idColumn != nil:
		wanted, lack = []string{s.idColumn.Name}, "its id is no unique key of the table"
	case len(s.options.Key) > 0:
		wanted, lack = nil, "its key is not made of plain fields and constants"
		for _, name := range s.options.Key {
			c, err := shape.FindColumn(s.table, name)
			if err != nil {
				return nil, lack
			}
			wanted = append(wanted, c.Name)
		}
	}
	for _, columns := range keys {
		key := s.keyOn(columns)
		if key != nil && (wanted == nil || slices.Equal(slices.Sorted(slices.Values(key.names())), slices.Sorted(slices.Values(wanted)))) {
			return key, ""
		}
	}
	return nil, lack
}

func (s *stream) keyOn(columns []*catalog.Column) *rowKey {
	key := &rowKey{columns: columns}
	for _, c := range columns {
		if c == nil || c.Generated || !c.CanSelect || c.Wire().ArrayOID == 0 {
			return nil
		}
		switch from := s.sources[c]; {
		case !c.NotNull && c != s.idColumn && len(s.options.Key) == 0 && !s.copied:
			return nil
		case from.Field != none:
			key.fields = append(key.fields, from.Field)
		case from.Flag != shape.ConstFlag || from.Varies(c):
			return nil
		}
	}
	for _, r := range s.refs {
		if r.by != none && slices.Contains(key.fields, r.field) && !slices.Contains(key.fields, r.by) {
			key.fields = append(key.fields, r.by)
		}
	}
	if len(key.fields) == 0 {
		return nil
	}
	return key
}

// tracking returns what the ledger is to know of the stream for a catch-up.
func (s *stream) tracking(server string) ledger.Tracking {
	t := ledger.Tracking{Server: &server}
	if !s.copied { // whose table is checked, and whose query changes with the spelling of references
		t.Types = int64(ledger.Hash(s.types))
	}
	var links []string
	for _, r := range s.refs {
		if r.by == none {
			links = append(links, s.fields[r.field]+" to "+r.only.table.Name)
		} else {
			links = append(links, s.fields[r.field]+" by "+s.fields[r.by])
		}
	}
	slices.Sort(links)
	if s.key != nil {
		t.Key = s.key.names()
		for i := 0; !s.key.integer() && i < len(t.Key); i++ { // items hold such keys in binary
			links = append(links, s.key.columns[i].Wire().Name)
		}
	}
	t.Links = int64(ledger.Hash(links))
	return t
}

// idKey returns the key of the source row that has this single value for it.
func idKey(id []byte) ledger.ItemKey {
	if len(id) > 0 && len(id) <= 18 && (id[0] != '0' || len(id) == 1) {
		var n int64
		i := 0
		for ; i < len(id) && id[i]-'0' <= 9; i++ {
			n = n*10 + int64(id[i]-'0')
		}
		if i == len(id) {
			return ledger.ItemKey{Number: n}
		}
	}
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil && strconv.FormatInt(n, 10) == string(id) {
		return ledger.ItemKey{Number: n}
	}
	return hashedKey(id)
}

func hashedKey(text []byte) ledger.ItemKey {
	hash := xxh3.Hash128(text)
	return ledger.ItemKey{Hash: hash.Hi | 1, Number: int64(hash.Lo)}
}

// An itemizer sums up source rows for their stream's inventory. One goroutine uses it at a time.
type itemizer struct {
	*stream
	// versioned are the fields that show a row to have changed: the one that the plan names,
	// and the references that a cascade may set to NULL behind its back.
	versioned []int
	seed      uint64
	// A time from this day on, or from this second, may yet be that of another change.
	recentDay    string
	recentSecond int64
	scratch      []byte
}

// newItemizer needs the entries of the stream and of its parents.
func newItemizer(s *stream) *itemizer {
	recent := time.Now().UTC().Add(-24 * time.Hour)
	z := &itemizer{stream: s, recentDay: recent.Format(time.DateOnly), recentSecond: recent.Unix()}
	if s.changedField == none {
		return z
	}
	z.versioned, z.seed = []int{s.changedField}, ledger.Hash(s.Select, s.Changed)
	for _, r := range s.refs {
		if c := s.columnOf(r.field); c != nil && !c.NotNull {
			z.versioned = append(z.versioned, r.field)
		}
		for _, parent := range r.to {
			z.seed += uint64(parent.journal.Entry.ID)
		}
	}
	return z
}

// item returns a row's key, digest and version, or false if it has no key. Content is its AppendContent.
func (z *itemizer) item(rec *record.Record, content []byte) (it ledger.Item, ok bool) {
	if it.Key, ok = z.keyOf(rec.Values, z.key.fields); !ok {
		return it, false
	}
	var seed uint64 // a parent that was migrated again has other ids
	for i := range z.refs {
		if parent := z.refs[i].parent(rec); parent != nil {
			seed += uint64(parent.journal.Entry.ID) << (z.refs[i].field % 32)
		}
	}
	it.Source = xxh3.HashSeed(content, seed)
	if z.versioned != nil {
		it.Version = z.version(rec.Values, z.versioned)
	}
	return it, true
}

func (z *itemizer) keyOf(values []record.Value, fields []int) (ledger.ItemKey, bool) {
	for _, field := range fields {
		if field >= len(values) || values[field].Kind <= record.Blank {
			return ledger.ItemKey{}, false
		}
	}
	if len(fields) == 1 {
		return idKey(values[fields[0]].Data), true
	}
	return hashedKey(z.join(values, fields)), true
}

func (z *itemizer) join(values []record.Value, fields []int) []byte {
	z.scratch = z.scratch[:0]
	for _, field := range fields {
		z.scratch = append(binary.AppendUvarint(z.scratch, uint64(len(values[field].Data))), values[field].Data...)
	}
	return z.scratch
}

// version returns 0, which stands for a row that must be read whole, unless a change is sure to move it.
func (z *itemizer) version(values []record.Value, fields []int) uint32 {
	v := values[fields[0]]
	if v.Kind == record.Null || z.isRecent(v.Data) {
		return 0
	}
	return max(uint32(xxh3.HashSeed(z.join(values, fields), z.seed)), 1)
}

// isRecent reports whether a value is a time of the last day or so, in any zone: as a
// date, or in seconds or milliseconds since 1970. Two changes within its unit look like one.
func (z *itemizer) isRecent(value []byte) bool {
	if len(value) < len(time.DateOnly) {
		return false
	}
	if value[4] == '-' {
		return string(value[:len(time.DateOnly)]) >= z.recentDay
	}
	second, err := strconv.ParseInt(string(value[:10]), 10, 64)
	return err == nil && second >= z.recentSecond && second < z.recentSecond+3*24*3600
}

// name words the key of a source row, as in: id "7".
func (s *stream) name(rec *record.Record) (text string) {
	for _, field := range s.key.fields {
		text += " and " + s.fields[field] + " " + report.Quote(rec.Values[field].Data)
	}
	return text[len(" and "):]
}
