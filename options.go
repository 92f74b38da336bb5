package pgpour

import "github.com/pgpour/pgpour/internal/pipeline"

// Options describe a load. Only Table is required. Each field is the command's
// flag of the same name, by which errors call it.
type Options struct {
	// Table is the target, as [SCHEMA.]TABLE. Its flag is --into.
	Table string
	// Create makes the table if it is missing, with Key as its primary key and
	// types that hold every value of the input.
	Create bool
	// Evolve adds columns for new fields, and widens integer columns.
	Evolve bool
	// Types overrules, by column, the types that Create and Evolve infer.
	Types map[string]string

	// Key names the columns to merge on, which need a unique index. Without it
	// rows are only inserted.
	Key []string
	// OnConflict is what a known key gets: Update, the default, or Skip.
	OnConflict Action
	// OnMissing is what an unknown key gets: Insert, the default, Skip or Reject.
	OnMissing Action
	// Newer names a column that must be at least the stored one for a row to be
	// updated. NULL is older than any value.
	Newer string
	// UpdateColumns limits updates to these columns, Newer and OnUpdate's.
	UpdateColumns []string
	// OnUpdate gives, by column, the SQL of its updated value, over the stored
	// row old and the incoming row new: "old.views + new.views".
	OnUpdate map[string]string
	// UpdateIf is an SQL condition over old and new that an update must meet.
	UpdateIf string

	// DeleteMissing afterwards deletes the rows whose keys the input lacks.
	DeleteMissing bool
	// Replace makes the input the table's contents, in one transaction.
	Replace bool
	// DeleteWhere is an SQL condition that limits both to some stored rows.
	DeleteWhere string
	// MaxDelete is how many rows they may remove. Nil allows half of them.
	MaxDelete *int64

	// Map fills a column from another field, or from a JSON path.
	Map map[string]string
	// Ignore names fields that fill no column.
	Ignore []string
	// Const gives a column a fixed value.
	Const map[string]string
	// Compute fills a column from an SQL expression over the input's fields,
	// which it sees as text.
	Compute map[string]string
	// Lookup fills a foreign key by finding a field in its parent table, written
	// PARENT.KEY[:FIELD], with several KEY:FIELD for a composite.
	Lookup map[string]string
	// CreateParents inserts the parents that Lookup does not find.
	CreateParents bool

	// Rejects is the path of a file in which bad rows are set aside. Without
	// it the first bad row stops the load. The file exists only if it has rows.
	Rejects string
	// MaxRejects is how many rows may be set aside. Nil is no limit.
	MaxRejects *int64

	// Atomic commits all rows or none.
	Atomic bool
	// DryRun does the real load and rolls it back. It leaves sequences alone.
	DryRun bool
	// Reload ignores what the ledger remembers of earlier loads.
	Reload bool
	// SkipLoaded passes over files that were loaded whole into this table.
	SkipLoaded bool
	// LockTable keeps everyone else out of the table, so that its indexes and
	// foreign keys can be rebuilt once. It implies Atomic.
	LockTable bool

	// Query is the SELECT to read, from one read-only snapshot, when the source
	// is Files of a mysql:// or postgres:// URL. The load can resume only if the
	// rows come in the same order again, which ORDER BY makes certain.
	Query string
	// Format is csv, tsv, json, jsonl, xlsx or parquet. Like Delimiter, it is
	// recognised by default.
	Format string
	// Delimiter, Quote and Escape are one character each. By default the quote
	// is " and is escaped by doubling it.
	Delimiter, Quote, Escape string
	// Encoding is that of text without a byte order mark; by default UTF-8.
	Encoding string
	// SkipRows is the number of lines above the header. Nil searches for it.
	SkipRows *int
	// NoHeader says that the first row is data, in the order of the table's
	// columns. Names says the same, and names the fields.
	NoHeader bool
	Names    []string
	// Sheet is a workbook's sheet; by default its only filled one.
	Sheet string
	// Records is the JSON path of a document's records; by default its top.
	Records string
	// Null lists values that mean NULL.
	Null []string
	// KeepEmpty names text columns in which an empty cell is '' and not NULL.
	KeepEmpty []string
	// Trim removes white space around text, and StripNUL the NULs within it.
	Trim, StripNUL bool
	// Decimal is "." or ","; DateOrder is dmy, mdy or ymd; Epoch is s, ms, us or
	// ns. By default each is what the input's values prove.
	Decimal, DateOrder, Epoch string
	// Timezone is the zone of times that have no offset; by default the server's.
	Timezone string

	// Connections is how many batches are written side by side; by default one
	// more than there are CPUs, up to 4, and at most the size of the pool.
	Connections int
	// BatchRows is the most rows in a batch, which is bounded in bytes too.
	BatchRows int

	// Progress is called about ten times a second, from another goroutine.
	Progress func(Progress)
	// Inserted is called, in input order, with the key of each inserted row once
	// its batch is committed: the text of Key's columns, or without a Key of the
	// primary key's. In a load of one transaction it precedes the final commit.
	Inserted func(key []string)
}

// An Action is what becomes of a row, as OnConflict and OnMissing say.
type Action = pipeline.Action

// The actions, which are the strings "insert", "update", "skip" and "reject".
const (
	Insert = pipeline.Insert
	Update = pipeline.Update
	Skip   = pipeline.Skip
	Reject = pipeline.Reject
)

// Check returns a usage error if the options are wrong for any input and table.
// Load checks this too.
func (o Options) Check() error {
	cfg, err := pipeline.Options(o).Config()
	if err != nil {
		return err
	}
	return cfg.Check()
}
