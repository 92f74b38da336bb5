package copier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// A step is one transaction's worth of what a copied table gets after its rows.
type step struct {
	table *mysql.Table
	name  string // by which the ledger knows it
	sql   string

	// If the rows fail sql with this SQLSTATE, the step is the fallback, which
	// may be nothing, and a warning.
	refusal, fallback string
	code, warning     string
	foregone          bool // the refusal needs no trying
	fellBack          bool
}

// A phase is steps of one kind, of which so many may be taken at once.
type phase struct {
	name  string
	steps []*step
	width int
}

// BuildKeys gives the copied tables what would have slowed their loading.
// OIDs has those tables' OIDs, by stream.
func (c *Copy) BuildKeys(ctx context.Context, oids map[string]uint32) error {
	phases, err := c.phasesLeft(ctx, oids)
	for i := 0; err == nil && i < len(phases); i++ {
		err = c.takeSteps(ctx, phases[i].name, phases[i].steps, phases[i].width)
	}
	return err
}

// Built reports whether BuildKeys has nothing left to do.
func (c *Copy) Built(ctx context.Context, oids map[string]uint32) (bool, error) {
	phases, err := c.phasesLeft(ctx, oids)
	return !slices.ContainsFunc(phases, func(p phase) bool { return len(p.steps) > 0 }), err
}

// BuildRowKey builds the index of a stream's Key ahead of the others, unless it is there.
func (c *Copy) BuildRowKey(ctx context.Context, stream string) error {
	t := c.source.ByName[stream]
	steps := slices.DeleteFunc(c.indexSteps(t, c.taken()), func(s *step) bool { return s.name != indexStep(t.RowKey()) })
	return c.takeSteps(ctx, "building indexes", steps, 1)
}

