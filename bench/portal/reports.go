package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A timedReport is one of the survey's. Its plain query is as a person would write it, with the first measure first.
type timedReport struct {
	name, measure, plainSQL string

	plain time.Duration
	rest  int64 // the measure's total over the rows that the scenario leaves alone
}

// A reportRun has a member write, and a reviewer read the figures of all organisations.
type reportRun struct {
	*rig
	member, reviewer *person
	token            string // the reviewer's
	reports          []*timedReport
}

// ownRows are those that the member writes.
const ownRows = `delivery WHERE org = 'org00' AND campaign = '` + lastSeason + `'`

// reports times the survey's reports against their plain queries: at rest, just after each of some
// saves by form, and just after an upload of an organisation's whole season. It checks each total.
func (r *rig) reports(ctx context.Context) (line string, met bool, err error) {
	run := &reportRun{rig: r, reports: []*timedReport{
		{name: "production", measure: "sum(weight_kg)", plainSQL: `
			SELECT sum(weight_kg), sum(area_ha), sum(weight_kg) / sum(area_ha), campaign FROM delivery GROUP BY campaign ORDER BY campaign`},
		{name: "regions", measure: "count(*)", plainSQL: `
			SELECT count(*), region, org FROM delivery LEFT JOIN cooperative AS c ON c.id = cooperative_id GROUP BY region, org ORDER BY region, org`},
	}}
	defer func() {
		_, cleaning := r.db.Exec(context.WithoutCancel(ctx), `DELETE FROM `+ownRows+` AND farmer > '09'`)
		err = errors.Join(err, cleaning)
	}()
	if err := run.timePlainQueries(ctx); err != nil {
		return "", false, err
	}
	started := time.Now()
	server, _, err := r.start("worker started", "serve", "--listen", r.address)
	if err == nil {
		err = errors.Join(run.signIn(ctx), r.awaitSummaries(ctx))
	}
	if err != nil {
		return "", false, err
	}
	line, met = fmt.Sprintf("the summaries are first made in %.0f s", time.Since(started).Seconds()), true
	for _, moment := range []struct {
		name  string
		times int
		write func(context.Context) error
	}{
		{"at rest", 9, func(context.Context) error { return nil }}, {"after a form", 9, run.member.fillIn},
		{"after an upload", 3, run.upload("file", r.farmers())}, {"after an upload of as many rows as a whole season has", 1, run.upload("large", r.seasonRows)},
	} {
		figures, within, err := run.timeAfter(ctx, moment.times, moment.write)
		if err != nil {
			return "", false, fmt.Errorf("%s: %w", moment.name, err)
		}
		line, met = line+"\n             "+moment.name+figures, met && within
	}
	explored, errExplore := run.download(ctx)
	noticed, errOutsider := run.writeAsOutsider(ctx)
	peak, err := peakMB(server)
	line += fmt.Sprintf("\n             Explore reads the whole table in %.1f s; another program's write is counted after %.0f s; the server's peak, with downloads, is %.0f MB",
		explored.Seconds(), noticed.Seconds(), peak)
	return line, met && peak < 256, errors.Join(errExplore, errOutsider, err)
}

// timePlainQueries takes the better of two runs.
func (r *reportRun) timePlainQueries(ctx context.Context) error {
	for _, report := range r.reports {
		var took [2]time.Duration
		for i := range took {
			asked := time.Now()
			if err := r.db.QueryRow(ctx, `WITH report(first) AS MATERIALIZED (`+report.plainSQL+`) SELECT sum(first) FROM report`).Scan(&report.rest); err != nil {
				return err
			}
			took[i] = time.Since(asked)
		}
		report.plain = min(took[0], took[1])
		if err := r.db.QueryRow(ctx, `SELECT $1 - `+report.measure+` FROM `+ownRows, report.rest).Scan(&report.rest); err != nil {
			return err
		}
	}
	return nil
}

func (r *reportRun) signIn(ctx context.Context) (err error) {
	if r.member, err = r.newPerson(ctx, 0); err != nil {
		return err
	}
	if r.reviewer, err = r.newPerson(ctx, 1, "--reviewer"); err != nil {
		return err
	}
	token, err := exec.CommandContext(ctx, r.program, "user", "token", "agent1", "--db", r.url).Output()
	r.token = strings.TrimSpace(string(token))
	return err
}

// The ways to a report, each with how it writes the first total.
var reportWays = []struct {
	name, path string
	total      func(int64) string
}{
	{"API", "/api/v1/reports/", func(n int64) string { return fmt.Sprint(`"totals":[`, n) }},
	{"page", "/reports/", func(n int64) string { return "<td>" + humanize.Comma(n) + "</td>" }},
}

