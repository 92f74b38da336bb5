package mysql

import (
	"cmp"
	"context"
	"encoding/hex"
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
	binaryLine    = regexp.MustCompile("(?m)^  `((?:[^`]|``)+)` (?:var)?binary[^'\n]* DEFAULT (0x[[:xdigit:]]+|x?'(?:[^'\\\\]|''|\\\\.)*')")
	periodLine    = regexp.MustCompile("(?m)^  PERIOD FOR `((?:[^`]|``)+)`")
	overlapsLine  = regexp.MustCompile("(?m)^  (?:PRIMARY KEY|UNIQUE KEY `((?:[^`]|``)+)`) \\(.*` WITHOUT OVERLAPS\\)")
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
		if c := t.column(bare(line[1])); c != nil && !s.mariaDB {
			c.initial = line[2]
		}
	}
	// Of bytes, MySQL's information_schema has those before a NUL, and MariaDB's those that are text.
	for _, line := range binaryLine.FindAllStringSubmatch(shown[0][1], -1) {
		if c := t.column(bare(line[1])); c != nil && line[2][0] == '\'' {
			c.initial = "0x" + hex.EncodeToString([]byte(unquote(line[2])))
		} else if c != nil {
			c.initial = line[2]
		}
	}
	for _, line := range periodLine.FindAllStringSubmatch(shown[0][1], -1) {
		s.Others = append(s.Others, Omission{"period", t.Name + "." + bare(line[1])})
	}
	for _, line := range overlapsLine.FindAllStringSubmatch(shown[0][1], -1) {
		s.Others = append(s.Others, Omission{"WITHOUT OVERLAPS", t.Name + "." + cmp.Or(bare(line[1]), "PRIMARY")})
	}
	for _, line := range checkLine.FindAllStringSubmatch(shown[0][1], -1) {
		// MariaDB's JSON is text with such a check.
		at := slices.IndexFunc(t.Columns, func(c *Column) bool { return line[2] == "json_valid("+s.snapshot.Quote(c.Name)+")" })
		if at >= 0 && s.mariaDB {
			t.Columns[at].json = true
		} else {
			s.Others = append(s.Others, Omission{"check constraint", t.Name + "." + bare(line[1])})
		}
	}
	return nil
}

// bare returns a name as it is without its quotes.
func bare(name string) string { return strings.ReplaceAll(name, "``", "`") }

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