func (c *Copy) phasesLeft(ctx context.Context, oids map[string]uint32) ([]phase, error) {
	done := map[*mysql.Table][]string{}
	err := c.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) (err error) {
		err = c.readNames(ctx, tx)
		for i := 0; i < len(c.source.Tables) && err == nil; i++ {
			done[c.source.Tables[i]], err = c.stepsTaken(ctx, tx, c.source.Tables[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// The largest go first, so that the last to end is a small one.
	tables := slices.SortedStableFunc(slices.Values(c.source.Tables), func(a, b *mysql.Table) int { return cmp.Compare(b.Rows, a.Rows) })
	var columns, indexes, counters, keys []*step
	taken := c.taken()
	for _, t := range tables {
		columns = append(columns, c.columnSteps(t)...)
		counters = append(counters, c.counterSteps(t, taken)...)
		indexes = append(indexes, c.indexSteps(t, taken)...)
		keys = append(keys, c.foreignKeySteps(t, oids)...)
	}
	left := func(steps []*step) []*step {
		return slices.DeleteFunc(steps, func(s *step) bool { return slices.Contains(done[s.table], s.name) })
	}
	return []phase{
		{"finishing columns", left(columns), c.Session.Capacity()},
		{"building indexes", left(indexes), c.Session.Capacity()},
		{"setting counters", left(counters), c.Session.Capacity()}, // an index knows the highest id
		{"checking foreign keys", left(keys), 1},                   // each locks two tables
	}, nil
}

func (c *Copy) takeSteps(ctx context.Context, phase string, steps []*step, width int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(width)
	for _, s := range steps {
		group.Go(func() error {
			return c.Session.RetryTransact(ctx, session.Prelude{Lasting: true}, func(tx *session.Tx) error { return c.takeStep(ctx, tx, s) })
		})
		c.Show(s.table.Name, phase)
	}
	err := group.Wait()
	for _, s := range steps {
		if s.fellBack {
			c.Warn(s.code, "%s", s.warning)
		}
	}
	return err
}

func (c *Copy) takeStep(ctx context.Context, tx *session.Tx, s *step) error {
	if open, err := c.claim(ctx, tx, s.table, s.name); err != nil || !open {
		return err
	}
	run := func(sql string) error {
		return tx.Session().TransactWith(ctx, session.Indivisible, func(tx *session.Tx) error { return tx.Script(ctx, sql) })
	}
	var err error
	if !s.foregone {
		err = run(s.sql)
	}
	s.fellBack = s.foregone || s.refusal != "" && session.State(err) == s.refusal
	if s.fellBack {
		err = run(s.fallback)
	}
	if err != nil {
		return fmt.Errorf("table %s: add %s: %w", s.table.Target, s.name, err)
	}
	return nil
}

func (c *Copy) columnSteps(t *mysql.Table) (steps []*step) {
	table := c.sql(t.Target)
	for _, column := range t.Columns {
		name := session.Identifier(column.Target)
		alter := fmt.Sprintf("ALTER TABLE %s ALTER %s ", table, name)
		if column.IsDate() && !column.Nullable {
			steps = append(steps, &step{
				table: t, name: "NOT NULL on " + column.Name, sql: alter + "SET NOT NULL", refusal: session.NotNullViolation,
				code: "made_nullable", warning: fmt.Sprintf("column %s.%s allows NULL, which stands for the source's zero dates", t.Target, column.Target),
				foregone: column.HasZeroDefault(),
			})
		}
	}
	return steps
}

// counterSteps give a column a sequence that is past the source's counter and
// past every id, which a counter by group is not.
func (c *Copy) counterSteps(t *mysql.Table, taken mysql.Names) (steps []*step) {
	for _, column := range t.Columns {
		if !column.AutoIncrements() || !column.TakesSequence(t) {
			continue
		}
		table, name, sequence := c.sql(t.Target), session.Identifier(column.Target), c.sql(taken.Claim(t.Target+"_"+column.Target+"_seq"))
		add := fmt.Sprintf("ALTER TABLE %s ALTER %s ADD GENERATED BY DEFAULT AS IDENTITY (SEQUENCE NAME %s)", table, name, sequence)
		if !column.TakesIdentity() {
			add = fmt.Sprintf("CREATE SEQUENCE %s OWNED BY %s.%s; ALTER TABLE %[2]s ALTER %[3]s SET DEFAULT nextval(%s)", sequence, table, name, session.Literal(sequence))
		}
		add += fmt.Sprintf(`;
			SELECT setval(%s, least(last, 9223372036854775807)::int8)
			FROM (SELECT greatest(max(%s), %d) AS last FROM %s) AS ids WHERE last > 0`, session.Literal(sequence), name, t.LastID(), table)
		steps = append(steps, &step{table: t, name: "auto-increment on " + column.Name, sql: add})
	}
	return steps
}

func (c *Copy) foreignKeySteps(t *mysql.Table, oids map[string]uint32) (steps []*step) {
	quoted := func(column *mysql.Column) string { return session.Identifier(column.Target) }
	// MySQL's RESTRICT is its NO ACTION, and what MariaDB calls the default.
	rule := func(action string) string {
		if slices.Contains([]string{"CASCADE", "SET NULL", "SET DEFAULT"}, action) {
			return action
		}
		return "NO ACTION"
	}
	taken := mysql.Names{}
	for _, k := range t.ForeignKeys {
		name := taken.Claim(strings.TrimSuffix(mysql.SnakeCase(k.Name), "_fkey") + "_fkey")
		if !k.Carried() {
			continue
		}
		sql := fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s) ON UPDATE %s ON DELETE %s",
			c.sql(t.Target), session.Identifier(name), phrase.List(k.Columns, quoted), c.sql(k.Parent.Target), phrase.List(k.ParentColumns, quoted),
			rule(k.OnUpdate), rule(k.OnDelete))
		steps = append(steps, &step{
			// Dropping the parent to copy it again drops the key too.
			table: t, name: fmt.Sprintf("foreign key %s to table %d", k.Name, oids[k.Parent.Name]),
			sql: sql, refusal: session.ForeignKeyViolation, fallback: sql + " NOT VALID", code: "foreign_key_not_valid",
			warning: fmt.Sprintf("some rows of %s have no parent in %s, so foreign key %s is NOT VALID: it holds for new rows only", t.Target, k.Parent.Target, name),
		})
	}
	return steps
}
