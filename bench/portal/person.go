package main

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// A person fills in the survey's form of a delivery, with the requests that a browser makes.
type person struct {
	*rig
	number, org int
	browser     *http.Client
	random      *rand.Rand

	saves []span
	added int
	// weights are the last that she saved, by farmer. No two people have the same farmers.
	weights map[string]int
}

// A span lasts from pressing Save until the page that says so has come.
type span struct{ from, to time.Time }

func (s span) took() time.Duration { return s.to.Sub(s.from) }

// newPerson adds an account, with more flags of user add, and signs in with it.
func (r *rig) newPerson(ctx context.Context, number int, flags ...string) (*person, error) {
	const password = "a long password"
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	p := &person{rig: r, number: number, org: number % r.orgs, weights: map[string]int{}, random: rand.New(rand.NewPCG(2, uint64(number)))}
	p.browser = &http.Client{Transport: r.client.Transport, Jar: jar}
	name := fmt.Sprint("agent", number)
	add := exec.CommandContext(ctx, r.program, "user", "add", name, "--org", orgName(p.org), "--password-stdin", "--db", r.url)
	add.Args = append(add.Args, flags...)
	add.Stdin = strings.NewReader(password)
	if out, err := add.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("add %s: %w: %s", name, err, out)
	}
	_, err = p.visit(ctx, "/signin?next=/password", url.Values{"name": {name}, "password": {password}})
	return p, err
}

// visit gets a page, or with a form posts that, and returns the page that it leads to.
func (p *person) visit(ctx context.Context, path string, form url.Values, headers ...string) (string, error) {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+p.address+path, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := p.browser.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s %s", method, path, response.Status, page)
	}
	return string(page), err
}

var (
	entryForm = regexp.MustCompile(`<form id="entry"[^>]* action="([^"]+)"`)
	textInput = regexp.MustCompile(`<input [^>]*name="([^"]+)"[^>]* value="([^"]*)"`)
)

// fillIn adds a farmer, or changes one of hers that is stored, in turns. Her draft is kept once on the way.
func (p *person) fillIn(ctx context.Context) error {
	address, farmer := "/datasets/deliveries/form?period="+lastSeason, fmt.Sprintf("%s%03d-%05d", typedFarmers, p.number, p.added)
	adds := (len(p.saves)+p.number)%2 == 0
	if !adds {
		colleagues := (p.people + p.orgs - 1) / p.orgs
		farmer = fmt.Sprintf("%08d", 1+p.random.IntN(p.farmers()/colleagues)*colleagues+p.number/p.orgs)
		id, err := p.idOf(ctx, farmer)
		if err != nil {
			return err
		}
		address += "&row=" + id
	}
	page, err := p.visit(ctx, address, nil)
	if err != nil {
		return err
	}
	form, action := url.Values{"campaign": {lastSeason}}, html.UnescapeString(entryForm.FindStringSubmatch(page)[1])
	for _, input := range textInput.FindAllStringSubmatch(page, -1) {
		form.Set(input[1], html.UnescapeString(input[2]))
	}
	weight := 100 + p.random.IntN(20_000)
	for name, value := range map[string]string{
		"farmer": farmer, "cooperative": fmt.Sprintf("SCOOP-%05d", 1+p.random.IntN(7000)), "area_ha": "2.5",
		"weight_kg": fmt.Sprint(weight), "delivered_on": "3 November 2025", "pgpour_do": "keep",
	} {
		form.Set(name, value)
	}
	if _, err := p.visit(ctx, action, form, "X-Requested-With", "portal"); err != nil {
		return err
	}
	form.Set("pgpour_do", "save")
	pressed := time.Now()
	if page, err = p.visit(ctx, action, form); err != nil {
		return err
	} else if !strings.Contains(page, `class="card receipt"`) {
		return fmt.Errorf("farmer %s was not saved:\n%s", farmer, page)
	}
	p.saves, p.weights[farmer] = append(p.saves, span{pressed, time.Now()}), weight
	if adds {
		p.added++
	}
	return nil
}

// idOf finds a farmer's row of the last season.
func (p *person) idOf(ctx context.Context, farmer string) (string, error) {
	text, err := p.visit(ctx, "/api/v1/datasets/deliveries/rows?period="+lastSeason+"&is.farmer="+farmer, nil, "Authorization", "Bearer "+p.tokens[p.org])
	var list struct{ Rows []struct{ ID string } }
	if err != nil || json.Unmarshal([]byte(text), &list) != nil || len(list.Rows) != 1 {
		return "", fmt.Errorf("find farmer %s: %.300s (%w)", farmer, text, err)
	}
	return list.Rows[0].ID, nil
}

// check returns an error unless the table has all that she saved.
func (p *person) check(ctx context.Context) error {
	var found int
	err := p.db.QueryRow(ctx, `
		SELECT count(*) FROM jsonb_each_text($3) JOIN delivery ON (org, farmer, campaign, weight_kg) = ($1, key, $2, value::int)`,
		orgName(p.org), lastSeason, p.weights).Scan(&found)
	if err == nil && found != len(p.weights) {
		return fmt.Errorf("the table has %d of the %d rows that person %d saved", found, len(p.weights), p.number)
	}
	return err
}
