package catalog

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrNoTable is wrapped by Load's error for a name that matches no table.
var ErrNoTable = errors.New("no such table")

//go:embed table.sql
var tableSQL string

//go:embed opaque.sql
var opaqueSQL string

// description is what table.sql returns.
type description struct {
	Table
	Types      []typeRow
	Attributes []attribute
	Triggers   []trigger
	Readers    []uint32 // the functions behind ReadingFunctions
	Watched    []watch
	Root       uint32 // of a partition
}

type typeRow struct {
	Type
	Base    uint32 // of a domain
	BaseMod int32
	NotNull bool
	Default string
	Hidden  bool // its schema is closed to the role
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
	parsed, err := ParseName(name)
	if err != nil {
		return nil, err
	}
	t, err := describeFound(ctx, tx, findSQL, parsed.Exact.Sanitize(), parsed.Folded.Sanitize())
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, &report.Error{Message: fmt.Sprintf("table %s does not exist", name), Err: ErrNoTable}
	case errors.Is(err, errNotFound) && session.State(err) == session.InsufficientPrivilege && len(parsed.Folded) == 2:
		return nil, report.Failuref("%s", session.Describe(err)).Try("GRANT USAGE ON SCHEMA %s TO the role", session.Identifier(parsed.Folded[0]))
	case err != nil:
		return nil, fmt.Errorf("read the definition of %s: %w", name, err)
	case !strings.Contains(string(Ordinary+Partitioned+View+Foreign), string(t.Kind)):
		return nil, report.Failuref("%s is not a table", t)
	}
	return t, nil
}

// findSQL is the OID that has one of two names. Opening pg_class has the server forget
// that a name was missing a moment ago.
const findSQL = `(SELECT oid FROM pg_class WHERE oid = coalesce(to_regclass($1), to_regclass($2)))`

// Exists reports whether Load would find anything by that name.
func Exists(ctx context.Context, tx *session.Tx, name Name) (exists bool, err error) {
	err = tx.QueryRow(ctx, `SELECT `+findSQL+` IS NOT NULL`, name.Exact.Sanitize(), name.Folded.Sanitize()).Scan(&exists)
	return exists, err
}

var errNotFound = errors.New("find it")

// describedSQL is the OID of the table that is being described. A setting hands it
// from the statement that finds it to those that are sent along with that.
const describedSQL = "current_setting('pgpour.described')"

func describe(ctx context.Context, tx *session.Tx, oid uint32) (*Table, error) {
	return describeFound(ctx, tx, "$1::oid", oid)
}

// readText returns the OID that an expression yields, what table.sql says of it, and its sequences.
// Unless known is nil the text is that one's, or nil if it no longer holds.
func readText(ctx context.Context, tx *session.Tx, known *cached, oidSQL string, args []any) (oid uint32, text []byte, owned sequences, err error) {
	tx.Queue(`SELECT set_config('pgpour.described', coalesce(`+oidSQL+`, 0)::text, true)::oid`, args...).Scan(&oid).
		Explain(func(err error) error { return fmt.Errorf("%w: %w", errNotFound, err) })
	var sum int64
	if known != nil {
		tx.Queue(known.sumSQL).Scan(&sum)
	} else {
		// Defaults and checks go back to the server as text, whose constants must be exact.
		tx.QueueUnder(session.Portable.Settings, strings.ReplaceAll(tableSQL, "$1", describedSQL)).Rows(func(rows pgx.Rows) error {
			if rows.Next() {
				text = slices.Clone(rows.RawValues()[0])
			}
			return nil
		})
	}
	owned = queueSequences(tx)
	err = tx.Flush(ctx)
	if known != nil && oid == known.oid && sum == known.sum {
		text = known.text
	}
	return oid, text, owned, err
}

// describeFound describes the relation whose OID an expression yields, as a rule in one round trip.
func describeFound(ctx context.Context, tx *session.Tx, oidSQL string, args ...any) (*Table, error) {
	cache, name := cacheOf(ctx), fmt.Sprintf("%v", args)
	known := cache.find(name)
	oid, text, sequences, err := readText(ctx, tx, known, oidSQL, args)
	if err == nil && text == nil && known != nil {
		known = nil
		oid, text, sequences, err = readText(ctx, tx, nil, oidSQL, args)
	}
	if err != nil || text == nil {
		return nil, cmp.Or(err, pgx.ErrNoRows)
	}
	d := description{Table: Table{OID: oid}}
	if err := json.Unmarshal(text, &d); err != nil {
		return nil, err
	}
	for _, a := range d.Attributes {
		c := d.column(a)
		if err := sequences.attach(ctx, tx, c); err != nil {
			return nil, err
		}
		d.Columns = append(d.Columns, c)
	}
	for _, tg := range d.Triggers {
		d.addTrigger(tg)
	}
	d.Tree, d.ReadingFunctions = cmp.Or(d.Root, d.OID), len(d.Readers) > 0
	if d.RunsCode() {
		// The planner expects millions of calls, and would clear hash tables as large as it may.
		tx.QueueUnder([]session.Setting{{Name: "work_mem", Value: "256kB"}}, opaqueSQL, d.Readers, d.OID).Scan(&d.Opaque)
		if err := tx.Flush(ctx); err != nil {
			return nil, err
		}
	}
	d.watched = slices.DeleteFunc(d.Watched, func(w watch) bool { return len(w.OIDs) == 0 })
	if known == nil {
		cache.keep(name, &d.Table, text)
	}
	switch {
	case d.Kind == View:
		err = d.lookBeneath(ctx, tx)
	case d.Root != 0:
		err = d.inheritSequences(ctx, tx)
	}
	return &d.Table, err
}

func (d *description) column(a attribute) *Column {
	c := a.Column
	row := d.typeRow(a.TypeOID, a.TypeMod)
	c.Default = cmp.Or(a.Identity, c.Default, row.Default)
	c.IsIdentity, c.defaultIsDomains = a.Identity != "", a.Default == "" && row.Default != ""
	c.DrawsIDs = callsNextval.MatchString(c.Default)
	for ; row.Base != 0; row = d.typeRow(row.Base, row.BaseMod) {
		c.Domain, c.NotNull = true, c.NotNull || row.NotNull
	}
	c.Type = d.resolve(a.TypeOID, a.TypeMod)
	if row.Hidden {
		c.Type.table, c.Type.column = d.SQL(), c.Name
	}
	// A literal in a default takes its type from the place where it is used.
	for _, row := range d.Types {
		if row.Hidden {
			c.Default = strings.ReplaceAll(strings.ReplaceAll(c.Default, "'::"+row.SQL+"[]", "'"), "'::"+row.SQL, "'")
		}
	}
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
