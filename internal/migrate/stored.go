package migrate

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// A digester sums up the columns that a stream fills, alike from a batch and from
// the table. A row that no longer has its item's digest was changed by someone else.
// One goroutine uses it at a time.
type digester struct {
	*stream
	columns []*catalog.Column
	// plain is true when a batch has the very bytes that the table will.
	plain bool

	layout    *record.Layout
	places    []int // of the columns in layout
	keyPlaces []int
	fields    []record.Field
	values    [][]byte
	scratch   []byte
}

func newDigester(s *stream) *digester {
	d := &digester{stream: s, plain: true}
	for _, c := range s.table.Columns {
		if s.sources[c].Fills() && !c.Generated && c.CanSelect {
			d.columns, d.plain = append(d.columns, c), d.plain && c.Wire().Canonical()
		}
	}
	return d
}

// selected lists the columns of t as a batch has them.
func selected(columns []*catalog.Column) string {
	return phrase.List(columns, func(c *catalog.Column) string { return "t." + c.SQL() + phrase.When(!c.Type.Binary, "::text") })
}

// normal returns what stands for a column's value, however it is spelled. It is valid until the next call.
func normal(c *catalog.Column, value []byte, buffer *[8]byte) []byte {
	if c.Type.OID != pgtype.JSONBOID || len(value) == 0 {
		return value
	}
	return binary.BigEndian.AppendUint64(buffer[:0], inventory.HashJSON(value[1:])) // after the format's version
}

// sum returns the digest of the columns' values, which is never 0.
func (d *digester) sum(values [][]byte) uint32 {
	var buffer [8]byte
	d.scratch = d.scratch[:0]
	for i, c := range d.columns {
		d.scratch = record.AppendField(d.scratch, normal(c, values[i], &buffer))
	}
	return digestOf(d.scratch)
}

func digestOf(fields []byte) uint32 { return max(uint32(xxh3.Hash(fields)), 1) }

// pick returns some values of a batch's row, which are valid until the next call.
func (d *digester) pick(b *record.Batch, row int, places []int) [][]byte {
	d.fields, d.values = b.Tuple(row).Fields(d.fields), d.values[:0]
	for _, at := range places {
		var value []byte
		if at != none {
			value = d.fields[at].Value()
		}
		d.values = append(d.values, value)
	}
	return d.values
}

// turnTo must precede the use of a batch's rows.
func (d *digester) turnTo(b *record.Batch) {
	if d.layout == b.Layout {
		return
	}
	d.layout, d.places, d.keyPlaces = b.Layout, nil, nil
	for _, c := range d.columns {
		d.places = append(d.places, place(b.Layout, c))
	}
	for _, c := range d.key.columns {
		d.keyPlaces = append(d.keyPlaces, place(b.Layout, c))
	}
}

func (d *digester) sumRow(b *record.Batch, row int) uint32 {
	if d.plain && len(d.places) == len(b.Layout.Columns) && !slices.Contains(d.places, none) {
		return digestOf(b.Tuple(row)[2:])
	}
	return d.sum(d.pick(b, row, d.places))
}

// target returns an item's Target and Kept for a row with these values in the table's key.
func (k *rowKey) target(values [][]byte) (int64, string) {
	if k.integer() {
		var n int64
		for i, b := range values[0] {
			if n = n<<8 | int64(b); i == 0 {
				n = int64(int8(b))
			}
		}
		return n, ""
	}
	var fields []byte
	for _, value := range values {
		fields = record.AppendField(fields, value)
	}
	return int64(xxh3.Hash(fields)), string(fields)
}

// params returns an array for each column of the key, with the items' rows.
func (k *rowKey) params(items []*ledger.Item) []session.Param {
	if k.integer() {
		data := session.ArrayHeader(nil, pgtype.Int8OID, len(items))
		for _, it := range items {
			data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(data, 8), uint64(it.Target))
		}
		return []session.Param{{OID: pgtype.Int8ArrayOID, Data: data}}
	}
	params := make([]session.Param, len(k.columns))
	for i, c := range k.columns {
		params[i] = session.Param{OID: c.Wire().ArrayOID, Data: session.ArrayHeader(nil, c.Wire().OID, len(items))}
	}
	for _, it := range items {
		for i, field := range record.Tuple("\x00\x00" + it.Kept).All() {
			params[i].Data = append(params[i].Data, field...)
		}
	}
	return params
}

var states = map[write.Verdict]ledger.State{
	write.Inserted: ledger.Inserted, write.Updated: ledger.Merged, write.Unchanged: ledger.Merged, write.Stale: ledger.Merged,
	write.Skipped: ledger.Skipped, write.Rejected: ledger.Rejected,
}

