package migrate

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/spec"
)

var liveSeeds = flag.Int("live-seeds", 1, "how many random histories each test of a live source goes through")

// Each row of the forum has a tag that never changes, by which both sides are compared without their ids.
// The application also edits the topics tagged kept, which the source leaves alone, and contested, which it does not.
const forumSource = `
	CREATE TABLE members (id int AUTO_INCREMENT PRIMARY KEY, tag varchar(40) NOT NULL, email varchar(60) NOT NULL UNIQUE, nick text NOT NULL, pinned_id int);
	CREATE TABLE topics (
		id int AUTO_INCREMENT PRIMARY KEY, tag varchar(40) NOT NULL, member_id int NOT NULL, parent_id int, body text NOT NULL, extra json, version int NOT NULL DEFAULT 1,
		FOREIGN KEY (member_id) REFERENCES members (id) ON DELETE CASCADE, FOREIGN KEY (parent_id) REFERENCES topics (id) ON DELETE SET NULL);
	ALTER TABLE members ADD FOREIGN KEY (pinned_id) REFERENCES topics (id) ON DELETE SET NULL;
	CREATE TABLE notes (id varchar(40) PRIMARY KEY, subject_type varchar(10) NOT NULL, subject_id int NOT NULL, body text NOT NULL);
	CREATE TABLE labels (topic_id int, name varchar(20), PRIMARY KEY (topic_id, name), FOREIGN KEY (topic_id) REFERENCES topics (id) ON DELETE CASCADE);
	CREATE TABLE n (n int PRIMARY KEY);
	INSERT INTO n WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 200) SELECT n FROM c;
	INSERT INTO members SELECT n, concat('m', n), concat('m', n, '@example.org'), 'nick', NULL FROM n WHERE n <= 60;
	INSERT INTO topics SELECT n, concat(CASE WHEN n <= 5 THEN 'kept' WHEN n <= 10 THEN 'contested' ELSE 't' END, n), IF(n <= 10, 1, n % 60 + 1), NULL, 'body', '{"b": 1.50, "a": ["\\u00e9"]}', 1 FROM n;
	UPDATE topics SET parent_id = id + 7 WHERE id BETWEEN 20 AND 150 AND id % 3 = 0;
	UPDATE members SET pinned_id = id * 3 WHERE id BETWEEN 10 AND 30;
	INSERT INTO notes SELECT concat('n', n), IF(n % 2, 'Topic', 'Member'), n % 50 + 1, 'note' FROM n;
	INSERT INTO labels SELECT n % 100 + 1, concat('l', n) FROM n;
	DROP TABLE n`

const forumTarget = `
	CREATE TABLE members (id bigserial PRIMARY KEY, tag text NOT NULL, email text NOT NULL UNIQUE, nick text NOT NULL, pinned_id bigint);
	CREATE TABLE topics (
		id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tag text NOT NULL, member_id bigint NOT NULL REFERENCES members ON DELETE CASCADE,
		parent_id int REFERENCES topics ON DELETE CASCADE, body text NOT NULL, extra jsonb, version int);
	ALTER TABLE members ADD FOREIGN KEY (pinned_id) REFERENCES topics;
	CREATE TABLE notes (id text PRIMARY KEY, subject_type text NOT NULL, subject_id bigint NOT NULL, body text NOT NULL);
	CREATE TABLE labels (topic_id int REFERENCES topics, name text, PRIMARY KEY (topic_id, name));
	INSERT INTO members (tag, email, nick) VALUES ('ours', 'ours@example.org', 'ours'), ('m2', 'm2@example.org', 'as we have it')`

const forumPlan = `
streams:
  members: {select: "SELECT id, tag, email, nick FROM members", into: members, id: id, match: [email]}
  topics: {select: SELECT * FROM topics, into: topics, id: id, refs: {member_id: members, parent_id: topics}, changed: version}
  pins: {select: "SELECT id, pinned_id FROM members WHERE pinned_id IS NOT NULL", into: members, key: [id], on_missing: skip, refs: {id: members, pinned_id: topics}}
  notes: {select: SELECT * FROM notes, into: notes, id: id, refs: {subject_id: {by: subject_type, to: {Topic: topics, Member: members}}}}
  labels: {select: SELECT * FROM labels, into: labels, refs: {topic_id: topics}}`

