// Package spec declares the options of a load once, for every front end: what
// each is called, whether it changes rows, and who takes it.
package spec

import "time"

// Options describe a load. Only Table is required. Each field is the command's
// flag of the same name, by which errors call it.
type Options struct {
	// Table is the target, as [SCHEMA.]TABLE. Its flag is --into.
	Table string `flag:"into" rows:"no" in:"load poll stream queue portal"`
	// Create makes the table if it is missing, with Key as its primary key and
	// types that hold every value of the input.
	Create bool `flag:"create" rows:"no" in:"load poll"`
	// Evolve adds columns for new fields, and widens integer columns.
	Evolve bool `flag:"evolve" rows:"values" in:"load poll"`
	// Types overrules, by column, the types that Create and Evolve infer.
	Types map[string]string `flag:"type" rows:"no" in:"load poll"`

	// Key names the columns to merge on, which need a unique index. Without it
	// rows are only inserted.
	Key []string `flag:"key" rows:"merge" in:"load poll stream queue portal"`
	// Newer names a column that must be at least the stored one for a row to be
	// updated. NULL is older than any value.
	Newer string `flag:"newer" rows:"merge" in:"load poll stream queue portal"`
	// OnConflict is what a known key gets: Update, the default, or Skip.
	OnConflict Action `flag:"on-conflict" rows:"merge" in:"load poll stream queue portal"`
	// OnMissing is what an unknown key gets: Insert, the default, Skip or Reject.
	OnMissing Action `flag:"on-missing" rows:"merge" in:"load poll stream queue portal"`
	// UpdateColumns limits updates to these columns, Newer and OnUpdate's.
	UpdateColumns []string `flag:"update-columns" rows:"merge" in:"load poll stream portal"`
	// OnUpdate gives, by column, the SQL of its updated value, over the stored
	// row old and the incoming row new: "old.views + new.views".
	OnUpdate map[string]string `flag:"on-update" rows:"merge" in:"load poll stream portal"`
	// UpdateIf is an SQL condition over old and new that an update must meet.
	UpdateIf string `flag:"update-if" rows:"merge" in:"load poll stream portal"`
	// History names two columns, FROM and TO, and keeps every version of a row. The
	// current one has NULL for TO. A change closes it and inserts the next, at the
	// time that Newer gives, or else at the load's start.
	History []string `flag:"history" rows:"merge" in:"load poll stream portal"`

	// DeleteMissing afterwards deletes the rows whose keys the input lacks.
	DeleteMissing bool `flag:"delete-missing" rows:"no" in:"load poll portal"`
	// Replace makes the input the table's contents, in one transaction.
	Replace bool `flag:"replace" rows:"no" in:"load poll portal"`
	// DeleteWhere is an SQL condition that limits both to some stored rows.
	DeleteWhere string `flag:"delete-where" rows:"no" in:"load poll portal"`
	// DeleteWithin limits both to the stored rows whose values for these columns
	// occur in the input, such as one day's rows or one parent's children.
	DeleteWithin []string `flag:"delete-within" rows:"no" in:"load poll portal"`
	// SoftDelete names a column, a time or a boolean, that both set in place of
	// deleting a row. It is cleared when the row comes back.
	SoftDelete string `flag:"soft-delete" rows:"merge" in:"load poll portal"`
	// MaxDelete is how many rows they may remove. Nil allows half of them.
	MaxDelete *int64 `flag:"max-delete" rows:"no" in:"load poll portal"`

	// Explode makes a row of each element of an array, which is a field or has a JSON
	// path. The element takes the array's place, and the other fields repeat.
	Explode string `flag:"explode" rows:"data" in:"load poll stream queue portal"`
	// Unpivot, written NAME,VALUE=FIELDS, makes a row of each filled cell of FIELDS, with
	// its heading in the field NAME. They are names, globs, or ranges such as 1960..2023.
	Unpivot string `flag:"unpivot" rows:"data" in:"load poll stream queue portal"`
	// Where is an SQL condition over the fields, as in Compute. Rows for which it is
	// not true are skipped, and not converted.
	Where string `flag:"where" rows:"data" in:"load poll queue portal"`
	// Distinct is what becomes of rows that share a key: the First or the Last is
	// kept and the others are skipped, or with NoneOfThem they are all bad rows.
	Distinct Keep `flag:"distinct" rows:"merge" in:"load poll queue portal"`

	// Map fills a column from another field, or from a JSON path.
	Map map[string]string `flag:"map" rows:"values" in:"load poll stream queue portal"`
	// Fields, unless empty, names the only fields that fill a column by their names, beside
	// those of Key, or matches them with globs.
	Fields []string `flag:"fields" rows:"values" in:"load poll"`
	// Ignore names fields that fill no column, or matches them with globs.
	Ignore []string `flag:"ignore" rows:"values" in:"load poll stream queue portal"`
	// Const gives a column a fixed value.
	Const map[string]string `flag:"const" rows:"merge" in:"load poll stream queue portal"`
	// Compute fills a column from an SQL expression over the input's fields,
	// which it sees as text.
	Compute map[string]string `flag:"compute" rows:"merge" in:"load poll stream queue portal"`
	// Lookup fills a foreign key by finding a field in its parent table, written
	// PARENT.KEY[:FIELD], with several KEY:FIELD for a composite.
	Lookup map[string]string `flag:"lookup" rows:"merge" in:"load poll stream queue portal"`
	// CreateParents inserts the parents that Lookup does not find.
	CreateParents bool `flag:"create-parents" rows:"values" in:"load poll stream queue portal"`

	// Rejects is the path of a file in which bad rows are set aside. Without it
	// or OnReject, the first bad row stops the load. The file exists only if it
	// has rows, and keeps those of other inputs. In its name, {date} stands for
	// today's and {file} for the name of the first input.
	Rejects string `flag:"rejects" rows:"no" in:"load poll migrate queue"`
	// MaxRejects is how many rows may be set aside. Nil is no limit.
	MaxRejects *int64 `flag:"max-rejects" rows:"no" in:"load poll migrate portal"`
	// Strict makes any warning about the input fail the load.
	Strict bool `flag:"strict" rows:"no" in:"load poll stream migrate queue portal"`

	// Atomic commits all rows or none.
	Atomic bool `flag:"atomic" rows:"no" in:"load poll"`
	// DryRun does the real load and rolls it back. It leaves sequences alone.
	DryRun bool `flag:"dry-run" rows:"no" in:"load poll migrate"`
	// Reload ignores what the ledger remembers of earlier loads.
	Reload bool `flag:"reload" rows:"no" in:"load poll migrate queue portal"`
	// SkipLoaded passes over files that were loaded whole into this table.
	SkipLoaded bool `flag:"skip-loaded" rows:"no" in:"load queue"`
	// LockTable keeps everyone else out of the table, so that its indexes and
	// foreign keys can be rebuilt once. It implies Atomic.
	LockTable bool `flag:"lock-table" rows:"no" in:"load"`

	// EachFile makes each file a load of its own, all or nothing, in name order. One
	// that fails does not stop the others, and one that is still changing is left for later.
	EachFile bool `flag:"each-file" rows:"no" in:"load"`
	// Archive is a directory to which a file is moved once it is committed.
	Archive string `flag:"archive" rows:"no" in:"load"`
	// Quarantine is a directory to which a file is moved if its contents fail, with
	// the reason beside it. Several files need EachFile.
	Quarantine string `flag:"quarantine" rows:"no" in:"load"`
	// Settle is how long a file must have been left alone before those three take it; by default a second.
	Settle time.Duration `flag:"settle" rows:"no" in:"load"`
	// AllowEmpty makes no file, or no rows, a success that deletes nothing.
	AllowEmpty bool `flag:"allow-empty" rows:"no" in:"load poll"`
	// After is SQL to run once the load is committed, if it has changed rows. If that
	// fails or is cut short, the next load runs it. A dry run does not.
	After string `flag:"after" rows:"no" in:"load poll"`

	// Query is the SELECT to read, from one read-only snapshot, when the source
	// is Files of a mysql:// or postgres:// URL. The load can resume only if the
	// rows come in the same order again, which ORDER BY makes certain.
	Query string `flag:"query" rows:"data" in:"load"`
	// SinceColumn names a time or number that grows with each change. Only the rows of Query from
	// the last finished run's greatest value on are read, and those within Overlap before it.
	SinceColumn string        `flag:"since-column" rows:"no" in:"load poll"`
	Overlap     time.Duration `flag:"overlap" rows:"no" in:"load poll"`
	// Format is csv, tsv, json, jsonl, xlsx or parquet. Like Delimiter, it is
	// recognised by default.
	Format string `flag:"format" rows:"values" in:"load queue portal"`
	// Delimiter is the character between fields, or "tab".
	Delimiter string `flag:"delimiter" rows:"values" in:"load queue portal"`
	// Quote is the character around fields, or "none"; by default ".
	Quote string `flag:"quote" rows:"values" in:"load queue portal"`
	// Escape is the character that escapes a quote; by default quotes are doubled.
	Escape string `flag:"escape" rows:"values" in:"load queue portal"`
	// Encoding is that of text without a byte order mark; by default UTF-8.
	Encoding string `flag:"encoding" rows:"values" in:"load queue portal"`
	// SkipRows is the number of lines above the header. Nil searches for it.
	SkipRows *int `flag:"skip-rows" rows:"values" in:"load queue portal"`
	// NoHeader says that the first row is data, in the order of the table's columns.
	NoHeader bool `flag:"no-header" rows:"values" in:"load queue portal"`
	// Names says that the first row is data, and names the fields.
	Names []string `flag:"names" rows:"values" in:"load queue portal"`
	// HeaderRows is how many rows are joined into the names; by default one, or
	// as many as a workbook's merged cells show.
	HeaderRows int `flag:"header-rows" rows:"values" in:"load queue portal"`
	// SkipBelowHeader is the number of rows of labels or units under the header.
	// With nil, rows that look like those stop the load.
	SkipBelowHeader *int `flag:"skip-below-header" rows:"values" in:"load queue portal"`
	// Footer is the number of filled rows at the end that are not data. With nil,
	// notes below an empty row are passed over, and a total stops the load.
	Footer *int `flag:"footer" rows:"values" in:"load queue portal"`
	// PadRows lets a row lack its last fields, which count as empty.
	PadRows bool `flag:"pad-rows" rows:"values" in:"load queue portal"`
	// Sheet is a workbook's sheet, by name or number; by default its only filled one.
	Sheet string `flag:"sheet" rows:"data" in:"load queue portal"`
	// Records is the JSON path of a document's records; by default its top.
	Records string `flag:"records" rows:"data" in:"load queue portal"`

	// Null lists values that mean NULL: in any column, or as COL=VALUE in one
	// column or field.
	Null []string `flag:"null" rows:"values" in:"load poll stream queue portal"`
	// KeepEmpty names text columns in which an empty cell is '' and not NULL.
	KeepEmpty []string `flag:"keep-empty" rows:"values" in:"load stream queue portal"`
	// Trim removes white space around text.
	Trim bool `flag:"trim" rows:"values" in:"load poll stream queue portal"`
	// StripNUL removes the NUL characters in text.
	StripNUL bool `flag:"strip-nul" rows:"values" in:"load poll stream migrate queue portal"`
	// Decimal is "." or ","; by default what the input's values prove.
	Decimal string `flag:"decimal" rows:"values" in:"load poll stream queue portal"`
	// DateOrder is dmy, mdy or ymd; by default what the input's values prove.
	DateOrder string `flag:"date-order" rows:"values" in:"load poll stream queue portal"`
	// ColumnDecimal and ColumnDateOrder overrule those for some columns or fields.
	// Their flags are --decimal COL=MARK and --date-order COL=ORDER.
	ColumnDecimal   map[string]string `flag:"decimal" rows:"values" in:"load poll stream queue portal"`
	ColumnDateOrder map[string]string `flag:"date-order" rows:"values" in:"load poll stream queue portal"`
	// Percent is "fraction" to store 12.5% as 0.125, or "number" for 12.5. Without
	// it, a percentage stops the load.
	Percent string `flag:"percent" rows:"values" in:"load poll stream queue portal"`
	// ColumnPercent overrules it for some columns or fields, as --percent COL=UNIT.
	ColumnPercent map[string]string `flag:"percent" rows:"values" in:"load poll stream queue portal"`
	// Exact names columns or fields in which a number with more decimals than the
	// column keeps is a bad row. Elsewhere it is rounded.
	Exact []string `flag:"exact" rows:"values" in:"load poll stream queue portal"`
	// PlainValues makes a bad row of what PostgreSQL takes for a number, date or time
	// and people do not: NaN, infinity, today, a year that lacks four digits.
	PlainValues bool `flag:"plain-values" rows:"values" in:"load poll stream queue"`
	// Epoch is the unit of times that are written as numbers: s, ms, us or ns.
	Epoch string `flag:"epoch" rows:"values" in:"load poll stream queue portal"`
	// Timezone is the zone of times that have no offset; by default the server's.
	Timezone string `flag:"timezone" rows:"merge" in:"load poll stream queue portal"`

	// Connections is how many batches are written side by side; by default one for
	// each CPU up to 4, and up to 6 on a slow link, but at most the size of the pool.
	Connections int `flag:"connections" rows:"no" in:"load migrate queue"`
	// BatchRows is the most rows in a batch, which is bounded in bytes too.
	BatchRows int `flag:"batch-rows" rows:"no" in:"load migrate queue portal"`
	// RowByRow takes no fast path, so that triggers fire in input order across keys.
	RowByRow bool `flag:"row-by-row" rows:"no" in:"load poll stream queue portal"`

	// Progress is called about ten times a second, from another goroutine.
	Progress func(Progress) `json:"-" rows:"no" in:"load poll migrate"`
	// Inserted is called, in input order, with the key of each inserted row once
	// its batch is committed: the text of Key's columns, or without a Key of the
	// primary key's. In a load of one transaction it precedes the final commit.
	Inserted func(key []string) `json:"-" rows:"no" in:"load poll"`
	// OnReject is given each bad row, and the load goes on. It is called from another
	// goroutine, just before the row's batch is committed. So no row is lost, but if
	// that commit fails, the row may be given again or load after all. An error stops
	// the load before that batch.
	OnReject func(RejectedRow) error `json:"-" rows:"no" in:"load poll migrate"`
}

