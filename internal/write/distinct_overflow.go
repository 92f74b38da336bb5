package write

import (
	"bufio"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
)

// An overflow holds the candidates of a keyTable each time that it was full, as tuples that
// the server can take. They are parted by their keys' hashes, so that one part has all
// candidates of its keys, and can be merged by itself.
type overflow struct {
	*tupleFile
	keyFields int
	spills    [][hashParts + 1]int64 // where each part starts in the file, and the last one ends
}

const (
	hashParts = 256
	// numberFields follow the key in a tuple: a candidate's row, place and twin.
	numberFields, numberSize = 3, 4 + 8
)

// take adds a table's candidates.
func (o *overflow) take(t *keyTable) error {
	var parts [hashParts][]int32
	for i := range t.candidates {
		part := maphash.Bytes(keySeed, t.key(i)) >> 56
		parts[part] = append(parts[part], int32(i))
	}
	starts := [hashParts + 1]int64{o.size}
	var tuple []byte
	for part, members := range parts {
		for _, i := range members {
			c := t.candidates[i]
			tuple = append(binary.BigEndian.AppendUint16(tuple[:0], uint16(o.keyFields+numberFields)), t.key(int(i))...)
			for _, n := range [numberFields]int64{c.row, int64(c.place), int64(c.twin)} {
				tuple = binary.BigEndian.AppendUint64(append(tuple, 0, 0, 0, 8), uint64(n))
			}
			if err := o.add(tuple); err != nil {
				return err
			}
		}
		starts[part+1] = o.size
	}
	o.spills = append(o.spills, starts)
	return nil
}

// partsFit reports whether each part is sure to fit a keyTable, whose keys are smaller than their tuples.
func (o *overflow) partsFit() bool {
	for part := range hashParts {
		var size int64
		for i := range o.spills {
			size += o.spills[i][part+1] - o.spills[i][part]
		}
		if size > mostKeyBytes {
			return false
		}
	}
	return true
}

// read calls each with the candidates of a part, the earlier spills' first.
func (o *overflow) read(part int, each func(key []byte, c candidate)) error {
	var buffer []byte
	for i := range o.spills {
		start, size := o.spills[i][part], int(o.spills[i][part+1]-o.spills[i][part])
		buffer = slices.Grow(buffer[:0], size)[:size]
		if _, err := o.file.ReadAt(buffer, start); err != nil {
			return err
		}
		for rest := buffer; len(rest) > 0; {
			tuple, end := record.Tuple(rest), 2
			for i := range o.keyFields {
				end += len(tuple.Field(i))
			}
			number := func(i int) int64 { return integer(rest[end+i*numberSize:][4:numberSize]) }
			each(rest[2:end], candidate{number(0), place(number(1)), place(number(2))})
			rest = rest[end+numberFields*numberSize:]
		}
	}
	return nil
}

// settleParts chooses the rows of each part of the overflow, and then puts them all in order.
func (d *Distinct) settleParts(ctx context.Context) (err error) {
	if d.keptFile, err = newTupleFile(); err != nil {
		return err
	}
	chosen, err := newTupleFile()
	if err != nil {
		return err
	}
	defer chosen.file.Close()
	runs, err := d.chooseInParts(ctx, chosen)
	if err == nil {
		err = d.keepInOrder(runs)
	}
	if err != nil {
		return fmt.Errorf("compare the input's keys: %w", err)
	}
	return nil
}

// chooseInParts writes a run for each part to a file.
func (d *Distinct) chooseInParts(ctx context.Context, file *tupleFile) (runs keptRuns, err error) {
	if err := d.overflow.buffer.Flush(); err != nil {
		return nil, err
	}
	d.table = keyTable{} // a part needs far less
	var entries []byte
	for part := range hashParts {
		if err := errors.Join(ctx.Err(), d.overflow.read(part, d.merge)); err != nil {
			return nil, err
		}
		entries, d.last = entries[:0], 0
		for _, c := range d.table.inOrder() {
			entries = d.appendKept(entries, c.row, c.twin)
		}
		d.table.clear()
		runs = append(runs, &keptRun{entries: bufio.NewReader(io.NewSectionReader(file.file, file.size, int64(len(entries))))})
		if err := file.add(entries); err != nil {
			return nil, err
		}
	}
	return runs, file.buffer.Flush()
}

// keepInOrder merges runs that are at their start, and so in a heap's order, into the keptFile.
func (d *Distinct) keepInOrder(runs keptRuns) error {
	var entry []byte
	for d.last = 0; len(runs) > 0; {
		first := runs[0]
		if first.row > 0 {
			entry = d.appendKept(entry[:0], first.row, first.twin)
			if err := d.keptFile.add(entry); err != nil {
				return err
			}
		}
		distance, twin, err := readKept(first.entries)
		switch {
		case err != nil:
			return err
		case distance == 0:
			heap.Pop(&runs)
		default:
			first.row, first.twin = first.row+distance, twin
			heap.Fix(&runs, 0)
		}
	}
	return d.keptFile.buffer.Flush()
}

// A keptRun is the kept rows of one part, in order, and the one that was read last.
type keptRun struct {
	entries *bufio.Reader
	row     int64
	twin    place
}

// keptRuns is a heap, with the least row on top.
type keptRuns []*keptRun

func (r keptRuns) Len() int           { return len(r) }
func (r keptRuns) Less(i, j int) bool { return r[i].row < r[j].row }
func (r keptRuns) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *keptRuns) Push(run any)      { *r = append(*r, run.(*keptRun)) }

func (r *keptRuns) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}
