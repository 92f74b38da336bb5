package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/inventory"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// clash is the code of a row that failed because another has its value in a unique index.
const clash report.Code = "clash"

var errTangled = errors.New("the rows still wait for each other")

// untangle deals with rows that wait for each other, and so fail in any order: those that have
// traded unique values, and those of a copy that refer to each other. For each kind it runs the rounds
// once more, in a transaction that lifts what is in their way and is committed only if that is put back.
func (c *catchUp) untangle(ctx context.Context) error {
	for _, attempt := range []func(context.Context, *session.Tx) error{c.withKeysLifted, c.withValuesParked} {
		if c.left() == 0 {
			return nil
		}
		if err := c.tentatively(ctx, attempt); err != nil {
			return err
		}
		if err := c.rounds(ctx); err != nil {
			return err
		}
	}
	return nil
}

// tentatively runs an attempt in one transaction. If the server refuses it, the followers are as they were before.
func (c *catchUp) tentatively(ctx context.Context, attempt func(context.Context, *session.Tx) error) error {
	backlogs, results := make([]backlog, len(c.followers)), make([]Table, len(c.followers))
	var before []queue
	for i, f := range c.followers {
		backlogs[i], results[i], f.overwritten = f.backlog, *f.result, inventory.New()
		results[i].Warnings, before = slices.Clone(f.result.Warnings), append(before, f.queues()...)
	}
	outer := c.sess
	c.discard = func(q queue) {
		if !slices.Contains(before, q) {
			q.close()
		}
	}
	err := outer.TransactWith(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error {
		c.sess = tx.Session()
		return attempt(ctx, tx)
	})
	refused := errors.Is(err, errTangled) || session.State(err) != "" && !session.Lost(err) && ctx.Err() == nil
	var now []queue
	for i, f := range c.followers {
		if err != nil {
			f.restore(backlogs[i], results[i])
		}
		if indexErr := f.overwritten.Err(); indexErr != nil {
			err, refused = indexErr, false
		}
		f.overwritten.Close()
		f.overwritten, f.referrers, now = nil, nil, append(now, f.queues()...)
	}
	c.sess, c.discard = outer, queue.close
	for _, q := range before {
		if !slices.Contains(now, q) {
			q.close()
		}
	}
	if refused {
		return nil
	}
	return err
}

func (f *follower) restore(b backlog, r Table) {
	for _, q := range f.queues() {
		f.run.discard(q)
	}
	f.backlog, *f.result = b, r
	for e := range f.overwritten.All() {
		if f.index.Put(&e.Item, e.Seen); e.State.InTable() {
			mark(f.claims.unsettled, e.Target, ledger.Awaited)
		}
	}
}

// withKeysLifted drops those of a copy's foreign keys that lead against the streams' order, and has the server check them afterwards.
func (c *catchUp) withKeysLifted(ctx context.Context, tx *session.Tx) error {
	restore, err := c.liftKeys(ctx, tx)
	if err != nil || restore == "" {
		return err
	}
	if err := c.rounds(ctx); err != nil {
		return err
	}
	return tx.Session().TransactWith(ctx, session.Indivisible, func(tx *session.Tx) error { return tx.Script(ctx, restore) })
}

// liftKeys returns the statements that add the keys again.
func (c *catchUp) liftKeys(ctx context.Context, tx *session.Tx) (restore string, err error) {
	var children, parents []uint32
	for i, child := range c.followers {
		for _, parent := range c.followers[i:] {
			if c.copy != nil && parent.left() > 0 && child.left() > 0 {
				children, parents = append(children, child.table.OID), append(parents, parent.table.OID)
			}
		}
	}
	if children == nil {
		return "", nil
	}
	var drop, alter, name, definition string
	_, err = pgx.ForEachRow(tx.Query(ctx, `
		SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
		WHERE contype = 'f' AND convalidated AND (conrelid, confrelid) IN (SELECT * FROM unnest($1::oid[], $2::oid[]))`, children, parents),
		[]any{&alter, &name, &definition}, func() error {
			drop += fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s;", alter, name)
			restore += fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s;", alter, name, definition)
			return nil
		})
	if err != nil || drop == "" {
		return "", err
	}
	for _, f := range c.followers {
		f.referrers = nil
	}
	return restore, tx.Yielding(ctx, "the foreign keys of the copy", func(tx *session.Tx) error { return tx.Script(ctx, drop) })
}

