package poll

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// No zone's clock is further from UTC's than these.
const (
	farWest = 12 * time.Hour
	farEast = 14 * time.Hour
)

// A sinceColumn is where a run's items have their values for --since-column.
type sinceColumn struct {
	table   *catalog.Table
	place   int             // of table, among the load's
	options spec.Options    // for table
	column  *catalog.Column // nil without --since-column
	field   *api.Field      // that fills the column; nil until an item has it
}

// A sinceTracker keeps the watermark up to which this poll has read every item of a list.
// The table's own greatest value may come from another list, or from the first
// page of a run that failed.
type sinceTracker struct {
	*sinceColumn

	saved, greatest *watermark // by earlier runs, and by this one
	// An item that moves down the list during a run pulls another up past the run,
	// from above its own old value. ceiling is the least such value.
	ceiling *watermark
	seen    api.Recent[int64]
}

// find finds the column. Of several tables that have it, it takes the last that has a row for
// each item, since a parent's column of that name says nothing of its children.
func (w *sinceColumn) find(load *engine.Load) (err error) {
	targets, tables := load.Tables()
	for place, table := range slices.Backward(tables) {
		if table.SinceColumn == "" || w.column != nil || len(tables) > 1 && !hasItems(table) {
			continue
		}
		w.place, w.table, w.options = place, targets[place], table
		w.column, err = shape.FindColumn(w.table, table.SinceColumn)
	}
	return err
}

func (w *sinceTracker) recall(saved string) {
	if s, ok := parseWatermark(saved); ok {
		w.saved = &s
	}
}

// locate looks among an item's fields for the one that fills the column.
func (w *sinceColumn) locate(fields []string) {
	// The field is the API's own, whatever the column is computed from.
	source := shape.Sources(w.table, fields, shape.Options{Map: w.options.Map})[w.column]
	name := source.Value
	if source.Field >= 0 && !strings.HasPrefix(name, "$") {
		name = fields[source.Field]
	}
	if field, ok := api.ParseField(name); ok && name != "" {
		w.field = &field
	}
}

func (w *sinceTracker) observe(page *api.Page, o write.Outcome, marks []mark, rows span) error {
	if w.column != nil && w.field == nil {
		w.locate(o.Batch.Header(rows.from).Fields)
	}
	for row := rows.from; w.field != nil && row < rows.to; row++ {
		s, ok := parseWatermark(page.Text(o.Batch.Rows[row].Line, *w.field))
		if !ok || o.Verdicts[row] == write.Rejected || s.layout != "" && s.n > time.Now().Add(farEast).Unix() {
			continue
		}
		if w.options.Overlap > 0 && s.unit(w.options.Epoch) == 0 {
			return report.Failuref("--overlap cannot tell what unit of time --since-column %s counts", w.column.Name).Try("add --epoch s, ms, us or ns")
		}
		if before, seen := w.seen.Get(marks[row].Key); seen && marks[row] != (mark{}) && before < s.n && (w.ceiling == nil || before < w.ceiling.n) {
			w.ceiling = &watermark{s.layout, before}
		}
		w.seen.Put(marks[row].Key, s.n)
		if w.greatest == nil || s.n > w.greatest.n {
			w.greatest = &s
		}
	}
	return nil
}

// blind reports whether no item has ever shown where the next run could start.
func (w *sinceTracker) blind() bool { return w.column != nil && w.saved == nil && w.greatest == nil }

// save returns the value for the next run, or "". Started is by the API's clock.
func (w *sinceTracker) save(started time.Time, took time.Duration) string {
	if w.greatest != nil {
		s := *w.greatest
		s.n = min(s.n, cmp.Or(w.ceiling, &s).n, w.startOf(started, took))
		if w.saved == nil || s.n > w.saved.n {
			return s.String()
		}
	}
	if w.saved == nil {
		return ""
	}
	return w.saved.String()
}

// startOf returns a value that lies before the run's start. One item may change
// after its page is read and before another page's does, an item may be dated in
// the future, and an API may leave out the very value that it is sent.
func (w *sinceTracker) startOf(started time.Time, took time.Duration) int64 {
	s, unit := *w.greatest, w.greatest.unit(w.options.Epoch)
	started = started.Add(-time.Second)
	switch {
	case s.layout == time.RFC3339:
		return started.Unix()
	case s.layout == time.DateOnly:
		return started.Add(-farWest).AddDate(0, 0, -1).Unix()
	case s.layout != "" && s.n > started.Add(-farWest).Unix():
		return s.n - int64(took/time.Second) - 2 // whatever the zone, its clock was at s by the run's end
	case s.layout != "" || unit == 0:
	case w.options.Epoch != "" || !w.column.Type.Integer() || s.n < started.Add(took+farEast).UnixNano()/int64(unit):
		return started.UnixNano() / int64(unit) // a greater integer is an id that only looks like a time
	}
	return math.MaxInt64
}

// parameter returns the JSON value to send, or nil. It rounds down.
func (w *sinceTracker) parameter() jsontext.Value {
	if w.saved == nil {
		return nil
	}
	s := *w.saved
	if unit := s.unit(w.options.Epoch); unit > 0 {
		s.n -= int64((w.options.Overlap + unit - 1) / unit)
	}
	return s.json()
}

// future returns a JSON value that no item has reached, or nil if none has shown its form.
func (w *sinceTracker) future() jsontext.Value {
	known := cmp.Or(w.greatest, w.saved)
	if known == nil || w.column == nil {
		return nil
	}
	s := watermark{known.layout, max(2*known.n, math.MaxInt32)}
	if unit := known.unit(w.options.Epoch); unit > 0 {
		s.n = time.Now().Add(24*time.Hour+farEast).UnixNano() / int64(unit)
	}
	return s.json()
}
