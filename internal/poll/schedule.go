package poll

import (
	"context"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/pgpour/pgpour/internal/report"
)

// schedule returns the times of --cron, or nil without it.
func (o *Options) schedule() (cron.Schedule, error) {
	if o.Cron == "" {
		return nil, nil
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

// Next returns the schedule's first time after now. With Options.Every, the times
// are counted from an earlier one.
func (p *Poller) Next(earlier, now time.Time) time.Time {
	if every := p.opts.Every; every > 0 {
		return earlier.Add(now.Sub(earlier).Truncate(every) + every)
	}
	schedule, _ := p.opts.schedule() // New has checked it
	return schedule.Next(now)
}

// Repeat calls run at each time of the schedule after the given one, until ctx
// ends. Times that pass during a run are left out, so runs never pile up.
func (p *Poller) Repeat(ctx context.Context, after time.Time, run func()) {
	for ctx.Err() == nil {
		due := p.Next(after, time.Now())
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