// An Action is what becomes of a row.
type Action string

// The actions.
const (
	Insert Action = "insert"
	Update Action = "update"
	Skip   Action = "skip"
	Reject Action = "reject"
)

// Keep says which of the rows that share a key is loaded.
type Keep string

// The choices of Keep.
const (
	First      Keep = "first"
	Last       Keep = "last"
	NoneOfThem Keep = "error"
)

// Progress says how far a load has come.
type Progress = struct {
	// Stream is the stream or table that a migration is at, and otherwise "".
	Stream string
	// Phase is what the load is busy with, in words for a person.
	Phase Phase
	// Rows are committed so far, resumed ones included.
	Rows int64
	// Bytes of the inputs are read, of Size in all; Size is -1 if unknown. In a
	// migration both count rows.
	Bytes, Size int64
	// Waiting is what the load is held up by, in words for a person, or "".
	Waiting string
}

// A Phase is what a load is busy with.
type Phase string

// The phases, in the order in which a load may pass through them.
const (
	Starting  Phase = "starting"
	Inferring Phase = "inferring types"
	Choosing  Phase = "comparing keys"
	Resuming  Phase = "finding where to resume"
	Loading   Phase = "loading"
	Finishing Phase = "finishing"
)

// A RejectedRow is a bad row, and why it was set aside.
type RejectedRow = struct {
	// File and Line are its place in the input.
	File string
	Line int64
	// Message is the cause and Hint what to try. Column is at fault, if one is.
	Column, Message, Hint string
	// Others are the row's further mistakes, each with its column.
	Others []string
	// Fields name the row's Values, which are as they were read, with nil for a
	// value that is null, empty or absent.
	Fields []string
	Values []*string
	// Raw is the text of a row that could not be parsed, which has no Values.
	Raw string
}
