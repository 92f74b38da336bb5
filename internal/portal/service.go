// Package portal runs one process of the upload service: the web site, a
// worker, or both. Its parts are the packages below it.
package portal

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/completeness"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/monitor"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/reporting"
	"github.com/pgpour/pgpour/internal/portal/roster"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/portal/trail"
	"github.com/pgpour/pgpour/internal/portal/web"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// Options describe one process of the service.
type Options struct {
	// Config may be nil for a worker that takes only queued files.
	Config *config.Config
	// Worker also has the process's log. With no Jobs there is no worker.
	Worker queue.Options

	// Listen is the portal's address, and MetricsListen that of a server for
	// /metrics and /healthz. Either may be "" for none.
	Listen, MetricsListen string
	// CertFile and KeyFile make the portal speak HTTPS.
	CertFile, KeyFile string
	// BehindProxy says that a proxy ends HTTPS and appends to X-Forwarded-For.
	BehindProxy bool
}

// A Service is one process.
type Service struct {
	pool    *pgxpool.Pool
	files   storage.Store
	member  *roster.Member // nil if it has no portal
	site    web.Site
	worker  queue.Options
	pages   server
	metrics server
}

// Open checks the configuration against a database that database.Setup has
// prepared, and starts to listen. The caller must then call Run.
func Open(ctx context.Context, pool *pgxpool.Pool, opts Options) (*Service, error) {
	s := &Service{pool: pool, worker: opts.Worker}
	s.site = web.Site{Config: opts.Config, Accounts: account.NewStore(pool), Log: opts.Worker.Log, BehindProxy: opts.BehindProxy}
	if opts.Config != nil {
		if err := s.openPortal(ctx); err != nil {
			return nil, err
		}
	}
	s.site.Monitor = monitor.New(pool, s.site.Submissions)
	if opts.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(opts.CertFile, opts.KeyFile)
		if err != nil {
			return nil, report.Usagef("read the certificate: %v", err)
		}
		s.pages.tls = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	err := cmp.Or(s.pages.listen(opts.Listen, "--listen"), s.metrics.listen(opts.MetricsListen, "--metrics-listen"))
	if err == nil && s.member != nil {
		err = s.join(ctx)
	}
	if err != nil {
		s.pages.close()
		s.metrics.close()
		return nil, err
	}
	return s, nil
}

// openPortal reads the datasets, and makes sure that each of them could take a file.
func (s *Service) openPortal(ctx context.Context) (err error) {
	site, sess := &s.site, session.OnPool(s.pool)
	if site.Datasets, err = dataset.Load(ctx, sess, site.Config.Datasets); err != nil {
		return err
	}
	var orgs dataset.Organisations
	if orgs.Senders, orgs.Supervising, err = site.Accounts.Organisations(ctx); err != nil {
		return err
	}
	if err := site.Datasets.Try(ctx, sess, orgs, site.Log); err != nil {
		return err
	}
	if site.Rows, err = rowstore.Open(ctx, s.pool, site.Datasets); err != nil {
		return err
	}
	if site.Reports, err = reporting.Open(ctx, s.pool, site.Config, site.Datasets, site.Log); err != nil {
		return err
	}
	site.Periods = period.NewStore(s.pool, site.Rows)
	site.Progress = &completeness.Board{Datasets: site.Datasets, States: site.Periods, Rows: site.Rows, Summaries: site.Reports.Summaries, Session: sess}
	site.Saver = submission.NewSaver(s.pool, site.Rows)
	site.Drafts = form.NewStore(s.pool, site.Saver)
	if s.files, err = storage.Open(ctx, site.Config.Storage); err != nil {
		return err
	}
	s.member = &roster.Member{Config: site.Config, Datasets: site.Datasets, Files: s.files, Patience: cmp.Or(s.worker.Patience, queue.DefaultPatience), Log: site.Log}
	site.Submissions, err = submission.NewStore(s.pool, s.files)
	return err
}

