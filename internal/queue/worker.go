package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/pgpour/pgpour/internal/session"
)

// A Client inserts jobs.
type Client = river.Client[pgx.Tx]

// fetchCooldown is short because River also announces new jobs at most once in
// this time, and leaves the others to its next poll.
const fetchCooldown = time.Millisecond

// NewClient returns a client that works no jobs.
func NewClient(pool *pgxpool.Pool) (*Client, error) {
	return river.NewClient(riverpgxv5.New(pool), &river.Config{Schema: Schema.Name, FetchCooldown: fetchCooldown})
}

// DefaultPatience outlasts a stall of the network or of a busy machine.
const DefaultPatience = 20 * time.Second

// Options describe a worker.
type Options struct {
	// Jobs is how many jobs of each kind run at once.
	Jobs int
	// Patience is for how long another worker may be silent before its jobs are
	// taken over; by default DefaultPatience. Workers should agree on it.
	Patience time.Duration
	// Grace is for how long running jobs may go on after a stop; by default 20 seconds.
	Grace time.Duration
	Log   *slog.Logger
}

// Connections returns how many connections a worker can keep busy: two for each
// job of each kind, and River's own.
func (o Options) Connections() int { return 4*o.Jobs + 4 }

// A Worker is one process's share of the jobs.
type Worker struct {
	Options
	id      string
	pool    session.Pool
	workers *river.Workers
	queues  map[string]river.QueueConfig

	mu      sync.Mutex
	running []int64 // jobs
}

// NewWorker returns a worker for queued files. It opens connections of its own
// like those of pool, under a name by which others can end them if it hangs.
func NewWorker(ctx context.Context, like *pgxpool.Pool, opts Options) (*Worker, error) {
	opts.Patience, opts.Grace = cmp.Or(opts.Patience, DefaultPatience), cmp.Or(opts.Grace, 20*time.Second)
	w := &Worker{Options: opts, id: rand.Text(), workers: river.NewWorkers(), queues: map[string]river.QueueConfig{}}
	config := like.Config()
	config.MaxConns = int32(opts.Connections())
	config.ConnConfig.RuntimeParams["application_name"] = connectionPrefix + w.id
	var err error
	if w.pool.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	Handle(w, filesQueue, w.loadFile)
	return w, nil
}

// Pool returns the connections that the worker's jobs must use.
func (w *Worker) Pool() *pgxpool.Pool { return w.pool.Pool }

// Handle has w call work for the jobs of a queue. A job that returns an error is
// tried again, and so may be one that has finished.
func Handle[T river.JobArgs](w *Worker, queue string, work func(context.Context, *river.Job[T]) error) {
	river.AddWorker(w.workers, river.WorkFunc(func(ctx context.Context, job *river.Job[T]) error {
		defer w.hold(job.ID)()
		err := work(ctx, job)
		if _, putBack := errors.AsType[*river.JobSnoozeError](err); err == nil || putBack {
			return err
		}
		if ctx.Err() == nil {
			w.Log.Warn("a job failed, and will be tried again", "queue", queue, "job", job.ID, "attempt", job.Attempt, "error", err)
		}
		return asciiError{err}
	}))
	w.queues[queue] = river.QueueConfig{MaxWorkers: w.Jobs}
}

// An asciiError is one that River can store in a database of any encoding.
type asciiError struct{ error }

func (e asciiError) Error() string { return strconv.QuoteToASCII(e.error.Error()) }

func (e asciiError) Unwrap() error { return e.error }

// Run works until ctx ends, and then closes the worker's connections. Jobs that
// outlast the grace are interrupted, and left to other workers.
func (w *Worker) Run(ctx context.Context) error {
	defer w.pool.Close()
	var pooled bool
	err := w.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) (err error) {
		pooled, err = isPooled(ctx, conn.Conn())
		return err
	})
	if err != nil {
		return err
	}
	const never = 365 * 24 * time.Hour
	client, err := river.NewClient(riverpgxv5.New(w.pool.Pool), &river.Config{
		ID: w.id, Schema: Schema.Name, Queues: w.queues, Workers: w.workers,
		Logger: slog.New(warningsOnly{w.Log.Handler()}), RetryPolicy: soon{}, SoftStopTimeout: w.Grace,
		FetchCooldown: fetchCooldown, FetchPollInterval: 250 * time.Millisecond,
		PollOnly:   pooled,                          // a LISTEN would stay with the pooler's connection
		JobTimeout: -1, RescueStuckJobsAfter: never, // age says nothing of a load's health
	})
	if err != nil {
		return err
	}
	if err := w.beat(ctx); err != nil {
		return err
	}
	living, die := context.WithCancel(context.WithoutCancel(ctx))
	var heart sync.WaitGroup
	heart.Go(func() { w.keepBeating(living) })
	defer func() { die(); heart.Wait(); w.resign(ctx) }()

	if err := client.Start(ctx); err != nil {
		return err
	}
	w.Log.Info("worker started", "worker", w.id, "queues", w.queueNames(), "jobs", w.Jobs)
	<-client.Stopped()
	return nil
}

func (w *Worker) queueNames() []string { return slices.Sorted(maps.Keys(w.queues)) }

// soon retries within seconds, since someone is usually waiting.
type soon struct{}

func (soon) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(time.Duration(min(len(job.Errors)+1, 30)) * time.Second)
}

// warningsOnly leaves out River's running commentary.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
