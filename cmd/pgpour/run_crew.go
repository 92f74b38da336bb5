package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/folder"
	"github.com/pgpour/pgpour/internal/jobs"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
)

// A crew is what the jobs of a file keep from one round to the next.
type crew struct {
	out     *output
	jobs    []*jobs.Job
	members map[*jobs.Job]*member
}

// A member is what one job keeps.
type member struct {
	*teller
	watch  *schedule.Job
	poller *poller // nil for a load
}

// newCrew returns a crew, which the caller closes even after an error.
func newCrew(all []*jobs.Job, dryRun bool, out *output) (c *crew, err error) {
	c = &crew{out: out, jobs: all, members: make(map[*jobs.Job]*member)}
	for _, job := range all {
		c.members[job] = &member{teller: newTeller(job.Name, job.Schedule.Times, out), watch: newWatchedJob(job.Name, *job.Schedule, dryRun, out)}
	}
	for _, job := range all {
		if m := c.members[job]; job.Poll != nil && err == nil {
			m.poller, err = newPoller(*job.Poll, m.teller)
		}
	}
	return c, err
}

func (c *crew) close() {
	for _, m := range c.members {
		if m.poller != nil {
			m.poller.Close()
		}
	}
}

// connections returns how many the jobs may need at once.
func (c *crew) connections() int {
	inTurn, sideBySide := 0, 0
	for _, job := range c.jobs {
		switch n := folder.Connections(*job.Options); {
		case job.Poll != nil:
			sideBySide += poll.Connections
		case job.Schedule.Scheduled():
			sideBySide += n
		default:
			inTurn = max(inTurn, n)
		}
	}
	return inTurn + sideBySide
}

// recordOn has the end of each job's runs recorded in a session's database.
func (c *crew) recordOn(sess *session.Session) {
	for job, m := range c.members {
		r := loadRecorder(job.Name, job.Each(), job.Inputs)
		if job.Poll != nil {
			r = pollRecorder(job.Name, job.Poll)
		}
		m.watch.Record = r.on(sess, c.out)
	}
}

func (c *crew) watched() (all []*schedule.Job) {
	for _, job := range c.jobs {
		all = append(all, c.members[job].watch)
	}
	return all
}

// failedStart is for an error that keeps all jobs from running. It raises each of their alarms once, in the file's name.
func (c *crew) failedStart(ctx context.Context, file *schedule.Job, err error) error {
	var raised []string
	for _, watch := range c.watched() {
		if watch.Record != nil {
			watch.Record(ctx, schedule.Outcome{Err: err})
		}
		if !slices.Contains(raised, watch.OnFailure) {
			raised, file.OnFailure = append(raised, watch.OnFailure), watch.OnFailure
			err = failedStart(ctx, file, err, c.out)
		}
	}
	return err
}

// keepRunning runs each job that waits for no cron, and then each family's rounds, until ctx ends.
func (c *crew) keepRunning(ctx context.Context, sess *session.Session, ordered []*jobs.Job) {
	start := time.Now()
	for _, job := range ordered {
		sayFirstTime(c.members[job].watch, c.out)
	}
	// Each job tells how it ended, and a schedule goes on.
	_ = c.runRound(ctx, sess, slices.DeleteFunc(slices.Clone(ordered), func(job *jobs.Job) bool { return job.Schedule.Cron != "" }))
	var families sync.WaitGroup
	for _, family := range jobs.Families(ordered) {
		var times []schedule.Times
		for _, job := range family {
			times = append(times, job.Schedule.Times)
		}
		families.Go(func() {
			schedule.Repeat(ctx, start, times, func(due []bool) {
				var round []*jobs.Job
				for i, job := range family {
					if due[i] {
						round = append(round, job)
					}
				}
				_ = c.runRound(ctx, sess, round)
			})
		})
	}
	families.Wait()
}
