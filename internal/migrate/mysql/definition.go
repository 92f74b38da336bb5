package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
func (s *Schema) readDefinition(ctx context.Context, t *Table) error {
	shown, err := s.snapshot.Texts(ctx, t.Name, "SHOW CREATE TABLE "+s.snapshot.Quote(t.Name))
	if err != nil {
		return err
	}
	for _, line := range keyLine.FindAllStringSubmatch(shown[0][1], -1) {
		for _, k := range t.ForeignKeys {
			if s.snapshot.Quote(k.Name) == line[1] {
				k.OnDelete, k.OnUpdate = line[2], line[3]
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
		at := slices.IndexFunc(t.Columns, func(c *Column) bool { return line[2] == "json_valid("+s.snapshot.Quote(c.Name)+")" })
		if at >= 0 && s.mariaDB {
			t.Columns[at].json = true
		} else {
			s.Others = append(s.Others, Omission{"check constraint", t.Name + "." + strings.ReplaceAll(line[1], "``", "`")})
		}
	}
	return nil
}

// noteHidden says what the list of omissions may itself omit, for want of rights.
func (s *Schema) noteHidden(ctx context.Context) error {
	grants, err := s.snapshot.Texts(ctx, s.snapshot.Name, "SHOW GRANTS")
	for _, needs := range []struct{ kind, right string }{{"trigger", "TRIGGER"}, {"routine", "EXECUTE"}, {"event", "EVENT"}} {
		if text := fmt.Sprint(grants); !strings.Contains(text, "ALL PRIVILEGES") && !strings.Contains(text, " "+needs.right) {
			s.Others = append(s.Others, Omission{needs.kind, "any that a user without the " + needs.right + " right cannot see"})
		}
	}
	return err
}
