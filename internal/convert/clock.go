package convert

import (
	"bytes"
	"math"
)

const (
	secondsPerDay   = 86400
	microsPerSecond = 1_000_000
)

// A clock is a time of day, with its offset if it has one.
type clock struct {
	micros  int64
	offset  int64 // in seconds east
	zoned   bool
	rounded bool // it was finer than a microsecond
}

// parseClockAfterDate reads all that follows a date: nothing, or a time.
func parseClockAfterDate(text []byte) (clock, bool) {
	if len(text) == 0 {
		return clock{}, true
	}
	if text[0] != ' ' && text[0] != 'T' {
		return clock{}, false
	}
	return parseClock(text[1:])
}

// parseClock reads H:MM[:SS[.F]], then an optional AM or PM, and offset. It
// leaves 24:00 and leap seconds to the server.
func parseClock(text []byte) (c clock, ok bool) {
	hour, width, text := cutNumber(text)
	minute, text, ok := cutSixtieths(text)
	if !ok || width == 0 || width > 2 || hour > 23 {
		return c, false
	}
	second, text, ok := cutSixtieths(text)
	if ok && len(text) > 0 && text[0] == '.' {
		var fraction int
		fraction, width, text = cutNumber(text[1:])
		if width == 0 || width > 15 {
			return c, false
		}
		// The server rounds the fraction as a float, in just this way.
		c.micros = int64(math.RoundToEven(float64(fraction) / float64(powersOfTen[width]) * microsPerSecond))
		c.rounded = width > 6 && uint64(fraction)%powersOfTen[width-6] != 0
	}
	if len(text) >= 3 && (isWord(text[:3], " am") || isWord(text[:3], " pm")) {
		if hour > 12 || len(text) > 3 && text[3] != ' ' {
			return c, false
		}
		hour %= 12
		if text[1]|0x20 == 'p' {
			hour += 12
		}
		text = text[3:]
	}
	c.micros += int64(hour*3600+minute*60+second) * microsPerSecond
	if len(text) > 0 {
		c.offset, text, c.zoned = cutOffset(bytes.TrimPrefix(text, []byte(" ")))
		return c, c.zoned && len(text) == 0
	}
	return c, true
}

// cutSixtieths reads a colon and two digits below 60.
func cutSixtieths(text []byte) (n int, rest []byte, ok bool) {
	if len(text) < 3 || text[0] != ':' || text[1]-'0' > 5 || !isDigit(text[2]) {
		return 0, text, false
	}
	return int(text[1]-'0')*10 + int(text[2]-'0'), text[3:], true
}

// cutOffset reads Z, UTC, ±HH, ±HHMM or ±HH:MM[:SS].
func cutOffset(text []byte) (offset int64, rest []byte, ok bool) {
	if isWord(text, "z") || isWord(text, "utc") {
		return 0, nil, true
	}
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		return 0, text, false
	}
	hours, width, rest := cutNumber(text[1:])
	var minutes, seconds int
	if width == 4 {
		hours, minutes = hours/100, hours%100
	} else {
		minutes, rest, _ = cutSixtieths(rest)
		seconds, rest, _ = cutSixtieths(rest)
	}
	offset = int64(hours*3600 + minutes*60 + seconds)
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest, (width == 1 || width == 2 || width == 4) && hours <= 15 && minutes < 60
}
