package query

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/pgpour/pgpour/internal/report"
)

// configureTLS follows the mysql client's ssl-mode, and takes the Go driver's
// spellings too. Naming an authority asks for it to be checked.
func configureTLS(config *mysql.Config, host string, params url.Values) (err error) {
	byDefault := "preferred"
	if params.Has("ssl-ca") {
		byDefault = "verify_ca"
	}
	settings := &tls.Config{ServerName: host, InsecureSkipVerify: true}
	switch strings.ToLower(cmp.Or(params.Get("ssl-mode"), params.Get("tls"), byDefault)) {
	case "disabled", "false":
		return nil
	case "preferred":
		config.AllowFallbackToPlaintext = true
	case "required", "skip-verify":
	case "verify_ca":
		settings.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state, settings.RootCAs) }
	case "verify_identity", "true":
		settings.InsecureSkipVerify = false
	default:
		return report.Usagef("the URL's ssl-mode is none of disabled, preferred, required, verify_ca and verify_identity")
	}
	if params.Has("ssl-ca") {
		authority, err := os.ReadFile(params.Get("ssl-ca"))
		settings.RootCAs = x509.NewCertPool()
		if err != nil || !settings.RootCAs.AppendCertsFromPEM(authority) {
			return report.Usagef("the URL's ssl-ca is not a readable file of PEM certificates")
		}
	}
	if params.Has("ssl-cert") {
		settings.Certificates = make([]tls.Certificate, 1)
		settings.Certificates[0], err = tls.LoadX509KeyPair(params.Get("ssl-cert"), cmp.Or(params.Get("ssl-key"), params.Get("ssl-cert")))
		if err != nil {
			return report.Usagef("the URL's ssl-cert and ssl-key: %v", err)
		}
	}
	config.TLS = settings
	return nil
}

// verifyChain checks who signed the server's certificate, but not whom it names.
func verifyChain(state tls.ConnectionState, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := state.PeerCertificates[0].Verify(options)
	return err
}
