// Package portal is the upload service: pages for people and an API for
// programs, on top of accounts, datasets and uploads.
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
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// Options describe one process of the service.
type Options struct {
	// Config may be nil for a worker that takes only queued files.
	Config *config.Config
	// Options are its worker's. With no Jobs it has none.
	queue.Options

	// Listen is the portal's address, and MetricsListen that of a server for
	// /metrics and /healthz. Either may be "" for none.
	Listen, MetricsListen string
	// CertFile and KeyFile make the portal speak HTTPS.
	CertFile, KeyFile string
	// BehindProxy says that a proxy ends HTTPS and appends to X-Forwarded-For.
	BehindProxy bool
}

// A Service is one process: the portal, a worker, or both.
type Service struct {
	Options
	pool     *pgxpool.Pool
	files    storage.Store
	datasets dataset.Set
	accounts *account.Store
	uploads  *submission.Store
	metrics  *metrics

	tls             *tls.Config
	portal, monitor net.Listener
}

// Open checks the configuration against a database that database.Setup has
// prepared, and starts to listen. The caller must then call Run.
func Open(ctx context.Context, pool *pgxpool.Pool, opts Options) (s *Service, err error) {
	s = &Service{Options: opts, pool: pool, accounts: account.NewStore(pool)}
	if s.Config != nil {
		if s.datasets, err = dataset.Load(ctx, session.OnPool(pool), s.Config.Datasets); err != nil {
			return nil, err
		}
		if s.files, err = storage.Open(ctx, s.Config.Storage); err != nil {
			return nil, err
		}
		if s.uploads, err = submission.NewStore(pool, s.files); err != nil {
			return nil, err
		}
	}
	if s.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, report.Usagef("read the certificate: %v", err)
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	s.metrics = newMetrics(s.uploads)
	if s.portal, err = listen(s.Listen, "--listen"); err != nil {
		return nil, err
	}
	if s.monitor, err = listen(s.MetricsListen, "--metrics-listen"); err != nil && s.portal != nil {
		_ = s.portal.Close() // it has served nobody
	}
	return s, err
}

func listen(address, flag string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, report.Failuref("%v", err).Try("choose another address with %s HOST:PORT", flag)
	}
	return l, nil
}

// URL returns where the portal listens.
func (s *Service) URL() string {
	if s.tls != nil {
		return "https://" + s.portal.Addr().String()
	}
	return "http://" + s.portal.Addr().String()
}

// Run serves until ctx ends, and then gives requests and jobs time to finish.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	if s.portal != nil {
		s.Log.Info("portal listening", "url", s.URL())
		if address, ok := s.portal.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() && s.tls == nil && !s.BehindProxy {
			s.Log.Warn("passwords will cross the network unencrypted; use --tls-cert, or --behind-proxy")
		}
		group.Go(func() error { return s.serve(ctx, s.portal, s.tls, s.handler()) })
	}
	if s.monitor != nil {
		mux := http.NewServeMux()
		mux.HandleFunc("GET /healthz", s.health)
		mux.Handle("GET /metrics", s.metrics.handler)
		s.Log.Info("metrics listening", "url", "http://"+s.monitor.Addr().String()+"/metrics")
		group.Go(func() error { return s.serve(ctx, s.monitor, nil, mux) })
	}
	if s.Jobs > 0 {
		group.Go(func() error { return s.work(ctx) })
	}
	if s.Config != nil {
		group.Go(func() error { s.keepSweeping(ctx); return nil })
	}
	err := group.Wait()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (s *Service) serve(ctx context.Context, l net.Listener, secure *tls.Config, handler http.Handler) error {
	const grace = 20 * time.Second
	server := &http.Server{
		Handler: handler, TLSConfig: secure, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 30 * time.Second, ReadTimeout: stall, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	ended := make(chan error, 1)
	go func() {
		if secure != nil {
			ended <- server.ServeTLS(l, "", "")
		} else {
			ended <- server.Serve(l)
		}
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(last) != nil {
		_ = server.Close() // those who are cut off have to send their files again
	}
	if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Service) work(ctx context.Context) error {
	worker, err := queue.NewWorker(ctx, s.pool, s.Options.Options)
	if err != nil {
		return err
	}
	if s.Config != nil {
		store, err := submission.NewStore(worker.Pool(), s.files)
		if err != nil {
			return err
		}
		(&submission.Worker{
			Store: store, Datasets: s.datasets, Limits: submission.Limits{Rows: s.Config.MaxRows, Bytes: s.Config.MaxUpload}, Log: s.Log, Ended: s.metrics.ended,
		}).Join(worker)
	}
	defer s.Log.Info("worker stopped")
	return worker.Run(ctx)
}

func (s *Service) keepSweeping(ctx context.Context) {
	ticker := time.NewTicker(min(max(s.Config.KeepUploads/10, 100*time.Millisecond), 15*time.Minute))
	defer ticker.Stop()
	for {
		if err := errors.Join(s.uploads.Sweep(ctx, s.Config.KeepUploads), s.accounts.Sweep(ctx)); err != nil && ctx.Err() == nil {
			s.Log.Warn("could not delete old uploads", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
