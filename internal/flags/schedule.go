package flags

import "github.com/pgpour/pgpour/internal/schedule"

// Schedule returns the flags of whatever may run unattended, which set s's fields.
func Schedule(s *schedule.Settings) Group {
	g := NewGroup("Schedule and alarm")
	g.DurationVar(&s.Every, "every", 0, "run now and then every `DURATION`, such as 10m, through failures")
	g.StringVar(&s.Cron, "cron", "", "run at the times of `SPEC`, such as '0 6 * * *', through failures")
	g.StringVar(&s.OnFailure, "on-failure", "", "run the shell's `COMMAND` when a run fails, rejects rows or recovers, with the JSON summary as its input")
	g.StringVar(&s.MetricsListen, "metrics-listen", "", "with a schedule, serve /metrics on `ADDR`, to anyone who can reach it")
	return g
}
