package pipeline

import (
	"math"
	"time"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/write"
)

// A Result says what a load did. After a failure it counts what is committed.
type Result struct {
	Summary
	Plan *Plan // with Config.Explain

	// Taken counts the batches that took each fast path, and RowWise those
	// that went row by row.
	Taken   map[write.Path]int
	RowWise int
}

// A Summary has the fields of the public Result, which documents them and which
// front ends convert it to.
type Summary struct {
	Table string
	report.Counts
	Seconds  float64
	Phases   Phases
	Warnings []report.Warning

	RejectedEarlier int64
	BadRows         []*report.Error
	Statements      []string
	Resumable       bool

	DryRun  bool
	Changes []Change
}

// NewResult returns the result of a load that has done nothing.
func NewResult(cfg Config) Result {
	return Result{Summary: Summary{Table: cfg.Table, DryRun: cfg.DryRun, Warnings: []report.Warning{}}}
}

// Warn adds warnings, of which a repeated one appears once.
func (s *Summary) Warn(warnings ...report.Warning) {
	for _, w := range warnings {
		(*report.Warnings)(&s.Warnings).Add(w)
	}
}

// Absorb adds what a further part of the same job tells, beyond its counts.
func (s *Summary) Absorb(part Summary) {
	s.Warn(part.Warnings...)
	s.BadRows = append(s.BadRows, part.BadRows[:min(len(part.BadRows), shownBadRows-len(s.BadRows))]...)
	s.Phases.Read += part.Phases.Read
	s.Phases.Lookup += part.Phases.Lookup
	s.Phases.Write += part.Phases.Write
	if s.Changes == nil {
		s.Changes = part.Changes
	}
}

// Took sets the time of the whole, and rounds all times to the millisecond.
func (s *Summary) Took(d time.Duration) {
	s.Seconds = d.Seconds()
	for _, seconds := range []*float64{&s.Seconds, &s.Phases.Read, &s.Phases.Lookup, &s.Phases.Write} {
		*seconds = math.Round(*seconds*1000) / 1000
	}
}

// Phases are the seconds spent in each stage.
type Phases struct {
	Read   float64 `json:"read"`
	Lookup float64 `json:"lookup"`
	Write  float64 `json:"write"`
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
	Action Action       `json:"action"`
	File   string       `json:"file"`
	Line   int64        `json:"line"`
	Before write.Stored `json:"before,omitempty"`
	After  write.Stored `json:"after"`

	key write.Key
}
