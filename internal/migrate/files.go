package migrate

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/pgpour/pgpour/internal/record"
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

// writeIDMap writes a CSV line for each row that was inserted or matched.
func (m *migration) writeIDMap(ctx context.Context) error {
	file, err := os.Create(m.IDMap)
	if err != nil {
		return report.Failuref("--id-map: %v", err)
	}
	w := csv.NewWriter(file)
	err = w.Write([]string{"stream", "old_id", "new_id"})
	for _, s := range m.streams {
		if err == nil && s.ids != nil {
			err = m.writeIDs(ctx, s, w)
		}
	}
	w.Flush()
	return cmp.Or(err, w.Error(), file.Close())
}

// writeIDs reads the stream again, since no list of its old ids is kept.
func (m *migration) writeIDs(ctx context.Context, s *stream, w *csv.Writer) error {
	rows, err := m.read(ctx, s)
	if err != nil {
		return err
	}
	var written slotSet
	for line := []string{s.Name, "", ""}; ; {
		rec, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m.showEvery(s, "writing the id map", rec.Line)
		old := rec.Values[s.idField]
		slot, err := s.ids.find(old.Data)
		if err != nil {
			return err
		}
		if line[1] = string(old.Data); old.Kind == record.Bytes {
			line[1] = hex.EncodeToString(old.Data)
		}
		switch kept, excepted := s.exceptions[slot]; {
		case old.Kind == record.Null, slot == none, written.has(slot), excepted && kept == nil:
			continue
		case excepted:
			line[2] = string(kept)
		case s.renumbers():
			line[2] = strconv.FormatInt(s.ids.newID(slot), 10)
		default:
			line[2] = line[1]
		}
		written.add(slot)
		if err := w.Write(line); err != nil {
			return err
		}
	}
}
