package pgpour

import "github.com/pgpour/pgpour/internal/source/query"

// Query streams the rows of a SELECT statement from the database at a mysql://
// or postgres:// URL, out of one read-only snapshot. A load can resume only if
// the rows come in the same order again, which ORDER BY makes certain.
func Query(url, sql string) Source { return Source{input: query.Input(url, sql)} }
