package bench

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A format is one of COPY's.
type format struct{ name, header, trailer string }

var (
	textFormat   = format{name: "text"}
	binaryFormat = format{"binary", "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"}
)

// A spool holds the input's rows in temporary files, ready to send.
type spool struct {
	count        int64
	text, binary *temp.File
	// cuts has a line for each row, with the place of the last row before it
	// that has its key. It is nil unless such rows must go in separate statements.
	cuts *temp.File
}

// fill moves the captured rows to files, and tells m whether keys repeat.
func (s *spool) fill(ctx context.Context, k *capture, m *merge) (err error) {
	input, key := k.scratch.name(inputTable), phrase.List(m.key, m.keyField)
	export := func(file **temp.File, items string, f format) (err error) {
		if *file, err = temp.New(); err != nil {
			return err
		}
		w := bufio.NewWriter(*file)
		_, err = k.scratch.conn.PgConn().CopyTo(ctx, w, fmt.Sprintf("COPY (SELECT %s FROM %s ORDER BY n) TO STDOUT (FORMAT %s)", items, input, f.name))
		return cmp.Or(err, w.Flush())
	}
	var nullKeys bool
	if key != "" {
		err = k.scratch.conn.QueryRow(ctx, fmt.Sprintf(`
			SELECT max(rows) > 1, bool_or(nulls > 0)
			FROM (SELECT count(*) AS rows, num_nulls(%[1]s) AS nulls FROM %[2]s GROUP BY %[1]s) AS keys`, key, input)).Scan(&m.folds, &nullKeys)
	}
	if m.folds && (nullKeys || !m.lastRowDecides()) {
		m.folds, err = false, export(&s.cuts, fmt.Sprintf("lag(n, 1, 0::bigint) OVER (PARTITION BY %s ORDER BY n)", key), textFormat)
	}
	if err != nil {
		return err
	}
	s.count = k.rows
	items := phrase.List(m.columns, field) + phrase.When(m.sparse(), fmt.Sprintf(", has || decode(repeat('00', %d - length(has)), 'hex')", bitmapSize(m.columns)))
	return cmp.Or(export(&s.text, items, textFormat), export(&s.binary, items, binaryFormat), k.scratch.exec(ctx, "DROP TABLE "+input))
}

func (s *spool) close() {
	for _, f := range []*temp.File{s.text, s.binary, s.cuts} {
		if f != nil {
			_ = f.Close() // it was only read
		}
	}
}

// A feed hands out a spool's rows, batch by batch.
type feed struct {
	format
	rows, cuts *bufio.Reader
	count      int64
	batchRows  int64
	deadline   time.Time // after which no batch begins; zero for none

	done, batchStart int64
	previous         int64 // the place of the last row with the next one's key
	row, unread      []byte
	err              error
}

// open returns a feed of batches of up to batchRows, where 0 is no limit. With
// distinctKeys, a batch also ends where the spool has a cut.
func (s *spool) open(f format, batchRows int, distinctKeys bool) *feed {
	from := func(file *temp.File, offset int) *bufio.Reader {
		return bufio.NewReaderSize(io.NewSectionReader(file, int64(offset), math.MaxInt64), 64<<10)
	}
	d := &feed{format: f, rows: from(s.text, 0), count: s.count, batchRows: cmp.Or(int64(batchRows), s.count)}
	if f == binaryFormat {
		d.rows = from(s.binary, len(f.header))
	}
	if distinctKeys && s.cuts != nil {
		d.cuts = from(s.cuts, 0)
		d.readCut()
	}
	return d
}

// nextBatch begins a batch, unless the rows or the time have run out.
func (d *feed) nextBatch() bool {
	d.batchStart = d.done
	return d.err == nil && d.done < d.count && (d.done == 0 || d.deadline.IsZero() || time.Now().Before(d.deadline))
}

// skip passes over the first n rows.
func (d *feed) skip(n int64) {
	for d.done < n && d.err == nil {
		d.batchStart = d.done
		d.next()
	}
}

// next returns the batch's next row, which is valid until the following call, or nil.
func (d *feed) next() []byte {
	if d.err != nil || d.done == d.count || d.done-d.batchStart == d.batchRows || d.previous > d.batchStart {
		return nil
	}
	d.row = d.row[:0]
	if d.format == binaryFormat {
		d.readTuple()
	} else {
		d.readLine()
	}
	d.done++
	if d.cuts != nil && d.done < d.count {
		d.readCut()
	}
	if d.err != nil {
		return nil
	}
	return d.row
}

func (d *feed) readCut() {
	if _, err := fmt.Fscanln(d.cuts, &d.previous); err != nil {
		d.err = err
	}
}

func (d *feed) readLine() {
	for more := true; more; more = errors.Is(d.err, bufio.ErrBufferFull) {
		var part []byte
		part, d.err = d.rows.ReadSlice('\n')
		d.row = append(d.row, part...)
	}
}

func (d *feed) readTuple() {
	for fields := binary.BigEndian.Uint16(d.take(2)); fields > 0 && d.err == nil; fields-- {
		if size := int32(binary.BigEndian.Uint32(d.take(4))); size > 0 && d.err == nil {
			d.take(int(size))
		}
	}
}

// take adds n bytes to the row, and returns them.
func (d *feed) take(n int) []byte {
	at := len(d.row)
	d.row = slices.Grow(d.row, n)[:at+n]
	_, d.err = io.ReadFull(d.rows, d.row[at:])
	return d.row[at:]
}

// Read reads the rest of the batch's rows.
func (d *feed) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(d.unread) == 0 {
			d.unread = d.next()
		}
		if d.unread == nil {
			return n, cmp.Or(d.err, io.EOF)
		}
		copied := copy(p[n:], d.unread)
		n, d.unread = n+copied, d.unread[copied:]
	}
	return n, nil
}
