package pgpour

import (
	"io"
	"iter"

	"github.com/pgpour/pgpour/internal/source"
)

// A Source is where a load's rows come from.
type Source struct {
	patterns []string
	input    source.Input
}

// Files reads files, directories, globs, "-" for standard input, and http(s)
// and s3 URLs, in the order given. A glob's or directory's files come in name
// order, and matching nothing is an error. Format and compression are
// recognised for each file. With Options.Query it reads one database's URL.
func Files(patterns ...string) Source { return Source{patterns: patterns} }

// Reader reads r to its end, as Files reads a file, and does not close it. If
// the load stops while a Read is blocked, that call is abandoned.
func Reader(r io.Reader) Source { return Source{input: source.FromReader("input", r)} }

// Structs makes a row of each struct, or pointer to one, that seq yields. An
// error from seq stops the load after the rows before it.
//
// Each exported field is named by its db tag, else its json tag, else its own
// name, and is matched to a column as a file's fields are. A nil pointer is
// NULL. With the tag option omitzero or omitempty, a zero value is absent: a
// default on insert, and untouched on update.
func Structs[T any](seq iter.Seq2[T, error]) Source { return Source{input: source.FromStructs(seq)} }

// Rows makes a row of each slice that seq yields, for columns that are known only
// at run time. The slice has a value for each of them, in order, and may be used
// again for the next row. Columns are matched as a file's fields are, and values
// may be of any type that a field of Structs may have. Nil is NULL. An error from
// seq stops the load after the rows before it.
func Rows(columns []string, seq iter.Seq2[[]any, error]) Source {
	return Source{input: source.FromRows(columns, seq)}
}
