package portal

import (
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

func TestWhoeverOvertookAPreviewThroughThePortalIsNamed(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k text, v int, PRIMARY KEY (org, k))`, `datasets:
  t: {into: t, owner: org, key: [org, k], delete: true, delete_missing: true}
  other: {into: t, owner: org, key: [org, k]}`)
	const rows = "/api/v1/datasets/t/rows"
	amina, ali, awa, south := s.member("amina", "north"), s.user("ali", "north"), s.user("awa", "north"), s.user("bruno", "south")
	a, b := amina.add(rows, `{"values": {"k": "a", "v": 1}}`), amina.add(rows, `{"values": {"k": "b", "v": 2}}`)
	id := amina.preview("k,v\na,1\nb,20\n")
	ali.put(rows, a, `{"k": "a", "v": 10}`)
	ali.remove(rows, b)
	awa.await(awa.sendTo("other", "?confirm=true", "k,v\nc,3\n"), submission.Done)
	south.deliver("k,v\na,10\n")
	want(t, "what happened", lines(amina.confirm(id, submission.Ready).Overtaken.Rows, "k", "v"),
		[]string{"insert c=3 awa north", "update a=1 a=10 ali north", "delete b=2 ali north"})
	page := amina.get("/uploads/" + id).body
	wantIn(t, page, "Changed by ali", "Deleted by ali", "Added by awa")
	wantNotIn(t, page, `href="/uploads/"`)
}

func TestNoChangeIsMadeUpForRowsOfOneRecordOrThatWerePassedOver(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k text, m text, v int, PRIMARY KEY (org, k, m)); INSERT INTO t VALUES ('north', 'a', 'jan', 1), ('north', 'a', 'feb', 2)`, `datasets:
  wide: {into: t, owner: org, key: [org, k, m], unpivot: "m,v=jan..feb"}
  newer: {into: t, owner: org, key: [org, k, m], newer: v}`)
	amina := s.user("amina", "north")
	id := amina.preview("k,jan,feb\na,5,2\n")
	s.db.Exec(t, `UPDATE t SET v = 9 WHERE m = 'feb'`)
	want(t, "in a wide file", lines(amina.confirm(id, submission.Ready).Overtaken.Rows, "m", "v"), []string{"update feb=2 feb=9"})

	id = amina.await(amina.sendTo("newer", "", "k,m,v\na,jan,5\na,feb,4\n"), submission.Ready).ID
	s.db.Exec(t, `UPDATE t SET v = 3`)
	overtaken := amina.confirm(id, submission.Ready).Overtaken
	want(t, "with a stale row", lines(overtaken.Rows, "m", "v"), []string{"update jan=1 jan=3"})
	want(t, "there are more", overtaken.More, true)
}
