package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// catchUps follow 1% of changes to the source of social. Their yardstick is a
// first migration of the changed source, which leaves the same rows.
var catchUps = []workload{
	catchingUp("social-catch-up", 0.5, strings.NewReplacer()),
	catchingUp("social-changed", 0.25, strings.NewReplacer("\n    into:", "\n    changed: created_at\n    into:")),
}

// catchingUp runs social's plan, as edit leaves it.
func catchingUp(name string, share float64, edit *strings.Replacer) workload {
	migrate := func(b *bench, url string, changed bool, flags ...string) ([]command, error) {
		plan, err := os.ReadFile(b.socialFile("social-plan.yaml"))
		if err != nil {
			return nil, err
		}
		path := filepath.Join(b.workDir(), "plan.yaml")
		if err := writeFile(path, strings.NewReader(edit.Replace(string(plan)))); err != nil {
			return nil, err
		}
		return migrateSocial(changed, append(flags, "--plan", path)...)(b, url)
	}
	first := workload{name: "first run", start: socialTarget, compared: commentsInContext}
	first.ours = func(b *bench, url string) ([]command, error) { return migrate(b, url, true) }
	w := first
	w.name, w.yardstick, w.slowdown = name, &first, share
	w.ours = func(b *bench, url string) ([]command, error) {
		earlier, err := migrate(b, url, false)
		if err == nil {
			_, err = execute(context.Background(), earlier...)
		}
		if err == nil { // as autovacuum would have
			_, err = b.sql(context.Background(), scratch, "VACUUM ANALYZE")
		}
		if err != nil {
			return nil, err
		}
		return migrate(b, url, true, "--catch-up")
	}
	return w
}

// socialChanged is true while the source has the changes of social-change.sql.
var socialChanged bool

func (b *bench) changeSocial(changed bool) error {
	if changed == socialChanged {
		return nil
	}
	script, err := os.ReadFile(b.socialFile(map[bool]string{true: "social-change.sql", false: "social-revert.sql"}[changed]))
	if err != nil {
		return err
	}
	socialChanged = changed
	return mariaDB.Exec(context.Background(), socialSource, fmt.Sprint("SET @members = ", b.members()), string(script))
}
