package catalog

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrNoTable is wrapped by Load's error for a name that matches no table.
var ErrNoTable = errors.New("no such table")

//go:embed table.sql
var tableSQL string

// DefinitionHashSQL is an expression over a table's OID, $1. Its value changes with any
// change to the table's triggers, constraints, indexes, defaults or rules, and
// when the table or a parent of its foreign keys stops being a plain one.
const DefinitionHashSQL = `(
	SELECT md5(concat(relkind, relhasrules, relrowsecurity, relhassubclass, relispartition, relnatts,
		ARRAY(SELECT xmin::text || oid FROM pg_trigger WHERE tgrelid = c.oid ORDER BY oid),
		ARRAY(SELECT xmin::text || oid FROM pg_attrdef WHERE adrelid = c.oid ORDER BY oid),
		ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = c.oid ORDER BY 1),
		ARRAY(SELECT concat(xmin, oid, (SELECT concat(oid::regclass, relhasrules, relrowsecurity, relhassubclass)
		                                FROM pg_class WHERE oid = confrelid))
		      FROM pg_constraint WHERE conrelid = c.oid ORDER BY oid)))
	FROM pg_class AS c WHERE oid = $1::oid)`

// description is what table.sql returns.
type description struct {
	Table
	Types      []typeRow
	Attributes []attribute
	// TriggerBodies has "" for a trigger that is more than a body run before each row.
	TriggerBodies []string
}

type typeRow struct {
	Type
	Base    uint32 // of a domain
	BaseMod int32
	NotNull bool
	Default string
}

type attribute struct {
	Column
	TypeOID  uint32
	TypeMod  int32
	Identity string // the call that draws the next one
}

// Load reads the definition of the table that a user names. A name matches as
// typed or, failing that, as SQL would read it.
func Load(ctx context.Context, tx *session.Tx, name string) (*Table, error) {
	var d description
	if err := find(ctx, tx, name, &d.Table); err != nil {
		return nil, err
	}
	// Defaults and checks go back to the server as text, whose constants must be exact.
	text, err := tx.PortableText(ctx, strings.ReplaceAll(tableSQL, "$1", fmt.Sprint(d.OID)))
	if err != nil {
		return nil, fmt.Errorf("read the definition of %s: %w", name, err)
	}
	if err := json.Unmarshal(text, &d); err != nil {
		return nil, fmt.Errorf("decode the definition of %s: %w", name, err)
	}
	if !strings.Contains(string(Ordinary+Partitioned+View+Foreign), string(d.Kind)) {
		return nil, report.Failuref("%s is not a table", &d.Table)
	}
	for _, a := range d.Attributes {
		d.Columns = append(d.Columns, d.column(a))
	}
	d.UserTriggers, d.SetByTriggers = len(d.TriggerBodies) > 0, d.setByTriggers(d.TriggerBodies)
	if err := loadSequences(ctx, tx, d.Columns); err != nil {
		return nil, fmt.Errorf("read the sequences of %s: %w", name, err)
	}
	return &d.Table, nil
}

// find sets t's OID and hash. The hash is taken before the definition is
// read, so that a change in between shows as a stale hash.
func find(ctx context.Context, tx *session.Tx, name string, t *Table) error {
	parsed, err := ParseName(name)
	if err != nil {
		return err
	}
	var oid *uint32
	var hash *string
	err = tx.QueryRow(ctx, `
		SELECT found, `+strings.ReplaceAll(DefinitionHashSQL, "$1", "found")+`
		FROM (SELECT coalesce(to_regclass($1), to_regclass($2))::oid AS found) AS name`,
		parsed.Exact.Sanitize(), parsed.Folded.Sanitize()).Scan(&oid, &hash)
	if session.State(err) == session.InsufficientPrivilege && len(parsed.Folded) == 2 {
		return report.Failuref("%s", session.Describe(err)).Try("GRANT USAGE ON SCHEMA %s TO the role", session.Identifier(parsed.Folded[0]))
	}
	if err != nil {
		return fmt.Errorf("find table %s: %w", name, err)
	}
	if oid == nil || hash == nil {
		return &report.Error{Message: fmt.Sprintf("table %s does not exist", name), Err: ErrNoTable}
	}
	t.OID, t.DefinitionHash = *oid, *hash
	return nil
}

var (
	callsNextval = regexp.MustCompile(`\bnextval\(`)
	onlyNextval  = regexp.MustCompile(`^nextval\('((?:[^']|'')+)'::regclass\)$`)
)

func (d *description) column(a attribute) *Column {
	c := a.Column
	row := d.typeRow(a.TypeOID, a.TypeMod)
	c.Default = cmp.Or(a.Identity, c.Default, row.Default)
	c.IsIdentity = a.Identity != ""
	c.DrawsIDs = callsNextval.MatchString(c.Default)
	for ; row.Base != 0; row = d.typeRow(row.Base, row.BaseMod) {
		c.Domain, c.NotNull = true, c.NotNull || row.NotNull
	}
	c.Type = d.resolve(a.TypeOID, a.TypeMod)
	return &c
}

// resolve returns a type with its domains replaced by what lies beneath them.
func (d *description) resolve(oid uint32, mod int32) *Type {
	row := d.typeRow(oid, mod)
	if row.Base != 0 {
		return d.resolve(row.Base, row.BaseMod)
	}
	t := row.Type
	if t.ElementOID != 0 {
		t.Element = d.resolve(t.ElementOID, mod)
		t.Binary = t.Binary && t.Element.Binary
	}
	return &t
}

func (d *description) typeRow(oid uint32, mod int32) typeRow {
	for _, row := range d.Types {
		if row.OID == oid && row.Mod == mod {
			return row
		}
	}
	panic(fmt.Sprintf("table.sql left out type %d with modifier %d", oid, mod))
}

func loadSequences(ctx context.Context, tx *session.Tx, columns []*Column) error {
	for _, c := range columns {
		call := onlyNextval.FindStringSubmatch(c.Default)
		if call == nil || !c.Type.Integer() {
			continue
		}
		s := new(Sequence)
		err := tx.QueryRow(ctx, `
			SELECT c.oid, format('%s.%I', relnamespace::regnamespace, relname), relowner::regrole::text,
			       seqincrement, seqstart, seqmin, seqmax, seqcache > 1,
			       has_sequence_privilege(c.oid, 'USAGE, UPDATE'), has_sequence_privilege(c.oid, 'USAGE, SELECT'), pg_has_role(relowner, 'USAGE')
			FROM pg_sequence JOIN pg_class AS c ON c.oid = seqrelid
			WHERE seqrelid = $1::regclass`, tx.Unquote(call[1])).
			Scan(&s.OID, &s.SQL, &s.Owner, &s.Increment, &s.Start, &s.Min, &s.Max, &s.Cached, &s.CanDraw, &s.CanRead, &s.Owned)
		if err != nil {
			return err
		}
		c.Sequence = s
	}
	return nil
}