// forumRows reads alike on both sides.
var forumRows = []string{
	`SELECT concat_ws(' ', m.tag, email, nick, t.tag) FROM members AS m LEFT JOIN topics AS t ON t.id = pinned_id`,
	`SELECT concat_ws(' ', t.tag, m.tag, p.tag, t.body) FROM topics AS t JOIN members AS m ON m.id = t.member_id LEFT JOIN topics AS p ON p.id = t.parent_id`,
	`SELECT concat_ws(' ', n.id, coalesce(t.tag, m.tag), n.body) FROM notes AS n
	 LEFT JOIN topics AS t ON subject_type = 'Topic' AND t.id = subject_id LEFT JOIN members AS m ON subject_type = 'Member' AND m.id = subject_id`,
	`SELECT concat_ws(' ', tag, name) FROM labels JOIN topics ON id = topic_id`,
}

// forumWrite returns one random transaction of the source's application.
func forumWrite(r *rand.Rand, n int) string {
	pick := fmt.Sprintf(`
		SET @m = (SELECT id FROM members WHERE id > 2 ORDER BY crc32(concat(id, ' %[1]d')) LIMIT 1), @m2 = (SELECT id FROM members WHERE id > 2 ORDER BY sha2(concat(id, %[1]d), 256) LIMIT 1),
		    @t = (SELECT id FROM topics WHERE id > 10 ORDER BY crc32(concat(id, ' %[1]d')) LIMIT 1), @t2 = (SELECT id FROM topics WHERE id > 10 ORDER BY sha2(concat(id, %[1]d), 256) LIMIT 1),
		    @n = (SELECT id FROM notes ORDER BY sha2(concat(id, %[1]d), 256) LIMIT 1), @new = 'x%[2]d';
		SET @e = (SELECT email FROM members WHERE id = @m), @e2 = (SELECT email FROM members WHERE id = @m2);`, r.Int32(), n)
	const newMember, newTopic = `INSERT INTO members (tag, email, nick) VALUES (@new, `, `INSERT INTO topics (tag, member_id, parent_id, body) VALUES (@new, `
	writes := []string{
		newMember + `@new, 'new'); SET @m = last_insert_id();` + newTopic + `@m, @t, 'first'); UPDATE members SET pinned_id = last_insert_id() WHERE id = @m`,
		newTopic + `@m, @t, 'reply')`,
		newTopic + `2, NULL, 'adopts'); UPDATE topics SET parent_id = last_insert_id(), version = version + 1 WHERE id = @t`,
		`UPDATE members SET nick = @new WHERE id = @m`,
		`UPDATE members SET pinned_id = IF(pinned_id IS NULL, @t, NULL) WHERE id = @m`,
		`UPDATE members SET email = @new WHERE id = @m; UPDATE members SET email = IF(id = @m2, @e, email) WHERE id = @m2; UPDATE members SET email = @e2 WHERE id = @m`,
		`UPDATE members SET email = @new WHERE id = @m;` + newMember + `@e, 'takes the address')`,
		`UPDATE members SET email = @new WHERE id = @m;` + newMember + `@e, 'takes over');
		 UPDATE topics SET member_id = last_insert_id(), version = version + 1 WHERE member_id = @m; DELETE FROM members WHERE id = @m`,
		`UPDATE topics SET body = @new, member_id = @m, extra = json_object('z', 1e2, 'k', @new), version = version + 1 WHERE id = @t`,
		`UPDATE topics SET body = @new, version = version + 1 WHERE tag LIKE 'contested%'`,
		`DELETE FROM topics WHERE id = @t`,
		newMember + `@new, 'new'); DELETE FROM members WHERE id = @m`,
		`INSERT INTO notes VALUES (@new, 'Topic', @t, 'new')`,
		`UPDATE notes SET subject_type = 'Member', subject_id = @m, body = @new WHERE id = @n`,
		`DELETE FROM notes WHERE id = @n`,
		`INSERT INTO labels VALUES (@t, @new); DELETE FROM labels WHERE topic_id = @t2`,
	}
	return pick + "START TRANSACTION;" + writes[r.IntN(len(writes))] + `;
		DELETE FROM notes WHERE IF(subject_type = 'Topic', subject_id NOT IN (SELECT id FROM topics), subject_id NOT IN (SELECT id FROM members));
		COMMIT`
}

