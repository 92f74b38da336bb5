package query_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/source/query"
)

// askForCleartext plays a MySQL server that asks its client for the password
// itself, and agrees to all that follows. It returns what it was given.
func askForCleartext(conn net.Conn, certificate *tls.Config) (password string) {
	defer conn.Close()
	var sequence byte
	send := func(payload string) {
		_, _ = conn.Write(append([]byte{byte(len(payload)), 0, 0, sequence}, payload...)) // receive fails too
	}
	receive := func() []byte {
		var header [4]byte
		if _, err := io.ReadFull(conn, header[:]); err != nil {
			return nil
		}
		sequence = header[3] + 1
		payload, _ := io.ReadAll(io.LimitReader(conn, int64(header[0])|int64(header[1])<<8))
		return payload
	}
	capabilities := "\x01\x82" // protocol 4.1, and with 0x0800 TLS
	if certificate != nil {
		capabilities = "\x01\x8a"
	}
	send("\x0a8.0.0\x00\x01\x00\x00\x0012345678\x00" + capabilities + "\x2d\x02\x00\x08\x00\x15" + strings.Repeat("\x00", 10) +
		"123456789012\x00mysql_native_password\x00")
	const tlsRequestSize = 32
	if len(receive()) == tlsRequestSize {
		conn = tls.Server(conn, certificate)
		receive()
	}
	send("\xfemysql_clear_password\x00")
	answer := receive()
	for request := answer; request != nil; request = receive() {
		send("\x00\x00\x00\x02\x00\x00\x00")
	}
	return string(bytes.TrimRight(answer, "\x00\x01"))
}

func TestAPasswordGoesInClearTextOnlyOverTLSUnlessTheURLAllowsIt(t *testing.T) {
	t.Parallel()
	site := httptest.NewTLSServer(nil) // for its certificate
	site.Close()
	withTLS := &tls.Config{Certificates: site.TLS.Certificates}
	for _, c := range []struct {
		server *tls.Config
		params string
		given  bool
	}{
		{withTLS, "", true},
		{withTLS, "ssl-mode=required", true},
		{withTLS, "ssl-mode=disabled", false},
		{nil, "", false},
		{nil, "allowCleartextPasswords=true", true},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		heard := make(chan string)
		go func() {
			var all string
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				all += askForCleartext(conn, c.server)
			}
			heard <- all
		}()

		s, err := query.Open(t.Context(), fmt.Sprintf("mysql://me:token@%s/db?%s", listener.Addr(), c.params))
		if err == nil {
			s.Close()
		}
		listener.Close()

		if given := <-heard == "token"; given != c.given || given != (err == nil) || !given && !strings.Contains(err.Error(), "allowCleartextPasswords=true") {
			t.Errorf("TLS offered %t, ?%s: password given %t, error %v", c.server != nil, c.params, given, err)
		}
	}
}
