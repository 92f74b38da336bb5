package convert

import (
	"strings"
	"time"
	_ "time/tzdata" // --timezone must work on a machine that has no zone files
)

// A zone is a time zone as both we and the server know it.
type zone struct {
	setting  string         // for the server's TimeZone
	fixed    bool           // its offset never changes
	offset   int64          // in seconds east, when fixed
	location *time.Location // nil when fixed, or known only to the server
}

var utc = &zone{setting: "UTC", fixed: true}

// namedZone returns the zone that a user means by name, or nil.
func namedZone(name string) *zone {
	if offset, rest, ok := cutOffset([]byte(name)); ok && len(rest) == 0 {
		// The server reads a bare offset as POSIX does, with west positive.
		west := time.Unix(0, 0).In(time.FixedZone("", int(-offset))).Format("-07:00:00")
		return &zone{setting: "FIXED" + west, fixed: true, offset: offset}
	}
	if _, err := time.LoadLocation(name); err != nil || name == "Local" || name == "localtime" {
		return nil
	}
	return settingZone(name)
}

// ZoneSetting returns the server's TimeZone for a value of --timezone, or "" for none.
func ZoneSetting(name string) string {
	if z := namedZone(name); name != "" && z != nil {
		return z.setting
	}
	return ""
}

// settingZone returns the zone that the server means by a TimeZone setting.
func settingZone(setting string) *zone {
	switch strings.TrimPrefix(setting, "Etc/") {
	case "UTC", "GMT":
		return utc
	}
	z := &zone{setting: setting}
	if strings.Contains(setting, "/") {
		z.location, _ = time.LoadLocation(setting)
	}
	return z
}

// knows reports whether we can tell the offset near a Unix time. Builds of the
// zone database disagree about the years before 1970.
func (z *zone) knows(seconds int64) bool {
	const year2100 = 4102444800
	return z.location != nil && seconds >= secondsPerDay && seconds < year2100
}

// offsetAt returns the zone's offset at a Unix time.
func (z *zone) offsetAt(seconds int64) (offset int64, ok bool) {
	if !z.knows(seconds) {
		return z.offset, z.fixed
	}
	_, east := time.Unix(seconds, 0).In(z.location).Zone()
	return int64(east), true
}

// offsetOfWall returns the offset that PostgreSQL gives to a reading of the
// zone's clocks: the earlier one to a time that was skipped, and the later one
// to a time that came twice.
func (z *zone) offsetOfWall(wall int64) (offset int64, ok bool) {
	if !z.knows(wall) {
		return z.offset, z.fixed
	}
	before, _ := z.offsetAt(wall - secondsPerDay)
	after, _ := z.offsetAt(wall + secondsPerDay)
	if before != after {
		if actual, _ := z.offsetAt(wall - after); actual != after {
			return before, true
		}
	}
	return after, true
}
