package jobs

import (
	"cmp"
	"slices"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
)

// Overrides are what the command line says in place of the file.
type Overrides struct {
	DB string
	schedule.Settings
	// Once drops every schedule, and the metrics with them.
	Once bool
}

// settle applies the overrides to the settings at the top of the file.
func (f *File) settle(o Overrides) {
	f.Times, f.OnFailure, f.MetricsListen = cmp.Or(o.Times, f.Times), cmp.Or(o.OnFailure, f.OnFailure), cmp.Or(o.MetricsListen, f.MetricsListen)
	if o.Once {
		f.Times, f.MetricsListen = schedule.Times{}, ""
	}
}

// inherit gives a job the file's schedule and alarm, unless it has its own.
func (j *Job) inherit(f *File, once bool) error {
	s := j.Schedule
	if s.MetricsListen != "" {
		return report.Usagef("metrics_listen serves all jobs").Try("move it to the top of the file")
	}
	if err := s.Times.Check(); err != nil {
		return err
	}
	j.inStep = !s.Scheduled()
	s.Times, s.OnFailure = cmp.Or(s.Times, f.Times), cmp.Or(s.OnFailure, f.OnFailure)
	if once {
		s.Times = schedule.Times{}
	}
	return nil
}

// Scheduled reports whether any job keeps running.
func (f *File) Scheduled() bool {
	return slices.ContainsFunc(f.Jobs, func(j *Job) bool { return j.Schedule.Scheduled() })
}

// Families divides those of the ordered jobs that have a schedule. The jobs of one family take
// turns, in that order: they are parents and children, or share the file's schedule. Families
// run side by side.
func Families(ordered []*Job) (families [][]*Job) {
	for _, job := range ordered {
		if !job.Schedule.Scheduled() {
			continue
		}
		joined := []*Job{job}
		families = slices.DeleteFunc(families, func(family []*Job) bool {
			related := slices.ContainsFunc(family, func(other *Job) bool { return job.inStep && other.inStep || slices.Contains(job.kin, other) })
			if related {
				joined = append(joined, family...)
			}
			return related
		})
		slices.SortFunc(joined, func(a, b *Job) int { return slices.Index(ordered, a) - slices.Index(ordered, b) })
		families = append(families, joined)
	}
	return families
}
