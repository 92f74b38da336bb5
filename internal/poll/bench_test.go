package poll

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

// BenchmarkDistantPage compares a page of 50 with 50 upserts, 50 ms from the
// database. A page's cost is what it adds to a run.
func BenchmarkDistantPage(b *testing.B) {
	const pages, size = 10, 50
	for _, c := range []struct {
		name         string
		until        Stop
		added, every int // new pages, and how often a stored item has changed
		api          time.Duration
	}{
		{name: "new", until: Known, added: pages},
		{name: "changed", until: End, every: 2},
		{name: "slow-api/known", until: Known, added: pages, api: 200 * time.Millisecond},
		{name: "slow-api/end", until: End, added: pages, api: 200 * time.Millisecond},
	} {
		b.Run(c.name, func(b *testing.B) {
			proxy, l := pgtest.NewProxy(b, pgtest.New(b, table+`CREATE TABLE byrow (LIKE t INCLUDING ALL)`)), newList(b, size, (1+pages-c.added)*size)
			o := l.options()
			o.Until = c.until
			p, _ := New(o)
			defer p.Close()
			run := func(ids []int) (seconds, trips float64) {
				l.ids, trips = ids, float64(proxy.RoundTrips())
				res, err := p.Run(b.Context(), session.OnPool(proxy.DB.Pool))
				if err != nil {
					b.Fatal(err)
				}
				return res.Seconds, float64(proxy.RoundTrips()) - trips
			}
			run(l.ids)
			proxy.SetDelay(50 * time.Millisecond)
			l.before = func(*http.Request) bool { time.Sleep(c.api); return true }

			for b.Loop() {
				stored := l.ids
				idle, idleTrips := run(stored[:size])
				l.add(c.added * size)
				all := append(l.ids, stored[size:(1+pages-c.added)*size]...)
				for i := size; c.every > 0 && i < len(all); i += c.every {
					l.versions[all[i]]++
				}
				busy, busyTrips := run(all)
				page := (busy - idle) / pages
				b.ReportMetric(page*1000, "ms/page")
				b.ReportMetric((busyTrips-idleTrips)/pages, "trips/page")
				b.ReportMetric(idleTrips, "trips/idle-run")
				if c.api == 0 {
					b.ReportMetric(rowByRow(b, proxy.DB, size).Seconds()/page, "times-faster")
				}
			}
		})
	}
}

// rowByRow returns how long n upserts take, at one round trip each.
func rowByRow(b *testing.B, db *pgtest.DB, n int) time.Duration {
	started := time.Now()
	for id := range n {
		db.Exec(b, fmt.Sprintf(`INSERT INTO byrow VALUES (%d, 1) ON CONFLICT (id) DO UPDATE SET v = excluded.v`, id))
	}
	return time.Since(started)
}

// BenchmarkForEach reads 2,000 lists from an API that takes 50 ms. One after another, the requests alone take 100 s.
func BenchmarkForEach(b *testing.B) {
	const lists, delay = 2000, 50 * time.Millisecond
	k := newTracker(b, lists, 2)
	k.delay = delay
	for b.Loop() {
		k.Exec(b, `TRUNCATE comment`)
		res, err := k.run(b.Context(), k.mirroring())
		if err != nil || res.Inserted != 2*lists {
			b.Fatal(res.Counts, err)
		}
		b.ReportMetric((lists*delay).Seconds()/res.Seconds, "times-faster")
	}
}
