// Package catalog describes a target table as the server has it: columns,
// keys, constraints, triggers, and what the current role may do with them.
package catalog

import "github.com/jackc/pgx/v5"

// A Table is a snapshot of one table's definition.
type Table struct {
	OID          uint32
	Schema, Name string
	Kind         Kind
	Columns      []*Column
	Indexes      []Index
	ForeignKeys  []ForeignKey
	Checks       []Check // its own, and not those of partitions or children
	Server       Server
	Traits

	// ConstraintColumns holds the column numbers of each constraint, by name.
	ConstraintColumns map[string][]int16

	// Base is the relation that a view passes its rows to, unless a trigger or rule does that.
	Base    *Table
	Members []Member
	// Tree is the OID of the root of its partition tree, or else its own.
	Tree uint32
	// Opaque says, by Tree, what the code of this or another table may do that the server's
	// counters do not show. It is nil unless the table RunsCode.
	Opaque map[uint32]string

	watched []watch
}

// A Kind is a kind of relation, by its letter in pg_class.
type Kind string

// The kinds of relation that can take rows.
const (
	Ordinary    Kind = "r"
	Partitioned Kind = "p"
	View        Kind = "v"
	Foreign     Kind = "f"
)

// Traits are the facts that decide how a table may be written. Where a table
// has partitions or children, they speak for all of them.
type Traits struct {
	Bytes    int64 // the size of its own heap
	Unlogged bool
	Remote   bool // a foreign table stores rows of it, and commits them by itself
	Owned    bool // the current role has the owner's rights

	HasChildren  bool // partitions, or tables that inherit from it
	IsChild      bool
	RowSecurity  bool // enabled, whether or not it binds the current role
	Restricted   bool // row security binds the current role
	PoliciesRead bool // a policy has a subquery
	Rules        bool
	UserTriggers bool // enabled in any replication role, on INSERT or UPDATE
	Referenced   bool // a foreign key points at it

	// UnknownTriggers is true when one of those is not row-local, and SetsAnyColumn
	// when such a one runs before the row. SetByTriggers is what the row-local ones set.
	UnknownTriggers, SetsAnyColumn bool
	SetByTriggers                  []*Column
	// StatementTriggers is true when a trigger runs for each statement, or sees all of its rows.
	StatementTriggers bool

	// ChildConstraints is true when a partition or child has a unique index,
	// exclusion constraint or foreign key that the table itself lacks.
	ChildConstraints bool
	// OnlyKeyTriggers is true when every INSERT trigger is an enabled foreign
	// key check.
	OnlyKeyTriggers bool
	// VolatileDefaults is true when a default calls a user's volatile function.
	VolatileDefaults bool
	// ReadingFunctions is true when another default, or a check, domain, generated column,
	// index or policy, calls a user's function that is not immutable, and so may read a table.
	ReadingFunctions bool

	CanSelect bool // every column, the system columns too
	CanDelete bool
}

// Server holds what a load needs to know of the server and the session.
type Server struct {
	Version      int // as in server_version_num
	Database     string
	Role         string
	TimeZone     string
	Recodes      bool // the database's encoding lacks some characters
	Counts       bool // it counts what each transaction does to each table
	CanTemp      bool // the role may create temporary tables
	OffersLZ4    bool // it has lz4, and nobody has chosen a compression method
	RoutesWrites bool // Citus or TimescaleDB is installed
}

// A Column is one column of a table.
type Column struct {
	Name     string
	Number   int16
	Type     *Type  // with domains resolved
	Declared string // as the table declares it, such as a domain's name
	Domain   bool
	NotNull  bool // by its own constraint or its domain's
	// OwnCollation is true when it does not sort as the database's text does.
	OwnCollation bool
	Collation    string // that one's quoted name, or ""

	// Default is the SQL of the value that an insert without this column
	// stores, be it from the column, its identity or its domain; "" for NULL.
	Default string
	// DrawsIDs is true when Default calls nextval, and Sequence is set when it
	// does nothing else but cast. A partition with no default has its root's Sequence.
	DrawsIDs bool
	Sequence *Sequence

	Generated                  bool // computed by the server, so never written
	IsIdentity, AlwaysIdentity bool

	CanSelect, CanInsert, CanUpdate bool

	// Base is the column of the table's Base that this one shows, or nil.
	Base             *Column
	defaultIsDomains bool
}

// A Sequence is what a serial or identity column draws from.
type Sequence struct {
	OID       uint32
	SQL       string // its quoted name
	Owner     string
	Increment int64
	Start     int64
	Min, Max  int64
	Cached    bool // each connection takes a run of ids at a time
	CanDraw   bool // the role may call nextval
	CanRead   bool // and may see how far it is
	Owned     bool // the role has the owner's rights
}

