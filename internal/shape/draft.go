package shape

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A Draft is a batch in which some values are still pending, left for the
// server: text to parse, the inputs of an expression, or a parent's code. Its bad
// rows may still have tuples, in which their bad values are NULL.
type Draft struct {
	*record.Batch
	shaper       *Shaper
	layout       *layout
	placeholders [][]placeholder // by column; nil when there are none
	written      map[cell]string // as the input has the pending values that were respelled
	input        *convert.Input  // of its first row
	next         *Draft          // when the shaper settles results
	shares       []*Draft        // of a Group's draft, which has no shaper; nil for a table with no rows
	extra        int             // bytes held beside the batch's buffers, roughly
}

// A placeholder is a field that holds a pending value.
type placeholder struct {
	row int32
	at  uint32 // where the field starts in Data
}

// A cell is a column of a row.
type cell struct{ row, column int }

// mostBytes keeps a batch's offsets within 32 bits, whatever the limit.
const mostBytes = 1 << 30

// mostRecordBytes bounds a draft that a record's rows keep from ending.
const mostRecordBytes = 256 << 20

func (d *Draft) size() int {
	return len(d.Data) + len(d.Originals) + len(d.Rows)*int(unsafe.Sizeof(record.Row{})) + d.extra
}

// sampleRows is how many rows show how large a draft will become.
const sampleRows = 256

// reserve makes room for a full draft of rows like those so far. Growing step by
// step would take five times the memory.
func (d *Draft) reserve(limit Limit) {
	times := limit.Bytes / d.size()
	if limit.Rows > 0 {
		times = min(times, limit.Rows/len(d.Rows))
	}
	times += times / 16
	d.Data, d.Originals = slices.Grow(d.Data, times*len(d.Data)), slices.Grow(d.Originals, times*len(d.Originals))
	d.Rows = slices.Grow(d.Rows, times*len(d.Rows))
}

func (d *Draft) full(limit Limit) bool {
	size := d.size()
	return len(d.Rows) >= limit.Rows && limit.Rows > 0 || size >= limit.Bytes && limit.Bytes > 0 || size >= mostBytes
}

func (d *Draft) setLayout(l *layout) { d.layout, d.Layout = l, &l.Layout }

func (d *Draft) setBad(row int, err *report.Error) {
	d.SetBad(row, err)
	for _, e := range err.Mistakes() {
		d.extra += int(unsafe.Sizeof(*e)) + len(e.Message) + len(e.Hint)
	}
	d.extra += len(d.layout.Columns) * int(unsafe.Sizeof(record.Field{})) // its remains
}

func (d *Draft) endRow(rec *record.Record, digest uint64, keepOriginal bool) {
	if n := len(d.Headers); n == 0 || d.Headers[n-1] != rec.Header {
		d.Headers = append(d.Headers, rec.Header)
		d.extra += len(rec.Header.Fields) * int(unsafe.Sizeof(""))
	}
	if keepOriginal {
		d.Originals = rec.AppendContent(d.Originals)
	}
	d.Rows = append(d.Rows, record.Row{
		End: uint32(len(d.Data)), OriginalEnd: uint32(len(d.Originals)),
		Header: int32(len(d.Headers) - 1), Line: rec.Line, Digest: digest,
		Part: rec.Part, More: rec.More, Skipped: rec.Skipped, StandsIn: rec.StandsIn,
	})
}

// addPlaceholder notes a pending value in column c of the row being added.
func (d *Draft) addPlaceholder(c, at int) {
	if d.placeholders == nil {
		d.placeholders = make([][]placeholder, len(d.layout.Columns))
	}
	d.placeholders[c] = append(d.placeholders[c], placeholder{row: int32(len(d.Rows)), at: uint32(at)})
	d.extra += int(unsafe.Sizeof(placeholder{}) + unsafe.Sizeof([]byte(nil)))
}

// keepWritten notes how the input has column c of the row being added, if the
// server will get other text, so that an error can quote it.
func (d *Draft) keepWritten(c int, written, pending []byte) {
	if len(written) == 0 || bytes.Equal(written, pending) || d.layout.Columns[c].Type.Element != nil {
		return
	}
	if d.written == nil {
		d.written = map[cell]string{}
	}
	d.written[cell{len(d.Rows), c}] = string(written)
	d.extra += len(written) + int(unsafe.Sizeof(cell{})+unsafe.Sizeof(""))
}

// dropPlaceholders forgets the pending values beyond the draft's rows.
func (d *Draft) dropPlaceholders() {
	for c, places := range d.placeholders {
		for len(places) > 0 && int(places[len(places)-1].row) >= len(d.Rows) {
			places = places[:len(places)-1]
		}
		d.placeholders[c] = places
	}
}

// dropOpenRecord drops the rows of a record that an error has cut short, and counts them.
func (d *Draft) dropOpenRecord() int {
	rows := len(d.Rows)
	if rows > 0 && d.Rows[rows-1].More {
		d.Truncate(d.RecordStart(rows - 1))
		d.dropPlaceholders()
	}
	return rows - len(d.Rows)
}

// Complete has the server resolve the draft's pending values, and returns the
// draft's own batch with the results in place, but for its Lookups. After an error the draft is as
// it was. Calls must come one at a time, in input order, and may run beside Next.
func (d *Draft) Complete(ctx context.Context) (*record.Batch, error) {
	if d.shares != nil {
		return d.completeShares(ctx)
	}
	if d.placeholders == nil && len(d.Remains) == len(d.Bad) {
		return d.Batch, nil
	}
	values, bad := make([][][]byte, len(d.placeholders)), map[int]*report.Error{}
	maps.Copy(bad, d.Bad)
	d.Lookups = nil
	for c := range d.placeholders {
		if len(d.placeholders[c]) == 0 {
			continue
		}
		var err error
		values[c], err = d.resolveColumn(ctx, c, bad)
		if err != nil {
			return nil, err
		}
	}
	d.splice(values, bad)
	return d.Batch, nil
}

