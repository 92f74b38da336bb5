package portal

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// overlapping has each dataset's options. Its table has the same name.
var overlapping = map[string]string{
	"merged":         "owner: org, key: [org, k]",
	"summed":         "owner: org, key: [org, k], on_update: {v: old.v + new.v}, reload: true",
	"replaced":       "owner: org, key: [org, k], replace: true, max_delete: 99",
	"pruned":         "owner: org, key: [org, k], delete_missing: true, max_delete: 99",
	"keyless":        "owner: org, replace: true, max_delete: 99, reload: true",
	"shared":         "shared: true, key: [k], ignore: [org]",
	"shared_pruned":  "shared: true, key: [k], ignore: [org], delete_missing: true, max_delete: 99",
	"shared_keyless": "shared: true, ignore: [org], replace: true, max_delete: 99, reload: true",
}

// The server's own log of what was written is the judge, so a table needs no
// trigger for it. With one, loads take other paths.
func TestMembersWhoConfirmOverlappingUploadsWriteOnlyWhatTheirPreviewsShowed(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, "wal_level=logical")
	for seed, variant := range []string{"plain", "triggers"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			s := startOverlapping(t, server, variant)
			var members []user
			for i, org := range []string{"north", "north", "north", "south", "south"} {
				members = append(members, s.user(fmt.Sprint("member", i), org))
			}
			var shown sync.Map // by upload, the changes of the preview that was confirmed last
			overtaken := 0
			for round, name := range slices.Repeat(slices.Sorted(maps.Keys(overlapping)), 2) {
				var all sync.WaitGroup
				again := make([]int, len(members))
				for i, member := range members {
					all.Go(func() {
						again[i] = member.deliverAtRandom(rand.New(rand.NewPCG(uint64(seed), uint64(10*round+i))), name, &shown)
					})
				}
				all.Go(func() { s.writeAtRandom(rand.New(rand.NewPCG(uint64(seed), uint64(10*round+9))), name) })
				all.Wait()
				overtaken += slices.Max(again)
			}

			saved := s.loggedWrites(variant)
			for id, writes := range saved {
				preview, _ := shown.Load(id)
				want(t, "the writes of "+id, writes, preview.([]string))
			}
			s.db.WantRows(t, `SELECT count(*) FROM pgpour_portal.upload WHERE state = 'done'`, fmt.Sprint(len(saved)))
			if len(saved) < 2*len(overlapping) || overtaken < len(overlapping) {
				t.Errorf("only %d uploads were saved, and %d overtaken", len(saved), overtaken)
			}
		})
	}
}

func startOverlapping(t *testing.T, server *pgtest.Server, variant string) *site {
	sql, yaml := `
		CREATE TABLE outsider (); CREATE TABLE audit (op text);
		CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO audit SELECT TG_OP FROM merged LIMIT 1; new.at = clock_timestamp(); RETURN coalesce(new, old); END $$;`, "datasets:\n"
	for name, options := range overlapping {
		key := map[bool]string{true: "UNIQUE (k)", false: "UNIQUE (org, k)"}[strings.HasPrefix(name, "shared")]
		if strings.HasSuffix(name, "keyless") {
			key = "CHECK (true)"
		}
		sql += fmt.Sprintf(`CREATE TABLE %s (org text, k int, v int, at timestamptz, %s); ALTER TABLE %[1]s REPLICA IDENTITY FULL;`, name, key)
		if variant == "triggers" {
			sql += fmt.Sprintf(`CREATE TRIGGER audit BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION audit();`, name)
		}
		yaml += fmt.Sprintf("  %s: {into: %[1]s, %s}\n", name, options)
	}
	s := prepareOn(t, server.New(t, sql))
	must(0, s.open(yaml, func(o *Options) { o.Worker.Jobs = 3 }))
	s.db.Exec(t, `SELECT pg_create_logical_replication_slot($1, 'test_decoding')`, variant)
	t.Cleanup(func() { _, _ = s.db.Pool.Exec(context.Background(), `SELECT pg_drop_replication_slot($1)`, variant) })
	return s
}

