package catalog

import (
	"context"
	"regexp"
	"strconv"

	"github.com/pgpour/pgpour/internal/session"
)

// lookBeneath gives a view what an INSERT through it gets from its relation, which
// may be a view in turn. Where a trigger or rule writes instead, that is not known.
func (d *description) lookBeneath(ctx context.Context, tx *session.Tx) error {
	const insertable, insteadOfInsert = 8, 64 | 4
	var query string
	err := tx.QueryRow(ctx, `
		SELECT coalesce(min(ev_action::text), '') FROM pg_rewrite
		WHERE ev_class = $1::oid AND ev_type = '1' AND pg_relation_is_updatable(ev_class, false) & $2::int <> 0
		  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = $1::oid AND tgtype & $3::int = $3::int)
		  AND NOT EXISTS (SELECT FROM pg_rewrite WHERE ev_class = $1::oid AND ev_type = '3' AND is_instead)`,
		d.OID, insertable, insteadOfInsert).Scan(&query)
	oid, origins := originsOf(query)
	if err != nil || oid == 0 {
		return err
	}
	base, err := describe(ctx, tx, oid)
	if err != nil {
		return err
	}
	d.Base, d.Members, d.watched = base, base.Members, append(d.watched, base.watched...)
	d.Referenced, d.Remote = base.Referenced, base.Remote
	for _, c := range d.Columns {
		beneath := base.Numbered(origins[c.Number])
		if beneath == nil {
			continue
		}
		c.Base = beneath
		if c.Default == "" || c.defaultIsDomains {
			c.Default, c.DrawsIDs, c.IsIdentity = beneath.Default, beneath.DrawsIDs, beneath.IsIdentity
		}
		if c.Sequence == nil {
			c.Sequence = beneath.Sequence
		}
		// With no default, a trigger beneath may yet fill it.
		c.NotNull = c.NotNull || beneath.NotNull && c.Default != ""
		c.Generated = beneath.Generated
	}
	return nil
}

// A stored query has an entry in braces for each column, with names escaped.
var queryToken = regexp.MustCompile(`\\.|[{}]|:resno (\d+)|:resorigtbl (\d+) :resorigcol (\d+)`)

// originsOf returns the relation that a view's stored query reads, and for each of
// its columns that shows one of that relation's as it is, that column's number.
// No catalog has these in plainer form.
func originsOf(query string) (relation uint32, origins map[int16]int16) {
	const ownColumns = 2 // a subquery's lie deeper
	origins = make(map[int16]int16)
	depth, column := 0, 0
	for _, token := range queryToken.FindAllStringSubmatch(query, -1) {
		switch {
		case token[0] == "{":
			depth++
		case token[0] == "}":
			depth--
		case depth != ownColumns:
		case token[1] != "":
			column, _ = strconv.Atoi(token[1])
		case token[2] != "" && token[2] != "0":
			oid, _ := strconv.ParseUint(token[2], 10, 32)
			number, _ := strconv.Atoi(token[3])
			relation, origins[int16(column)] = uint32(oid), int16(number)
		}
	}
	return relation, origins
}
