package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// A fleet is the processes that serve a crowd.
type fleet struct {
	*rig
	server  *exec.Cmd
	peak    float64              // of any server so far, in MB
	workers map[string]*exec.Cmd // by id
}

// crowd sends all uploads at once. Half-way it kills the victim, if that is
// "server", which is then started again, or "worker", which is one of three.
func (r *rig) crowd(ctx context.Context, victim string) (string, bool, error) {
	f := &fleet{rig: r, workers: map[string]*exec.Cmd{}}
	if err := f.launch(victim == "worker"); err != nil {
		return "", false, err
	}
	files, weight := make([][]byte, r.uploads), int64(0)
	for i := range files {
		file, kg := harvest(1+i/r.orgs*r.rows, r.rows) // organisations number their farmers alike
		files[i], weight = file, weight+kg
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	group, waiting := errgroup.WithContext(ctx)
	started, took := time.Now(), make([][]time.Duration, r.uploads)
	var received sync.WaitGroup
	for i, file := range files {
		received.Add(1)
		group.Go(func() error {
			s, err := r.send(waiting, i%r.orgs, file, true)
			received.Done()
			if err == nil {
				took[i], err = r.await(waiting, i%r.orgs, s.ID, time.Second/2)
			}
			return err
		})
	}
	var takeover time.Duration
	if victim != "crowd" {
		group.Go(func() (err error) {
			received.Wait()
			takeover, err = f.strike(waiting)
			return err
		})
	}
	if err := errors.Join(group.Wait(), f.notePeak()); err != nil {
		return "", false, err
	}
	all := slices.Concat(took...)
	p95 := percentile(all, 95)
	line := fmt.Sprintf("%d uploads of %d rows in %.1f s; server %.0f MB (target: under 512); p95 of %d status requests %.0f ms (under 200)",
		r.uploads, r.rows, time.Since(started).Seconds(), f.peak, len(all), p95.Seconds()*1000)
	if takeover > 0 {
		line += fmt.Sprintf("; taken over in %.0f s (under 60)", takeover.Seconds())
	}
	return line, f.peak < 512 && p95 < 200*time.Millisecond && takeover < time.Minute, r.verify(ctx, int64(r.uploads*r.rows), weight)
}

func (f *fleet) launch(apart bool) (err error) {
	if !apart {
		return f.add("serve", "--listen", f.address)
	}
	f.server, _, err = f.start("portal listening", "serve", "--listen", f.address, "--jobs", "0")
	for i := 0; i < 3 && err == nil; i++ {
		err = f.add("worker")
	}
	return err
}

func (f *fleet) add(args ...string) error {
	p, line, err := f.start("worker started", args...)
	if err != nil {
		return err
	}
	var logged struct{ Worker string }
	err = json.Unmarshal([]byte(line), &logged)
	if args[0] == "serve" {
		f.server = p
	}
	f.workers[logged.Worker] = p
	return err
}

func (f *fleet) notePeak() error {
	peak, err := peakMB(f.server)
	f.peak = max(f.peak, peak)
	return err
}

// strike kills a process that has a job once half of the uploads are done, and
// returns how long it is until no job is left to it.
func (f *fleet) strike(ctx context.Context) (time.Duration, error) {
	var id string
	err := f.until(ctx, `
		SELECT done >= total / 2 AND worker IS NOT NULL OR done = total, coalesce(worker, '')
		FROM (SELECT count(*) FILTER (WHERE state = 'done') AS done, count(*) AS total FROM pgpour_portal.upload) AS u,
			(SELECT max(attempted_by[cardinality(attempted_by)]) AS worker FROM pgpour_portal.river_job WHERE state = 'running') AS j`, &id)
	if err = errors.Join(err, f.notePeak()); err != nil {
		return 0, err
	} else if id == "" {
		return 0, errors.New("all was done before a process could be killed")
	}
	kill(f.workers[id])
	killed := time.Now()
	if f.workers[id] == f.server {
		if err := f.launch(false); err != nil {
			return 0, err
		}
	}
	err = f.until(ctx, `SELECT count(*) = 0, '' FROM pgpour_portal.river_job WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] = '`+id+`'`, new(string))
	return time.Since(killed), err
}

// until repeats a query until its first column is true.
func (f *fleet) until(ctx context.Context, sql string, second *string) (err error) {
	for reached := false; err == nil && !reached; {
		time.Sleep(25 * time.Millisecond)
		err = f.db.QueryRow(ctx, sql).Scan(&reached, second)
	}
	return err
}