// A liveForum has both applications at work.
type liveForum struct {
	pair
	job     liveJob
	allowed atomic.Int64      // how many more writes the source gets, which bounds them on a slow machine
	ours    [4][]string       // what the target's application has added, as forumRows gives it
	edits   map[string]string // the bodies that it has given to kept topics, by tag
}

// writeSource and writeTarget go on until ctx ends.
func (l *liveForum) writeSource(ctx context.Context, r *rand.Rand) {
	for n := 0; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if l.allowed.Load() <= 0 {
			continue
		}
		n++
		if err := l.source.Server.Exec(l.Context(), l.source.Name, forumWrite(r, n)); err != nil {
			l.Errorf("the source's write failed: %v", err)
		}
		l.allowed.Add(-1)
	}
}

func (l *liveForum) writeTarget(ctx context.Context, r *rand.Rand) {
	for n := 0; ctx.Err() == nil; n++ {
		time.Sleep(10 * time.Millisecond)
		tag, topic := fmt.Sprint("ours", n), fmt.Sprint([]string{"kept", "contested"}[n%2], n%2*5+r.IntN(5)+1)
		edited, err := l.target.Pool.Exec(l.Context(), `UPDATE topics SET body = $1 WHERE tag = $2`, tag, topic)
		if err == nil && edited.RowsAffected() > 0 && n%2 == 0 {
			l.edits[topic] = tag
		}
		if err == nil && l.job.Plan != "" {
			_, err = l.target.Pool.Exec(l.Context(), `
				WITH m AS (INSERT INTO members (tag, email, nick) VALUES ($1, $1, 'ours') RETURNING id),
				     t AS (INSERT INTO topics (tag, member_id, body) SELECT $1, id, 'ours' FROM m RETURNING id)
				INSERT INTO notes SELECT $1, 'Topic', id, 'ours' FROM t`, tag)
			for i := range 3 {
				l.ours[i] = append(l.ours[i], tag+" "+tag+" ours")
			}
		}
		if err != nil && (l.job.Plan != "" || session.State(err) != "42P01") { // a copy has no tables at first
			l.Errorf("the application's write failed: %v", err)
		}
	}
}

// A liveJob is a run in a process of its own, which kills itself after so many reports of its progress in writing.
type liveJob struct {
	Source, Target, Plan string
	CatchUp              bool
	Reports              int
	Delay                time.Duration
}

func (j liveJob) options() (o Options, err error) {
	o = Options{CatchUp: j.CatchUp, Prefer: PreferSource, Options: spec.Options{BatchRows: 40, Connections: 2, MaxDelete: new(int64(10_000))}}
	if j.Plan != "" {
		o.Plan, err = plan.Read(j.Plan)
	}
	return o, err
}

func TestLiveChildProcess(t *testing.T) {
	var job liveJob
	if json.Unmarshal([]byte(os.Getenv("PGPOUR_TEST_LIVE")), &job) != nil {
		t.Skip("not a child process")
	}
	o, err := job.options()
	if err != nil {
		t.Fatal(err)
	}
	pool, err := pgxpool.New(t.Context(), job.Target+"&application_name=child")
	if err != nil {
		t.Fatal(err)
	}
	o.Progress = func(at spec.Progress) {
		if at.Phase != spec.Loading && at.Phase != "deleting" {
			return
		}
		if job.Reports--; job.Reports == 0 {
			self, _ := os.FindProcess(os.Getpid())
			time.AfterFunc(job.Delay, func() { _ = self.Kill() })
		}
	}
	if _, err = Run(t.Context(), session.OnPool(pool), job.Source, o); err != nil {
		t.Fatal(err)
	}
}

