package shape

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A lookup finds the id of a parent by its code.
type lookup struct {
	parent *catalog.Table
	keys   []*catalog.Column // of the parent, which hold the code
	id     *catalog.Column   // of the parent, which holds the result
	create bool
	// created counts the parents that are committed, and tried those of the latest transaction.
	created, tried int64
	// drawn has, by code, the ids of parents that were made and may have been rolled back.
	drawn  map[string][]byte
	latest []search // those of the latest transaction
	self   bool     // the parent is the target
	late   bool     // the parent is that, or another table that the load fills
	// encoders has one for each of keys. They belong to the batches' transactions.
	encoders []*convert.Encoder
}

func (s *Shaper) setLookup(ctx context.Context, f *filler) error {
	l := &lookup{create: s.opts.CreateParents}
	err := s.parser.Session.Peek(ctx, func(tx *session.Tx) (err error) {
		l.parent, err = catalog.Load(ctx, tx, f.sought.Parent)
		return err
	})
	if err != nil {
		return asParentError(err)
	}
	f.lookup, f.encoders = l, nil
	for _, named := range f.sought.Keys {
		key, err := FindColumn(l.parent, named.Column)
		if err != nil {
			return err
		}
		l.keys, f.encoders = append(l.keys, key), append(f.encoders, convert.NewEncoder(key.Type, s.parser.Rules))
		l.encoders = append(l.encoders, convert.NewEncoder(key.Type, s.parser.Rules))
	}
	l.id = ReferencedColumn(s.table, f.column, l.parent)
	if l.id == nil {
		return report.Usagef("column %q has no foreign key to %s, which has no primary key of one column", f.column.Name, l.parent).
			Try("add one of them, or fill the column with --compute")
	}
	for _, c := range append(slices.Clone(l.keys), l.id) {
		if !c.CanSelect {
			return l.needs("SELECT", c)
		}
	}
	l.self = l.parent.OID == s.table.OID
	l.late = l.self || s.isRelative(l.parent)
	s.readsTarget = s.readsTarget || l.self
	if l.create {
		return l.checkCreate()
	}
	return nil
}

func (l *lookup) needs(right string, c *catalog.Column) error {
	role := l.parent.Server.Role
	return report.Usagef("role %q may not %s column %q of %s", role, right, c.Name, l.parent).
		Try("GRANT %s ON %s TO %s", right, l.parent.SQL(), session.Identifier(role))
}

// ReferencedColumn returns the column of parent that child points at, or nil.
func ReferencedColumn(table *catalog.Table, child *catalog.Column, parent *catalog.Table) *catalog.Column {
	for _, key := range table.ForeignKeys {
		if i := slices.Index(key.Columns, child.Number); i >= 0 && key.ParentOID == parent.OID {
			return parent.Column(key.ParentColumns[i])
		}
	}
	for _, index := range parent.Indexes {
		if index.Primary && len(index.Keys) == 1 {
			return parent.Numbered(index.Keys[0].Column)
		}
	}
	return nil
}

// clauses returns the SQL for the codes as rows u, numbered by u.n; for each
// part of a code in its key's type; and for the test that parent p has that code.
func (l *lookup) clauses() (from string, parts []string, match string) {
	var arrays, names, tests []string
	for i, key := range l.keys {
		arrays, names = append(arrays, textArrayParam(i+1)), append(names, fmt.Sprintf("c%d", i))
		parts = append(parts, key.Type.FromText(fmt.Sprintf("u.c%d", i)))
		tests = append(tests, fmt.Sprintf("p.%s = %s", key.SQL(), parts[i]))
	}
	from = fmt.Sprintf("unnest(%s) WITH ORDINALITY AS u(%s, n)", strings.Join(arrays, ", "), strings.Join(names, ", "))
	return from, parts, strings.Join(tests, " AND ")
}

func (l *lookup) findSQL() string {
	from, _, match := l.clauses()
	return fmt.Sprintf(`
		SELECT u.n, count(*), min(p.%s::text)
		FROM %s JOIN %s AS p ON %s
		GROUP BY u.n`, l.id.SQL(), from, l.parent.SQL(), match)
}

// A search is the state of one code in a lookup.
type search struct {
	code  []byte
	place int // among all of the codes
	*convert.Result
}

func (l *lookup) params(searches []search) []session.Param {
	codes := make([][]byte, len(searches))
	for i, s := range searches {
		codes[i] = s.code
	}
	var params []session.Param
	for _, texts := range argumentsOf(codes, len(l.keys)) {
		params = append(params, convert.TextArray(texts))
	}
	return params
}

// errLater is the result for a code that is left for its batch's transaction.
var errLater = report.BadRowf("the parent is yet to be sought")

