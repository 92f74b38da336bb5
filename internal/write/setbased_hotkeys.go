package write

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// Where only the server can say what an update makes of a row, it folds the rows of a
// hot key itself: it takes the stored row through them in a variable, and writes the last
// version. Like folding in the client, that must hide no error.

// fewRounds is how many rows a key may have without being hot.
const fewRounds = 8

//go:embed setbased_hotkeys.sql
var hotKeysText string

var hotKeysTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("hotkeys").Parse(hotKeysText)) })

// hotKeysBlock fills the blanks of setbased_hotkeys.sql.
type hotKeysBlock struct {
	Table, From, Match, Verdict, Update string
	Doubtful                            string // true of an old that the table might refuse
	Columns                             []struct{ Name, Value string }
	Updated                             Verdict
}

func hotKeysSQL(s statements, from string) (string, error) {
	p, updated := s.plan, s.plan.updatedColumns()
	block := hotKeysBlock{Table: p.table.SQL(), From: from, Match: p.keysMatch(), Updated: Updated}
	doubts := []string{"false"}
	for _, c := range updated {
		block.Columns = append(block.Columns, struct{ Name, Value string }{c.SQL(), s.updatedValue(c)})
		if c.NotNull {
			doubts = append(doubts, fmt.Sprintf("num_nulls(old.%s) > 0", c.SQL()))
		}
		if !c.Type.OrderedAsInteger() {
			doubts = append(doubts, fmt.Sprintf("pg_column_size(old.%s) > %d", c.SQL(), largestFolded/len(updated)))
		}
	}
	for _, check := range p.table.Checks {
		doubts = append(doubts, fmt.Sprintf("(SELECT (%s) IS FALSE FROM (SELECT old.*) AS pgpour_stored)", check.SQL))
	}
	block.Doubtful = strings.Join(doubts, " OR ")
	block.Verdict = s.verdict(slices.DeleteFunc(slices.Clone(updated), func(c *catalog.Column) bool {
		return !p.orderMatters(c) && !slices.ContainsFunc(p.table.ForeignKeys, func(k catalog.ForeignKey) bool { return slices.Contains(k.Columns, c.Number) })
	}))
	block.Update = fmt.Sprintf("UPDATE %s AS old SET %s WHERE %s", block.Table,
		phrase.List(updated, func(c *catalog.Column) string { return c.SQL() + " = pgpour_version." + c.SQL() }), block.Match)
	var body strings.Builder
	err := hotKeysTemplate().Execute(&body, block)
	return body.String(), err
}

// takeHotKeys takes the updates of hot keys out of the rounds, and returns each key's in order.
func (c *classifier) takeHotKeys(groups []group) (hot [][]int32) {
	if len(c.rounds) <= fewRounds {
		return nil
	}
	due, taken := make(suspects, len(c.verdicts)), make(suspects, len(c.verdicts))
	for _, row := range slices.Concat(c.rounds...) {
		due[row] = true
	}
	for _, g := range groups {
		var rows []int32
		for _, e := range c.keys.entries[g.start:g.end] {
			if due[e.row] && g.end-g.start > fewRounds {
				rows, taken[e.row] = append(rows, e.row), true
			}
		}
		if rows != nil {
			hot = append(hot, rows)
		}
	}
	c.leaveOut(taken)
	return hot
}

// foldHotKeys gives the rows of each stored key their verdicts, and writes what they come to.
func foldHotKeys(ctx context.Context, m *merge, hot [][]int32) error {
	if len(hot) == 0 {
		return nil
	}
	m.took(ServerFold)
	rows := slices.Concat(hot...)
	steps, first, last := make([]uint32, len(m.verdicts)), make([]bool, len(m.verdicts)), make([]bool, len(m.verdicts))
	for i, row := range rows {
		steps[row] = uint32(i + 1)
	}
	for _, key := range hot {
		first[key[0]], last[key[len(key)-1]] = true, true
	}
	extras := append(m.extras(), flagColumn("pgpour_first", first), flagColumn("pgpour_last", last), numberColumn("pgpour_step", steps))
	stage, err := m.createStage(ctx, extras)
	if err != nil {
		return err
	}
	if err := m.copyToStage(ctx, m.tx, stage, rows, extras); err != nil {
		return err
	}
	block, err := hotKeysSQL(m.sql, m.sql.incoming(stageColumn, phrase.List(extras, func(e extra) string { return e.name }), " FROM "+stage))
	if err != nil {
		return err
	}
	if _, err := m.deadline.beforeWrite(ctx, m.tx); err != nil {
		return err
	}
	results, err := m.tx.Results(ctx, "DO "+session.Literal(block)+"; SHOW pgpour.outcome")
	if err != nil {
		return fmt.Errorf("fold the rows of repeated keys: %w", err)
	}
	for i, digit := range results[1].Rows[0][0] {
		v := Verdict(digit - '0')
		if v == unwritable {
			return errRepeats
		}
		m.verdicts[rows[i]] = v
	}
	return nil
}

func flagColumn(name string, byRow []bool) extra {
	return extra{name, "boolean", pgtype.BoolOID, pgtype.BoolArrayOID, func(dst []byte, row int32) []byte {
		if byRow[row] {
			return record.AppendField(dst, []byte{1})
		}
		return record.AppendField(dst, []byte{0})
	}}
}

func numberColumn(name string, byRow []uint32) extra {
	return extra{name, "integer", pgtype.Int4OID, pgtype.Int4ArrayOID, func(dst []byte, row int32) []byte {
		return binary.BigEndian.AppendUint32(append(dst, 0, 0, 0, 4), byRow[row])
	}}
}

// Each update leaves a version of the row, which a search by key must step over until
// the commit. So where the row-wise strategy meets hot keys, it goes to where it last saw each.

// keyNumber is the name of the column that numbers the rows' keys, from 1.
const keyNumber = "pgpour_key_number"

// numberHotKeys returns that column, or none if no key is hot or a row's location says too little.
func (m *merge) numberHotKeys() []extra {
	if t := m.plan.table; len(m.plan.Key) == 0 || !hasLocations(t) || t.Rules || t.HasChildren || m.plan.History != nil {
		return nil
	}
	keys, numbers := indexKeys(m.plan, m.batch, m.undecidedRows()), make([]uint32, len(m.verdicts))
	if !slices.ContainsFunc(keys.groups, func(g group) bool { return g.end-g.start > fewRounds }) {
		return nil
	}
	for i, g := range keys.groups {
		for _, e := range keys.entries[g.start:g.end] {
			numbers[e.row] = uint32(i + 1)
		}
	}
	return []extra{numberColumn(keyNumber, numbers)}
}
