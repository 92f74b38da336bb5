package convert

import (
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// serverEpoch is the Unix time from which PostgreSQL counts.
const serverEpoch = 946684800

// readMoment reads a date and the time after it. With ErrPending it appends to
// dst a spelling that means the same under any DateStyle.
func (e *Encoder) readMoment(dst, text []byte) (day, clock, []byte, error) {
	text = trimSpace(text)
	if d := leadingISODate(text); d.valid() { // the short cut for most files
		if c, ok := parseClockAfterDate(text[len(time.DateOnly):]); ok {
			return d, c, dst, nil
		}
	}
	t, ok := findDate(text)
	if !ok || t.servers {
		if d := compactDate(text); d.valid() {
			return d, clock{}, dst, nil
		}
		if _, width, rest := cutNumber(text); width == len("060102") && len(rest) == 0 && e.rules.orders != anyOrder {
			t, _ = cutNumericDate([]byte{text[0], text[1], '/', text[2], text[3], '/', text[4], text[5]})
			t.after = nil
		} else {
			dst, err := e.pendingMoment(dst, text)
			return day{}, clock{}, dst, err
		}
	}
	d, err := e.readDate(&t, text)
	if err != nil {
		return d, clock{}, dst, err
	}
	c, ok := parseClockAfterDate(t.after)
	switch understood := ok && len(t.before) == 0; {
	case understood && d.valid():
	case understood:
		err = e.invalid(text)
	case d.valid():
		e.scratch = append(d.appendISO(append(e.scratch[:0], t.before...)), t.after...)
		dst, err = e.pendingMoment(dst, e.scratch)
	default:
		dst, err = e.pendingMoment(dst, text)
	}
	return d, c, dst, err
}

func (e *Encoder) date(dst []byte, v record.Value) ([]byte, error) {
	if hint := dayCountHint(v.Data); hint != "" {
		return dst, report.BadRowf("%s is not a date, but may be a spreadsheet's count of days", report.Quote(v.Data)).Try("%s", hint)
	}
	d, _, dst, err := e.readMoment(dst, v.Data)
	if err != nil {
		return dst, err
	}
	return binary.BigEndian.AppendUint32(dst, uint32((d.unix()-serverEpoch)/secondsPerDay)), nil
}

func (e *Encoder) timeOfDay(dst []byte, v record.Value) ([]byte, error) {
	c, ok := parseClock(v.Data)
	if !ok {
		return e.pendingMoment(dst, v.Data)
	}
	return e.appendMicros(dst, c.micros), nil
}

func (e *Encoder) timestamp(dst []byte, v record.Value) ([]byte, error) {
	if e.readsHours && countDigits(trimSpace(v.Data)) > len("20060102") {
		wall, ok := dateAndHour(trimSpace(v.Data))
		if !ok {
			return dst, report.BadRowf("%s is not a date and an hour, as the other numbers in this column are", report.Quote(v.Data)).Try(mendHint)
		}
		return e.appendWall(dst, wall*microsPerSecond)
	}
	if micros, isEpoch, err := e.readEpoch(v.Data); err != nil {
		return dst, err
	} else if isEpoch {
		return e.appendInstant(dst, micros)
	}
	d, c, dst, err := e.readMoment(dst, v.Data)
	if err != nil {
		return dst, err
	}
	wall := d.unix()*microsPerSecond + c.micros
	if c.zoned {
		return e.appendInstant(dst, wall-c.offset*microsPerSecond)
	}
	return e.appendWall(dst, wall)
}

// appendWall appends a reading of the clock, in microseconds since 1970.
func (e *Encoder) appendWall(dst []byte, wall int64) ([]byte, error) {
	if e.typ.OID == pgtype.TimestamptzOID {
		offset, ok := e.rules.zoneOf(e.typ).offsetOfWall(wall / microsPerSecond)
		if !ok {
			return appendUnixText(dst, wall, ""), ErrPending
		}
		wall -= offset * microsPerSecond
	}
	return e.appendMicros(dst, wall-serverEpoch*microsPerSecond), nil
}

// appendInstant appends a Unix time in microseconds.
func (e *Encoder) appendInstant(dst []byte, micros int64) ([]byte, error) {
	if e.typ.OID == pgtype.TimestampOID {
		offset, ok := e.rules.zoneOf(e.typ).offsetAt(micros / microsPerSecond)
		if !ok {
			return appendUnixText(dst, micros, "+00"), ErrPending
		}
		micros += offset * microsPerSecond
	}
	return e.appendMicros(dst, micros-serverEpoch*microsPerSecond), nil
}

// appendMicros appends a time or timestamp, rounded to the type's precision.
func (e *Encoder) appendMicros(dst []byte, micros int64) []byte {
	if e.typ.Mod >= 0 && e.typ.Mod < 6 {
		unit := int64(powersOfTen[6-e.typ.Mod])
		half := unit / 2
		if micros < 0 {
			half = -half
		}
		micros = (micros + half) / unit * unit
	}
	return binary.BigEndian.AppendUint64(dst, uint64(micros))
}

// readEpoch reads a number as a Unix time in microseconds. Without --epoch,
// eight digits that may be a date are one, as they are to the server.
func (e *Encoder) readEpoch(text []byte) (micros int64, isEpoch bool, err error) {
	const year1990, year2101 = 631152000 * microsPerSecond, 4133980800 * microsPerSecond
	const year1, year10000 = -62135596800 * microsPerSecond, 253402300800 * microsPerSecond
	text = trimSpace(text)
	d, ok := parseDecimal(text)
	if !ok {
		return 0, false, nil
	}
	if e.rules.epoch >= 0 {
		micros, _, ok = d.scaled(text, 6-e.rules.epoch)
		if !ok || micros < year1 || micros >= year10000 {
			return 0, true, e.outOfRange(text).Try("correct the value, or check the unit given with --epoch")
		}
		return micros, true, nil
	}
	if compactDate(text).valid() {
		return 0, false, nil
	}
	if _, both := dateAndHour(text); both && !e.concluded {
		return 0, true, ErrUnsettled
	}
	e.unixTimes++
	// The units' ranges do not overlap, so the whole digits name the only candidate.
	whole, _, _ := d.scaled(text, 0)
	places := 0
	for ; places < 9 && whole >= 1e11; whole /= 1000 {
		places += 3
	}
	micros, _, ok = d.scaled(text, 6-places)
	if ok && micros >= year1990 && micros < year2101 {
		return micros, true, nil
	}
	if hint := dayCountHint(text); hint != "" {
		return 0, true, report.Failuref("%s is not a time, but may be a spreadsheet's count of days", report.Quote(text)).
			Try("%s; if it is a Unix time, give --epoch s", hint)
	}
	return 0, true, report.Failuref("%s is not a Unix time between 1990 and 2100 in any unit", report.Quote(text)).Because(report.AmbiguousEpoch, string(text)).
		Try("give its unit with --epoch s|ms|us|ns, or name it with --null if it stands for no value")
}

// dateAndHour reads 2024013112 as a reading of the clock, in seconds since 1970.
func dateAndHour(text []byte) (wall int64, ok bool) {
	if len(text) != len("2006010215") || string(text[:2]) != "19" && string(text[:2]) != "20" {
		return 0, false
	}
	d := compactDate(text[:8])
	hour, width, _ := cutNumber(text[8:])
	return d.unix() + int64(hour)*3600, d.valid() && width == 2 && hour < 24
}

// dayCountHint says what to do if text is a day between 1927 and 2173 as a
// spreadsheet counts them, and is otherwise empty.
func dayCountHint(text []byte) string {
	days, width, rest := cutNumber(text)
	if width != 5 || text[0] == '0' || len(rest) > 0 && (rest[0] != '.' && rest[0] != ',' || countDigits(rest[1:]) != len(rest)-1) {
		return ""
	}
	date := time.Date(1899, time.December, 30+days, 0, 0, 0, 0, time.UTC)
	return "that would be " + date.Format(time.DateOnly) + ": format the cells as dates and save again"
}

// appendMoment appends the text of an encoded date or timestamp.
func (e *Encoder) appendMoment(dst, encoded []byte) []byte {
	micros, suffix := signedInteger(encoded), ""
	switch e.typ.OID {
	case pgtype.DateOID:
		return time.Unix(micros*secondsPerDay+serverEpoch, 0).UTC().AppendFormat(dst, time.DateOnly)
	case pgtype.TimestamptzOID:
		suffix = "+00"
	}
	return appendUnixText(dst, micros+serverEpoch*microsPerSecond, suffix)
}

func appendUnixText(dst []byte, micros int64, suffix string) []byte {
	t := time.UnixMicro(micros).UTC()
	if t.Year() == 0 { // an offset can take the first day of the era out of it
		t, suffix = t.AddDate(1, 0, 0), suffix+" BC"
	}
	return append(t.AppendFormat(dst, "2006-01-02 15:04:05.999999"), suffix...)
}
