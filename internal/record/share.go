package record

import (
	"slices"

	"github.com/pgpour/pgpour/internal/report"
)

// A Share is the rows that a batch's records have in one of several tables.
type Share struct {
	*Batch // nil if they have none
	// Records has, for each row, the place of its record in the whole batch.
	Records []int32
}

// RowsBefore returns how many of the rows are those of the first n records.
func (s Share) RowsBefore(n int) int {
	rows, _ := slices.BinarySearch(s.Records, int32(n))
	return rows
}

// Of returns a copy of the share of the records from..to-1, which are counted from 0 again.
func (s Share) Of(from, to int) Share {
	first, end := s.RowsBefore(from), s.RowsBefore(to)
	if first == end {
		return Share{}
	}
	part := Share{s.Part(first, end), slices.Clone(s.Records[first:end])}
	for row := range part.Records {
		part.Records[row] -= int32(from)
	}
	return part
}

// Withheld is what is wrong with a good row of a bad record.
const Withheld = "another row of its record is bad"

// Withhold makes bad rows of the good ones that the bad records have, which are given by their places.
func (s Share) Withhold(bad map[int]*report.Error) {
	for record := range bad {
		for row, end := s.RowsBefore(record), s.RowsBefore(record+1); row < end; row++ {
			if s.Good(row) {
				s.SetBad(row, report.BadRowf(Withheld))
			}
		}
	}
}

// NoteBad gives each record that has a bad row, and no error yet, the error of one such row.
func (s Share) NoteBad(bad map[int]*report.Error) {
	if s.Batch == nil {
		return
	}
	for row, err := range s.Bad {
		if record := int(s.Records[row]); bad[record] == nil {
			bad[record] = err
		}
	}
}
