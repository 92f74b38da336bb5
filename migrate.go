package pgpour

import (
	"cmp"
	"context"

	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/spec"
)

// MigrateOptions describe a migration. Each field is the flag of the same name,
// by which errors call it. The zero value copies a MySQL database into new tables.
type MigrateOptions struct {
	// Options hold for every table. Only Rejects, OnReject, MaxRejects, DryRun,
	// Strict, Reload, MaxDelete, StripNUL, Connections, BatchRows and Progress apply.
	Options

	// Plan is the path of a plan, which merges into existing tables with fresh ids.
	// The keys at its top set the options that are not set here.
	Plan string
	// Tables and Exclude choose among the source's tables, by name or glob.
	Tables, Exclude []string
	// Schema is the target's; by default the current one.
	Schema string
	// Verify afterwards compares counts and a checksum of each column, and fails if
	// the source has changed since it was read.
	Verify bool
	// IDMap is the path of a CSV file that gets each row's stream, old id and new id.
	IDMap string

	// CatchUp applies what the source has inserted, changed and deleted since the migration.
	CatchUp bool
	// Prefer is "source" or "target": whose version holds, of a row that both sides
	// changed. Without it that is a bad row.
	Prefer string
	// SourceMoved says that the source is the same database, on another server than before.
	SourceMoved bool
	// Undo deletes the rows that the migration inserted, unless other rows refer to them.
	Undo bool
}

// A MigrateResult says what a migration did. Its JSON is the command's summary.
type MigrateResult struct {
	Tables   []StreamResult `json:"tables"`
	Seconds  float64        `json:"seconds"`
	Warnings []Warning      `json:"warnings"`
	// NotCarried lists what a copy left behind, such as views and triggers.
	NotCarried []Omission `json:"not_carried_over,omitempty"`
}

// A StreamResult is what became of one stream of a plan, or one table of a copy.
// The rows that matched a stored one are among the Skipped.
type StreamResult struct {
	Stream string `json:"stream"`
	Result
	// Verification is nil unless the stream was verified.
	Verification *Verification `json:"verification,omitempty"`
}

// A Verification compares a stream's rows with what the table has of them.
type Verification struct {
	SourceRows int64 `json:"source_rows"`
	TargetRows int64 `json:"target_rows"`
	// Differing names the columns whose checksums are not the same.
	Differing []string `json:"differing_columns"`
	// ChangedInTarget counts the rows that a catch-up left out, because someone else has changed or deleted them.
	ChangedInTarget int64 `json:"changed_in_target,omitempty"`
	// SourceChanged is true if the source has had other rows since it was read.
	SourceChanged bool `json:"source_changed,omitempty"`
}

// An Omission is a part of the source's schema that a copy lacks.
type Omission struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Migrate copies the database at a mysql:// URL, or by a plan merges that or a
// postgres:// one into tables that are in use. The same call finishes a migration
// that stopped short, and does not repeat one that is done. It commits as it goes,
// so db may not be a transaction.
//
// The result is meaningful after an error too, as with [Load].
func Migrate(ctx context.Context, db DB, url string, opts MigrateOptions) (MigrateResult, error) {
	sess, err := sessionOn(db)
	if err != nil {
		return MigrateResult{}, public(err)
	}
	o, err := opts.internal()
	if err != nil {
		return MigrateResult{}, public(err)
	}
	res, err := migrate.Run(ctx, sess, url, o)
	out := MigrateResult{Tables: []StreamResult{}, Seconds: res.Seconds, Warnings: newWarnings(res.Warnings)}
	for _, t := range res.Tables {
		out.Tables = append(out.Tables, StreamResult{t.Stream, newResult(t.Result), (*Verification)(t.Verification)})
	}
	for _, omission := range res.NotCarried {
		out.NotCarried = append(out.NotCarried, Omission(omission))
	}
	return out, public(err)
}

// Check returns an error if the options, or their plan, are wrong for any source and
// target. Migrate checks this too.
func (o MigrateOptions) Check() error {
	all, err := o.internal()
	return public(cmp.Or(err, all.Check()))
}

func (o MigrateOptions) internal() (all migrate.Options, err error) {
	if o.Plan != "" {
		if all.Plan, err = plan.Read(o.Plan, all.Flags()...); err != nil {
			return all, err
		}
	}
	all.Options, all.Tables, all.Exclude = all.With(spec.Options(o.Options)), append(all.Tables, o.Tables...), append(all.Exclude, o.Exclude...)
	all.Schema, all.Verify, all.IDMap = cmp.Or(o.Schema, all.Schema), o.Verify || all.Verify, cmp.Or(o.IDMap, all.IDMap)
	all.CatchUp, all.Undo, all.SourceMoved = o.CatchUp || all.CatchUp, o.Undo || all.Undo, o.SourceMoved || all.SourceMoved
	all.Prefer = cmp.Or(migrate.Side(o.Prefer), all.Prefer)
	return all, nil
}
