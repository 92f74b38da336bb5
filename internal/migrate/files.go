package migrate

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
)

// An aside is the rejects file of all streams, as far as it is committed.
type aside struct {
	file *rejects.File // nil without one
	size int64
	sum  uint32
}

func (a aside) trim() error {
	if a.file == nil {
		return nil
	}
	return a.file.Trim(a.size)
}

// checkFiles finds, before anything is written, a file that cannot or must not be.
func (m *migration) checkFiles(context.Context) error {
	same := func(a, b string) bool {
		infoA, _ := os.Stat(a)
		infoB, _ := os.Stat(b)
		return a != "" && filepath.Clean(a) == filepath.Clean(b) || infoA != nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	if same(m.Rejects, m.IDMap) || same(m.Rejects, m.Plan.File) || same(m.IDMap, m.Plan.File) {
		return report.Usagef("--plan, --rejects and --id-map must name different files")
	}
	if m.Rejects != "" {
		if _, err := rejects.Open(m.Rejects, 0, 0); err != nil {
			return err
		}
	}
	if m.IDMap == "" {
		return nil
	}
	file, err := os.OpenFile(m.IDMap, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return report.Usagef("--id-map: %v", err)
	}
	return file.Close()
}

// openRejects opens the rejects file where the latest commit left it.
func (m *migration) openRejects(context.Context) (err error) {
	var latest time.Time
	for _, s := range m.streams {
		if s.at.Position > 0 && s.entry.Updated.After(latest) {
			latest, m.aside.size, m.aside.sum = s.entry.Updated, s.at.RejectsSize, s.at.RejectsSum
		}
	}
	if m.Rejects == "" {
		return nil
	}
	if _, err := os.Stat(m.Rejects); os.IsNotExist(err) && m.aside.size > 0 {
		m.warn("rejects_restarted", "the rows that the earlier run rejected are not in %s, which starts anew", m.Rejects)
		m.aside = aside{}
	}
	m.aside.file, err = rejects.Open(m.Rejects, m.aside.size, m.aside.sum)
	return err
}