// PendsIDs reports whether a column that has a sequence has a pending value.
func (d *Draft) PendsIDs() bool {
	for c, places := range d.placeholders {
		if len(places) > 0 && d.Layout.Columns[c].Sequence != nil {
			return true
		}
	}
	return slices.ContainsFunc(d.shares, func(share *Draft) bool { return share != nil && share.PendsIDs() })
}

// leaveLookup leaves a row's value in column c for the batch's transaction.
func (d *Draft) leaveLookup(c, row int, code []byte) {
	if n := len(d.Lookups); n == 0 || d.Lookups[n-1].At != c {
		f := d.layout.fillers[c]
		d.Lookups = append(d.Lookups, record.Lookup{At: c, Codes: make([][]byte, len(d.Rows)), Parents: lateParents{d.shaper, f}, Creates: f.lookup.create})
	}
	d.Lookups[len(d.Lookups)-1].Codes[row] = code
}

// resolveColumn returns a value for each placeholder of column c, and adds to bad
// the rows that have none.
func (d *Draft) resolveColumn(ctx context.Context, c int, bad map[int]*report.Error) ([][]byte, error) {
	type wait struct{ place, value int }
	f, places := d.layout.fillers[c], d.placeholders[c]
	values, seen := make([][]byte, len(places)), map[string]int{}
	var pending [][]byte
	var lines []int64
	var waits []wait
	for i, p := range places {
		text := d.field(p).Value()
		var cached bool
		values[i], cached = f.cache[string(text)]
		if cached || f.compute != nil && bad[int(p.row)] != nil {
			continue
		}
		n, repeated := seen[string(text)]
		if !repeated {
			n, pending, lines = len(pending), append(pending, text), append(lines, d.Rows[p.row].Line)
			if f.compute == nil { // an expression may be volatile
				seen[string(text)] = n
			}
		}
		waits = append(waits, wait{i, n})
	}
	if len(pending) == 0 {
		return values, nil
	}
	results, err := d.resolve(ctx, f, pending, lines)
	if err != nil {
		return nil, err
	}
	for _, w := range waits {
		result, row := results[w.value], int(places[w.place].row)
		values[w.place] = result.Value
		if result.Err == errLater && bad[row] == nil {
			d.leaveLookup(c, row, bytes.Clone(pending[w.value]))
		} else if result.Err != nil && result.Err != errLater {
			placed := *result.Err
			placed.Kind, placed.Column = report.BadRow, f.column.Name
			if written, respelled := d.written[cell{row, c}]; respelled {
				placed.Message = strings.ReplaceAll(placed.Message, report.Quote(pending[w.value]), report.Quote([]byte(written)))
				placed.Examples = []string{written}
			}
			if f.compute == nil && f.lookup == nil {
				f.suggestNull(&placed)
			}
			bad[row] = bad[row].And(placed.At(d.Header(row).File, d.Rows[row].Line))
		}
	}
	return values, nil
}

func (d *Draft) field(p placeholder) record.Field { return record.Tuple(d.Data[p.at-2:]).Field(0) }

// splice puts the values in their placeholders, and makes remains of the bad rows' tuples.
func (d *Draft) splice(values [][][]byte, bad map[int]*report.Error) {
	data, next := slices.Grow(d.shaper.spare[:0], len(d.Data)), make([]int, len(d.placeholders))
	var from uint32
	var unresolved []int // columns of the row
	for i := range d.Rows {
		start, end := len(data), d.Rows[i].End
		unresolved = unresolved[:0]
		for c, places := range d.placeholders {
			if n := next[c]; n < len(places) && int(places[n].row) == i {
				data = record.AppendField(append(data, d.Data[from:places[n].at]...), values[c][n])
				from = places[n].at + uint32(len(d.field(places[n])))
				next[c]++
				if values[c][n] == nil {
					unresolved = append(unresolved, c)
				}
			}
		}
		data, from = append(data, d.Data[from:end]...), end
		if err := bad[i]; err != nil {
			d.SetBad(i, err)
			d.SetRemains(i, d.remains(data[start:], err, unresolved))
			data = data[:start]
		}
		d.Rows[i].End = uint32(len(data))
	}
	d.Data, d.shaper.spare, d.placeholders = data, d.Data, nil
}

// remains returns a copy of a bad row's fields, with nil for those that have a
// mistake or were not resolved.
func (d *Draft) remains(tuple record.Tuple, bad *report.Error, unresolved []int) []record.Field {
	if len(tuple) == 0 {
		return nil
	}
	fields, mistakes := slices.Clone(tuple).Fields(nil), bad.Mistakes()
	for c, column := range d.layout.Columns {
		if slices.Contains(unresolved, c) || slices.ContainsFunc(mistakes, func(e *report.Error) bool { return e.Column == column.Name }) {
			fields[c] = nil
		}
	}
	return fields
}

// resolve returns the column's value for each pending one, which are from those lines.
func (d *Draft) resolve(ctx context.Context, f *filler, pending [][]byte, lines []int64) ([]convert.Result, error) {
	switch {
	case f.compute != nil:
		return d.resolveCompute(ctx, f, pending, lines)
	case f.lookup != nil:
		return d.shaper.resolveLookup(ctx, f, pending)
	}
	return d.shaper.parse(ctx, f.encoders[0], pending)
}
