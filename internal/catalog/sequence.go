package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/session"
)

// The server prints a call whose sequence is looked up each time in the second way.
const nextvalCall = `\bnextval\((?:'((?:[^']|'')+)'::regclass|\('((?:[^']|'')+)'::text\)::regclass)\)`

var (
	callsNextval = regexp.MustCompile(`\bnextval\(`)
	// NextvalCall matches a call of nextval in a Default.
	NextvalCall = regexp.MustCompile(nextvalCall)
	onlyNextval = regexp.MustCompile(`^\(*` + nextvalCall + `(?:\)::[\w ."]+(?:\([\d,]+\))?)*$`)
)

// sequences are some that are known, by the names that the server writes in defaults.
type sequences map[string]*Sequence

const sequenceSQL = `
	SELECT c.oid::regclass::text, c.oid, format('%s.%I', relnamespace::regnamespace, relname), relowner::regrole::text,
	       seqincrement, seqstart, seqmin, seqmax, seqcache > 1,
	       has_sequence_privilege(c.oid, 'USAGE, UPDATE'), has_sequence_privilege(c.oid, 'USAGE, SELECT'),
	       pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
	FROM pg_sequence JOIN pg_class AS c ON c.oid = seqrelid WHERE seqrelid = `

func scanSequence(row pgx.Row) (name string, s *Sequence, err error) {
	s = new(Sequence)
	err = row.Scan(&name, &s.OID, &s.SQL, &s.Owner, &s.Increment, &s.Start, &s.Min, &s.Max, &s.Cached, &s.CanDraw, &s.CanRead, &s.Owned)
	return name, s, err
}

// queueSequences reads those that belong to the table which is being described, as
// the ones of serial and identity columns do.
func queueSequences(tx *session.Tx) sequences {
	known := make(sequences)
	tx.Queue(sequenceSQL + `ANY (ARRAY(
		SELECT objid FROM pg_depend
		WHERE refclassid = 'pg_class'::regclass AND refobjid = ` + describedSQL + `::oid AND classid = 'pg_class'::regclass))`).
		Rows(func(rows pgx.Rows) error {
			for rows.Next() {
				name, s, err := scanSequence(rows)
				if err != nil {
					return err
				}
				known[name] = s
			}
			return nil
		})
	return known
}

// attach finds the sequence of c. It has c's default name sequences by OID,
// which unlike a name needs no right to the schema.
func (known sequences) attach(ctx context.Context, tx *session.Tx, c *Column) (err error) {
	holdsIDs := c.Type.Integer() || c.Type.OID == pgtype.NumericOID || c.Type.Category == 'S'
	onlyDraws := holdsIDs && onlyNextval.MatchString(c.Default)
	c.Default = NextvalCall.ReplaceAllStringFunc(c.Default, func(call string) string {
		name := NextvalCall.FindStringSubmatch(call)
		s, findErr := known.find(ctx, tx, tx.Unquote(name[1]+name[2]))
		if findErr != nil {
			if !errors.Is(findErr, pgx.ErrNoRows) { // or else it fails where it is called
				err = cmp.Or(err, findErr)
			}
			return call
		}
		if onlyDraws {
			c.Sequence = s
		}
		return fmt.Sprintf("nextval('%d'::regclass)", s.OID)
	})
	return err
}

// inheritSequences gives a partition the sequences that its rows draw from when they
// are inserted by way of its root. Since version 17 it shares the root's identities too.
func (d *description) inheritSequences(ctx context.Context, tx *session.Tx) error {
	root, err := describe(ctx, tx, d.Root)
	if err != nil {
		return err
	}
	for _, c := range d.Columns {
		above := root.Column(c.Name)
		if above == nil || c.Default != "" {
			continue
		}
		c.Sequence = above.Sequence
		if above.IsIdentity && d.Server.Version >= 17_0000 {
			c.Default, c.DrawsIDs, c.IsIdentity = above.Default, true, true
		}
	}
	return nil
}

func (known sequences) find(ctx context.Context, tx *session.Tx, name string) (*Sequence, error) {
	if s, ok := known[name]; ok {
		return s, nil
	}
	_, s, err := scanSequence(tx.QueryRow(ctx, sequenceSQL+`(
		SELECT CASE cardinality(name) WHEN 1 THEN to_regclass($1::text)::oid ELSE (
			SELECT oid FROM pg_class
			WHERE relname = name[2]::name AND relnamespace = to_regnamespace(quote_ident(name[1]))) END
		FROM parse_ident($1::text) AS name)`, name))
	return s, err
}
