// Package schedule runs work with nobody watching: at set times and through
// failures, with a command that raises the alarm, and with metrics.
package schedule

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/pgpour/pgpour/internal/report"
)

// Times say when work is due. The zero value is once.
type Times struct {
	Every time.Duration // now, and then so often
	Cron  string
}

// Scheduled reports whether the work keeps running.
func (t Times) Scheduled() bool { return t != Times{} }

// Check returns a usage error unless the times are a schedule, or none.
func (t Times) Check() error {
	err := cmp.Or(
		report.Refuse(t.Every != 0 && t.Cron != "", "--every and --cron are two schedules", "keep one of them"),
		report.Refuse(t.Every < 0, "--every cannot be negative", ""))
	if err != nil || t.Cron == "" {
		return err
	}
	// The parser panics at a zone with nothing after it.
	if onlyZone := strings.Contains(t.Cron, "=") && !strings.Contains(t.Cron, " "); !onlyZone {
		if times, err := cron.ParseStandard(t.Cron); err == nil && !times.Next(time.Now()).IsZero() {
			return nil
		}
	}
	return report.Usagef("--cron %q is not a schedule", t.Cron).
		Try("write minute, hour, day, month and weekday, as in '*/10 6-22 * * MON-FRI', with CRON_TZ=ZONE before them for another zone")
}

// Next returns the first of the times after now. Those of Every are counted from start.
func (t Times) Next(start, now time.Time) time.Time {
	if t.Every > 0 {
		return start.Add(now.Sub(start).Truncate(t.Every) + t.Every)
	}
	times, _ := cron.ParseStandard(t.Cron) // Check has passed
	return times.Next(now)
}

// Repeat calls round whenever any of the schedules is due, until ctx ends, and tells
// it which are. A schedule's times that pass during its own round are left out, so
// rounds never pile up. One that falls due during another's round comes next.
func Repeat(ctx context.Context, start time.Time, schedules []Times, round func(due []bool)) {
	next, due := make([]time.Time, len(schedules)), slices.Repeat([]bool{true}, len(schedules))
	for {
		now := time.Now()
		for i, t := range schedules {
			if due[i] {
				next[i] = t.Next(start, now)
			}
		}
		if !sleepUntil(ctx, slices.MinFunc(next, time.Time.Compare)) {
			return
		}
		now = time.Now()
		for i := range schedules {
			due[i] = !next[i].After(now)
		}
		round(due)
	}
}

// sleepUntil reports whether the time came before ctx ended.
func sleepUntil(ctx context.Context, due time.Time) bool {
	// A timer stands still while the machine sleeps, and the clock may be set.
	for ctx.Err() == nil && time.Until(due) > 0 {
		select {
		case <-time.After(min(time.Until(due), time.Minute)):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
