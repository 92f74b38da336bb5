package poll

import (
	"context"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/pgpour/pgpour/internal/report"
)

// every is a schedule that, unlike cron.Every, keeps fractions of a second.
type every time.Duration

func (e every) Next(t time.Time) time.Time { return t.Add(time.Duration(e)) }

func (o *Options) schedule() (cron.Schedule, error) {
	if o.Cron == "" {
		return every(o.Every), nil
	}
	wrong := report.Usagef("--cron %q is not a schedule", o.Cron).
		Try("write minute, hour, day, month and weekday, as in '*/10 6-22 * * MON-FRI', with CRON_TZ=ZONE before them for another zone")
	if strings.Contains(o.Cron, "=") && !strings.Contains(o.Cron, " ") {
		return nil, wrong // the parser would panic
	}
	schedule, err := cron.ParseStandard(o.Cron)
	if err != nil || schedule.Next(time.Now()).IsZero() {
		return nil, wrong
	}
	return schedule, nil
}

// Repeat calls run at each time of the schedule after the given one, until ctx
// ends. Times that pass during a run are left out, so runs never pile up.
func (p *Poller) Repeat(ctx context.Context, after time.Time, run func()) {
	schedule, _ := p.opts.schedule() // New has checked it
	for due := after; ctx.Err() == nil; {
		now := time.Now()
		if p.opts.Every > 0 {
			due = schedule.Next(due.Add(now.Sub(due).Truncate(p.opts.Every)))
		} else {
			due = schedule.Next(now)
		}
		// A timer stands still while the machine sleeps, and the clock may be set.
		for ctx.Err() == nil && time.Until(due) > 0 {
			select {
			case <-time.After(min(time.Until(due), time.Minute)):
			case <-ctx.Done():
			}
		}
		if ctx.Err() == nil {
			run()
		}
	}
}
