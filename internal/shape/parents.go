package shape

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
)

// lateParents are those of a lookup that is left for a batch's transaction.
type lateParents struct {
	shaper *Shaper
	*filler
}

// A batch's settings suit searches by key, and a code may have no index.
var anyPlan = session.Prelude{Settings: []session.Setting{
	{Name: "enable_seqscan", Value: "on"}, {Name: "enable_hashjoin", Value: "on"}, {Name: "enable_mergejoin", Value: "on"}, {Name: "plan_cache_mode", Value: "auto"},
}}

func (p lateParents) Find(ctx context.Context, tx *session.Tx, codes [][]byte, create bool) (parents []record.Parent, err error) {
	if create {
		p.lookup.tried, p.lookup.latest = 0, nil
	}
	if len(codes) == 0 {
		return nil, nil
	}
	err = tx.Session().TransactWith(ctx, anyPlan, func(tx *session.Tx) (err error) {
		inside := &Shaper{opts: p.shaper.opts, parser: convert.Parser{Session: tx.Session(), Rules: p.shaper.parser.Rules}}
		parents, err = inside.seek(ctx, p.filler, codes, create && p.lookup.create)
		return err
	})
	return parents, err
}

func (p lateParents) Missing(code []byte) record.Parent {
	return record.Parent{Missing: true, Err: p.lookup.noParent(code, addParent)}
}

func (p lateParents) Keep() {
	l := p.lookup
	l.created += l.tried
	for _, parent := range l.latest {
		delete(l.drawn, string(parent.code))
	}
}

func (p lateParents) Reads() []*catalog.Column {
	if !p.lookup.self {
		return nil
	}
	return append(slices.Clone(p.lookup.keys), p.lookup.id)
}

func (p lateParents) Code() (uint32, []*catalog.Column) { return p.lookup.parent.OID, p.lookup.keys }

func (p lateParents) Encode(code []byte, values [][]byte) {
	for i, field := range record.Tuple(code).All() {
		values[i] = field.Value()
		if p.lookup.keys[i].Type.Category == 'S' {
			continue
		}
		var err error
		if values[i], err = p.lookup.encoders[i].AppendAlone(nil, record.Value{Kind: kindOf(p.lookup.keys[i].Type), Data: values[i]}); err != nil {
			values[i] = nil
		}
	}
}

// asParentError rewords the advice for a missing table, which is meant for the target.
func asParentError(err error) error {
	if fault, ok := errors.AsType[*report.Error](err); ok && strings.Contains(fault.Hint, "--create") {
		return fault.Try("check the parent's name, and give its schema if it is not on the search path")
	}
	return err
}

// checkCreate checks that a parent can be made from its code alone.
func (l *lookup) checkCreate() error {
	for _, c := range l.parent.Columns {
		switch isKey := slices.Contains(l.keys, c); {
		case isKey && !c.CanInsert:
			return l.needs("INSERT", c)
		case isKey && (c.Generated || c.DrawsIDs):
			return report.Usagef("--create-parents cannot choose column %q of %s, which the server fills", c.Name, l.parent).
				Try("load the parents first")
		case !isKey && c.Required() && !l.parent.UserTriggers:
			return report.Usagef("--create-parents has no value for column %q of %s, which is NOT NULL and has no default", c.Name, l.parent).
				Try("load the parents first, or give the column a default")
		}
	}
	return nil
}

