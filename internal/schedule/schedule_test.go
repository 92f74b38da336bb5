package schedule

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
)

func TestCronThatCannotFireIsRefused(t *testing.T) {
	for spec, valid := range map[string]bool{"*/5 * * * *": true, "@daily": true, "CRON_TZ=UTC 0 6 * * MON": true, "0 0 30 2 *": false, "TZ=UTC": false, "daily": false} {
		if err := (Times{Cron: spec}).Check(); (err == nil) != valid {
			t.Errorf("--cron %q: %v", spec, err)
		}
	}
}

func TestRoundsNeitherPileUpNorCostAnotherScheduleItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), 65*time.Minute)
		defer stop()
		start := time.Now() // midnight
		var rounds []string
		Repeat(ctx, start, []Times{{Every: 10 * time.Minute}, {Cron: "CRON_TZ=UTC 15,50 * * * *"}}, func(due []bool) {
			if rounds = append(rounds, fmt.Sprint(time.Since(start).Minutes(), due)); len(rounds) == 1 {
				time.Sleep(25 * time.Minute)
			}
		})
		want := []string{"10 [true false]", "35 [false true]", "40 [true false]", "50 [true true]", "60 [true false]"}
		if !slices.Equal(rounds, want) {
			t.Errorf("rounds at %q, want %q", rounds, want)
		}
	})
}

func TestTheAlarmHearsOfFailuresRejectsAndOneRecovery(t *testing.T) {
	var log strings.Builder
	job := &Job{Name: "$(x)", Log: &log, Settings: Settings{Times: Times{Every: time.Microsecond}, OnFailure: `echo "$PGPOUR_JOB $PGPOUR_EVENT $(cat)"`}}
	outcomes := []Outcome{{}, {Err: io.EOF}, {Err: ledger.ErrFenced}, {Err: report.Usagef("late")}, {}, {}, {Result: engine.Result{RejectedEarlier: 1}}, {}, {Err: context.Canceled}}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	n := -1
	last := job.Run(ctx, func() Outcome {
		if n++; n == len(outcomes)-1 {
			stop()
		}
		outcomes[n].Summary = n
		return outcomes[n]
	})
	want := "$(x) failed 1\n$(x) failed 3\n$(x) recovered 4\n$(x) rejected 6\n$(x) recovered 7\n"
	if log.String() != want || !errors.Is(last.Err, context.Canceled) {
		t.Errorf("ended with %v after\n%swant\n%s", last.Err, &log, want)
	}
}

func TestWrongUsageInTheFirstRunEndsASchedule(t *testing.T) {
	job := &Job{Settings: Settings{Times: Times{Every: time.Microsecond}}}
	if last := job.Run(t.Context(), func() Outcome { return Outcome{Err: report.Usagef("wrong")} }); !report.IsUsage(last.Err) {
		t.Errorf("ended with %v", last.Err)
	}
}

func TestAnAlarmThatFailsOrHangsIsReported(t *testing.T) {
	defer func(usual time.Duration) { alarmTimeout = usual }(alarmTimeout)
	for command, want := range map[string]string{"exit 7": "failed: exit status 7", "sleep 600; true": "was ended after"} {
		if alarmTimeout = time.Minute; strings.HasPrefix(command, "sleep") {
			alarmTimeout = 50 * time.Millisecond
		}
		var log strings.Builder
		job := &Job{Log: &log, Settings: Settings{OnFailure: command}}
		if job.Ended(t.Context(), Outcome{Err: io.EOF, Summary: strings.Repeat("x", 1<<20)}); !strings.Contains(log.String(), want) {
			t.Errorf("%s: %s", command, &log)
		}
	}
}

func TestMetricsCountRunsAndRowsFromZero(t *testing.T) {
	a, b := &Job{Name: "a"}, &Job{Name: "b\xff"}
	metrics, err := Serve("127.0.0.1:0", a, b)
	if err != nil {
		t.Fatal(err)
	}
	defer metrics.Close()
	a.Ended(t.Context(), Outcome{Result: engine.Result{Counts: report.Counts{Inserted: 2}}})
	a.Ended(t.Context(), Outcome{Result: engine.Result{Counts: report.Counts{Inserted: 3}}, Err: io.EOF})
	reply, err := http.Get(metrics.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	for _, want := range []string{
		`pgpour_runs_total{name="a",outcome="failed"} 1`, `pgpour_runs_total{name="a",outcome="succeeded"} 1`, `pgpour_runs_total{name="b?",outcome="failed"} 0`,
		`pgpour_rows_total{name="a",outcome="inserted"} 5`, `pgpour_last_success_timestamp_seconds{name="a"} 1.`, `pgpour_last_success_timestamp_seconds{name="b?"} 0`,
	} {
		if !strings.Contains(string(text), "\n"+want) {
			t.Errorf("no %s", want)
		}
	}
}
