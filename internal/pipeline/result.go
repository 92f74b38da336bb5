package pipeline

import (
	"time"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/write"
)

// A Result says what a load did. After a failure it counts what is committed.
type Result struct {
	Table string
	report.Counts
	// RejectedEarlier counts the resumed rows that an earlier run rejected.
	RejectedEarlier int64
	// Resumable is true after a failure if the same load would go on from there.
	Resumable bool

	ReadTime, LookupTime, WriteTime time.Duration

	Statements []string // that created or altered the table
	Warnings   report.Warnings
	BadRows    []*report.Error // the first few that were rejected
	Changes    []Change        // a few of those that a dry run would make
	Plan       *Plan           // with Config.Explain

	// Taken counts the batches that took each fast path, and General those
	// that took the general one.
	Taken   map[write.Path]int
	General int
}

// A Plan is how a load would be written.
type Plan struct {
	Columns     []string
	Connections int
	OneTx       bool
	Steps       []write.Step
}

// A Change is a row before and after a dry run. Before is nil for a new row,
// and when the run would alter the table.
type Change struct {
	File          string
	Line          int64
	Updated       bool
	Before, After write.Stored

	key write.Key
}
