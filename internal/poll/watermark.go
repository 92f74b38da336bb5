package poll

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A watermark is a value of --since-column, as the API writes it. The stored value
// would not do: it no longer tells which zone's clock the API reads a time on.
type watermark struct {
	layout string // "" for a number
	// n is the number, or else Unix time in seconds, as if the clock were UTC's.
	n int64
}

var (
	isoTime     = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d)(:\d\d)?(?:[.,]\d+)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?)?$`)
	wholeNumber = regexp.MustCompile(`^(-?\d+)(?:\.\d+)?$`)
)

// parseWatermark reads a number, or an ISO 8601 date or time, and drops any fraction.
func parseWatermark(text string) (watermark, bool) {
	if m := wholeNumber.FindStringSubmatch(text); m != nil {
		n, err := strconv.ParseInt(m[1], 10, 64)
		return watermark{"", n}, err == nil
	}
	m := isoTime.FindStringSubmatch(text)
	if m == nil {
		return watermark{}, false
	}
	date, separator, clock, zone := m[1], m[2], m[3]+m[4], strings.ReplaceAll(m[5], ":", "")
	layout, offset := time.DateOnly, "+0000"
	if zone != "" {
		layout = time.RFC3339
	} else if separator != "" {
		layout += separator + time.TimeOnly
	}
	if zone != "" && zone != "Z" && zone != "UTC" {
		offset = zone + offset[len(zone):]
	}
	at, err := time.Parse(time.DateTime+"-0700", date+" "+clock+"00:00:00"[len(clock):]+offset)
	return watermark{layout, at.Unix()}, err == nil && at.UTC().Year() > 0 && at.UTC().Year() < 10_000
}

func (s watermark) String() string {
	if s.layout == "" {
		return strconv.FormatInt(s.n, 10)
	}
	return time.Unix(s.n, 0).UTC().Format(s.layout)
}

func (s watermark) json() jsontext.Value {
	if s.layout == "" {
		return jsontext.Value(s.String())
	}
	return jsontext.Value(`"` + s.String() + `"`)
}

// unit returns the time that s counts in. For a number, that is epoch's unit, or
// else the one that makes it a time from 1990 to 2100, or else 0.
func (s watermark) unit(epoch string) time.Duration {
	if s.layout != "" {
		return time.Second
	}
	unit, _ := time.ParseDuration("1" + epoch) // 0 for none
	for guess := time.Second; unit == 0 && guess > 0; guess /= 1000 {
		if seconds := s.n / int64(time.Second/guess); 631_152_000 <= seconds && seconds < 4_133_980_800 {
			unit = guess
		}
	}
	return unit
}
