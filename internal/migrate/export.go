package migrate

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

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
	rows, err := m.source.read(ctx, s)
	if err != nil {
		return err
	}
	var written idmap.SlotSet
	for line := []string{s.Name, "", ""}; ; {
		rec, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m.source.showEvery(s, "writing the id map", rec.Line)
		old := rec.Values[s.idField]
		slot, err := s.ids.Find(old.Data)
		if err != nil {
			return err
		}
		line[1] = string(old.Data)
		if old.Kind == record.Bytes {
			line[1] = hex.EncodeToString(old.Data)
		}
		switch kept, excepted := s.exceptions.Get(slot); {
		case old.Kind == record.Null, slot == none, written.Has(slot), excepted && kept == nil:
			continue
		case excepted:
			line[2] = string(kept)
		case s.renumbers():
			line[2] = strconv.FormatInt(s.ids.NewID(slot), 10)
		default:
			line[2] = line[1]
		}
		written.Add(slot)
		if err := w.Write(line); err != nil {
			return err
		}
	}
}
