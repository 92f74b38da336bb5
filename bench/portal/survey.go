package main

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	example "github.com/pgpour/pgpour/examples/portal"
)

var (
	//go:embed survey.yaml
	surveyConfig string
	//go:embed survey.sql
	surveySchema string
	//go:embed seasons.sql
	seasonsSQL string
)

// lastSeason is the latest that the survey has rows of. It is open.
const lastSeason = "2025-2026"

// farmers returns how many each organisation has in a season. They are numbered from 00000001.
func (s size) farmers() int { return s.seasonRows / s.orgs }

// openSurvey is open for the reference survey, with the rows of all its seasons. It
// keeps those of an earlier run of the same size, so a scenario must delete what it adds.
func (r *rig) openSurvey(ctx context.Context) error {
	return r.openWith(ctx, surveyConfig, func() error {
		mark := fmt.Sprintf("%d seasons of %d organisations with %d farmers", r.seasons, r.orgs, r.farmers())
		var filled bool
		err := r.db.QueryRow(ctx, `SELECT obj_description(to_regclass('delivery'), 'pg_class') IS NOT DISTINCT FROM $1`, mark).Scan(&filled)
		if err != nil || filled {
			return err
		}
		fill := strings.NewReplacer(":seasons", strconv.Itoa(r.seasons), ":orgs", strconv.Itoa(r.orgs), ":farmers", strconv.Itoa(r.farmers())).Replace(seasonsSQL)
		const clean = `DROP TABLE IF EXISTS season, delivery, cooperative; DROP TYPE IF EXISTS season_rain;`
		for _, sql := range []string{clean + example.Schema + surveySchema + fill, `VACUUM (ANALYZE, FREEZE)`, `COMMENT ON TABLE delivery IS '` + mark + `'; CHECKPOINT`} {
			if _, err := r.db.Exec(ctx, sql); err != nil {
				return err
			}
		}
		return nil
	})
}

// surveySize times nothing. It says what the survey's other scenarios run on.
func (r *rig) surveySize(ctx context.Context) (line string, met bool, err error) {
	var rows int
	var size string
	err = r.db.QueryRow(ctx, `SELECT count(*), pg_size_pretty(pg_total_relation_size('delivery')) FROM delivery`).Scan(&rows, &size)
	return fmt.Sprintf("%d rows of %d organisations in %d seasons; %s with indexes", rows, r.orgs, r.seasons, size), rows == r.seasons*r.orgs*r.farmers(), err
}
