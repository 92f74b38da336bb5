package poll

import (
	"encoding/binary"
	"slices"

	"github.com/pgpour/pgpour/internal/write"
)

// The bookmark holds at least so many items, and so many pages of them.
const (
	leastMarks = 1000
	leastPages = 4
)

// A bookmark is the top of a newest-first list as the last finished run left it.
//
// That run stored everything below those items, so a run that comes to them may
// stop. What the table holds proves nothing: a failed run, another query or a
// load may have stored one page and not the next. A whole page must be of
// remembered items, each as it was, because a single one may have been pinned or
// moved to the top by a change.
type bookmark struct {
	marks   []mark // from the top down
	version map[uint64]uint64
	unsaved bool // the ledger no longer has the marks

	met    map[uint64]bool // the remembered keys that this run has seen
	intact int             // those of them that are as they were
	// dirty is true if a run that did not finish, or anyone else, may have stored
	// the top of the list since.
	dirty bool

	top     []mark // of this run
	largest int    // items on one page

	// These speak of the current page.
	rows             int
	changed, strange bool
}

func (b *bookmark) recall(saved []byte, gap bool) {
	b.dirty = gap
	b.marks = make([]mark, len(saved)/binary.Size(mark{}))
	_, _ = binary.Decode(saved, binary.BigEndian, b.marks) // it is long enough
	b.version, b.met = make(map[uint64]uint64, len(b.marks)), make(map[uint64]bool)
	for _, m := range b.marks {
		b.version[m.Key] = m.Version
	}
}

// blank reports whether nothing is remembered, so that the run goes to the end.
func (b *bookmark) blank() bool { return len(b.marks) == 0 }

// lost reports whether a remembered item had to be inserted again.
func (b *bookmark) lost(marks []mark, verdicts []write.Verdict) bool {
	for row, m := range marks {
		if _, remembered := b.version[m.Key]; remembered && verdicts[row] == write.Inserted {
			return true
		}
	}
	return false
}

// add notes rows of the current page. Rejected ones, and those that --where
// leaves out, tell nothing of the place.
func (b *bookmark) add(marks []mark, verdicts []write.Verdict) {
	for row, m := range marks {
		if m == (mark{}) {
			continue
		}
		version, remembered := b.version[m.Key]
		changed := verdicts[row] == write.Inserted || verdicts[row] == write.Updated
		if remembered {
			b.met[m.Key] = true
		}
		if remembered && version == m.Version {
			b.intact++
		} else {
			b.strange, b.dirty = true, b.dirty || remembered && !changed
		}
		b.rows++
		b.largest = max(b.largest, b.rows)
		b.changed = b.changed || changed
		if len(b.top) < b.size() {
			b.top = append(b.top, m)
		}
	}
}

func (b *bookmark) size() int { return max(leastMarks, leastPages*b.largest) }

// endPage reports whether the page changed nothing and the rest of the list is
// stored. If every remembered page had a change, the run is past the bookmark
// once it has met nearly all of it. But a bulk update moves all of it to the top,
// so where the bookmark is dirty, a page's worth must have stayed as it was.
func (b *bookmark) endPage() bool {
	passed := len(b.marks) >= leastMarks && len(b.met) >= len(b.marks)*9/10 && (!b.dirty || b.intact >= b.largest)
	known := b.rows > 0 && !b.changed && (!b.strange || passed)
	b.rows, b.changed, b.strange = 0, false, false
	return known
}

// missed reports whether the run read items, and none that is remembered.
func (b *bookmark) missed() bool { return !b.blank() && len(b.top) > 0 && len(b.met) == 0 }

// save returns the marks for the next run, or nil if the ledger has them.
func (b *bookmark) save() []byte {
	taken := make(map[uint64]bool)
	marks := slices.DeleteFunc(slices.Concat(b.top, b.marks), func(m mark) bool {
		defer func() { taken[m.Key] = true }()
		return taken[m.Key]
	})
	marks = marks[:min(len(marks), max(b.size(), len(b.marks)))]
	if !b.unsaved && !b.blank() && slices.Equal(marks, b.marks) {
		return nil
	}
	saved, _ := binary.Append([]byte{}, binary.BigEndian, marks) // marks have a fixed size
	return saved
}
