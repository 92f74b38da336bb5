package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// Off a terminal, a line is logged after firstLogAfter, and then at intervals
// that double up to longestLogInterval.
const (
	firstLogAfter      = 5 * time.Second
	longestLogInterval = time.Minute
)

// A progress shows how far a load is: as a bar on a terminal, else in log lines.
type progress struct {
	out      *output
	terminal bool

	showing sync.Mutex
	paused  bool // for good

	phase      spec.Progress // where the current phase began
	phaseStart time.Time
	text       atomic.Pointer[string]

	bars *mpb.Progress
	bar  *mpb.Bar

	nextLog  time.Time
	interval time.Duration
}

func newProgress(out *output) *progress {
	now := time.Now()
	return &progress{
		out: out, terminal: !out.quiet && term.IsTerminal(int(out.stderr.Fd())),
		phaseStart: now, nextLog: now.Add(firstLogAfter), interval: firstLogAfter,
	}
}

func (p *progress) show(at spec.Progress) {
	p.showing.Lock()
	defer p.showing.Unlock()
	if p.paused {
		return
	}
	now := time.Now()
	if at.Phase != p.phase.Phase {
		p.phase, p.phaseStart = at, now
	}
	p.text.Store(new(describeProgress(at, p.phase, now.Sub(p.phaseStart))))
	switch {
	case p.terminal:
		p.draw(at)
	case now.After(p.nextLog):
		p.out.note("%s", *p.text.Load())
		p.interval = min(2*p.interval, longestLogInterval)
		p.nextLog = now.Add(p.interval)
	}
}

// pausedFor returns what ends the showing and then does other work, which shows its own progress. Nil stays nil.
func (p *progress) pausedFor(work func(context.Context, *session.Session) error) func(context.Context, *session.Session) error {
	if work == nil {
		return nil
	}
	return func(ctx context.Context, sess *session.Session) error {
		p.showing.Lock()
		p.end()
		p.paused, p.bar = true, nil
		p.showing.Unlock()
		return work(ctx, sess)
	}
}

func (p *progress) draw(at spec.Progress) {
	if p.bar == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out.stderr), mpb.WithWidth(20))
		p.bar = p.bars.New(0, barOrSpinner{}, mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *p.text.Load() })))
	}
	p.bar.SetTotal(max(at.Size, 1), false)
	p.bar.SetCurrent(min(at.Bytes, at.Size))
}

// barOrSpinner draws a bar only while that tells how much is left. Reading runs
// ahead of writing, so a full bar would stand for an unknown wait.
type barOrSpinner struct{}

func (barOrSpinner) Build() mpb.BarFiller {
	bar, spinner := mpb.BarStyle().Build(), mpb.SpinnerStyle().Build()
	return mpb.BarFillerFunc(func(w io.Writer, s decor.Statistics) error {
		if 0 < s.Current && s.Current < s.Total {
			return bar.Fill(w, s)
		}
		s.RequestedWidth = 1
		return spinner.Fill(w, s)
	})
}

func (p *progress) end() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.bars.Wait()
	}
}

// describeProgress words the progress made in the time since start.
func describeProgress(at, start spec.Progress, since time.Duration) string {
	text := string(at.Phase)
	if at.Rows > 0 {
		text += ": " + rows(at.Rows)
	}
	if at.Waiting != "" {
		return text + ", waiting for " + at.Waiting
	}
	if at.Rows > start.Rows && since > 0 {
		text += fmt.Sprintf(", %s/s", humanize.Comma(int64(float64(at.Rows-start.Rows)/since.Seconds())))
	}
	if at.Size > 0 && at.Bytes > start.Bytes && at.Bytes < at.Size {
		left := time.Duration(float64(since) * float64(at.Size-at.Bytes) / float64(at.Bytes-start.Bytes))
		text += fmt.Sprintf(", %d%%, %s left", 100*at.Bytes/at.Size, max(left.Round(time.Second), time.Second))
	} else if at.Rows == 0 && since >= time.Second {
		text += fmt.Sprintf(", %s so far", since.Round(time.Second))
	}
	return text
}
