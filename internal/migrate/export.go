package migrate

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/hex"
	"os"
	"strconv"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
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
		if err == nil && s.idField != none {
			err = m.writeIDs(ctx, s, w)
		}
	}
	w.Flush()
	return cmp.Or(err, w.Error(), file.Close())
}

// writeIDs reads the stream again, since no list of its old ids is kept.
func (m *migration) writeIDs(ctx context.Context, s *stream, w *csv.Writer) error {
	_, rows, err := m.source.read(ctx, s)
	if err != nil {
		return err
	}
	written, t := inventory.New(), translator{stream: s, stuck: func(int64) bool { return false }}
	defer written.Close()
	self, line := &reference{field: s.idField, by: none, only: s}, []string{s.Name, "", ""}
	err = eachRow(rows, func(rec *record.Record) error {
		m.source.showEvery(s, "writing the id map", rec.Line)
		old := rec.Values[s.idField]
		if old.Kind == record.Null || written.Put(&ledger.Item{Key: idKey(old.Data), State: ledger.Inserted}, false) != ledger.Unknown {
			return nil
		}
		if line[1] = string(old.Data); old.Kind == record.Bytes {
			line[1] = hex.EncodeToString(old.Data)
		}
		row, err := t.findParent(rec, self, s)
		switch {
		case err != nil, !row.state.InTable() && row.state != ledger.Matched, s.follower != nil && s.follower.find(old.Data).State == ledger.Awaited:
			return err
		case row.kept != nil:
			line[2] = string(row.kept)
		case s.renumbers():
			line[2] = strconv.FormatInt(row.id, 10)
		default:
			line[2] = line[1]
		}
		return w.Write(line)
	})
	return cmp.Or(err, written.Err())
}
