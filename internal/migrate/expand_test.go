package migrate

import (
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/spec"
)

func TestAStreamExplodesAndUnpivotsBeforeItsIDsAreTranslated(t *testing.T) {
	p := newPair(t, `
		CREATE TABLE person (id int PRIMARY KEY, name text, friends json, roles set('a','b'), home text, work text);
		INSERT INTO person VALUES (1, 'Ann', '[2, 3]', 'a,b', 'h1', NULL), (2, 'Bob', '[]', '', 'h2', 'w2'), (3, 'Cy', '[1, 9, 2]', 'b', '', NULL)`, `
		CREATE TABLE person (id serial PRIMARY KEY, name text); INSERT INTO person (name) VALUES ('ours');
		CREATE TABLE friend (person int REFERENCES person, friend int REFERENCES person, PRIMARY KEY (person, friend));
		CREATE TABLE role (person int REFERENCES person, role text);
		CREATE TABLE phone (person int REFERENCES person, kind text, number text)`)
	const yaml = `
streams:
  people: {select: "SELECT id, name FROM person ORDER BY id", into: person, id: id}
  roles: {select: "SELECT id AS person, roles AS role FROM person ORDER BY id", into: role, explode: role, refs: {person: people}}
  phones: {select: "SELECT id AS person, home, work FROM person ORDER BY id", into: phone, unpivot: "kind,number=home,work", refs: {person: people}}
  friends: {select: "SELECT id AS person, friends AS friend FROM person ORDER BY id", into: friend, explode: friend, refs: {person: people, friend: people}}
`
	opts := Options{Plan: p.plan(yaml), Options: spec.Options{BatchRows: 1}}
	p.wantFailure(opts, "friends:3", `no row with id "9"`, "element 2")
	p.target.WantRows(t, `SELECT * FROM friend ORDER BY 1, 2`, "2|3", "2|4")

	opts.Rejects, opts.Verify = p.file("bad.jsonl"), true
	p.migrate(opts, "people 3 resumed", "roles 3 resumed", "phones 3 resumed", "friends 2 resumed 2 inserted 1 rejected")
	p.target.WantRows(t, `SELECT * FROM friend ORDER BY 1, 2`, "2|3", "2|4", "4|2", "4|3")
	p.target.WantRows(t, `SELECT * FROM role ORDER BY 1, 2`, "2|a", "2|b", "4|b")
	p.target.WantRows(t, `SELECT * FROM phone ORDER BY 1, 2`, "2|home|h1", "3|home|h2", "3|work|w2")
	wantParts(t, readFile(t, opts.Rejects), `"friend":["old id 9"]`)

	p.wantFailure(Options{Plan: p.plan(strings.Replace(yaml, "explode: role", "explode: role, id: person", 1))}, "id and match speak of a source row")
}
