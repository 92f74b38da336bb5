// Package roster keeps a database to one portal. Accounts, uploads and jobs are the
// database's, so a second portal's workers would take the first one's files.
//
// Two processes are of one portal if they share their storage, and either the text
// of their configuration or its name. So an edited file can start beside the
// processes that it is to replace.
package roster

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A process is a server or worker, as the others see it.
type process struct {
	ID, Host string
	// Names has its configuration's, and then those of the processes that it has run beside.
	Names                []string
	Config               string
	Storage, StorageMark string
	Datasets             []dataset.Outline
	AliveUntil           time.Time
	Alive                bool
}

func (p process) namedAs(other process) bool {
	return slices.ContainsFunc(p.Names, func(name string) bool { return slices.Contains(other.Names, name) })
}

func (p *process) learn(names []string) {
	for _, name := range names {
		if !slices.Contains(p.Names, name) {
			p.Names = append(p.Names, name)
		}
	}
}

func (p process) samePortal(other process) bool {
	return p.StorageMark == other.StorageMark && (p.Config == other.Config || p.namedAs(other))
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func processes(ctx context.Context, db querier) ([]process, error) {
	rows, _ := db.Query(ctx, `
		SELECT id, host, names, config, storage, storage_mark, datasets, alive_until, alive_until > clock_timestamp()
		FROM pgpour_portal.process ORDER BY id`) // CollectRows has the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[process])
}

// Datasets returns those of the portal's running processes, once for each version of its configuration.
func Datasets(ctx context.Context, pool *pgxpool.Pool) ([]dataset.Outline, error) {
	return datasetsBeyond(ctx, session.Pool{Pool: pool}, "")
}

func datasetsBeyond(ctx context.Context, db querier, config string) (outlines []dataset.Outline, err error) {
	all, err := processes(ctx, db)
	seen := map[string]bool{config: true}
	for _, p := range all {
		if p.Alive && !seen[p.Config] {
			outlines, seen[p.Config] = append(outlines, p.Datasets...), true
		}
	}
	return outlines, err
}

// A Member is this process's place on the roster.
type Member struct {
	Config   *config.Config
	Datasets dataset.Set
	Files    storage.Store
	// Patience is for how long a silent process counts as running.
	Patience time.Duration
	Log      *slog.Logger

	pool session.Pool
	self process
}

// beatsPerPatience also bounds how long a second portal takes to refuse.
const beatsPerPatience = 10

// Join enters the process, unless the database is another portal's. If that is silent,
// as after a crash, Join waits out its patience. The caller must then call Stay or Leave.
func (m *Member) Join(ctx context.Context, pool *pgxpool.Pool) error {
	host, _ := os.Hostname() // only for messages
	m.pool = session.Pool{Pool: pool}
	m.self = process{ID: rand.Text(), Host: host, Names: []string{m.Config.Name}, Config: m.Config.Digest, Storage: m.Config.Storage}
	for _, d := range m.Datasets {
		m.self.Datasets = append(m.self.Datasets, d.Outline())
	}
	err := m.inTurn(ctx, "pgpour storage", 2*time.Minute, func(pgx.Tx) (err error) { // so that two first starts agree
		m.self.StorageMark, err = storage.Mark(ctx, m.Files)
		return err
	})
	if err != nil {
		return err
	}
	first, err := m.beat(ctx)
	if first == nil {
		return err
	}
	m.Log.Info("waiting to see whether another portal still runs", "name", first.Names[0], "host", first.Host)
	for ticks := time.Tick(m.Patience / beatsPerPatience / 4); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
		switch rival, err := m.beat(ctx); {
		case rival == nil:
			return err
		case rival.ID == first.ID && rival.AliveUntil.After(first.AliveUntil):
			return m.refusal(*rival, "is running")
		case rival.ID != first.ID:
			first = rival
		}
	}
}

