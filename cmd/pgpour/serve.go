package main

import (
	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/report"
)

func newServeCommand(out *output) *cobra.Command {
	var o serviceOptions
	cmd := &cobra.Command{
		Use:   "serve --config FILE",
		Short: "Run an upload portal for a table",
		Long: `Serve pages and an API through which several organisations check, preview and
deliver CSV and Excel files. A worker runs inside; pgpour worker adds more.
Accounts come from pgpour user.`,
		Example: `  pgpour user add amina --org north
  pgpour serve --config portal.yaml
  pgpour serve --config portal.yaml --listen :8443 \
      --tls-cert cert.pem --tls-key key.pem`,
		Args: arguments(0, "pgpour serve --config FILE"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case o.config == "":
				return report.Usagef("no configuration is named").Try("add --config FILE")
			case o.Listen == "":
				return report.Usagef("--listen needs an address").Try("--listen 127.0.0.1:8080")
			case (o.CertFile == "") != (o.KeyFile == ""):
				return report.Usagef("--tls-cert and --tls-key go together")
			}
			return runService(cmd.Context(), o, out)
		},
	}
	g := serviceFlags("Portal", &o)
	g.StringVar(&o.Listen, "listen", "127.0.0.1:8080", "serve the portal on `ADDR`")
	g.StringVar(&o.CertFile, "tls-cert", "", "serve HTTPS with the certificate chain in `FILE`")
	g.StringVar(&o.KeyFile, "tls-key", "", "the `FILE` with that certificate's key")
	g.BoolVar(&o.BehindProxy, "behind-proxy", false, "every request comes through a proxy that ends HTTPS and appends to X-Forwarded-For")
	addFlags(cmd, g, commonFlags(&o.db, out))
	return cmd
}
