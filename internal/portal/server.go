package portal

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgpour/pgpour/internal/portal/web"
	"github.com/pgpour/pgpour/internal/report"
)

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

// close gives up the address of a server that was never started.
func (s *server) close() {
	if s.listener != nil {
		_ = s.listener.Close() // it has served nobody
	}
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