// Stay keeps the process on the roster until ctx ends. It fails if another portal has
// taken the database while this one was silent.
func (m *Member) Stay(ctx context.Context) error {
	defer m.Leave(ctx)
	for ticks := time.Tick(m.Patience / beatsPerPatience); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		step, cancel := context.WithTimeout(ctx, m.Patience/2)
		rival, err := m.beat(step)
		cancel()
		if rival != nil {
			return m.refusal(*rival, "has started")
		}
		if err != nil && ctx.Err() == nil {
			m.Log.Warn("could not tell the portal's other processes that this one runs", "error", err)
		}
	}
}

// Leave spares the next portal its wait.
func (m *Member) Leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = m.pool.Exec(ctx, `UPDATE pgpour_portal.process SET alive_until = now() WHERE id = $1`, m.self.ID) // or its silence will tell
}

// inTurn runs fn in a transaction that has a lock, which a process that hangs loses after limit.
func (m *Member) inTurn(ctx context.Context, lock string, limit time.Duration, fn func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, m.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			SELECT set_config('idle_in_transaction_session_timeout', $2::bigint::text, true), pg_advisory_xact_lock(hashtextextended($1, 0))`,
			lock, limit.Milliseconds())
		if err != nil {
			return err
		}
		return fn(tx)
	})
}

// beat renews the process's row, unless it finds a running process of another portal.
func (m *Member) beat(ctx context.Context) (rival *process, err error) {
	self := &m.self
	err = m.inTurn(ctx, "pgpour roster", m.Patience/2, func(tx pgx.Tx) (err error) {
		if rival, err = m.meet(ctx, tx); rival != nil || err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH stopped AS (DELETE FROM pgpour_portal.process WHERE alive_until <= now() AND id <> $1)
			INSERT INTO pgpour_portal.process VALUES ($1, $2, $3, $4, $5, $6, $7, clock_timestamp() + $8::interval)
			ON CONFLICT (id) DO UPDATE SET names = excluded.names, alive_until = excluded.alive_until`,
			self.ID, self.Host, queue.JSON(self.Names), self.Config, self.Storage, self.StorageMark, queue.JSON(self.Datasets), m.Patience)
		return err
	})
	return rival, err
}

// meet learns the names of the running processes, or returns one that is of another
// portal. It fails if a portal that has stopped left uploads for its workers.
func (m *Member) meet(ctx context.Context, tx pgx.Tx) (rival *process, err error) {
	all, err := processes(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if p.Alive && m.self.samePortal(p) {
			m.self.learn(p.Names)
		}
	}
	var stopped *process
	for _, p := range all {
		switch {
		case m.self.samePortal(p):
		case p.Alive:
			return &p, nil
		case !m.self.namedAs(p):
			stopped = &p
		}
	}
	if stopped == nil {
		return nil, nil
	}
	var waiting bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE state IN ('queued', 'checking', 'loading'))`).Scan(&waiting)
	if waiting {
		return nil, m.refusal(*stopped, "has stopped with uploads to finish")
	}
	return nil, err
}

func (m *Member) refusal(other process, state string) error {
	if m.self.namedAs(other) || m.self.Config == other.Config {
		return report.Failuref("a process of this portal %s on %s with other storage, %s, so neither would find the other's files", state, other.Host, other.Storage).
			Try("give all its processes one storage, which on several machines is a shared directory or S3; to move it, stop them all first")
	}
	return report.Failuref("this database belongs to another portal, %s, which %s on %s", other.Names[0], state, other.Host).
		Try("give this one a database of its own, or put its datasets in that one's file; if they are the same portal, add name: %q", other.Names[0])
}

// OpenElsewhere reports whether a running process with another version of the
// configuration opens a dataset to an organisation.
func (m *Member) OpenElsewhere(ctx context.Context, org, name string) (bool, error) {
	outlines, err := datasetsBeyond(ctx, m.pool, m.Config.Digest)
	return slices.ContainsFunc(outlines, func(o dataset.Outline) bool { return o.Name == name && o.OpenTo(org) }), err
}
