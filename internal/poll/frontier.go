package poll

import (
	"encoding/binary"
	"slices"

	"github.com/pgpour/pgpour/internal/write"
)

// The frontier holds at least so many items, and so many pages of them.
const (
	leastMarks = 1000
	leastPages = 4
)

// A frontier is the top of a newest-first list as the last finished run left it.
//
// That run stored everything below those items, so a run that comes to them may
// stop. What the table holds proves nothing: a failed run, another query or a
// load may have stored one page and not the next. A whole page must be of
// remembered items, each as it was, because a single one may have been pinned or
// moved to the top by a change.
type frontier struct {
	marks   []mark // from the top down
	version map[uint64]uint64
	unsaved bool // the ledger no longer has the marks

	met    map[uint64]bool // the remembered keys that this run has seen
	intact int             // those of them that are as they were
	// doubt is true if a run that did not finish, or anyone else, may have stored
	// the top of the list since.
	doubt bool

	top     []mark // of this run
	largest int    // items on one page

	// These speak of the current page.
	rows             int
	changed, strange bool
}

func (f *frontier) recall(saved []byte, gap bool) {
	f.doubt = gap
	f.marks = make([]mark, len(saved)/binary.Size(mark{}))
	_, _ = binary.Decode(saved, binary.BigEndian, f.marks) // it is long enough
	f.version, f.met = make(map[uint64]uint64, len(f.marks)), make(map[uint64]bool)
	for _, m := range f.marks {
		f.version[m.Key] = m.Version
	}
}

// blank reports whether nothing is remembered, so that the run goes to the end.
func (f *frontier) blank() bool { return len(f.marks) == 0 }

// lost reports whether a remembered item had to be inserted again.
func (f *frontier) lost(marks []mark, verdicts []write.Verdict) bool {
	for row, m := range marks {
		if _, remembered := f.version[m.Key]; remembered && verdicts[row] == write.Inserted {
			return true
		}
	}
	return false
}

// add notes rows of the current page. Rejected ones tell nothing of the place.
func (f *frontier) add(marks []mark, verdicts []write.Verdict) {
	for row, m := range marks {
		if verdicts[row] == write.Rejected {
			continue
		}
		version, remembered := f.version[m.Key]
		changed := verdicts[row] == write.Inserted || verdicts[row] == write.Updated
		if remembered {
			f.met[m.Key] = true
		}
		if remembered && version == m.Version {
			f.intact++
		} else {
			f.strange, f.doubt = true, f.doubt || remembered && !changed
		}
		f.rows++
		f.largest = max(f.largest, f.rows)
		f.changed = f.changed || changed
		if len(f.top) < f.size() {
			f.top = append(f.top, m)
		}
	}
}

func (f *frontier) size() int { return max(leastMarks, leastPages*f.largest) }

// endPage reports whether the page changed nothing and the rest of the list is
// stored. If every remembered page had a change, the run is past the frontier
// once it has met nearly all of it. But a bulk update moves all of it to the top,
// so where there is doubt, a page's worth must have stayed as it was.
func (f *frontier) endPage() bool {
	passed := len(f.marks) >= leastMarks && len(f.met) >= len(f.marks)*9/10 && (!f.doubt || f.intact >= f.largest)
	known := f.rows > 0 && !f.changed && (!f.strange || passed)
	f.rows, f.changed, f.strange = 0, false, false
	return known
}

// missed reports whether the run read items, and none that is remembered.
func (f *frontier) missed() bool { return !f.blank() && len(f.top) > 0 && len(f.met) == 0 }

// save returns the marks for the next run, or nil if the ledger has them.
func (f *frontier) save() []byte {
	taken := make(map[uint64]bool)
	marks := slices.DeleteFunc(slices.Concat(f.top, f.marks), func(m mark) bool {
		defer func() { taken[m.Key] = true }()
		return taken[m.Key]
	})
	marks = marks[:min(len(marks), max(f.size(), len(f.marks)))]
	if !f.unsaved && !f.blank() && slices.Equal(marks, f.marks) {
		return nil
	}
	saved, _ := binary.Append([]byte{}, binary.BigEndian, marks) // marks have a fixed size
	return saved
}
