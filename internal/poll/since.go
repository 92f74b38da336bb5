package poll

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/write"
)

const (
	postgresEpoch = 946_684_800 // 2000-01-01, in Unix time
	day           = 24 * time.Hour
)

// A watermark is the greatest value of --since-column among the items that this
// poll has read. The table's own greatest may come from another list, or from
// the first page of a run that failed.
type watermark struct {
	column *catalog.Column // nil without --since-column
	// Value is an integer column's own, and otherwise Unix time in microseconds.
	value int64
	known bool
}

func (w *watermark) find(table *catalog.Table, o *Options) (err error) {
	if o.SinceColumn == "" {
		return nil
	}
	if w.column, err = shape.FindColumn(table, o.SinceColumn); err != nil {
		return err
	}
	switch t := w.column.Type; {
	case !t.OrderedAsInteger() || t.OID == pgtype.TimeOID:
		return report.Usagef("--since-column %s is of type %s", w.column.Name, t.SQL).Try("name a timestamp, date or integer column")
	case t.Integer() && o.Overlap > 0 && o.Load.Epoch == "":
		return report.Usagef("--overlap cannot tell what unit of time --since-column %s counts", w.column.Name).Try("add --epoch s, ms, us or ns")
	}
	return nil
}

// String tells one meaning of a saved value from another.
func (w watermark) String() string {
	if w.column == nil {
		return ""
	}
	return w.column.Name + " " + strconv.FormatBool(w.column.Type.Integer())
}

func (w *watermark) recall(saved *string) {
	if saved != nil {
		value, err := strconv.ParseInt(*saved, 10, 64)
		w.value, w.known = value, err == nil
	}
}

func (w *watermark) observe(o write.Outcome) {
	at := slices.IndexFunc(o.Batch.Layout.Columns, func(c *catalog.Column) bool { return w.column != nil && c.Name == w.column.Name })
	for row := 0; at >= 0 && row < len(o.Verdicts); row++ {
		if o.Verdicts[row] == write.Rejected {
			continue
		}
		if value, ok := w.decode(o.Batch.Tuple(row).Field(at).Value()); ok && (!w.known || value > w.value) {
			w.value, w.known = value, true
		}
	}
}

// decode reads a value in binary form. NULL and infinity are none.
func (w *watermark) decode(data []byte) (n int64, ok bool) {
	if len(data) == 0 {
		return 0, false
	}
	n = int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	const farthest = 1 << 58 // microseconds in 9,000 years
	switch t := w.column.Type; {
	case t.Integer():
		return n, true
	case t.OID == pgtype.DateOID:
		return n*day.Microseconds() + postgresEpoch*1e6, max(n, -n) < farthest/day.Microseconds()
	}
	return n + postgresEpoch*1e6, -farthest < n && n < farthest
}

// save returns the value for the next run. Where it is an instant, it is no later
// than this run's start: an item may have changed after its page was read and
// before another page's did, and an item may be dated in the future.
func (w *watermark) save(started time.Time, o *Options) *string {
	if !w.known {
		return nil
	}
	switch t, unit := w.column.Type, epochUnit(o); {
	case t.OID == pgtype.TimestamptzOID, t.OID == pgtype.DateOID:
		w.value = min(w.value, started.UnixMicro())
	case t.OID == pgtype.TimestampOID: // on some clock that is at most 14 hours ahead
		w.value = min(w.value, started.Add(14*time.Hour).UnixMicro())
	case unit > 0:
		w.value = min(w.value, started.UnixNano()/int64(unit))
	}
	return new(strconv.FormatInt(w.value, 10))
}

// parameter returns the JSON value to send, or nil. It rounds down.
func (w *watermark) parameter(o *Options) jsontext.Value {
	if !w.known {
		return nil
	}
	unit, at, layout := epochUnit(o), time.UnixMicro(w.value).UTC().Add(-o.Overlap), time.RFC3339
	switch t := w.column.Type; {
	case t.Integer():
		return strconv.AppendInt(nil, w.value-int64((o.Overlap+max(unit, 1)-1)/max(unit, 1)), 10)
	case unit > 0:
		return strconv.AppendInt(nil, at.UnixNano()/int64(unit), 10)
	case t.OID == pgtype.DateOID:
		layout = time.DateOnly
	case t.OID == pgtype.TimestampOID:
		layout = "2006-01-02T15:04:05"
	}
	return jsontext.Value(`"` + at.Format(layout) + `"`)
}

func epochUnit(o *Options) time.Duration {
	unit, _ := time.ParseDuration("1" + o.Load.Epoch) // 0 with no --epoch
	return unit
}
