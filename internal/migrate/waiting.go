package migrate

import (
	"cmp"
	"container/heap"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/spool"
)

const (
	// indexedFrom is the first pass for which the rows that were put off are indexed.
	indexedFrom = 3
	// mostIndexed bounds that index, which takes some 40 bytes a row.
	mostIndexed = 2_000_000
)

// A waitingList holds rows that were put off, by the parents that they wait for. A pass
// then reads only those that may have become ready, where reading them all would take
// the rows' number times their depth. They come in the order in which they were put off.
type waitingList struct {
	rows     *spool.File
	offsets  []spool.Offset
	children []child // sorted
	gone     []bool  // by row: it was handed out
	left     int

	latest    int32 // the row that Next returned last in this pass, or -1
	now, next rowHeap
}

// A child is a row, with a hash of its parent's old id.
type child struct {
	parent uint32
	row    int32
}

// hashID gives one hash to all that idmap takes for one id.
func hashID(id []byte) uint32 {
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil {
		return uint32(n)
	}
	return uint32(xxh3.Hash(id))
}

// newWaitingList indexes rows, which it then owns. All of them are due in the next pass.
func newWaitingList(s *stream, rows *spool.File) (*waitingList, error) {
	w := &waitingList{rows: rows}
	for {
		offset := rows.Offset()
		rec, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i := range s.refs {
			if r := &s.refs[i]; r.parent(rec) == s {
				w.children = append(w.children, child{hashID(rec.Values[r.field].Data), int32(w.left)})
			}
		}
		w.offsets, w.left = append(w.offsets, offset), w.left+1
	}
	slices.SortFunc(w.children, func(a, b child) int { return cmp.Compare(a.parent, b.parent) })
	w.gone = make([]bool, w.left)
	w.wakeAll()
	return w, nil
}

func (w *waitingList) wakeAll() {
	for row := range w.gone {
		w.next = append(w.next, int32(row))
	}
}

func (w *waitingList) startPass() {
	w.now, w.next, w.latest = slices.DeleteFunc(w.next, func(row int32) bool { return w.gone[row] }), w.now[:0], -1
	slices.Sort(w.now)
}

// Next returns the next row that is due in this pass, or io.EOF.
func (w *waitingList) Next() (*record.Record, error) {
	for len(w.now) > 0 {
		row := w.now[0]
		heap.Pop(&w.now)
		if row > w.latest && !w.gone[row] {
			w.latest = row
			return w.rows.At(w.offsets[row])
		}
	}
	return nil, io.EOF
}

// keep makes the latest row due in the next pass too.
func (w *waitingList) keep() { w.next = append(w.next, w.latest) }

// release takes the latest row off the list, and makes the children of its id due.
func (w *waitingList) release(id []byte) {
	w.gone[w.latest], w.left = true, w.left-1
	hash := hashID(id)
	at, _ := slices.BinarySearchFunc(w.children, hash, func(c child, hash uint32) int { return cmp.Compare(c.parent, hash) })
	for ; at < len(w.children) && w.children[at].parent == hash; at++ {
		row := w.children[at].row
		w.next = append(w.next, row)
		if row > w.latest {
			heap.Push(&w.now, row)
		}
	}
}

// A rowHeap is a heap.Interface with the first row on top.
type rowHeap []int32

func (h rowHeap) Len() int           { return len(h) }
func (h rowHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h rowHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *rowHeap) Push(row any)      { *h = append(*h, row.(int32)) }
func (h *rowHeap) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }
