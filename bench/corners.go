package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/bench/item"
	"github.com/pgpour/pgpour/internal/mysqltest"
)

// corners holds jobs whose rows depend on one another, where a naive load takes
// a commit for each row, or time that grows with the square of their number.
var corners = []workload{
	{
		name: "threads", start: table("thread"), input: "corners/threads.csv", table: "reply", flags: "--key code --lookup parent_id=reply.code:parent",
		baseline: script("baselines/threads.sql", "corners/threads.csv"), ratio: 1,
	},
	{
		name: "deep-stream", start: table("thread"), compared: "(SELECT r.code, r.body, p.code AS parent FROM reply AS r LEFT JOIN reply AS p ON p.id = r.parent_id)",
		ours: migrateTree, rivals: []rival{{"mysql into psql", pipeTree}}, ratio: 1,
	},
	merging("hot-key-dry-run", stocked, staged{input: "items/hot-key.csv", key: "id", columns: item.Header, repeats: true, end: "ROLLBACK"}).
		with(func(w *workload) { w.flags += " --dry-run" }),
	merging("hot-key-newer", stocked, staged{input: "items/hot-key.csv", key: "id", columns: item.Header, repeats: true}).
		with(func(w *workload) { w.flags += " --atomic --newer seen_at" }),
	{
		name: "hot-key-sum", start: table("counter"), input: "corners/counts.csv", table: "counter", flags: "--key id --atomic --on-update n=old.n+new.n",
		baseline: script("baselines/counts.sql", "corners/counts.csv"), ratio: 1,
	},
	{
		name: "hot-key-audit", start: table("counter_audit"), input: "corners/counts.csv", table: "counter", flags: "--key id --atomic", compared: "audit",
		baseline: script("baselines/counts-one-by-one.sql", "corners/counts.csv"), ratio: 1,
	},
}

// treeURL returns the URL of a MariaDB with a table of replies, 600 levels deep, in
// which children come before their parents.
func (b *bench) treeURL() (string, error) {
	rows := max(int(200_000*b.scale), 600)
	return b.sourceURL("tree", "CREATE TABLE reply (id int PRIMARY KEY, code varchar(20), parent_id int, body text)", fmt.Sprintf(`
		INSERT INTO reply SELECT seq, concat('c', seq), IF(seq + %[2]d <= %[1]d, seq + %[2]d, NULL), repeat(md5(seq), 2) FROM seq_1_to_%[1]d`, rows, rows/600))
}

func migrateTree(b *bench, url string) ([]command, error) {
	source, err := b.treeURL()
	args := []string{b.pgpour, "migrate", source + "?ssl-mode=disabled", "--db", url, "--plan", b.socialFile("tree-plan.yaml")}
	return []command{{args: slices.Concat(args, b.extraFlags), dir: b.workDir()}}, err
}

func pipeTree(b *bench, url string) ([]command, error) {
	client, clientErr := mysqltest.Program("mariadb")
	if _, err := b.treeURL(); err != nil || clientErr != nil {
		return nil, errors.Join(err, clientErr)
	}
	return []command{{args: slices.Concat([]string{"bash", b.socialFile("tree.sh"), b.psqlPath, url}, mysqlArgs(client, "tree"))}}, nil
}