// An Index is one index of a table, or the index behind a constraint.
type Index struct {
	Name string
	// Keys lists the key columns of a unique index that has no expression.
	Keys []IndexKey
	// Terms lists those of a unique index that has one, or the columns that an exclusion
	// constraint compares for equality.
	Terms []IndexKey
	// Predicate is the SQL of a partial index's condition, over the bare names of columns.
	Predicate string
	// Uses lists the number of every column that it reads.
	Uses []int16
	// WholeRow is true when an expression reads the row as one value, which Uses does not show.
	WholeRow bool
	// Computed is true when it has an expression or a predicate.
	Computed bool

	Primary, Unique, Exclusion bool
	Partial, Deferrable, Valid bool
	NullsNotDistinct           bool

	// Definition is the statement that would build it again exactly, or ""
	// when it has properties that a drop would lose.
	Definition string
}

// An IndexKey is one column or expression of an index, and how the index compares it.
type IndexKey struct {
	Column     int16  // 0 for an expression
	Expression string // over the bare names of columns, or ""
	Equals     string // the SQL of the equality operator
	Less       string // and of the one that it sorts by
	Hash       string // the name of a function of a value and a seed on which equal values agree, or ""
	Leakproof  bool   // the index serves Equals even under row security
	Collation  string // quoted, or "" for a type that has none
	Ordered    bool   // it sorts as < and > do
	Bytewise   bool   // a built-in operator class, and a deterministic collation
}

// A Check is a CHECK constraint.
type Check struct {
	Name    string
	SQL     string  // over the bare names of columns
	Columns []int16 // those that it reads; below 1 for the whole row or a system column
	Valid   bool    // every stored row passes it
}

// A ForeignKey is a constraint of the table that points at a parent.
type ForeignKey struct {
	Name          string
	Columns       []int16
	Parent        string // its quoted name
	ParentOID     uint32
	ParentColumns []string

	Simple      bool // MATCH SIMPLE, enforced, and neither deferrable nor temporal
	SameTypes   bool // as the parent's columns, collations included
	PlainParent bool // no partitions, inheritance, rules or row security
	CanLock     bool // the role may SELECT and UPDATE the parent
	SelfRef     bool // the parent is the table, or part of the same partition tree
	// Unchecked is true when the triggers that check it may not fire in this session.
	Unchecked bool
	// CanSearch is true when a query of Parent sees every row that the key accepts.
	// A key to a partitioned table is listed again for each partition, where it is not.
	CanSearch bool

	// Definition is as for an Index.
	Definition string
}

// RunsCode reports whether writing a row runs something of a user's that may read a table.
func (t *Traits) RunsCode() bool {
	return t.UnknownTriggers || t.ReadingFunctions || t.PoliciesRead && t.Restricted
}

// SQL returns the table's quoted, qualified name.
func (t *Table) SQL() string { return pgx.Identifier{t.Schema, t.Name}.Sanitize() }

// String returns the table's qualified name for people.
func (t *Table) String() string { return t.Schema + "." + t.Name }

// Column returns the column with exactly this name, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Numbered returns the column with this number, or nil.
func (t *Table) Numbered(number int16) *Column {
	for _, c := range t.Columns {
		if c.Number == number {
			return c
		}
	}
	return nil
}

// SQL returns the column's quoted name.
func (c *Column) SQL() string { return pgx.Identifier{c.Name}.Sanitize() }

// Required reports whether a new row must be given a value for the column.
func (c *Column) Required() bool { return c.NotNull && c.Default == "" && !c.Generated }

// HasDomain reports whether a domain judges the column's values, or their elements.
func (c *Column) HasDomain() bool {
	return c.Domain || c.Type.Element != nil && c.Type.ElementOID != c.Type.Element.OID
}

// Wire returns the type in which the column's values travel in a batch: its
// own, or text when that has no binary form.
func (c *Column) Wire() *Type {
	if c.Type.Binary {
		return c.Type
	}
	return Text
}

// UniqueKeys returns the sets of columns that identify a row.
func (t *Table) UniqueKeys() (keys [][]*Column) {
	for _, index := range t.Indexes {
		if index.Unique && index.Valid && !index.Partial && len(index.Keys) > 0 {
			var key []*Column
			for _, k := range index.Keys {
				key = append(key, t.Numbered(k.Column))
			}
			keys = append(keys, key)
		}
	}
	return keys
}