// join makes sure that the database is this portal's, and only then changes what it stores.
func (s *Service) join(ctx context.Context) error {
	if err := s.member.Join(ctx, s.pool); err != nil || s.pages.listener == nil {
		return err
	}
	err := s.site.Submissions.Adopt(ctx, s.site.Datasets)
	if err != nil {
		s.member.Leave(ctx)
	}
	return err
}

// Run serves until ctx ends, and then gives requests and jobs time to finish.
func (s *Service) Run(ctx context.Context) error {
	if s.member == nil {
		return s.serve(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	serving, served := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { return s.member.Stay(serving) })
	group.Go(func() error {
		defer served()
		return s.serve(ctx)
	})
	return group.Wait()
}

func (s *Service) serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	log := s.site.Log
	if s.pages.listener != nil {
		log.Info("portal listening", "url", s.pages.url())
		if !s.pages.listener.Addr().(*net.TCPAddr).IP.IsLoopback() && s.pages.tls == nil && !s.site.BehindProxy {
			log.Warn("passwords will cross the network unencrypted; use --tls-cert, or --behind-proxy")
		}
		s.pages.start(ctx, group, s.site.Handler(), log)
		group.Go(func() error { return s.site.Reports.Run(ctx) })
	}
	if s.metrics.listener != nil {
		mux := http.NewServeMux()
		mux.HandleFunc("GET /healthz", s.site.Monitor.Health)
		mux.Handle("GET /metrics", s.site.Monitor.Metrics)
		log.Info("metrics listening", "url", s.metrics.url()+"/metrics")
		s.metrics.start(ctx, group, mux, log)
	}
	if s.worker.Jobs > 0 {
		group.Go(func() error { return s.work(ctx) })
	}
	if s.site.Config != nil {
		group.Go(func() error { return s.sweep(ctx, s.site.Config.KeepUploads) })
	}
	if err := group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *Service) work(ctx context.Context) error {
	worker, err := queue.NewWorker(ctx, s.pool, s.worker)
	if err != nil {
		return err
	}
	if s.site.Config != nil {
		store, err := submission.NewStore(worker.Pool(), s.files)
		if err != nil {
			return err
		}
		limits := submission.Limits{Rows: s.site.Config.MaxRows, Bytes: s.site.Config.MaxUpload}
		(&submission.Worker{
			Store: store, Datasets: s.site.Datasets, Limits: limits, Log: s.site.Log, Ended: s.site.Monitor.Ended, OpenElsewhere: s.member.OpenElsewhere,
		}).Join(worker)
	}
	defer s.site.Log.Info("worker stopped")
	return worker.Run(ctx)
}

// sweep deletes what is older than keep, again and again until ctx ends.
func (s *Service) sweep(ctx context.Context, keep time.Duration) error {
	ticks := time.Tick(min(max(keep/10, 100*time.Millisecond), 15*time.Minute))
	for {
		if err := s.sweepOnce(ctx); err != nil && ctx.Err() == nil {
			s.site.Log.Warn("could not delete old uploads", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Service) sweepOnce(ctx context.Context) error {
	return errors.Join(s.site.Submissions.Sweep(ctx, s.site.Config.KeepUploads), s.site.Accounts.Sweep(ctx), s.site.Drafts.Sweep(ctx),
		trail.Sweep(ctx, session.Pool{Pool: s.pool}, s.site.Config.KeepTrail))
}

// Admit returns an error if the running portal has a dataset that is open to a new
// account's organisation, and could not take its files.
func Admit(ctx context.Context, pool *pgxpool.Pool, a account.Account) error {
	if err := a.Check(); err != nil || !a.Delivers() {
		return err
	}
	senders, _, err := account.NewStore(pool).Organisations(ctx)
	if err != nil || slices.Contains(senders, a.Org) {
		return err
	}
	datasets, err := roster.Datasets(ctx, pool)
	for i := 0; i < len(datasets) && err == nil; i++ {
		err = datasets[i].Admit(ctx, session.OnPool(pool), a.Org, senders)
	}
	return err
}
