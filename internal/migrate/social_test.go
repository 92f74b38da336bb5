package migrate

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

var members = flag.Int("members", 100, "the size of the social workload, whose reference size is 5000")

const socialFiles = "../../bench/baselines/social-"

// newSocial has a target that is scaled as the source is.
func newSocial(t *testing.T) (pair, Options) {
	scaled := strings.NewReplacer("300000", fmt.Sprint(*members*60), "30000", fmt.Sprint(*members*6))
	p := newPair(t, fmt.Sprintf("SET @members = %d;\n%s", *members, readFile(t, socialFiles+"mysql.sql")), scaled.Replace(readFile(t, socialFiles+"postgres.sql")))
	return p, Options{Plan: p.plan(readFile(t, socialFiles+"plan.yaml")), Options: spec.Options{BatchRows: *members * 10, Connections: 3}}
}

// wantSocial works out each comment's author and subject from its time, as the
// source's script does, with no regard to ids.
func (p pair) wantSocial() {
	p.Helper()
	n := *members
	p.target.WantRows(p, `
		SELECT (SELECT count(*) FROM users WHERE name <> 'live'), (SELECT count(*) FROM posts), (SELECT count(*) FROM comments WHERE body <> 'live')`,
		fmt.Sprintf("%d|%d|%d", 1000+n-min(n/100, 50), 36*n, 370*n))
	p.target.Exec(p, `
		CREATE FUNCTION crc32(text) RETURNS int8 LANGUAGE plpgsql IMMUTABLE AS $$
		DECLARE crc int8 := 4294967295;
		BEGIN
			FOR i IN 1..length($1) LOOP
				crc := crc # ascii(substr($1, i, 1));
				FOR bit IN 1..8 LOOP crc := (crc >> 1) # ((crc & 1) * 3988292384); END LOOP;
			END LOOP;
			RETURN crc # 4294967295;
		END $$`)
	p.target.WantRows(p, fmt.Sprintf(`
		SELECT c.commentable_type, count(*), count(DISTINCT n)
		FROM comments AS c
		CROSS JOIN LATERAL (SELECT extract(epoch FROM c.created_at - '2022-01-01')::int AS n) AS old
		JOIN users AS author ON author.id = c.user_id
		LEFT JOIN posts AS post ON c.commentable_type = 'Post' AND post.id = c.commentable_id
		JOIN users AS owner ON owner.id = coalesce(post.user_id, c.commentable_id)
		WHERE CASE WHEN n > 0 AND c.body <> 'live' THEN author.email = 'user' || crc32(n::text) %% %d + 1 || '@example.org' END
		  AND owner.email = 'user' || (n - 1) / CASE c.commentable_type WHEN 'Post' THEN 300 ELSE 10 END + 1 || '@example.org'
		  AND (c.commentable_type = 'User' OR post.created_at = timestamp '2021-01-01' + ((n - 1) / 10 + 1) * interval '1 minute')
		GROUP BY 1 ORDER BY 1`, n),
		fmt.Sprintf("Post|%[1]d|%[1]d", 300*n), fmt.Sprintf("User|%[1]d|%[1]d", 10*n))
}

// keepWriting plays the application until the function that it returns is called.
func (p pair) keepWriting() (stop func()) {
	ctx, cancel := context.WithCancel(p.Context())
	var writers sync.WaitGroup
	writes := 0
	writers.Go(func() {
		for ; ctx.Err() == nil; writes++ {
			_, err := p.target.Pool.Exec(p.Context(), `
				WITH u AS (INSERT INTO users (email, name, created_at) VALUES (gen_random_uuid(), 'live', now()) RETURNING id)
				INSERT INTO comments (user_id, commentable_type, commentable_id, body, created_at) SELECT id, 'User', id, 'live', now() FROM u`)
			if err != nil {
				p.Errorf("the application's write failed: %v", err)
				return
			}
			time.Sleep(200 * time.Microsecond)
		}
	})
	return func() {
		cancel()
		writers.Wait()
		p.target.WantRows(p, `SELECT count(*), count(*) > 0 FROM comments WHERE body = 'live'`, fmt.Sprint(writes, "|t"))
	}
}

func TestSocialMergesWhileTheApplicationWrites(t *testing.T) {
	p, opts := newSocial(t)
	opts.Verify = true
	stop := p.keepWriting()
	res := p.migrate(opts)
	stop()
	p.wantSocial()
	for _, table := range res.Tables {
		if v := table.Verification; v == nil || v.SourceRows != table.Inserted {
			t.Errorf("%s: %d inserted, and verified as %+v", table.Stream, table.Inserted, v)
		}
	}
}

