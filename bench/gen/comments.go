package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

type comment struct {
	ID          string `json:"id"`
	Subreddit   string `json:"subreddit"`
	Author      string `json:"author"`
	Body        string `json:"body"`
	CreatedUTC  string `json:"created_utc"`
	ParentID    string `json:"parent_id"`
	Permalink   string `json:"permalink"`
	Score       int    `json:"score"`
	RetrievedAt string `json:"retrieved_at"`
}

// comments writes two crawls of n rows. Of the second, half is new, a quarter is a
// later sighting, a fifth an earlier one, and a twentieth repeats a key of that same crawl.
func comments(n int) {
	base := time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)
	seen := func(day, i int) string {
		return base.AddDate(1, 0, day).Add(time.Duration(i) * time.Second).Format(time.RFC3339)
	}
	id := func(i int) string { return strconv.FormatInt(int64(i)*37+36_000_000_000, 36) }
	fresh := func(i, day int) comment {
		sub := words[200+rng.Intn(40)]
		return comment{
			id(i), sub, words[rng.Intn(len(words))] + strconv.Itoa(rng.Intn(100)), prose(),
			base.Add(time.Duration(i) * 7 * time.Second).Format(time.RFC3339),
			"t1_" + id(max(0, i-rng.Intn(500))),
			fmt.Sprintf("/r/%s/comments/%s/%s_%s/%s/", sub, id(i/80), words[i/80%9000], words[i/80%7001], id(i)),
			int(zipf.Uint64()%500) - 3, seen(day, i%80_000),
		}
	}
	first := make([]comment, n)
	for i := range first {
		first[i] = fresh(i, 10)
	}
	var second []comment
	for k, i := range rng.Perm(n)[:n*45/100] {
		c := first[i]
		c.Score += 1 + rng.Intn(50)
		c.RetrievedAt = seen(20, i%80_000)
		if k >= n/4 {
			c.RetrievedAt = seen(0, i%80_000)
		}
		second = append(second, c)
	}
	for i := range n / 2 {
		second = append(second, fresh(n+i, 20))
	}
	for _, i := range rng.Perm(len(second))[:n-len(second)] {
		c := second[i]
		c.Score += 1000
		c.RetrievedAt = seen(15+10*rng.Intn(2), i%80_000)
		second = append(second, c)
	}
	for i := range first { // a crawler's order: roughly by age
		j := i + rng.Intn(min(5000, n-i))
		first[i], first[j] = first[j], first[i]
	}
	rng.Shuffle(len(second), func(i, j int) { second[i], second[j] = second[j], second[i] })
	for name, cs := range map[string][]comment{"comments-1": first, "comments-2": second, "comments-small": first[:min(50, n)]} {
		write(name+".jsonl", func(w *bufio.Writer) {
			e := json.NewEncoder(w)
			e.SetEscapeHTML(false)
			for _, c := range cs {
				must(e.Encode(c))
			}
		})
		writeCSV(name+".csv", "id,subreddit,author,body,created_utc,parent_id,permalink,score,retrieved_at", len(cs), func(i int) []string {
			c := cs[i]
			return []string{c.ID, c.Subreddit, c.Author, c.Body, c.CreatedUTC, c.ParentID, c.Permalink, strconv.Itoa(c.Score), c.RetrievedAt}
		})
	}
}
