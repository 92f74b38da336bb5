package write

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
)

// Over a long link bytes may be dearer than the server's time. So in place of a stored
// row's values the probe reads their SHA-256, and compares that with the incoming row's.

const (
	// Distant is the round trip from which a link counts as long.
	Distant = 10 * time.Millisecond

	digestSize = 16
	// wideRow is the size from which a row is hashed however fast the link is.
	wideRow = 256
)

// digests reports whether the probe reads digests. They must be shorter than the values
// by enough to repay the hashing, and cannot leave out the columns that a row lacks.
func (r prober) digests(groups []group) bool {
	if r.plan.RoundTrip < Distant || r.sql.absent != nil || len(groups) == 0 {
		return false
	}
	const oidSize = 4 // which a record has for each value, and a result has not
	size := len(r.appendRecord(nil, groups[0])) - oidSize*len(r.plan.compared)
	return size > wideRow || size > 3*digestSize && r.plan.thinLink.Load()
}

// A gauge sees how fast a result arrives.
type gauge struct {
	first time.Time
	bytes int
}

func (g *gauge) add(values [][]byte) {
	if g.bytes == 0 {
		g.first = time.Now()
	}
	for _, value := range values {
		g.bytes += 4 + len(value)
	}
}

// thin reports whether the result, which has just ended, came slower than a server writes it.
func (g *gauge) thin() bool {
	const enough, bytesPerSecond = 256 << 10, 15e6
	return g.bytes > enough && float64(g.bytes) < bytesPerSecond*time.Since(g.first).Seconds()
}

// digestSQL returns the digest of the stored row's compared columns.
func digestSQL(p *Plan) string {
	return fmt.Sprintf("substr(sha256(record_send(ROW(%s))), 1, %d)", phrase.List(p.columnsAt(p.compared), stored), digestSize)
}

// appendRecord appends the compared columns of a group's first row, as record_send writes them.
func (r prober) appendRecord(dst []byte, g group) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(r.plan.compared)))
	next := 0
	for at, field := range r.batch.Tuple(int(r.keys.firstRow(g))).All() {
		if next < len(r.plan.compared) && at == r.plan.compared[next] {
			dst = append(binary.BigEndian.AppendUint32(dst, r.plan.layout.Columns[at].Type.OID), field...)
			next++
		}
	}
	return dst
}

// comparison returns what to read of a stored row, and the function that tells by
// those values whether a group's first row is the same.
func (r prober) comparison(groups []group) (items []string, same func(group, [][]byte) bool) {
	if !r.digests(groups) {
		for _, c := range r.plan.columnsAt(r.plan.compared) {
			items = append(items, stored(c))
		}
		return items, r.sameAsStored
	}
	var record []byte
	return []string{digestSQL(r.plan)}, func(g group, stored [][]byte) bool {
		record = r.appendRecord(record[:0], g)
		digest := sha256.Sum256(record)
		return bytes.Equal(digest[:digestSize], stored[0])
	}
}
