package record

import "github.com/pgpour/pgpour/internal/report"

// A Checkpoint says how much of a run's input the table holds.
type Checkpoint struct {
	Position int64  // rows of the input that are committed
	Digest   uint64 // of those rows
	// Witness is the position just after the last row whose key was left in
	// the table, or 0.
	Witness int64
	// LeftOut sums the hashes of the keys whose rows the server skipped or rejected.
	LeftOut      uint64
	InputsBegun  int
	RejectsSize  int64  // bytes of the rejects file that belong to those rows
	RejectsSum   uint32 // their CRC-32
	RejectsStart int64  // from which on they are this run's, or -1 if that is not known
	Counts       report.Counts

	// Tables is for a load of several, whose own position and counts are then of records.
	// It says how many rows of each table those have, and what became of them.
	Tables []Checkpoint
}

// Table returns the checkpoint of one of a load's tables.
func (c Checkpoint) Table(i int) Checkpoint {
	if c.Tables == nil {
		return c
	}
	return c.Tables[i]
}
