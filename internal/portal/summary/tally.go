package summary

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/session"
)

// A tally is the server's count of the rows that committed transactions have written to a
// summary's tables. If it has grown by more than the portal's own writes, another program has
// written too. It lags by some seconds, which can delay that news but not make it up, provided
// that it is read before the snapshot with which it is compared.
type tally struct {
	Epoch string // changes when the count starts again, as it does at each ANALYZE
	Rows  int64
}

func (l *layout) tallySQL() string {
	tables := []string{"SELECT relid FROM " + membersSQL(l.source.Table)}
	for _, p := range parentsOf(l.dimensions) {
		if !p.written && !p.watched() {
			tables = append(tables, "SELECT relid FROM "+membersSQL(p.Table))
		}
	}
	return fmt.Sprintf(`
		SELECT concat_ws(' ', sum(pg_stat_get_analyze_count(relid) + pg_stat_get_autoanalyze_count(relid)),
				extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()), -- which a crash moves
				(SELECT extract(epoch FROM pg_stat_get_db_stat_reset_time(oid)) FROM pg_database WHERE datname = current_database())) AS epoch,
			sum(pg_stat_get_mod_since_analyze(relid))::bigint AS rows
		FROM (%s) AS counted`, strings.Join(tables, " UNION "))
}

// tallies returns one for each of some layouts, of which there must be one at least.
func tallies(ctx context.Context, pool session.Pool, layouts ...*layout) ([]tally, error) {
	var selects []string
	for i, l := range layouts {
		selects = append(selects, fmt.Sprintf("SELECT %d, * FROM (%s) AS tally", i, l.tallySQL()))
	}
	rows, _ := pool.Query(ctx, fmt.Sprintf(`SELECT epoch, rows FROM (%s) AS each(place) ORDER BY place`, strings.Join(selects, " UNION ALL ")))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[tally])
}

// notice marks those summaries as outdated whose tallies show another writer. The mark
// stays until the next scan, since the portal's next writes hide the excess while the tally lags.
func (s *Store) notice(ctx context.Context, layouts ...*layout) error {
	seen, err := tallies(ctx, s.pool, layouts...)
	if err != nil {
		return err
	}
	ids, epochs, rows := make([]string, len(seen)), make([]string, len(seen)), make([]int64, len(seen))
	for i, t := range seen {
		ids[i], epochs[i], rows[i] = layouts[i].id, t.Epoch, t.Rows
	}
	_, err = s.pool.Exec(ctx, `
		UPDATE pgpour_portal.summary SET outdated = true WHERE id IN (
			SELECT id FROM pgpour_portal.summary JOIN unnest($1::text[], $2::text[], $3::bigint[]) AS seen(id, epoch, rows) USING (id)
			WHERE scanned_at IS NOT NULL AND NOT outdated AND NOT too_large AND (epoch <> tally_epoch OR rows > tally_rows + (
				SELECT coalesce(sum(written), 0) FROM pgpour_portal.summary_delta AS own WHERE own.target = summary.target AND own.id <> ALL (absorbed)))
			FOR NO KEY UPDATE OF summary SKIP LOCKED)`, ids, epochs, rows)
	return err
}

// restedSQL is true if an outdated summary may be made anew. So a program that never
// stops writing has the table read for a tenth of the time at most.
const restedSQL = `(now() >= summary.scanned_at + 10 * summary.scan_took)`

// A reader waits for an outdated summary if making it last took less than quickScan.
const quickScan = time.Second
