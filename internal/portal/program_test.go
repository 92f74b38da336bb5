//go:build linux || integration

package portal

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/localdb"
)

func freePort() string { return strconv.Itoa(must(localdb.FreePort(0))) }

// runServer runs a program until the test ends, and returns when it listens on a port of loopback.
func runServer(t *testing.T, port string, cmd *exec.Cmd) {
	output := new(logBuffer)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Kill) // it may have ended
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s said:\n%s", cmd.Path, output)
		}
	})
	eventually(t, cmd.Path+" listens", func() bool {
		conn, err := net.DialTimeout("tcp", "127.0.0.1:"+port, time.Second)
		return err == nil && conn.Close() == nil
	})
}
