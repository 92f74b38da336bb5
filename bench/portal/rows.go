package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	rowsPath   = "/datasets/deliveries/rows"
	pageSize   = 50
	rowsTarget = 200 * time.Millisecond
)

// A reading is one kind of request for stored rows, and how many it must find at least and at most.
type reading struct {
	name        string
	query       func(turn int) string
	least, most int
}

func (s size) readings() []reading {
	full := min(pageSize, s.farmers())
	fixed := func(query string) func(int) string { return func(int) string { return query } }
	return []reading{
		{"first page", fixed(""), full, pageSize},
		{"a farmer", func(turn int) string { return fmt.Sprintf("q=%08d", 1+turn*7919%s.farmers()) }, 1, pageSize},
		{"a cooperative", func(turn int) string { return fmt.Sprintf("q=scoop-%05d", 1+turn%s.orgs+s.orgs*turn) }, 0, pageSize},
		{"no such number", func(turn int) string { return fmt.Sprint("q=", 90_000_000+turn) }, 0, 0},
		{"no such name", func(turn int) string { return "q=Kone" + string(rune('a'+turn%26)) }, 0, 0},
		{"a filter", fixed("from.weight_kg=20050"), 0, pageSize},
		{"by weight", fixed("sort=-weight_kg"), full, pageSize},
		{"by cooperative", fixed("sort=cooperative"), full, pageSize},
	}
}

// storedRows times requests for rows, one after another and from each organisation
// in turn: as pages and through the API, in one season and in all seasons at once.
func (r *rig) storedRows(ctx context.Context) (string, bool, error) {
	people, _, err := r.serveForms(ctx, r.orgs)
	if err == nil {
		err = errors.Join(r.awaitSummaries(ctx), r.awaitIdle(ctx))
	}
	if err != nil {
		return "", false, err
	}
	lines, met := []string{"median and p95 in ms of a season's page, its API, and the page of all seasons (target: p95 under 200, but for sorts of all seasons)"}, true
	twice := slices.Repeat(people, 2)
	for _, kind := range r.readings() {
		line := fmt.Sprintf("%-16s", kind.name)
		for _, way := range []struct {
			period string
			turns  []*person
			count  func(*person, context.Context, string) (int, error)
		}{{lastSeason, twice, (*person).rowsOnPage}, {lastSeason, twice, (*person).rowsByAPI}, {"", people, (*person).rowsOnPage}} {
			median, p95, err := timeTurns(way.turns, func(p *person, turn int) error {
				found, err := way.count(p, ctx, "period="+way.period+"&"+kind.query(turn))
				if err == nil && (found < kind.least || found > kind.most) {
					err = fmt.Errorf("%s has %d rows, want %d to %d", kind.query(turn), found, kind.least, kind.most)
				}
				return err
			})
			if err != nil {
				return "", false, err
			}
			sortsAll := way.period == "" && strings.HasPrefix(kind.query(0), "sort=")
			line, met = line+fmt.Sprintf("%8d%5d", median.Milliseconds(), p95.Milliseconds()), met && (p95 < rowsTarget || sortsAll)
		}
		lines = append(lines, line)
	}
	more, moreMet, err := r.otherPages(ctx, twice)
	return strings.Join(append(lines, more...), "\n             "), met && moreMet, err
}

var (
	nextLink = regexp.MustCompile(`rel="next" href="([^"]+)"`)
	rowLink  = regexp.MustCompile(`<th scope="row"><a href="([^"]+)"`)
)

// otherPages times the pages that a list leads to, and a form's search of parents.
func (r *rig) otherPages(ctx context.Context, people []*person) (lines []string, met bool, err error) {
	linked := func(from string, link *regexp.Regexp) func(*person) (string, error) {
		return func(p *person) (string, error) {
			page, err := p.visit(ctx, from, nil)
			found := link.FindStringSubmatch(page)
			if found == nil {
				return "", cmp.Or(err, fmt.Errorf("%s has no %s", from, link))
			}
			return html.UnescapeString(found[1]), nil
		}
	}
	met = true
	for _, other := range []struct {
		name, has string
		address   func(*person) (string, error)
	}{
		{"a late page", `rel="prev"`, linked(fmt.Sprintf("%s?from.farmer=%08d", rowsPath, r.farmers()-pageSize), nextLink)},
		{"a row's page", `id="trail"`, linked(rowsPath, rowLink)},
		{"parents by name", "SCOOP-", func(p *person) (string, error) {
			return fmt.Sprint("/datasets/deliveries/lists/cooperative?q=cooperative+", 1+p.number), nil
		}},
	} {
		addresses := map[*person]string{}
		for _, p := range people {
			if addresses[p], err = other.address(p); err != nil {
				return nil, false, err
			}
		}
		median, p95, err := timeTurns(people, func(p *person, _ int) error {
			page, err := p.visit(ctx, addresses[p], nil)
			if err == nil && !strings.Contains(page, other.has) {
				err = fmt.Errorf("%s lacks %s", addresses[p], other.has)
			}
			return err
		})
		if err != nil {
			return nil, false, err
		}
		lines, met = append(lines, fmt.Sprintf("%-16s%8d%5d", other.name, median.Milliseconds(), p95.Milliseconds())), met && p95 < rowsTarget
	}
	return lines, met, nil
}

// timeTurns has people act one after another.
func timeTurns(people []*person, act func(p *person, turn int) error) (median, p95 time.Duration, err error) {
	var took []time.Duration
	for turn, p := range people {
		started := time.Now()
		if err := act(p, turn); err != nil {
			return 0, 0, err
		}
		took = append(took, time.Since(started))
	}
	return percentile(took, 50), percentile(took, 95), nil
}

func (p *person) rowsOnPage(ctx context.Context, query string) (int, error) {
	page, err := p.visit(ctx, rowsPath+"?"+query, nil)
	return len(rowLink.FindAllString(page, -1)), err
}

func (p *person) rowsByAPI(ctx context.Context, query string) (int, error) {
	var page struct{ Rows []json.RawMessage }
	err := p.get(ctx, p.org, fmt.Sprint(rowsPath, "?limit=", pageSize, "&", query), &page)
	return len(page.Rows), err
}

// awaitIdle waits until the server has done what it does on starting.
func (r *rig) awaitIdle(ctx context.Context) (err error) {
	for idle := 0; err == nil && idle < 5; idle++ {
		var busy bool
		time.Sleep(100 * time.Millisecond)
		err = r.db.QueryRow(ctx, `SELECT count(*) > 1 FROM pg_stat_activity WHERE state = 'active' AND datname = current_database()`).Scan(&busy)
		if busy {
			idle = 0
		}
	}
	return err
}
