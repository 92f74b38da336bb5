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
	unusual bool // the server would not read its spelling, or not in the same way
}

// parseClockAfterDate reads all that follows a date: nothing, or a time.
func parseClockAfterDate(text []byte) (clock, bool) {
	if len(text) == 0 {
		return clock{}, true
	}
	if text[0] == ' ' || text[0] == 'T' {
		return parseClock(text[1:])
	}
	rest := cutSpace(text)
	c, ok := parseClock(rest)
	c.unusual = true
	return c, ok && len(rest) < len(text)
}

// cutSpace removes one leading space, which may be a no-break or a narrow one.
func cutSpace(text []byte) []byte {
	for _, space := range [...]string{" ", "\u00a0", "\u202f"} {
		if rest, ok := bytes.CutPrefix(text, []byte(space)); ok {
			return rest
		}
	}
	return text
}

// parseClock reads H:MM[:SS[.F]] or H.MM.SS, then an optional AM or PM, and offset.
// It leaves 24:00 and leap seconds to the server.
func parseClock(text []byte) (c clock, ok bool) {
	hour, width, text := cutNumber(text)
	separator := byte(':')
	if len(text) >= len(".00.00") && text[0] == '.' && text[3] == '.' {
		separator, c.unusual = '.', true
	}
	minute, text, ok := cutSixtieths(text, separator)
	if !ok || width == 0 || width > 2 || hour > 23 {
		return c, false
	}
	second, text, ok := cutSixtieths(text, separator)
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
	c.micros += int64(hour*3600+minute*60+second) * microsPerSecond
	if len(text) == 0 {
		return c, true
	}
	if rest := cutSpace(text); len(rest) < len(text) && len(rest) >= 2 && (isWord(rest[:2], "am") || isWord(rest[:2], "pm")) {
		if hour > 12 || len(rest) > 2 && rest[2] != ' ' {
			return c, false
		}
		shift := hour%12 - hour
		if rest[0]|0x20 == 'p' {
			shift += 12
		}
		c.micros += int64(shift) * 3600 * microsPerSecond
		c.unusual, text = c.unusual || text[0] != ' ', rest[2:]
	}
	if len(text) == 0 {
		return c, true
	}
	text = bytes.TrimPrefix(text, []byte(" "))
	named := len(text) > 3 && (isWord(text[:3], "gmt") || isWord(text[:3], "utc"))
	if named {
		c.unusual, text = true, text[3:]
	}
	c.offset, text, c.zoned = cutOffset(text)
	return c, c.zoned && len(text) == 0 && !(named && c.offset == 0) // GMT+0 is the server's, as dateText.servers explains
}

// cutSixtieths reads a separator and two digits below 60.
func cutSixtieths(text []byte, separator byte) (n int, rest []byte, ok bool) {
	if len(text) < 3 || text[0] != separator || text[1]-'0' > 5 || !isDigit(text[2]) {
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
		minutes, rest, _ = cutSixtieths(rest, ':')
		seconds, rest, _ = cutSixtieths(rest, ':')
	}
	offset = int64(hours*3600 + minutes*60 + seconds)
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest, (width == 1 || width == 2 || width == 4) && hours <= 15 && minutes < 60
}
