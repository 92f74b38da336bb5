package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A Stream is a run that is a part of a migration.
type Stream struct {
	*Run
	Source, Name string
	// Clock is the time, in seconds since 1970, that its query takes for now.
	Clock int64
	Reservation
	// Merge is the fingerprint of its options that decide what a row does, as a
	// signed number, and Conversion those that show in its values. Both are nil if
	// they are not known.
	Merge      *int64
	Conversion *spec.Options
	// ServerZone is the TimeZone setting under which that Conversion was made.
	ServerZone string
	Tracking
}

// A Reservation says which new id each row of a stream gets. A row's slot is
// its old id less Origin or, if that is nil, its position. The ranges of rows that the
// source has gained since come after those of the Slots.
type Reservation struct {
	Origin *int64
	Slots  int64
	// FirstIDs and IDCounts are the ranges of the slots' ids.
	FirstIDs, IDCounts []int64
}

// LockMigration keeps other processes from starting streams or creating tables
// for a source until tx ends.
func LockMigration(ctx context.Context, tx *session.Tx, source string) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('pgpour migrate ' || $1::text, 0))`, source)
	return err
}

// Streams returns the streams from a source database that still count.
func Streams(ctx context.Context, tx *session.Tx, source string) ([]*Stream, error) {
	streams, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT `+runColumns+`, source, name, clock, origin, slots, first_ids, id_counts, merge, conversion, server_zone,
		       server, key, coalesce(links, 0), coalesce(types, 0), pass
		FROM pgpour.stream JOIN pgpour.run ON id = run
		WHERE source = $1::text AND NOT void ORDER BY id`, source),
		func(row pgx.CollectableRow) (s *Stream, err error) {
			s = new(Stream)
			s.Run, err = scanRun(longerRow{row, []any{
				&s.Source, &s.Name, &s.Clock, &s.Origin, &s.Slots, &s.FirstIDs, &s.IDCounts, &s.Merge, &s.Conversion, &s.ServerZone,
				&s.Server, &s.Key, &s.Links, &s.Types, &s.Pass,
			}})
			return s, err
		})
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return streams, nil
}

// A longerRow has more columns than its reader knows of.
type longerRow struct {
	pgx.CollectableRow
	rest []any
}

func (r longerRow) Scan(first ...any) error {
	return r.CollectableRow.Scan(append(first, r.rest...)...)
}

// Start records s as a new run of its Load, in place of earlier, unless that is
// nil. One that has no rows yet is deleted, which fences a process that is about
// to begin it.
func (s *Stream) Start(ctx context.Context, tx *session.Tx, earlier *Stream, o spec.Options, serverZone string) error {
	var replaces []int64
	if earlier != nil && earlier.Position > 0 {
		replaces = []int64{earlier.ID}
	} else if earlier != nil {
		deleted, err := tx.Exec(ctx, `DELETE FROM pgpour.run WHERE id = $1::int8 AND position = 0`, earlier.ID)
		if err != nil || deleted == 0 {
			return cmp.Or(err, fenced())
		}
	}
	run, err := s.Load.Start(ctx, tx, replaces)
	if err != nil {
		return err
	}
	s.Run = run
	tx.Queue(`DELETE FROM pgpour.stream_block WHERE run IN (SELECT id FROM pgpour.run WHERE target = $1::oid AND kind = 'stream' AND void)`, s.Target)
	_, err = tx.Exec(ctx, `
		INSERT INTO pgpour.stream (run, source, name, clock, origin, slots, first_ids, id_counts, server, key, links, types)
		VALUES ($1::int8, $2::text, $3::text, $4::int8, $5::int8, $6::int8, coalesce($7::int8[], '{}'), coalesce($8::int8[], '{}'),
		        $9::text, $10::text[], $11::int8, $12::int8)`,
		s.ID, s.Source, s.Name, s.Clock, s.Origin, s.Slots, s.FirstIDs, s.IDCounts, s.Server, s.Key, s.Links, s.Types)
	if err != nil {
		return err
	}
	return s.SetOptions(ctx, tx, o, serverZone)
}

// SetOptions records the options that the stream's rows are written with.
func (s *Stream) SetOptions(ctx context.Context, tx *session.Tx, o spec.Options, serverZone string) error {
	conversion, _ := json.Marshal(o.Only(spec.Selects, spec.Converts)) // of strings and numbers
	_, err := tx.Exec(ctx, `UPDATE pgpour.stream SET merge = $2::int8, conversion = $3::text::jsonb, server_zone = $4::text WHERE run = $1::int8`,
		s.ID, int64(o.Fingerprint().Merge), string(conversion), serverZone)
	return err
}

// Exceptions are, by slot, the rows of a stream that were not stored under
// their own slot's id. Each has the id of the row that it matched, or nil.
type Exceptions map[int64][]byte

// AddExceptions records more of the stream's exceptions.
func (s *Stream) AddExceptions(ctx context.Context, tx *session.Tx, more Exceptions) error {
	if len(more) == 0 {
		return nil
	}
	slots, ids := make([]int64, 0, len(more)), make([]*string, len(more))
	for slot, id := range more {
		if id != nil {
			ids[len(slots)] = new(string(id))
		}
		slots = append(slots, slot)
	}
	_, err := tx.Exec(ctx, `INSERT INTO pgpour.stream_row SELECT $1::int8, * FROM unnest($2::int8[], $3::text[])`, s.ID, slots, ids)
	return err
}

// EachException calls see with those that are recorded, by rising slots.
func (s *Stream) EachException(ctx context.Context, tx *session.Tx, see func(slot int64, id []byte)) error {
	var slot int64
	var id []byte
	rows := tx.Query(ctx, `SELECT slot, kept_id FROM pgpour.stream_row WHERE run = $1::int8 ORDER BY slot`, s.ID)
	_, err := pgx.ForEachRow(rows, []any{&slot, &id}, func() error {
		see(slot, id)
		return nil
	})
	return err
}

// CopySteps returns what migrations from source have done to a table, given by
// its quoted name. It is nothing unless one of them created it.
func CopySteps(ctx context.Context, tx *session.Tx, source, table string) ([]string, error) {
	return pgx.CollectRows(tx.Query(ctx, `SELECT step FROM pgpour.copy_step WHERE target = to_regclass($1::text) AND source = $2::text`,
		table, source), pgx.RowTo[string])
}

// ClaimCopyStep records a step that tx takes. It reports false if another
// transaction has taken it.
func ClaimCopyStep(ctx context.Context, tx *session.Tx, source, table, step string) (bool, error) {
	added, err := tx.Exec(ctx, `INSERT INTO pgpour.copy_step VALUES ($1::text::regclass, $2::text, $3::text) ON CONFLICT DO NOTHING`,
		table, source, step)
	return added > 0, err
}
