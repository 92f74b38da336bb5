package shape

import (
	"context"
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
	references []reference // in the order of the text
	names      []string    // of the fields, as the expression spells them
	casts      []cast
	kind       record.Kind // of its results
}

// A reference is a place in an expression that names a field.
type reference struct {
	start, end  int
	field, cast int // among the compute's; the cast may be none
}

// rewritten returns the expression with other text for each reference.
func (c *compute) rewritten(text func(reference) string) string {
	var b strings.Builder
	from := 0
	for _, ref := range c.references {
		b.WriteString(c.expression[from:ref.start] + text(ref))
		from = ref.end
	}
	return b.String() + c.expression[from:]
}

// sql returns the statement that evaluates the expression, which stands for the %s of item. An extra array comes
// first, so that there are rows even if it has no field. Each reference keeps its
// field's name, which a subquery may pass on.
func (c *compute) sql(item string) string {
	arrays, names, laterals := []string{textArrayParam(1)}, []string{"pgpour_row"}, ""
	for _, name := range c.names {
		arrays, names = append(arrays, textArrayParam(len(arrays)+1)), append(names, session.Identifier(name))
	}
	for i, cast := range c.casts {
		arrays, names = append(arrays, textArrayParam(len(arrays)+1)), append(names, fmt.Sprint("pgpour_cast_", i))
		laterals += fmt.Sprintf(", LATERAL (SELECT pgpour_cast_%[1]d) AS pgpour_as_%[1]d(%s)", i, session.Identifier(c.names[cast.field]))
	}
	expression := c.rewritten(func(ref reference) string {
		if ref.cast == none {
			return " pgpour_input." + session.Identifier(c.names[ref.field])
		}
		return fmt.Sprintf(" pgpour_as_%d.%s", ref.cast, session.Identifier(c.names[ref.field]))
	})
	return fmt.Sprintf("SELECT "+item+" FROM (SELECT unnest(%s)) AS pgpour_input(%s)%s", "("+expression+"\n)", strings.Join(arrays, "), unnest("), strings.Join(names, ", "), laterals)
}

// needs reports whether the statement reads its parameter i, from 0. If not, that may be an empty array.
func (c *compute) needs(i int) bool {
	if i == 0 {
		return len(c.references) == 0
	}
	return i > len(c.names) || slices.ContainsFunc(c.references, func(ref reference) bool { return ref.field == i-1 && ref.cast == none })
}

// checkSQL gives the type of the expression, without running it. WHERE refuses
// aggregates and sets, which would not give one value for each row.
func (c *compute) checkSQL() string {
	return fmt.Sprintf(`%s%[2]s
		) FROM unnest(NULL::text[]) AS pgpour_row WHERE (%[2]s
		) IS NULL)) AS oid) SELECT typcategory = 'N' FROM pg_catalog.pg_type JOIN pgpour_result AS r ON pg_type.oid = r.oid`,
		checkPrefix, c.rewritten(c.standIn))
}

const checkPrefix = "WITH pgpour_result AS (SELECT pg_typeof((SELECT ("

// standIn returns what a reference is replaced by while the expression is checked.
func (c *compute) standIn(ref reference) string {
	return "(SELECT NULL::text AS " + session.Identifier(c.names[ref.field]) + ")"
}

// addReference notes the field that is named at a character of checkSQL, counted
// from 1. It reports false if none is.
func (c *compute) addReference(position int) bool {
	checked := []rune(c.rewritten(c.standIn))
	position -= 1 + len(checkPrefix)
	if position < 0 || position >= len(checked) {
		return false
	}
	start, before := len(string(checked[:position])), 0
	for ; before < len(c.references) && c.references[before].start < start; before++ {
		ref := c.references[before]
		start -= len(c.standIn(ref)) - (ref.end - ref.start)
	}
	rest := string(checked[position:])
	word := identifier.FindString(rest)
	name, err := catalog.ParseName(word)
	if err != nil || !strings.HasPrefix(rest, word) || strings.HasPrefix(rest[len(word):], ".") {
		return false
	}
	if !slices.Contains(c.names, name.Folded[0]) {
		c.names = append(c.names, name.Folded[0])
	}
	c.references = slices.Insert(c.references, before, reference{start, start + len(word), slices.Index(c.names, name.Folded[0]), none})
	return true
}

func textArrayParam(n int) string { return fmt.Sprintf("$%d::text[]", n) }

func (s *Shaper) setCompute(ctx context.Context, f *filler) error {
	c, err := s.parseCompute(ctx, f.value, "price::numeric * 2")
	if err == nil {
		s.attach(f, c)
		s.settlesResults = s.settlesResults || c.kind == record.Cell && f.result.Open()
	}
	return err
}

// parseCompute checks an expression, for which a hint may show an example. The server,
// which alone can parse it, shows each use of a field by failing to find it.
func (s *Shaper) parseCompute(ctx context.Context, expression, example string) (*compute, error) {
	c := &compute{expression: expression, kind: record.Cell}
	for checked := false; !checked; {
		err := s.parser.Session.Peek(ctx, func(tx *session.Tx) error {
			_, err := tx.Binary(ctx, c.checkSQL(), nil, func(values [][]byte) {
				if values[0][0] == 1 {
					c.kind = record.Number
				}
			})
			return err
		})
		const undefinedColumn = "42703"
		switch cause := convert.ValueFault(err); {
		case err == nil:
			checked = true
		case cause == nil:
			return nil, err
		case cause.Code != undefinedColumn || !c.addReference(int(cause.Position)):
			return nil, report.Usagef("%s", cause.Message).Try("fields are text in the expression, so cast them, as in %s", example)
		}
	}
	return c, s.findCasts(ctx, c)
}

// attach has f read the expression's fields.
func (s *Shaper) attach(f *filler, c *compute) {
	f.compute, f.encoders = c, nil
	read := func(field string, t *catalog.Type) {
		f.origins, f.encoders = append(f.origins, &origin{field: field}), append(f.encoders, convert.NewEncoder(t, s.parser.Rules))
	}
	for _, name := range c.names {
		read(name, catalog.Text)
	}
	for _, cast := range c.casts {
		read(c.names[cast.field], cast.typ)
	}
}

var identifier = regexp.MustCompile(sqlName)

// evaluate returns the text of f's expression for each tuple of arguments.
func (s *Shaper) evaluate(ctx context.Context, f *filler, tuples [][]byte) ([]convert.Result, error) {
	c := f.compute
	query := convert.Query{Setup: s.parser.Rules.SetupSQL(), SQL: c.sql("%s::text"), Rows: len(tuples), Arguments: c.arguments(tuples)}
	query.Refuse = func(row int, cause *pgconn.PgError) *report.Error {
		fields, reason := record.Tuple(tuples[row]).Fields(nil), convert.Reason(cause)
		for _, text := range fields[len(c.names):] {
			if why, refused := strings.CutPrefix(string(text.Value()), convert.Refusal); refused && strings.Contains(cause.Message, why) {
				reason = why
			}
		}
		return report.BadRowf("%s fails on %s: %s", f.flag, quoteFields(fields[:len(c.names)]), reason).
			Try("correct the value, or make %q allow for it", f.value)
	}
	results, err := query.Run(ctx, s.parser.Session)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.directive, err)
	}
	return results, nil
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
func quoteAll(tuple []byte) string { return quoteFields(record.Tuple(tuple).Fields(nil)) }

func quoteFields(fields []record.Field) string {
	var quoted []string
	for _, field := range fields {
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
