package migrate

import (
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// A queue holds records in a temporary file. The zero value is empty.
type queue struct {
	file *spool.File
	rows int64
}

func (q *queue) add(rec *record.Record) error {
	if q.file == nil {
		q.file = new(spool.File)
	}
	q.rows++
	return q.file.Add(rec)
}

// each calls see with the records, from the first.
func (q queue) each(see func(*record.Record) error) error {
	if q.file == nil {
		return nil
	}
	q.file.Seek(spool.Offset{})
	return eachRow(q.file, see)
}

func (q queue) close() {
	if q.file != nil {
		_ = q.file.Close() // a temporary file
	}
}

// eachRow calls see with the rows that are left. A record is valid during the call.
func eachRow(rows rowReader, see func(*record.Record) error) error {
	for {
		rec, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = see(rec)
		}
		if err != nil {
			return err
		}
	}
}