// createSQL inserts the missing parents in input order. Defaults overrules the
// defaults of some columns. With reuse, one more parameter has ids to use first.
func (l *lookup) createSQL(defaults map[string]string, reuse bool) string {
	from, parts, match := l.clauses()
	var columns, values, named []string
	for i, key := range l.keys {
		columns, values = append(columns, key.SQL()), append(values, fmt.Sprintf("c%d", i))
		named = append(named, fmt.Sprintf("%s AS c%d", parts[i], i))
	}
	if reuse {
		columns, values = append(columns, l.id.SQL()), append(values, fmt.Sprintf("coalesce(drawn, %s)", l.id.Default))
		from = fmt.Sprintf("%s LEFT JOIN unnest(%s) WITH ORDINALITY AS earlier(id, n) ON earlier.n = u.n", from, textArrayParam(len(l.keys)+1))
		named = append(named, "min(earlier.id::int8) AS drawn")
	}
	for _, column := range sortedKeys(defaults) {
		columns, values = append(columns, column), append(values, defaults[column])
	}
	onConflict := "ON CONFLICT DO NOTHING" // with an application that is adding the same parent
	if l.parent.Rules || slices.ContainsFunc(l.parent.Indexes, func(x catalog.Index) bool { return x.Deferrable }) {
		onConflict = ""
	}
	return fmt.Sprintf(`
		INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE
		SELECT %[3]s FROM (
			SELECT %[4]s FROM %[5]s
			WHERE NOT EXISTS (SELECT FROM %[1]s AS p WHERE %[6]s)
			GROUP BY %[7]s ORDER BY min(u.n)
		) AS missing %[8]s`,
		l.parent.SQL(), strings.Join(columns, ", "), strings.Join(values, ", "), strings.Join(named, ", "),
		from, match, strings.Join(parts, ", "), onConflict)
}

// createParents inserts a parent for each code, and fails the searches whose
// parent the server refuses.
func (s *Shaper) createParents(ctx context.Context, l *lookup, missing []search) error {
	var created int64
	err := s.parser.Session.Transact(ctx, func(tx *session.Tx) error {
		// Loads take turns, so that none draws an id for a parent that another is
		// adding, or adds it twice where no index forbids that.
		const lockClass = 0x70677061
		if err := tx.Script(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, %d)", lockClass, int32(l.parent.OID))); err != nil {
			return err
		}
		defaults, err := s.standIns(ctx, tx, l.parent)
		if err == nil {
			params, reuse := l.params(missing), len(l.drawn) > 0 && !s.opts.DryRun
			if reuse {
				params = append(params, l.drawnFor(missing))
			}
			created, err = tx.Binary(ctx, l.createSQL(defaults, reuse), params, nil)
		}
		return err
	})
	cause := convert.ValueFault(err)
	switch {
	case err == nil:
		l.tried += created
		return nil
	case cause == nil:
		return err
	case len(missing) == 1:
		missing[0].Err = report.BadRowf("%s refuses a new row with %s: %s", l.parent, l.describe(missing[0].code), cause.Message).
			Try("correct it, or add the parent yourself")
		return nil
	}
	half := len(missing) / 2
	if err := s.createParents(ctx, l, missing[:half]); err != nil {
		return err
	}
	return s.createParents(ctx, l, missing[half:])
}

// noteDrawn keeps the ids of new parents, so that a batch which is tried again
// draws no more. A full map starts afresh.
func (l *lookup) noteDrawn(made []search) {
	const mostDrawn = 200_000
	if s := l.id.Sequence; s == nil || !s.CanDraw || !l.id.DrawsIDs || !l.id.CanInsert || !l.id.Type.Integer() {
		return
	}
	if l.drawn == nil || len(l.drawn) > mostDrawn {
		l.drawn = make(map[string][]byte)
	}
	for _, parent := range made {
		l.drawn[string(parent.code)] = parent.Value
	}
	l.latest = made
}

func (l *lookup) drawnFor(missing []search) session.Param {
	ids := make([][]byte, len(missing))
	for i, parent := range missing {
		ids[i] = l.drawn[string(parent.code)]
	}
	return convert.TextArray(ids)
}

// standIns returns, in a dry run, defaults that leave the table's sequences alone.
func (s *Shaper) standIns(ctx context.Context, tx *session.Tx, table *catalog.Table) (map[string]string, error) {
	defaults := map[string]string{}
	for _, c := range table.Columns {
		if s.opts.DryRun && c.DrawsIDs {
			var err error
			defaults[c.SQL()], err = sequence.StandIn(ctx, tx, table, c)
			if err != nil {
				return nil, err
			}
		}
	}
	return defaults, nil
}
