package shape

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A compute is an SQL expression over fields, which it sees as text.
type compute struct {
	expression string
	names      []string    // of the fields, as the expression spells them
	kind       record.Kind // of its results
}

// from returns the clause that gives the expression its fields. An extra array
// comes first, so that there are rows even if it has none.
func (c *compute) from(argument func(n int) string) string {
	arrays, names := []string{argument(1)}, []string{"pgpour_row"}
	for i, name := range c.names {
		arrays, names = append(arrays, argument(i+2)), append(names, session.Identifier(name))
	}
	return fmt.Sprintf("FROM unnest(%s) AS pgpour_input(%s)", strings.Join(arrays, ", "), strings.Join(names, ", "))
}

func (c *compute) sql() string {
	return fmt.Sprintf("SELECT (%s\n)::text %s", c.expression, c.from(textArrayParam))
}

// checkSQL tells whether the expression yields a number, without running it.
// WHERE refuses aggregates and sets, which would not give one value for each row.
func (c *compute) checkSQL() string {
	return fmt.Sprintf(`
		SELECT typcategory = 'N' FROM pg_catalog.pg_type
		WHERE oid = pg_typeof((SELECT (%[1]s
		) %[2]s WHERE (%[1]s
		) IS NULL))`, c.expression, c.from(func(int) string { return "NULL::text[]" }))
}

func textArrayParam(n int) string { return fmt.Sprintf("$%d::text[]", n) }

// setCompute checks the expression. The server, which alone can parse it, names
// each field that it uses by failing to find it.
func (s *Shaper) setCompute(ctx context.Context, f *filler) error {
	c := &compute{expression: f.value, kind: record.Cell}
	f.compute, f.encoders = c, nil
	for {
		sql := c.checkSQL()
		err := s.parser.Session.Peek(ctx, func(tx *session.Tx) error {
			_, err := tx.Binary(ctx, sql, nil, func(values [][]byte) {
				if values[0][0] == 1 {
					c.kind = record.Number
				}
			})
			return err
		})
		cause := convert.ValueFault(err)
		if cause == nil {
			return err
		}
		const undefinedColumn = "42703"
		name := identifierAt(sql, int(cause.Position))
		if cause.Code != undefinedColumn || name == "" || slices.Contains(c.names, name) {
			return report.Usagef("%s", cause.Message).Try("fields are text in the expression, so cast them, as in price::numeric * 2")
		}
		c.names = append(c.names, name)
		f.origins = append(f.origins, &origin{field: name})
		f.encoders = append(f.encoders, convert.NewEncoder(catalog.Text, s.parser.Rules))
	}
}

var identifier = regexp.MustCompile(`"(?:[^"]|"")+"|[\w$[:^ascii:]]+`)

// identifierAt returns the name that starts at a character of sql, counted from 1.
func identifierAt(sql string, position int) string {
	characters := []rune(sql)
	if position < 1 || position > len(characters) {
		return ""
	}
	rest := string(characters[position-1:])
	word := identifier.FindString(rest)
	name, err := catalog.ParseName(word)
	if err != nil || !strings.HasPrefix(rest, word) {
		return ""
	}
	return name.Folded[0]
}

func (s *Shaper) resolveCompute(ctx context.Context, f *filler, pending [][]byte) ([]convert.Result, error) {
	query := convert.Query{
		Setup: s.parser.Rules.SetupSQL(), SQL: f.compute.sql(), Rows: len(pending),
		Arguments: append([][][]byte{make([][]byte, len(pending))}, argumentsOf(pending, len(f.origins))...),
		Refuse: func(row int, cause *pgconn.PgError) *report.Error {
			return report.BadRowf("--compute fails on %s: %s", quoteAll(pending[row]), convert.Reason(cause)).
				Try("correct the value, or make %q allow for it", f.value)
		},
	}
	results, err := query.Run(ctx, s.parser.Session)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.directive, err)
	}
	return results, s.encodeResults(ctx, f, f.compute.kind, results)
}

// argumentsOf turns tuples of width texts into width lists.
func argumentsOf(pending [][]byte, width int) [][][]byte {
	arguments := make([][][]byte, width)
	var fields []record.Field
	for _, tuple := range pending {
		fields = record.Tuple(tuple).Fields(fields)
		for i, field := range fields {
			arguments[i] = append(arguments[i], field.Value())
		}
	}
	return arguments
}

// quoteAll renders a tuple of texts for a message.
func quoteAll(tuple []byte) string {
	var quoted []string
	for _, field := range record.Tuple(tuple).Fields(nil) {
		if field.Value() == nil {
			quoted = append(quoted, "NULL")
		} else {
			quoted = append(quoted, report.Quote(field.Value()))
		}
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// encodeResults converts results that are text into values of f's column.
func (s *Shaper) encodeResults(ctx context.Context, f *filler, kind record.Kind, results []convert.Result) error {
	var pending [][]byte
	var places []int
	for i := range results {
		a := &results[i]
		if a.Value == nil {
			continue
		}
		var err error
		a.Value, err = encodeAlone(f.result, record.Value{Kind: kind, Data: a.Value})
		if errors.Is(err, convert.ErrPending) {
			pending, places = append(pending, a.Value), append(places, i)
		} else if err != nil && !errors.As(err, &a.Err) {
			return err
		}
	}
	parsed, err := s.parser.Parse(ctx, f.column.Type, pending)
	for i, result := range parsed {
		results[places[i]] = result
	}
	return err
}