// runChild lets the source move on, and reports whether the run was killed.
func (l *liveForum) runChild(r *rand.Rand, catchUp bool, reports int) (killed bool) {
	for l.allowed.Store(25); l.allowed.Load() > 10; {
		time.Sleep(time.Millisecond)
	}
	l.job.CatchUp, l.job.Reports, l.job.Delay = catchUp, reports, time.Duration(r.IntN(8000))*time.Microsecond
	job, _ := json.Marshal(l.job)
	child := exec.Command(os.Args[0], "-test.run=^TestLiveChildProcess$")
	child.Env = append(os.Environ(), "PGPOUR_TEST_LIVE="+string(job))
	output, err := child.CombinedOutput()
	// A run that was killed only after its last commit has finished the migration.
	if strings.Contains(string(output), "---") && (catchUp || !strings.Contains(string(output), "add --catch-up")) {
		l.Errorf("%+v: %s", l.job, output)
	}
	for l.target.Rows(l, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'child' AND datname = current_database()`)[0] != "0" {
		time.Sleep(5 * time.Millisecond)
	}
	return err != nil
}

// wantModel compares the target with the source's rows and what its own application has done.
func (l *liveForum) wantModel() {
	source, err := query.Open(l.Context(), l.source.URL)
	if err != nil {
		l.Fatal(err)
	}
	defer source.Close()
	if l.job.Plan != "" {
		l.ours[0] = append(l.ours[0], "ours ours@example.org ours")
	}
	for i, sql := range forumRows {
		rows, err := source.Texts(l.Context(), "model", sql)
		if err != nil {
			l.Fatal(err)
		}
		want := l.ours[i]
		for _, row := range rows {
			text := row[0]
			if tag, _, _ := strings.Cut(text, " "); i == 1 && l.edits[tag] != "" {
				text = strings.Replace(text, "body", l.edits[tag], 1)
			} else if i == 0 && tag == "m2" && l.job.Plan != "" {
				text = strings.Replace(text, "nick", "as we have it", 1)
			}
			want = append(want, text)
		}
		got := l.target.Rows(l, sql)
		if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			lacks := func(rows, others []string) []string {
				return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return slices.Contains(others, row) })
			}
			l.Errorf("%s\nhas %d rows for %d; it lacks %q, and should not have %q", sql, len(got), len(want), lacks(want, got), lacks(got, want))
		}
	}
}

func TestKilledRunsUnderRandomWritesEndWithTheModelsTarget(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2 * *liveSeeds) {
		merges := seed%2 == 0
		t.Run(fmt.Sprint("seed ", seed, map[bool]string{true: " merge", false: " copy"}[merges]), func(t *testing.T) {
			l := &liveForum{pair: newPair(t, forumSource, map[bool]string{true: forumTarget}[merges]), edits: map[string]string{}}
			if l.job = (liveJob{Source: l.source.URL, Target: l.target.URL}); merges {
				l.job.Plan = l.plan(forumPlan).File
			}
			ctx, freeze := context.WithCancel(t.Context())
			var writers sync.WaitGroup
			writers.Go(func() { l.writeSource(ctx, rand.New(rand.NewPCG(seed, 1))) })
			writers.Go(func() { l.writeTarget(ctx, rand.New(rand.NewPCG(seed, 2))) })
			r, kills := rand.New(rand.NewPCG(seed, 3)), 0
			for run := range 7 {
				reports := 1 + r.IntN([]int{12, 5}[min(run, 1)])
				if run == 2 || run == 5 {
					reports = 0
				}
				if l.runChild(r, run > 2, reports) {
					kills++
				}
			}
			freeze()
			if writers.Wait(); kills < 3 {
				t.Errorf("only %d runs were killed", kills)
			}
			l.source.Exec(t, `UPDATE topics SET body = 'last word', version = version + 1 WHERE tag LIKE 'contested%'`)
			l.job.CatchUp = true
			o, _ := l.job.options()
			o.Verify = seed%4 > 0 && seed%4 < 3 // which does not rely on changed
			l.migrate(o)
			l.wantModel()
			o.Prefer, o.Verify = "", true
			l.migrate(o, map[bool]string{true: "members; topics; pins; notes; labels", false: "labels; members; notes; topics"}[merges])
		})
	}
}
