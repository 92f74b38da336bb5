package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// plainReports are the survey's, as a person would write them, each with the column that adds up to a check.
var plainReports = []struct{ name, sql string }{
	{"production", `SELECT sum(weight_kg), sum(area_ha), sum(weight_kg) / sum(area_ha), campaign FROM delivery GROUP BY campaign ORDER BY campaign`},
	{"regions", `SELECT count(*), region, org FROM delivery LEFT JOIN cooperative AS c ON c.id = cooperative_id GROUP BY region, org ORDER BY region, org`},
}

// A reportReader asks for reports as a reviewer, who sees all the rows.
type reportReader struct {
	*rig
	token string
}

func (r reportReader) request(ctx context.Context, token, method, path, body string) (text []byte, took time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+r.address+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	asked := time.Now()
	response, err := r.client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(response.Body); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = refused(fmt.Sprintf("%s %s: %s %s", method, path, response.Status, text))
	}
	return text, time.Since(asked), err
}

// read times a report, and checks the total of its first measure.
func (r reportReader) read(ctx context.Context, name string, total int64) (time.Duration, error) {
	text, took, err := r.request(ctx, r.token, "GET", "/reports/"+name, "")
	if err != nil {
		return 0, err
	}
	var figures struct{ Totals []json.Number }
	if err := json.Unmarshal(text, &figures); err != nil || figures.Totals[0].String() != fmt.Sprint(total) {
		return 0, errors.Join(err, fmt.Errorf("report %s has the totals %v, and the table %d", name, figures.Totals, total))
	}
	return took, nil
}

// plain returns the best of two times of a query, and the sum of its first column.
func (r reportReader) plain(ctx context.Context, sql string) (took time.Duration, total int64, err error) {
	took = time.Hour
	for i := 0; i < 2 && err == nil; i++ {
		asked := time.Now()
		err = r.db.QueryRow(ctx, `WITH report(first) AS MATERIALIZED (`+sql+`) SELECT sum(first) FROM report`).Scan(&total)
		took = min(took, time.Since(asked))
	}
	return took, total, err
}

// reports times the survey's reports against their plain queries: at rest, just after each
// of some saves by form, and just after an upload of an organisation's whole season.
func (r *rig) reports(ctx context.Context) (line string, met bool, err error) {
	const added = `DELETE FROM delivery WHERE org = 'org00' AND farmer > '09'`
	if _, err := r.db.Exec(ctx, added); err != nil {
		return "", false, err
	}
	defer func() {
		_, cleaning := r.db.Exec(ctx, added)
		err = errors.Join(err, cleaning)
	}()
	var token []byte
	for _, args := range [][]string{{"add", "auditor", "--org", "audit", "--reviewer"}, {"token", "auditor"}} {
		if token, err = exec.CommandContext(ctx, r.program, slices.Concat([]string{"user"}, args, []string{"--db", r.url})...).Output(); err != nil {
			return "", false, fmt.Errorf("add a reviewer: %w", err)
		}
	}
	reader := reportReader{r, strings.TrimSpace(string(token))}
	plain, totals := make([]time.Duration, len(plainReports)), make([]int64, len(plainReports))
	for i, report := range plainReports {
		if plain[i], totals[i], err = reader.plain(ctx, report.sql); err != nil {
			return "", false, err
		}
	}
	started := time.Now()
	server, _, err := r.start("worker started", "serve", "--listen", r.address)
	if err != nil {
		return "", false, err
	}
	serving := time.Since(started)
	for i, report := range plainReports {
		if _, err := reader.read(ctx, report.name, totals[i]); err != nil {
			return "", false, err
		}
	}
	line, met = fmt.Sprintf("serves after %.1f s, has figures after %.0f s", serving.Seconds(), time.Since(started).Seconds()), true

	for _, moment := range []struct {
		name  string
		times int
		write func(context.Context, int) (weight, rows int64, err error)
	}{{"at rest", 9, func(context.Context, int) (_, _ int64, _ error) { return }}, {"after a form", 9, reader.addRow}, {"after an upload", 3, reader.addFile}} {
		took := make([][]time.Duration, len(plainReports))
		for n := range moment.times {
			weight, rows, err := moment.write(ctx, n)
			totals[0], totals[1] = totals[0]+weight, totals[1]+rows
			for i := 0; i < len(plainReports) && err == nil; i++ {
				took[i] = append(took[i], 0)
				took[i][n], err = reader.read(ctx, plainReports[i].name, totals[i])
			}
			if err != nil {
				return "", false, err
			}
		}
		line += "\n             " + moment.name + ":"
		for i, report := range plainReports {
			slices.Sort(took[i])
			median, worst := took[i][moment.times/2], slices.Max(took[i])
			line += fmt.Sprintf(" %s %d ms (worst %d), %.0f× its query's %.1f s;", report.name, median.Milliseconds(), worst.Milliseconds(), float64(plain[i])/float64(median), plain[i].Seconds())
			met = met && worst <= 200*time.Millisecond && 20*median <= plain[i]
		}
	}
	for _, file := range []string{"production.csv", "production.xlsx", "regions.csv", "regions.xlsx"} {
		if _, _, err := reader.request(ctx, reader.token, "GET", "/reports/"+file, ""); err != nil {
			return "", false, err
		}
	}
	peak, err := peakMB(server)
	return line + fmt.Sprintf("\n             the server's peak, with downloads: %.0f MB", peak), met && peak < 256, err
}

func (r reportReader) addRow(ctx context.Context, n int) (weight, rows int64, err error) {
	_, _, err = r.request(ctx, r.tokens[0], "POST", "/datasets/deliveries/rows", fmt.Sprintf(
		`{"values": {"farmer": "form%d", "campaign": %q, "cooperative": "SCOOP-00001", "area_ha": 1, "weight_kg": 900, "delivered_on": "2025-11-03"}}`, n, lastSeason))
	return 900, 1, err
}

func (r reportReader) addFile(ctx context.Context, n int) (weight, rows int64, err error) {
	file := []byte("farmer,campaign,cooperative,area_ha,weight_kg,delivered_on\n")
	for i := range r.farmers() {
		file = fmt.Appendf(file, "file%d-%d,%s,SCOOP-%05d,1.5,1200,2025-11-03\n", n, i, lastSeason, 1+i%7000)
	}
	s, err := r.send(ctx, 0, file, true)
	if err == nil {
		_, err = r.await(ctx, 0, s.ID, 10*time.Millisecond)
	}
	return int64(1200 * r.farmers()), int64(r.farmers()), err
}
