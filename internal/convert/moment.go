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
	t, ok := findDate(text)
	if !ok {
		if d := compactDate(text); d.valid() {
			return d, clock{}, dst, nil
		}
		if _, width, rest := cutNumber(text); width == len("060102") && len(rest) == 0 && e.rules.orders != dmy|mdy|ymd {
			return e.readMoment(dst, []byte{text[0], text[1], '/', text[2], text[3], '/', text[4], text[5]})
		}
		dst, err := pendingMoment(dst, text)
		return day{}, clock{}, dst, err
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
		dst, err = pendingMoment(dst, e.scratch)
	default:
		dst, err = pendingMoment(dst, text)
	}
	return d, c, dst, err
}

func (e *Encoder) date(dst []byte, v record.Value) ([]byte, error) {
	d, _, dst, err := e.readMoment(dst, v.Data)
	if err != nil {
		return dst, err
	}
	return binary.BigEndian.AppendUint32(dst, uint32((d.unix()-serverEpoch)/secondsPerDay)), nil
}

func (e *Encoder) timeOfDay(dst []byte, v record.Value) ([]byte, error) {
	c, ok := parseClock(v.Data)
	if !ok {
		return pending(dst, v.Data)
	}
	return e.appendMicros(dst, c.micros), nil
}

func (e *Encoder) timestamp(dst []byte, v record.Value) ([]byte, error) {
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
	hint := "give its unit with --epoch s|ms|us|ns, or name it with --null if it stands for no value"
	const day1954, day2064 = 20_000, 60_000
	if places == 0 && whole > day1954 && whole < day2064 {
		hint = "it may be a spreadsheet's count of days: format the cells as dates and save again; otherwise " + hint
	}
	return 0, true, report.Failuref("%s is not a Unix time between 1990 and 2100 in any unit", report.Quote(text)).Try("%s", hint)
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