// describe fills in the items of a batch's rows with what became of them, in its transaction.
// Those of state Unknown have no key, and stay so. It reads back what it cannot foresee.
func (d *digester) describe(ctx context.Context, tx *session.Tx, o write.Outcome, items []ledger.Item) error {
	b := o.Batch
	d.turnTo(b)
	foreseen := d.foresees(o)
	var unforeseen []int
	for row, verdict := range o.Verdicts {
		it := &items[row]
		if it.State == ledger.Unknown {
			continue
		}
		if it.State = ledger.Inserted; verdict != write.Inserted {
			it.State, it.Aside = states[verdict], verdict == write.Rejected
		}
		if verdict == write.Rejected || !b.Good(row) {
			continue
		}
		if !d.renumbers() {
			it.Target, it.Kept = d.key.target(d.pick(b, row, d.keyPlaces))
		}
		if verdict == write.Inserted && foreseen {
			it.Stored = d.sumRow(b, row)
		} else if it.State.InTable() {
			unforeseen = append(unforeseen, row)
		}
	}
	if len(unforeseen) == 0 || d.copied && d.follower == nil { // whose table has no index yet
		return nil
	}
	return tx.Session().PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		return fetch(ctx, tx, d.table, d.key.columns, b, unforeseen, selected(d.columns), func(row int, values [][]byte) { items[row].Stored = d.sum(values) })
	})
}

// foresees reports whether the table stores the batch's new rows as they are.
func (d *digester) foresees(o write.Outcome) bool {
	var shown write.Projection
	for _, c := range d.columns {
		if !normalises(c) {
			return false
		}
		shown.Columns = append(shown.Columns, c.Name)
	}
	return !d.table.UnknownTriggers && len(o.Batch.Lookups) == 0 && len(o.Plan.Unforeseen(o.Batch, write.Inserted, shown)) == 0
}

// A storedRow is an item's row as the table has it now. The zero value is a missing one.
type storedRow struct {
	digest     uint32
	table, tid string
}

// changedSince reports whether someone else has changed or deleted the row.
func (r storedRow) changedSince(it *ledger.Item) bool {
	return r.digest == 0 || it.Stored != 0 && it.Stored != r.digest
}

// lock finds the items' rows, and locks them with a strength such as UPDATE.
func (d *digester) lock(ctx context.Context, tx *session.Tx, items []*ledger.Item, strength string) ([]storedRow, error) {
	rows := make([]storedRow, len(items))
	if len(items) == 0 {
		return rows, nil
	}
	read := func(tx *session.Tx, list, suffix string, each func(*storedRow, [][]byte)) error {
		_, err := tx.Binary(ctx, fetchSQL(d.table, d.key.columns, list, suffix), d.key.params(items), func(values [][]byte) {
			each(&rows[binary.BigEndian.Uint64(values[0])-1], values[1:])
		})
		return err
	}
	err := read(tx, "t.tableoid::text AS pgpour_table, t.ctid::text AS pgpour_tid, "+selected(d.columns), " FOR "+strength, func(r *storedRow, values [][]byte) {
		*r = storedRow{d.sum(values[2:]), string(values[0]), string(values[1])}
	})
	if err != nil || !slices.ContainsFunc(d.columns, func(c *catalog.Column) bool { return !c.Type.Binary }) {
		return rows, err
	}
	// Those come as text, whose styles may not be set for the triggers that follow.
	return rows, tx.Session().PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		return read(tx, selected(d.columns), "", func(r *storedRow, values [][]byte) { r.digest = d.sum(values) })
	})
}

// among returns the condition that a row called old is one of these, which are locked.
func (d *digester) among(rows []storedRow) string {
	list := func(of func(storedRow) string) string {
		return session.Literal("{" + phrase.List(rows, func(r storedRow) string { return `"` + of(r) + `"` }) + "}")
	}
	condition := "old.ctid = ANY (" + list(func(r storedRow) string { return r.tid }) + "::tid[])"
	if d.table.HasChildren {
		condition += " AND old.tableoid::text || old.ctid::text IN (SELECT unnest(" + list(func(r storedRow) string { return r.table + r.tid }) + "::text[]))"
	}
	return condition
}

// matches calls each with the stored row that a skipped one has matched, if any: its id, and that as an item's Target.
func (s *stream) matches(ctx context.Context, tx *session.Tx, b *record.Batch, skipped []int, each func(row int, id []byte, target int64)) error {
	if len(skipped) == 0 || s.idColumn == nil || len(s.match) == 0 {
		return nil
	}
	id := rowKey{columns: []*catalog.Column{s.idColumn}}
	fetchIDs := func(tx *session.Tx) error {
		return fetch(ctx, tx, s.table, s.match, b, skipped, "t."+s.idColumn.SQL()+"::text AS pgpour_id, "+selected(id.columns), func(row int, values [][]byte) {
			target, _ := id.target(values[1:])
			each(row, slices.Clone(values[0]), target)
		})
	}
	if id.integer() {
		return fetchIDs(tx)
	}
	return tx.Session().PeekWith(ctx, session.Portable, fetchIDs)
}

// setMatched makes an item that of a row which has matched a stored one.
func (s *stream) setMatched(it *ledger.Item, id []byte, target int64) {
	it.State, it.Target, it.Kept = ledger.Matched, target, phrase.When(!s.key.integer(), string(id))
}
