package localdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	embedded "github.com/fergusstrange/embedded-postgres/v2"

	"github.com/pgpour/pgpour/internal/report"
)

const mirrorVariable = "PGPOUR_PG_MIRROR"

// fetchable are the releases whose checksums embedded-postgres pins, by major
// version. Zero stands for a new database.
var fetchable = map[int]embedded.PostgresVersion{
	0: embedded.V18, 15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18,
}

// rootCache takes what root fetches. The server's account must reach its
// programs by their real path, and root's home is closed to it.
var rootCache = "/var/cache/pgpour"

// provide is Installed, but fetches the programs where there are none.
func provide(ctx context.Context, major int, log io.Writer) (string, error) {
	bin, err := Installed(ctx, major)
	version, ok := fetchable[major]
	if !ok || !errors.Is(err, errNotInstalled) {
		return bin, err
	}
	bin, err = fetch(ctx, version, log)
	switch {
	case err == nil:
		return bin, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case strings.ContainsAny(os.Getenv(mirrorVariable), "@?"): // the error may quote a secret
		err = fmt.Errorf("check %s", mirrorVariable)
	}
	return "", report.Failuref("%s is not installed, and fetching it failed: %v", serverName(major), err).
		Try("%s", installHint(major))
}

// fetch returns the directory of a release's programs, which it downloads the first time.
func fetch(ctx context.Context, version embedded.PostgresVersion, log io.Writer) (string, error) {
	provider := embedded.DownloadProvider{
		CacheDir: filepath.Join(Home(), "programs"),
		BaseURL:  os.Getenv(mirrorVariable),
		Offline:  true,
	}
	if os.Geteuid() == 0 {
		provider.CacheDir = filepath.Join(rootCache, "programs")
	}
	request := embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	installation, err := provider.Acquire(ctx, request)
	if err != nil {
		fmt.Fprintf(log, "Fetching PostgreSQL %s into %s\n", version, provider.CacheDir)
		provider.Offline = false
		if installation, err = provider.Acquire(ctx, request); err != nil {
			return "", err
		}
	}
	if err := installation.Release(); err != nil {
		return "", err
	}
	if os.Geteuid() == 0 {
		if err := publish(installation.Dir); err != nil {
			return "", err
		}
	}
	bin := filepath.Join(installation.Dir, "bin")
	if output, err := askVersion(ctx, bin); err != nil {
		return "", fmt.Errorf("it does not run on this system: %w: %s", err, lastLines(output))
	}
	return bin, nil
}

// publish lets every account read and run an installation in rootCache.
func publish(installation string) error {
	for dir := filepath.Dir(installation); strings.HasPrefix(dir, rootCache); dir = filepath.Dir(dir) {
		if err := os.Chmod(dir, 0o755); err != nil {
			return err
		}
	}
	return filepath.WalkDir(installation, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		return os.Chmod(path, 0o755)
	})
}
