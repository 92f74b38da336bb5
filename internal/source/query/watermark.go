package query

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/record"
)

// A watermark is the greatest value of a column that is not past the horizon, which is
// when the source's oldest open transaction began, or else its present time. One row that is
// dated in the future so hides no other, nor does a quick transaction hide a slow one.
type watermark struct {
	kind record.Kind
	unit time.Duration // that a number counts, or 0 if it is no time

	// Times are compared as text. A number that is rounded only makes the watermark less.
	text, horizon []byte
	number, limit float64
}

// scales name the kinds in a stored watermark, which is of no use once its column has another.
var scales = map[record.Kind]string{record.Number: "number ", record.Date: "date ", record.Timestamp: "local ", record.TimestampTZ: "utc "}

const timeLayout = "2006-01-02 15:04:05.999999"

func newWatermark(kind record.Kind, epoch, stored string) watermark {
	w := watermark{kind: kind, horizon: []byte("9999"), limit: math.MaxFloat64}
	w.unit, _ = time.ParseDuration("1" + epoch) // 0 for none
	if text, same := strings.CutPrefix(stored, scales[kind]); same {
		w.observe(record.Value{Kind: kind, Data: []byte(text)})
	}
	return w
}

func (w *watermark) String() string {
	if w.text == nil {
		return ""
	}
	return scales[w.kind] + string(w.text)
}

func (w *watermark) observe(v record.Value) {
	switch {
	case v.Kind != w.kind: // NULL or infinity
	case v.Kind == record.Number:
		if n, err := strconv.ParseFloat(string(v.Data), 64); err == nil && math.Abs(n) <= math.MaxFloat64 && n <= w.limit && (w.text == nil || n > w.number) {
			w.number, w.text = n, append(w.text[:0], v.Data...)
		}
	default:
		if text := bytes.TrimSuffix(v.Data, []byte("+00:00")); bytes.Compare(text, w.text) > 0 && bytes.Compare(text, w.horizon) <= 0 {
			w.text = append(w.text[:0], text...)
		}
	}
}

// before returns the value that is overlap less than the watermark, rounded down, or Null if there is none.
func (w *watermark) before(overlap time.Duration) record.Value {
	text := string(w.text)
	switch {
	case w.text == nil:
		return record.Value{Kind: record.Null}
	case w.kind != record.Number:
		layout := timeLayout
		if w.kind == record.Date {
			layout = time.DateOnly
		}
		at, err := time.Parse(layout, text)
		if at = at.Add(-overlap); err != nil || at.Year() < 1 {
			return record.Value{Kind: record.Null}
		}
		text = at.Format(layout)
	case overlap > 0:
		text = strconv.FormatFloat(math.Floor(w.number-float64(overlap)/float64(w.unit)), 'f', 0, 64)
	}
	return record.Value{Kind: w.kind, Data: []byte(text)}
}

// These give the horizon in UTC, and in the zone that the source's sessions start in. A role
// sees the transactions of others only with pg_read_all_stats, or with PROCESS.
const (
	postgresHorizon = `
		SELECT at AT TIME ZONE 'UTC', at AT TIME ZONE (SELECT reset_val FROM pg_settings WHERE name = 'TimeZone')
		FROM (SELECT least(min(xact_start), now()) AS at FROM pg_stat_get_activity(NULL)
		      WHERE datid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND backend_type <> 'autovacuum worker') AS oldest`
	mysqlHorizon = `SELECT at, CONVERT_TZ(at, '+00:00', @@global.time_zone) FROM (SELECT UTC_TIMESTAMP(6) - INTERVAL %d SECOND AS at) AS oldest`
	// Servers differ in the zone of trx_started, so it is compared with that of the latest, which is about ours.
	mysqlOldest = `SELECT IF(COUNT(*) > 1, TIMESTAMPDIFF(SECOND, MIN(trx_started), MAX(trx_started)) + 1, 0) FROM information_schema.innodb_trx`
)

func (w *watermark) setHorizon(ctx context.Context, s *Snapshot) error {
	if w.kind == record.Number && w.unit == 0 {
		return nil
	}
	sql := postgresHorizon
	if s.IsMySQL() {
		age := 0
		if oldest, err := s.Texts(ctx, s.Name, mysqlOldest); err == nil { // or else the role may not ask
			age, _ = strconv.Atoi(oldest[0][0])
		}
		sql = fmt.Sprintf(mysqlHorizon, age)
	}
	rows, err := s.Texts(ctx, s.Name, sql)
	if err != nil {
		return err
	}
	utc, local := rows[0][0], rows[0][1]
	switch w.kind {
	case record.Number:
		at, err := time.Parse(timeLayout, utc)
		w.limit = float64(at.UnixNano() / int64(w.unit))
		return err
	case record.TimestampTZ:
		w.horizon = []byte(utc)
	default:
		w.horizon = []byte(local)
	}
	return nil
}