// resolveLookup finds the parents that no batch can make or change.
func (s *Shaper) resolveLookup(ctx context.Context, f *filler, codes [][]byte) ([]convert.Result, error) {
	l, parents := f.lookup, make([]record.Parent, len(codes))
	if !l.late || f.key { // a row that is resumed has no transaction, but may need its key
		var err error
		if parents, err = s.seek(ctx, f, codes, false); err != nil {
			return nil, err
		}
	}
	results := make([]convert.Result, len(codes))
	for i, parent := range parents {
		results[i] = convert.Result{Value: parent.Value, Err: parent.Err}
		if l.late || l.create && parent.Missing {
			results[i].Err = errLater
		}
	}
	f.remember(codes, results)
	return results, nil
}

// seek returns the parent of each code. With create it makes those that are missing.
func (s *Shaper) seek(ctx context.Context, f *filler, codes [][]byte, create bool) ([]record.Parent, error) {
	l, results, parents := f.lookup, make([]convert.Result, len(codes)), make([]record.Parent, len(codes))
	open, err := s.wellFormed(ctx, l, codes, results)
	if err == nil {
		open, err = s.find(ctx, l, open)
	}
	hint := addParent
	if err == nil && create && len(open) > 0 {
		hint = "the new parent conflicts with another, or is hidden from this role"
		for _, missing := range open {
			parents[missing.place].Created = true
		}
		err = s.createParents(ctx, l, open)
		if err == nil {
			made := slices.Clone(open)
			open, err = s.find(ctx, l, open)
			l.noteDrawn(made)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.directive, err)
	}
	for _, missing := range open {
		missing.Err = l.noParent(missing.code, hint)
		parents[missing.place].Missing = true
	}
	encode := func(i int) ([]byte, error) {
		return f.result.AppendAlone([]byte{}, record.Value{Kind: kindOf(l.id.Type), Data: results[i].Value})
	}
	if err := s.encodeResults(ctx, f, results, encode); err != nil {
		return nil, err
	}
	for i, result := range results {
		parents[i].Value, parents[i].Err = result.Value, result.Err
	}
	return parents, nil
}

const addParent = "correct it, add the parent, or give --create-parents"

func (l *lookup) noParent(code []byte, hint string) *report.Error {
	return report.BadRowf("no row of %s has %s", l.parent, l.describe(code)).Try("%s", hint)
}

func kindOf(t *catalog.Type) record.Kind {
	if t.Category == 'N' {
		return record.Number
	}
	return record.Cell
}

// wellFormed returns a search for each code, and fails those that are not of
// the keys' types, any one of which would fail the whole statement.
func (s *Shaper) wellFormed(ctx context.Context, l *lookup, codes [][]byte, results []convert.Result) ([]search, error) {
	for k, texts := range argumentsOf(codes, len(l.keys)) {
		if l.keys[k].Type.Category == 'S' {
			continue
		}
		parsed, err := s.parser.Parse(ctx, l.keys[k].Type, texts)
		if err != nil {
			return nil, err
		}
		for i := range parsed {
			if parsed[i].Err != nil {
				results[i].Err = parsed[i].Err
			}
		}
	}
	searches := make([]search, len(codes))
	for i, code := range codes {
		searches[i] = search{code, i, &results[i]}
	}
	return searches, nil
}

// find settles the searches that have not failed, and returns those for which
// there is no parent.
func (s *Shaper) find(ctx context.Context, l *lookup, searches []search) (missing []search, err error) {
	searches = slices.DeleteFunc(searches, func(s search) bool { return s.Err != nil })
	if len(searches) == 0 {
		return nil, nil
	}
	found := make([]bool, len(searches))
	err = s.parser.Session.Peek(ctx, func(tx *session.Tx) error {
		if err := tx.Script(ctx, s.parser.Rules.SetupSQL()); err != nil {
			return err
		}
		_, err := tx.Binary(ctx, l.findSQL(), l.params(searches), func(values [][]byte) {
			i, count := binary.BigEndian.Uint64(values[0])-1, binary.BigEndian.Uint64(values[1])
			found[i] = true
			if count == 1 {
				searches[i].Value = bytes.Clone(values[2])
			} else {
				searches[i].Err = report.BadRowf("%d rows of %s have %s", count, l.parent, l.describe(searches[i].code)).
					Because(report.SeveralParents).Try("name more of the parent's key, as in --lookup COL=PARENT.KEY:FIELD,KEY:FIELD")
			}
		})
		return err
	})
	for i := range searches {
		if !found[i] {
			missing = append(missing, searches[i])
		}
	}
	return missing, err
}

func (l *lookup) describe(code []byte) string {
	return phrase.List(l.keys, func(c *catalog.Column) string { return c.Name }) + " " + quoteAll(code)
}

// remember caches the parents that were found. A full cache starts afresh.
func (f *filler) remember(codes [][]byte, results []convert.Result) {
	const mostBytes, entryBytes = 16 << 20, 80
	for i, result := range results {
		if result.Err != nil {
			continue
		}
		if f.cache == nil || f.cacheBytes > mostBytes {
			f.cache, f.cacheBytes = map[string][]byte{}, 0
		}
		f.cache[string(codes[i])] = result.Value
		f.cacheBytes += len(codes[i]) + len(result.Value) + entryBytes
	}
}
