// Package portal runs one process of the upload service: the web site, a
// worker, or both. Its parts are the packages below it.
package portal

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/monitor"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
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
	site    web.Site
	worker  queue.Options
	pages   server
	metrics server
}

// Open checks the configuration against a database that database.Setup has
// prepared, and starts to listen. The caller must then call Run.
func Open(ctx context.Context, pool *pgxpool.Pool, opts Options) (s *Service, err error) {
	s = &Service{pool: pool, worker: opts.Worker}
	s.site = web.Site{Config: opts.Config, Accounts: account.NewStore(pool), Log: opts.Worker.Log, BehindProxy: opts.BehindProxy}
	if opts.Config != nil {
		if s.site.Datasets, err = dataset.Load(ctx, session.OnPool(pool), opts.Config.Datasets); err != nil {
			return nil, err
		}
		var orgs dataset.Organisations
		if orgs.Senders, orgs.Supervising, err = s.site.Accounts.Organisations(ctx); err != nil {
			return nil, err
		}
		if err := s.site.Datasets.Try(ctx, session.OnPool(pool), orgs, s.site.Log); err != nil {
			return nil, err
		}
		if s.files, err = storage.Open(ctx, opts.Config.Storage); err != nil {
			return nil, err
		}
		if s.site.Submissions, err = submission.NewStore(pool, s.files); err != nil {
			return nil, err
		}
		if opts.Listen != "" {
			if err := s.site.Submissions.Adopt(ctx, s.site.Datasets); err != nil {
				return nil, err
			}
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
	if err := s.pages.listen(opts.Listen, "--listen"); err != nil {
		return nil, err
	}
	if err = s.metrics.listen(opts.MetricsListen, "--metrics-listen"); err != nil && s.pages.listener != nil {
		_ = s.pages.listener.Close() // it has served nobody
	}
	return s, err
}

// Run serves until ctx ends, and then gives requests and jobs time to finish.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	log := s.site.Log
	if s.pages.listener != nil {
		log.Info("portal listening", "url", s.pages.url())
		if !s.pages.listener.Addr().(*net.TCPAddr).IP.IsLoopback() && s.pages.tls == nil && !s.site.BehindProxy {
			log.Warn("passwords will cross the network unencrypted; use --tls-cert, or --behind-proxy")
		}
		s.pages.start(ctx, group, s.site.Handler(), log)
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
		(&submission.Worker{Store: store, Datasets: s.site.Datasets, Limits: limits, Log: s.site.Log, Ended: s.site.Monitor.Ended}).Join(worker)
	}
	defer s.site.Log.Info("worker stopped")
	return worker.Run(ctx)
}

// sweep deletes what is older than keep, again and again until ctx ends.
func (s *Service) sweep(ctx context.Context, keep time.Duration) error {
	ticks := time.Tick(min(max(keep/10, 100*time.Millisecond), 15*time.Minute))
	for {
		if err := errors.Join(s.site.Submissions.Sweep(ctx, keep), s.site.Accounts.Sweep(ctx)); err != nil && ctx.Err() == nil {
			s.site.Log.Warn("could not delete old uploads", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}

// A server is one address on which the process speaks HTTP.
type server struct {
	listener net.Listener // nil if it has no address
	tls      *tls.Config
}

func (s *server) listen(address, flag string) (err error) {
	if address == "" {
		return nil
	}
	if s.listener, err = net.Listen("tcp", address); err != nil {
		return report.Failuref("%v", err).Try("choose another address with %s HOST:PORT", flag)
	}
	return nil
}

func (s *server) url() string {
	if s.tls != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// start serves in the group until ctx ends, and then gives requests time to finish.
func (s *server) start(ctx context.Context, group *errgroup.Group, handler http.Handler, log *slog.Logger) {
	h := &http.Server{
		Handler: handler, TLSConfig: s.tls, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 30 * time.Second, ReadTimeout: web.ReadTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	group.Go(func() (err error) {
		if s.tls != nil {
			err = h.ServeTLS(s.listener, "", "")
		} else {
			err = h.Serve(s.listener)
		}
		if errors.Is(err, http.ErrServerClosed) {
			return nil
		}
		return err
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		if h.Shutdown(grace) != nil {
			_ = h.Close() // those who are cut off have to send their files again
		}
		return nil
	})
}
