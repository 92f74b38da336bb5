package main

import (
	"runtime"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// The scenarios check the table themselves. Their times are not judged here.
func TestEachRowIsStoredOnceWhateverIsKilled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory is read from /proc")
	}
	program, err := build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	small := size{singleRows: 1000, runs: 1, uploads: 40, orgs: 10, rows: 2000, takeover: 3 * time.Second}
	small.seasons, small.seasonRows, small.people, small.saves, small.pause = 2, 600, 4, 4, 50*time.Millisecond
	for _, name := range []string{"single", "preview", "kill-server", "kill-worker", "trail", "rows", "save-crowd", "progress", "reports"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &rig{size: small, program: program, dir: t.TempDir(), url: pgtest.New(t, "").URL}
			line, _, err := r.scenario(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			t.Log(line)
		})
	}
}