func TestARoleThatOwnsNothingDrawsItsIDsBesideTheApplication(t *testing.T) {
	p, opts := newSocial(t)
	plain := p
	plain.target = p.target.Role(t, `
		GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO {role}; GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {role};
		GRANT CREATE ON DATABASE `+p.target.Name+` TO {role}`)
	stop := p.keepWriting()
	plain.migrate(opts)
	stop()
	p.wantSocial()
}

// TestChildProcess is the migration that TestAKilledMigration kills. It does
// so itself, once it has committed some rows of a stream.
func TestChildProcess(t *testing.T) {
	job := strings.Fields(os.Getenv("PGPOUR_TEST_MIGRATION"))
	if len(job) == 0 {
		t.Skip("not a child process")
	}
	plan, planErr := plan.Read(socialFiles + "plan.yaml")
	pool, err := pgxpool.New(t.Context(), job[1])
	if err = errors.Join(planErr, err); err != nil {
		t.Fatal(err)
	}
	var reports int
	_, err = Run(t.Context(), session.OnPool(pool), job[0], Options{Plan: plan, Options: spec.Options{BatchRows: *members / 2 * len(job[2]), Connections: 3, Progress: func(at spec.Progress) {
		if at.Stream == job[2] && at.Phase == spec.Loading {
			if reports++; reports == 2 {
				self, _ := os.FindProcess(os.Getpid())
				t.Log(self.Kill())
			}
		}
	}}})
	t.Fatalf("not killed: %v", err)
}

func TestAKilledMigrationResumesWithTheSameIDsAndIsNotRepeated(t *testing.T) {
	p, opts := newSocial(t)
	stop := p.keepWriting()
	var ranges []string
	for _, stream := range []string{"members", "posts", "post_comments", "post_comments"} {
		child := exec.Command(os.Args[0], "-test.run=^TestChildProcess$", fmt.Sprint("-members=", *members))
		child.Env = append(os.Environ(), fmt.Sprint("PGPOUR_TEST_MIGRATION=", p.source.URL, " ", p.target.URL, " ", stream))
		if output, _ := child.CombinedOutput(); strings.Contains(string(output), "---") || child.ProcessState.Success() {
			t.Fatalf("in %s: %s", stream, output)
		}
		// The server may still be committing what the child sent last.
		for p.target.Rows(t, `SELECT count(*) FROM pg_locks JOIN pg_database AS d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()`)[0] != "0" {
			time.Sleep(5 * time.Millisecond)
		}
		if ranges == nil {
			ranges = p.target.Rows(t, `SELECT * FROM pgpour.stream ORDER BY run`)
		}
	}
	if comments := p.migrate(opts).Tables[2]; comments.Resumed == 0 || comments.Inserted == 0 {
		t.Errorf("the comments were not resumed halfway: %+v", comments.Counts)
	}
	n := *members
	p.migrate(opts, fmt.Sprintf("members %d resumed; posts %d resumed; post_comments %d resumed; profile_comments %d resumed", n, 30*n, 300*n, 10*n))
	stop()
	p.wantSocial()
	p.target.WantRows(t, `SELECT * FROM pgpour.stream ORDER BY run`, ranges...)
}

func TestALostAnswerToACommitAddsNoRowTwice(t *testing.T) {
	p, opts := newSocial(t)
	proxy := pgtest.NewProxy(t, p.target)
	opts.Rejects = p.file("bad.jsonl")
	cuts := 0
	opts.Progress = func(at spec.Progress) {
		if at.Stream == "post_comments" && at.Rows > 0 && cuts == proxy.Cuts() && cuts < 4 {
			cuts++
			proxy.CutAtCommit(cuts, pgtest.AfterCommit)
		}
	}
	if res := (pair{t, p.source, proxy.DB}).migrate(opts); res.Tables[2].Inserted != res.Tables[2].Read {
		t.Error(counts(res))
	}
	if proxy.Cuts() == 0 {
		t.Error("no connection was cut")
	}
	p.wantSocial()
}

func TestADryRunCountsTrulyAndLeavesNoTrace(t *testing.T) {
	p, opts := newSocial(t)
	const state = `
		SELECT (SELECT count(*) FROM comments), (SELECT count(*) FROM users), to_regnamespace('pgpour'),
		       (SELECT array_agg(last_value ORDER BY sequencename) FROM pg_sequences)`
	before := p.target.Rows(t, state)
	opts.DryRun, opts.Verify = true, true
	rehearsed := counts(p.migrate(opts))
	p.target.WantRows(t, state, before...)
	opts.DryRun = false
	p.migrate(opts, rehearsed)
}
