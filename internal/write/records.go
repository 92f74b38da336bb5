package write

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
)

// The rows that were made of one record commit together. So a batch is split, and ends
// early, only between records.

// errWithinRecord means that the row which stops the load comes after others of its record.
var errWithinRecord = errors.New("the load stops within a record")

// expanded reports whether some record of b has several rows.
func expanded(b *record.Batch) bool {
	return slices.ContainsFunc(b.Rows, func(row record.Row) bool { return row.More })
}

// divisible reports whether b has more than one record.
func divisible(b *record.Batch) bool { return b.RecordEnd(0) < len(b.Rows) }

const recordNumber = "pgpour_record"

// numberRecords returns the column by which the loop tells records apart, if it must.
func (m rowWise) numberRecords() []extra {
	if !expanded(m.batch) {
		return nil
	}
	starts := make([]uint32, len(m.batch.Rows))
	for row := range starts {
		if starts[row] = uint32(row); !m.batch.StartsRecord(row) {
			starts[row] = starts[row-1]
		}
	}
	return []extra{{recordNumber, "integer", pgtype.Int4OID, pgtype.Int4ArrayOID, func(dst []byte, row int32) []byte {
		return binary.BigEndian.AppendUint32(append(dst, 0, 0, 0, 4), starts[row])
	}}}
}

// upToRecord returns the parts of q before and from the record at which its attempt has
// stopped. If that is its first, it returns the bad row's error, which ends the load.
func (q *queued) upToRecord() ([]*queued, error) {
	start := q.batch.RecordStart(q.attempt.applied)
	if start == 0 {
		return nil, q.attempt.stop
	}
	return q.cut([]int{0, start}), nil
}