func (r *reportRun) read(ctx context.Context, path string) (text string, took time.Duration, err error) {
	asked := time.Now()
	text, err = r.reviewer.visit(ctx, path, nil, "Authorization", "Bearer "+r.token)
	return text, time.Since(asked), err
}

func (r *reportRun) total(ctx context.Context, report *timedReport) (total int64, err error) {
	err = r.db.QueryRow(ctx, `SELECT $1 + `+report.measure+` FROM `+ownRows, report.rest).Scan(&total)
	return total, err
}

// timeAfter reads each report in each way, just after each of some writes.
func (r *reportRun) timeAfter(ctx context.Context, times int, write func(context.Context) error) (line string, met bool, err error) {
	took, texts := map[string][]time.Duration{}, map[string]string{}
	for range times {
		if err := write(ctx); err != nil {
			return "", false, err
		}
		for _, report := range r.reports {
			for _, way := range reportWays {
				path := way.path + report.name
				text, one, err := r.read(ctx, path)
				if err != nil {
					return "", false, err
				}
				texts[path], took[path] = text, append(took[path], one)
			}
		}
		if err := r.check(ctx, texts); err != nil {
			return "", false, err
		}
	}
	met = true
	for _, report := range r.reports {
		line += fmt.Sprintf("\n               %s, whose query takes %.1f s:", report.name, report.plain.Seconds())
		for _, way := range reportWays {
			all := slices.Sorted(slices.Values(took[way.path+report.name]))
			median, slowest := all[times/2], all[times-1]
			line += fmt.Sprintf(" %s %d ms (%.0f×, slowest %d ms)", way.name, median.Milliseconds(), float64(report.plain)/float64(median), slowest.Milliseconds())
			met = met && slowest <= 200*time.Millisecond && 20*median <= report.plain
		}
	}
	return line, met, nil
}

// check wants the table's totals in the answers, which are by path, and none of them outdated.
func (r *reportRun) check(ctx context.Context, texts map[string]string) error {
	for _, report := range r.reports {
		total, err := r.total(ctx, report)
		if err != nil {
			return err
		}
		for _, way := range reportWays {
			text := strings.Join(strings.Fields(texts[way.path+report.name]), "")
			if !strings.Contains(text, way.total(total)) || strings.Contains(text, `"outdated":true`) {
				return fmt.Errorf("%s%s is outdated, or lacks the table's total, %d", way.path, report.name, total)
			}
		}
	}
	return nil
}

// upload returns a write that adds some farmers the first time, and then changes them all.
func (r *reportRun) upload(prefix string, farmers int) func(context.Context) error {
	return func(ctx context.Context) error {
		file := []byte("farmer,campaign,cooperative,area_ha,weight_kg,delivered_on\n")
		for i := range farmers {
			file = fmt.Appendf(file, "%s%d,%s,SCOOP-%05d,1.5,%d,2025-11-03\n", prefix, i, lastSeason, 1+i%7000, 100+r.member.random.IntN(20_000))
		}
		s, err := r.send(ctx, 0, file, true)
		if err == nil {
			_, err = r.await(ctx, 0, s.ID, 10*time.Millisecond)
		}
		return err
	}
}

// download fetches the reports' files, and then times one of Explore's with a row for each cooperative.
func (r *reportRun) download(ctx context.Context) (took time.Duration, err error) {
	for _, path := range []string{
		"/reports/production.csv", "/reports/production.xlsx", "/reports/regions.csv", "/reports/regions.xlsx",
		"/explore.xlsx?by=cooperative&measure=sum:weight_kg&measure=avg:area_ha",
	} {
		if _, took, err = r.read(ctx, path); err != nil {
			break
		}
	}
	return took, err
}

// writeAsOutsider returns how long it takes until the first report has a write that the portal was not told of.
func (r *reportRun) writeAsOutsider(ctx context.Context) (time.Duration, error) {
	_, err := r.db.Exec(ctx, `
		UPDATE pgpour_portal.summary SET scanned_at = scanned_at - interval '10 minutes'; -- as in a portal that has not just started
		UPDATE delivery SET weight_kg = weight_kg + 1 WHERE id IN (SELECT id FROM `+ownRows+` AND farmer = 'file0')`)
	if err != nil {
		return 0, err
	}
	written, api := time.Now(), reportWays[0]
	total, err := r.total(ctx, r.reports[0])
	for text := ""; err == nil && !strings.Contains(strings.Join(strings.Fields(text), ""), api.total(total)); time.Sleep(200 * time.Millisecond) {
		if text, _, err = r.read(ctx, api.path+r.reports[0].name); time.Since(written) > 5*time.Minute {
			err = errors.New("another program's write is never counted")
		}
	}
	return time.Since(written), err
}
