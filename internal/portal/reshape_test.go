package portal

import (
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
)

func TestADatasetUnpivotsAFileAndStillTakesItsTemplate(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE yield (org text, crop text, year int, kg int CHECK (kg >= 0), PRIMARY KEY (org, crop, year))`,
		"datasets:\n  yield: {into: yield, key: [org, crop, year], owner: org, unpivot: 'year,kg=2022..2024', where: \"status <> 'test'\", fields: {status: {}}}\n")
	north := s.member("amina", "north")
	id := north.send("", "Crop,Status,2022,2023,2024\nrice,ok,1,lots,3\nrice,test,?,,9\nyam,ok,,5,\nyam,ok,,6,7\n")
	summary := north.await(id, submission.Ready).Summary
	want(t, "the preview", summary.Counts, report.Counts{Read: 8, Inserted: 3, Skipped: 2, Rejected: 3})
	rejects := north.get("/api/v1/uploads/" + id + "/rejects").body
	wantIn(t, rejects, "2022,2023,2024", "rice,ok,,lots,", "yam,ok,,5,", "yam,ok,,6,\n", "whole number")
	north.act(id, "confirm", "without_rejects", "true")
	north.await(id, submission.Done)

	north.deliver("Crop,Status,Year,Kg\nrice,ok,2023,2\n")
	s.db.WantRows(t, `SELECT crop, year, kg FROM yield ORDER BY 1, 2`, "rice|2022|1", "rice|2023|2", "rice|2024|3", "yam|2024|7")
}

func TestADatasetExplodesAndKeepsOneOfARepeatedKey(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE tag (org text, item text, name text, n int, PRIMARY KEY (org, item, name))`,
		"datasets:\n  tag: {into: tag, key: [org, item, name], owner: org, explode: tags, distinct: last, map: {name: $.tags.name, n: $.tags.n},\n"+
			"    delete_missing: true, delete_within: [item], max_delete: 9}\n")
	north, south := s.member("amina", "north"), s.member("bea", "south")
	south.deliver(`{"item":"b","tags":[{"name":"z","n":0}]}`)
	north.deliver(`{"item":"a","tags":[{"name":"x","n":1},{"name":"x","n":2}]} {"item":"b","tags":[{"name":"y","n":3}]}`)
	north.deliver(`{"item":"b","tags":[]} {"item":"c","tags":[{"name":"y","n":4}]}`)
	s.db.WantRows(t, `SELECT * FROM tag ORDER BY 1, 2`, "north|a|x|2", "north|c|y|4", "south|b|z|0")
}
