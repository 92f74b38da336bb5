package migrate

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/source/query"
)

// Lines of SHOW CREATE TABLE. A check is a table's or, in MariaDB, a column's.
var (
	keyLine       = regexp.MustCompile("(?m)^  CONSTRAINT (`(?:[^`]|``)+`) FOREIGN KEY .*`\\)(?: ON DELETE ([A-Z ]+?))?(?: ON UPDATE ([A-Z ]+))?,?$")
	checkLine     = regexp.MustCompile("(?m)^  (?:CONSTRAINT )?`((?:[^`]|``)+)`(?: .*)? CHECK \\((.*)\\)(?: /\\*.*\\*/)?,?$")
	timestampLine = regexp.MustCompile("(?m)^  `((?:[^`]|``)+)` timestamp[^']* DEFAULT '([^']+)'")
)

// readDefinition reads a table's checks and the rules of its foreign keys, which
// information_schema keeps from a user who may only SELECT. It fails for one who
// may select only some columns, and would get a copy without the others.
func (s *sourceSchema) readDefinition(ctx context.Context, snapshot *query.Snapshot, t *sourceTable) error {
	shown, err := snapshot.Texts(ctx, t.name, "SHOW CREATE TABLE "+snapshot.Quote(t.name))
	if err != nil {
		return err
	}
	for _, line := range keyLine.FindAllStringSubmatch(shown[0][1], -1) {
		for _, k := range t.foreignKeys {
			if snapshot.Quote(k.name) == line[1] {
				k.onDelete, k.onUpdate = line[2], line[3]
			}
		}
	}
	// MySQL's information_schema has such a default in the zone of whoever set it.
	for _, line := range timestampLine.FindAllStringSubmatch(shown[0][1], -1) {
		if c := t.column(strings.ReplaceAll(line[1], "``", "`")); c != nil && !s.mariaDB {
			c.initial = line[2]
		}
	}
	for _, line := range checkLine.FindAllStringSubmatch(shown[0][1], -1) {
		// MariaDB's JSON is text with such a check.
		at := slices.IndexFunc(t.columns, func(c *sourceColumn) bool { return line[2] == "json_valid("+snapshot.Quote(c.name)+")" })
		if at >= 0 && s.mariaDB {
			t.columns[at].json = true
		} else {
			s.others = append(s.others, Omission{"check constraint", t.name + "." + strings.ReplaceAll(line[1], "``", "`")})
		}
	}
	return nil
}

// noteHidden says what the list of omissions may itself omit, for want of rights.
func (s *sourceSchema) noteHidden(ctx context.Context, snapshot *query.Snapshot) error {
	grants, err := snapshot.Texts(ctx, snapshot.Name, "SHOW GRANTS")
	for _, needs := range []struct{ kind, right string }{{"trigger", "TRIGGER"}, {"routine", "EXECUTE"}, {"event", "EVENT"}} {
		if text := fmt.Sprint(grants); !strings.Contains(text, "ALL PRIVILEGES") && !strings.Contains(text, " "+needs.right) {
			s.others = append(s.others, Omission{needs.kind, "any that a user without the " + needs.right + " right cannot see"})
		}
	}
	return err
}
