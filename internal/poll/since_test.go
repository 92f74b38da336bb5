package poll

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/spec"
)

// sinceOptions are those of a poll of l that asks only for what changed, by column at.
func (l *listAPI) sinceOptions() Options {
	o := l.options()
	o.Until, o.API.SinceParam, o.Load.SinceColumn = End, "since", "at"
	return o
}

// since runs the poll, and returns what it first asked for.
func (l *listAPI) since(t *testing.T, db *pgtest.DB, o Options, failAt int) (sent string) {
	t.Helper()
	l.before = func(r *http.Request) bool {
		if l.requests == 1 {
			sent = r.URL.Query().Get("since")
		}
		return l.requests != failAt
	}
	if _, err := l.run(t, db, o); (err != nil) != (failAt > 0) {
		t.Fatal(err)
	}
	return sent
}

func TestSinceIsOnTheAPIsClockAndMovesOnlyWithAFinishedRun(t *testing.T) {
	t.Parallel()
	const zoned, local = `"at":"2020-01-%02dT12:00:00.5+02:00"`, `"At":"2020-01-%02d 12:00"`
	for name, c := range map[string]struct {
		column, field string
		load          spec.Options
		first, second string
	}{
		"an instant":            {"timestamptz", zoned, spec.Options{}, "2020-01-04T09:59:00Z", "2020-01-08T09:59:00Z"},
		"an instant made local": {"timestamp", zoned, spec.Options{Timezone: "+09:00"}, "2020-01-04T09:59:00Z", "2020-01-08T09:59:00Z"},
		"a local time":          {"timestamp", local, spec.Options{}, "2020-01-04 11:59:00", "2020-01-08 11:59:00"},
		"a local time placed":   {"timestamptz", local, spec.Options{Timezone: "-05:00"}, "2020-01-04 11:59:00", "2020-01-08 11:59:00"},
		"a date":                {"date", `"at":"2020-01-%02d"`, spec.Options{}, "2020-01-03", "2020-01-07"},
		"milliseconds":          {"timestamptz", `"at":16000001%02d000`, spec.Options{}, "1600000044000", "1600000048000"},
		"an integer":            {"bigint", `"at":1%02d`, spec.Options{Epoch: "s"}, "44", "48"},
		"a path": {"text", `"m":{"t":"2020-01-%02dT12:00:00Z"}`, spec.Options{Map: map[string]string{"at": "$.m.t"}},
			"2020-01-04T11:59:00Z", "2020-01-08T11:59:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, l := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, at `+c.column+`)`), newList(t, 2, 4)
			l.render = func(id int) string { return fmt.Sprintf(`{"id":%d,`+c.field+`}`, id, id) }
			o := l.sinceOptions()
			o.Load.Overlap, o.Load.Timezone, o.Load.Epoch, o.Load.Map = time.Minute, c.load.Timezone, c.load.Epoch, c.load.Map
			var sent []string
			for _, failAt := range []int{0, 2, 0, 0} {
				sent = append(sent, l.since(t, db, o, failAt))
				l.add(2)
			}
			if want := []string{"", c.first, c.first, c.second}; !slices.Equal(sent, want) {
				t.Errorf("sent %q, want %q", sent, want)
			}
		})
	}
}

func TestSinceIsBeforeTheRunsStart(t *testing.T) {
	t.Parallel()
	started, integer := time.Date(2025, 3, 2, 10, 0, 0, 0, time.UTC), &catalog.Column{Type: &catalog.Type{OID: pgtype.Int8OID}}
	for greatest, want := range map[string]string{
		"2025-03-02T09:00:00Z":      "2025-03-02T09:00:00Z",
		"2025-03-02T11:00:30+01:00": "2025-03-02T09:59:59Z",
		"2025-03-01 20:00:00":       "2025-03-01 20:00:00",
		"2025-03-02 05:00:30":       "2025-03-02 04:59:28",
		"2025-03-02":                "2025-02-28",
		"1740909630":                "1740909599",
		"3000000000":                "3000000000",
	} {
		s, _ := parseWatermark(greatest)
		w := sinceTracker{sinceColumn: &sinceColumn{column: integer}, greatest: &s}
		if got := w.save(started, time.Minute); got != want {
			t.Errorf("a run that read %s leaves %s, want %s", greatest, got, want)
		}
	}
}

func TestSinceGoesBackForAnItemThatAMovePulledPastTheRun(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, at int)`), newList(t, 2, 5)
	slices.Reverse(l.ids)
	l.render = func(id int) string { return fmt.Sprintf(`{"id":%d,"at":%d}`, id, id+l.versions[id]) }
	l.before = func(*http.Request) bool {
		if l.requests == 2 {
			l.ids, l.versions[2] = []int{1, 3, 4, 5, 2}, 10
		}
		return true
	}
	l.want(t, db, l.sinceOptions(), 4, 4)
	if sent := []string{l.since(t, db, l.sinceOptions(), 0), l.since(t, db, l.sinceOptions(), 0)}; !slices.Equal(sent, []string{"2", "12"}) {
		t.Errorf("sent %q", sent)
	}
}

func TestAccountsShareNoSinceUnlessTheURLNamesTheList(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, at int)`), newList(t, 2, 2)
	l.render = func(id int) string { return fmt.Sprintf(`{"id":%d,"at":%[1]d}`, id) }
	for fragment, want := range map[string][]string{"": {"", "", "2"}, "#mine": {"", "2", "2"}} {
		var sent []string
		for _, token := range []string{"a", "b", "a"} {
			o := l.sinceOptions()
			o.API.URL, o.API.Headers = l.URL+fragment, []string{"Authorization: Bearer " + token}
			sent = append(sent, l.since(t, db, o, 0))
		}
		if !slices.Equal(sent, want) {
			t.Errorf("with %q, sent %q, want %q", fragment, sent, want)
		}
	}
}

func TestSinceColumnThatNoItemFillsIsReported(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v int, at timestamptz DEFAULT now())`), newList(t, 2, 2)
	if res := l.want(t, db, l.sinceOptions(), 2, 2); len(res.Warnings) != 1 || res.Warnings[0].Code != "no_since" {
		t.Errorf("warnings = %v", res.Warnings)
	}
}

func FuzzWatermark(f *testing.F) {
	for _, seed := range []string{"1600000000.5", "2020-01-02", "2020-01-02 03:04", "2020-01-02T03:04:05.6-05:30", "2020-01-02 03:04:05 UTC"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, ok := parseWatermark(text)
		if again, _ := parseWatermark(s.String()); ok && again != s {
			t.Errorf("%q is saved as %s, which is read as %s", text, s, again)
		}
		if at, err := time.Parse(time.RFC3339, text); ok && err == nil && at.Unix() != s.n {
			t.Errorf("%q is read as %s", text, s)
		}
	})
}