// deliverAtRandom sends a file and confirms it, up to twice. It returns how often it was overtaken.
func (u user) deliverAtRandom(random *rand.Rand, dataset string, shown *sync.Map) (overtaken int) {
	file := "k,v\n"
	for _, k := range random.Perm(8)[:1+random.IntN(5)] {
		file += fmt.Sprintf("%d,%d\n", k, random.IntN(3))
	}
	id := u.sendTo(dataset, "", file)
	u.await(id, submission.Ready)
	for ; overtaken < 2; overtaken++ {
		preview, lines := u.changes(id), []string{}
		for _, c := range preview.Changes {
			line := c.Action
			for _, row := range []map[string]*string{c.Before, c.After} {
				if row != nil {
					line += " " + *row["k"] + "=" + *row["v"]
				}
			}
			lines = append(lines, line)
		}
		slices.Sort(lines)
		shown.Store(id, lines)
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		want(u.t, "confirming", u.act(id, "confirm", "preview", preview.Preview), 202)
		if u.settled(id).State == submission.Done {
			break
		}
	}
	return overtaken
}

// writeAtRandom writes as an application would, and is slow to commit.
func (s *site) writeAtRandom(random *rand.Rand, table string) {
	for range 4 {
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		write := []string{
			`UPDATE %s SET v = 7 WHERE ctid = (SELECT min(ctid) FROM %[1]s WHERE k = %d)`,
			`DELETE FROM %s WHERE ctid = (SELECT min(ctid) FROM %[1]s WHERE k = %d)`,
			`INSERT INTO %s VALUES ('north', %d, 8) ON CONFLICT DO NOTHING`,
		}[random.IntN(3)]
		s.db.Exec(s.t, fmt.Sprintf(write, table, random.IntN(8))+`; INSERT INTO outsider DEFAULT VALUES; SELECT pg_sleep(0.02)`)
	}
}

// loggedWrites returns, for each upload that is done, what its transaction wrote.
func (s *site) loggedWrites(slot string) map[string][]string {
	var (
		done  = regexp.MustCompile(`^table pgpour_portal.upload: UPDATE: id\[text\]:'(\w+)' org\[text\]:'(\w+)'.* state\[text\]:'done'`)
		write = regexp.MustCompile(`^table public\.(\w+): (\w+):`)
		row   = regexp.MustCompile(`(?:org\[text\]:'(\w+)' )?k\[integer\]:(\d+) v\[integer\]:(\d+)`)
	)
	saved := map[string][]string{}
	var id, org string
	var lines, owners []string
	for _, entry := range s.db.Rows(s.t, `SELECT data FROM pg_logical_slot_get_changes($1, NULL, NULL)`, slot) {
		upload, written := done.FindStringSubmatch(entry), write.FindStringSubmatch(entry)
		switch {
		case strings.HasPrefix(entry, "BEGIN"):
			id, lines, owners = "", []string{}, nil
		case upload != nil:
			id, org = upload[1], upload[2]
		case written != nil && written[1] == "outsider":
			lines = nil
		case written != nil && written[1] != "audit":
			line := strings.ToLower(written[2])
			for _, version := range row.FindAllStringSubmatch(entry, -1) {
				line += " " + version[2] + "=" + version[3]
				if !strings.HasPrefix(written[1], "shared") {
					owners = append(owners, version[1])
				}
			}
			lines = append(lines, line)
		case !strings.HasPrefix(entry, "COMMIT"):
		case id == "" && len(lines) > 0, id != "" && slices.ContainsFunc(owners, func(owner string) bool { return owner != org }):
			s.t.Errorf("%q were written for %q by upload %q", lines, owners, id)
		case id != "":
			slices.Sort(lines)
			saved[id] = lines
		}
	}
	return saved
}
