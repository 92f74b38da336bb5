package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
)

const (
	defaultBatchRows = 1000
	pgpourName       = "pgpour"
)

// A method is one way to load rows.
type method struct {
	name, title string
	sizing      sizing
	format      format
	setBased    bool // one statement merges many rows, so no key may repeat in it
	suits       func(*merge) bool
	load        func(*sender, context.Context) error // nil for pgpour
}

// sizing says what a method does with --batch-rows.
type sizing uint8

const (
	rowByRow   sizing = iota // ignores it
	needsSize                // has batches of each size
	takesWhole               // also runs with none
)

func methods() []method {
	staging := func(name, persistence string, f format) method {
		return method{
			name: name, title: fmt.Sprintf("COPY %s via %s", f.name, persistence), sizing: takesWhole, format: f, setBased: true,
			load: func(s *sender, ctx context.Context) error { return s.stage(ctx, persistence == "unlogged") },
		}
	}
	straight := func(f format) method {
		return method{
			name: "copy-" + f.name, title: fmt.Sprintf("COPY %s, direct", f.name), sizing: takesWhole, format: f, load: (*sender).copyStraight,
			suits: func(m *merge) bool {
				textOnly := slices.ContainsFunc(m.columns, func(c *catalog.Column) bool { return !c.Type.Binary })
				return len(m.key) == 0 && !m.sparse() && (f == textFormat || !textOnly)
			},
		}
	}
	return []method{
		{name: "commit-per-row", title: "a commit per row", format: binaryFormat, load: (*sender).pipeline},
		{name: "one-transaction", title: "row by row, one commit", format: binaryFormat, load: (*sender).oneTransaction},
		{name: "prepared", title: "prepared batches", sizing: needsSize, format: binaryFormat, load: (*sender).pipeline},
		{name: "values", title: "multi-row VALUES", sizing: needsSize, format: binaryFormat, setBased: true, load: (*sender).multiRow},
		{
			name: "lookup", title: "look up, then write", sizing: needsSize, format: binaryFormat, setBased: true, load: (*sender).lookUp,
			suits: func(m *merge) bool { return len(m.key) > 0 },
		},
		staging("logged-text", "logged", textFormat),
		staging("logged-binary", "logged", binaryFormat),
		staging("unlogged-text", "unlogged", textFormat),
		staging(finisher, "unlogged", binaryFormat),
		straight(textFormat),
		straight(binaryFormat),
		{name: pgpourName, title: pgpourName, sizing: takesWhole},
	}
}

// finisher is the method that loads the rows which a capped run did not reach.
const finisher = "unlogged-binary"

// MethodNames returns the names that Options.Methods takes.
func MethodNames() (names []string) {
	for _, m := range methods() {
		names = append(names, m.name)
	}
	return names
}

// sizes returns the batch sizes at which m is timed, where 0 is none.
func (m method) sizes(asked []int) []int {
	asked = slices.Compact(slices.Sorted(slices.Values(asked)))
	switch {
	case m.sizing == rowByRow:
		return []int{0}
	case m.sizing == takesWhole:
		return append(asked, 0)
	case len(asked) == 0:
		return []int{defaultBatchRows}
	}
	return asked
}

// A sender is one run of a method other than pgpour, on a connection of its own.
type sender struct {
	*merge
	conn    *pgconn.PgConn
	feed    *feed
	staging string // the name for a staging table

	prepared map[statementKey]*pgconn.StatementDescription
	held     []byte // the rows of one statement
	params   [][]byte
}

func (s *sender) exec(ctx context.Context, sql string) error { return s.conn.Exec(ctx, sql).Close() }
