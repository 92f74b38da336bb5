package shape

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// A Shaper converts a stream's records for one table.
type Shaper struct{}

// A Limit bounds a draft.
type Limit struct{ Rows, Bytes int }

// A Draft is a batch that may still need the server.
type Draft struct{ *record.Batch }

// Known reports whether a field would fill one of the table's columns.
func Known(table *catalog.Table, opts Options) func(field string) bool {
	return func(field string) bool { return table.Column(field) != nil }
}

// FindColumn returns the column that name stands for.
func FindColumn(table *catalog.Table, name string) (*catalog.Column, error) {
	return nil, errors.ErrUnsupported
}

// New returns a shaper for the stream.
func New(ctx context.Context, sess *session.Session, table *catalog.Table, stream *source.Stream, opts Options) (*Shaper, error) {
	return nil, errors.ErrUnsupported
}

// Next returns the next rows.
func (s *Shaper) Next(ctx context.Context, limit Limit) (*Draft, error) { return nil, errors.ErrUnsupported }

// ReadsTarget reports whether a lookup's parent is the target itself.
func (s *Shaper) ReadsTarget() bool { return false }

// SawRejects reports whether any input was a rejects file.
func (s *Shaper) SawRejects() bool { return false }

// Warnings returns what the user should know of the rows so far.
func (s *Shaper) Warnings() report.Warnings { return nil }

// Complete returns the finished batch.
func (d *Draft) Complete(ctx context.Context) (*record.Batch, error) { return nil, errors.ErrUnsupported }

// Define returns the statements that make a table fit the stream.
func Define(ctx context.Context, stream *source.Stream, name pgx.Identifier, opts Options, existing *catalog.Table, keepGoing bool) ([]string, report.Warnings, error) {
	return nil, nil, errors.ErrUnsupported
}
