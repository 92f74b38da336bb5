package main

import (
	"os/exec"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestNoCommandHaltsASubscriber(t *testing.T) {
	t.Parallel()
	r := pgtest.NewReplication(t, `CREATE TABLE t (id int PRIMARY KEY)`)
	u := user{t.TempDir(), []string{"DATABASE_URL=" + r.Publisher.URL}}
	const advice = `publication everything(?s:.*)pgpour init on each subscriber`

	u.want(t, `printf 'id\n1\n' > a.csv; pgpour load a.csv --into t`, 0, advice)
	u.want(t, `pgpour load a.csv --into t --skip-loaded`, 1, advice)
	u.want(t, `pgpour user list`, 1, advice)
	r.Await(t)
	r.Publisher.WantRows(t, `SELECT nspname FROM pg_namespace WHERE nspname LIKE 'pgpour%'`)

	u.want(t, `pgpour init --db '`+r.Subscriber.URL+`' && pgpour init`, 0, `up to date`)
	u.want(t, `printf 'id\n2\n' > b.csv; pgpour load b.csv --into t && pgpour user list`, 0, `1 inserted`)
	r.Await(t)
	r.Refresh(t)
	u.want(t, `echo 3 >> b.csv; pgpour load b.csv --into t --skip-loaded`, 0, `1 inserted`)
	r.Await(t)
	r.Subscriber.WantRows(t, `TABLE t`, "1", "2", "3")
}

func TestPrintedSQLDoesAllThatInitWould(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, "")
	script, err := exec.Command("pgpour", "init", "--print", "--db", db.URL).Output()
	if err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, `SELECT nspname FROM pg_namespace WHERE nspname LIKE 'pgpour%'`)
	db.Exec(t, string(script))

	u := user{t.TempDir(), []string{"DATABASE_URL=" + db.URL}}
	u.want(t, `pgpour init --print`, 0, `^$`)
	u.want(t, `pgpour init`, 0, `pgpour is up to date.\n.*pgpour_portal is up to date`)
}