// withValuesParked gives placeholders to the rows that hold the unique values which others want.
func (c *catchUp) withValuesParked(ctx context.Context, tx *session.Tx) error {
	parked := map[*follower][]*ledger.Item{}
	for _, f := range c.followers {
		assignments, holders, err := f.findClashes()
		if err == nil && assignments != "" {
			parked[f], err = f.park(ctx, tx, holders, assignments)
		}
		if err != nil {
			return err
		}
	}
	if len(parked) == 0 {
		return nil
	}
	if err := c.withKeysLifted(ctx, tx); err != nil {
		return err
	}
	if err := c.rounds(ctx); err != nil {
		return err
	}
	for f, items := range parked {
		for _, it := range items {
			if now := f.index.Get(it.Key); now.State != ledger.Gone && now.Stored == it.Stored {
				return errTangled
			}
		}
	}
	return nil
}

// mostParked bounds the rows that one stream parks.
const mostParked = 100_000

// findClashes returns the assignments that would make way in the indexes that pending rows clash in,
// and the rows that may be in the way: those that clash themselves, and those that are to be deleted.
func (f *follower) findClashes() (assignments string, holders []*ledger.Item, err error) {
	var indexes []string // each by its columns, between commas
	for kind := 0; err == nil && kind < len(f.pending); kind++ {
		err = f.pending[kind].each(func(rec *record.Record) error {
			if rec.Bad == nil || rec.Bad.Code != clash {
				return nil
			}
			if !slices.Contains(indexes, rec.Bad.Column) {
				indexes = append(indexes, rec.Bad.Column)
			}
			if key, _ := f.itemizer.keyOf(rec.Values, f.key.fields); changeKind(kind) == changedRow && len(holders) < mostParked {
				holders = append(holders, new(f.index.Get(key).Item))
			}
			return nil
		})
	}
	var set []string
	for _, columns := range indexes {
		if assignment := f.placeholder(strings.Split(columns, ",")); assignment != "" && !slices.Contains(set, assignment) {
			set = append(set, assignment)
		}
	}
	if err != nil || set == nil {
		return "", nil, err
	}
	for e := range f.index.Unseen() {
		if e.State == ledger.Inserted && len(holders) < mostParked {
			holders = append(holders, &e.Item)
		}
	}
	return phrase.When(holders != nil, strings.Join(set, ", ")), holders, nil
}

// placeholder returns an assignment that gives one of the columns a value which no other row is likely to have.
func (f *follower) placeholder(columns []string) string {
	for _, name := range slices.Backward(columns) {
		c := f.table.Column(name)
		if !slices.Contains(f.digester.columns, c) || slices.Contains(f.key.columns, c) {
			continue
		}
		refers := slices.ContainsFunc(f.table.ForeignKeys, func(k catalog.ForeignKey) bool { return slices.Contains(k.Columns, c.Number) })
		switch {
		case !c.NotNull:
			return c.SQL() + " = NULL"
		case refers:
		case c.Type.Category == 'S' || c.Type.OID == pgtype.UUIDOID:
			return fmt.Sprintf("%s = md5(random()::text)::%s", c.SQL(), c.Type.SQL)
		case c.Type.Category == 'N':
			return fmt.Sprintf("%[1]s = -1 - old.%[1]s", c.SQL())
		}
	}
	return ""
}

// park makes the assignments to those of the rows that nobody else has changed. It returns their items, which have their new digests.
func (f *follower) park(ctx context.Context, tx *session.Tx, holders []*ledger.Item, assignments string) (parked []*ledger.Item, err error) {
	var stored []storedRow
	err = tx.Yielding(ctx, "rows of "+f.table.String(), func(tx *session.Tx) error {
		found, err := f.digester.lock(ctx, tx, holders, "UPDATE")
		parked, stored = nil, nil
		for i, row := range found {
			if row.digest != 0 && (!row.changedSince(holders[i]) || f.run.Prefer == PreferSource) {
				parked, stored = append(parked, holders[i]), append(stored, row)
			}
		}
		if err != nil || parked == nil {
			return err
		}
		if err := f.setAlone(ctx, tx, stored, assignments); err != nil {
			return err
		}
		stored, err = f.digester.lock(ctx, tx, parked, "UPDATE")
		return err
	})
	for i := 0; err == nil && i < len(parked); i++ {
		parked[i].Stored = stored[i].digest
		f.put(parked[i], f.index.Get(parked[i].Key).Seen)
	}
	return parked, err
}

// setAlone is set, unless a foreign key would pass the placeholders on to other rows.
func (f *follower) setAlone(ctx context.Context, tx *session.Tx, rows []storedRow, assignments string) error {
	var passesOn bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM pg_constraint JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)
			WHERE confrelid = $1::oid AND confupdtype IN ('c', 'n', 'd') AND attname <> ALL ($2::name[]))`, f.table.OID, f.key.names()).Scan(&passesOn)
	if err == nil && passesOn {
		return errTangled
	} else if err != nil {
		return err
	}
	return f.set(ctx, tx, rows, assignments)
}
