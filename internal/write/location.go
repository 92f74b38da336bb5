package write

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// A location is where a row was seen in its table: its ctid, in binary form. It is only
// ever a hint, since the row may move and leave the place to another. Zero is unknown.
type location [6]byte

// hasLocations reports whether the role can find each of the table's rows by its ctid.
func hasLocations(t *catalog.Table) bool { return t.Kind == catalog.Ordinary && t.CanSelect }

// locationColumn returns the column that gives each row's location, or NULL.
func locationColumn(byRow []location) extra {
	return extra{"pgpour_ctid", "tid", pgtype.TIDOID, pgtype.TIDArrayOID, func(dst []byte, row int32) []byte {
		if byRow[row] == (location{}) {
			return append(dst, record.NullField...)
		}
		return record.AppendField(dst, byRow[row][:])
	}}
}
