package convert

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
)

// A meaning is one zone that some letters stand for, with its offset in minutes east.
type meaning struct {
	zone   string
	offset int64
}

// sharedLetters lists the abbreviations that several zones use. The first meaning
// is PostgreSQL's. Where only that is listed, the others are too rare to stop for,
// and where none is, PostgreSQL lacks the letters.
var sharedLetters = map[string][]meaning{
	"IST": {{"Asia/Jerusalem", 120}, {"Asia/Kolkata", 330}, {"Europe/Dublin", 60}},
	"CST": {{"America/Chicago", -360}, {"Asia/Shanghai", 480}},
	"BST": {{"Europe/London", 60}, {"Asia/Dhaka", 360}},
	"AST": {{"America/Halifax", -240}, {"Asia/Riyadh", 180}},
	"AMT": {{"America/Manaus", -240}, {"Asia/Yerevan", 240}},
	"PST": {{"America/Los_Angeles", -480}},
	"CDT": {{"America/Chicago", -300}},
	"WIB": nil, "WITA": nil, "WIT": nil, "CAT": nil, "SST": nil,
}

var (
	// Etc/GMT+1 is the name of a zone, and does lie west.
	namedOffset = lazyPattern(`(?i)(^|[^/])(?:utc|gmt) ?([+-]0*[1-9])`)
	zoneLetters = lazyPattern(`\b[A-Za-z]{3,4}\b`)
	likelyYear  = lazyPattern(`\b(?:19|20)\d\d\b`)
)

// respellZones returns text with an offset in place of each zone that the server
// would read in another way than people mean it.
func (r Rules) respellZones(text []byte) ([]byte, *report.Error) {
	if !slices.ContainsFunc(text, isLetter) {
		return text, nil
	}
	var fault *report.Error
	respelled := zoneLetters().ReplaceAllFunc(text, func(word []byte) []byte {
		letters := strings.ToUpper(string(word))
		meanings, shared := sharedLetters[letters]
		if !shared || bytes.Contains(text, append([]byte("/"), word...)) {
			return word
		}
		year, _ := strconv.Atoi(cmp.Or(string(likelyYear().Find(text)), "2020"))
		switch offset, own := r.zone.offsetOf(letters, year); {
		case own && (meanings == nil || offset != 60*meanings[0].offset):
			return time.Unix(0, 0).In(time.FixedZone("", int(offset))).AppendFormat(nil, "-07:00")
		case !own && len(meanings) > 1:
			fault = report.Failuref("%s in %s stands for several time zones", letters, report.Quote(text)).Because(report.AmbiguousZone, string(text)).
				Try("name the one that is meant: %s", phrase.List(meanings, func(m meaning) string { return "--timezone " + m.zone }))
		}
		return word
	})
	return namedOffset().ReplaceAll(respelled, []byte("$1$2")), fault
}

// offsetOf returns the offset, in seconds east, that z means by some letters in a
// year. A zone that has no letters of its own goes by its offset. It may be nil.
func (z *zone) offsetOf(letters string, year int) (offset int64, own bool) {
	if z == nil {
		return 0, false
	}
	location := cmp.Or(z.location, time.FixedZone("+", int(z.offset)))
	for _, month := range [...]time.Month{time.January, time.July} {
		name, east := time.Date(year, month, 1, 0, 0, 0, 0, location).Zone()
		offset = int64(east)
		if name == letters || !isLetter(name[0]) && slices.ContainsFunc(sharedLetters[letters], func(m meaning) bool { return 60*m.offset == offset }) {
			return offset, true
		}
	}
	return 0, false
}
