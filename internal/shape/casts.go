package shape

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// A cast is a field that an expression casts to a type with conventions. Its text
// is respelled first, so that the cast gives what a column of the type would get.
type cast struct {
	field int // among the compute's names
	typ   *catalog.Type
}

const (
	sqlName = `(?:"(?:[^"]|"")+"|[\w$[:^ascii:]]+)`
	sqlType = `(` + sqlName + `(?:\.` + sqlName + `)?(?:\s*\([^)]*\))?(?:\s+precision|\s+with(?:out)?\s+time\s+zone)?)`
)

var (
	castAfter    = regexp.MustCompile(`(?i)^\s*::\s*` + sqlType + `(\s*\[|\s+array\b)?`)
	castAs       = regexp.MustCompile(`(?i)^\s*as\s+` + sqlType + `\s*\)`)
	castOpening  = regexp.MustCompile(`(?i)\bcast\s*\(\s*$`)
	dateOpening  = regexp.MustCompile(`(?i)\bdate\s*\(\s*$`)
	plainOpening = regexp.MustCompile(`(?i)(?:^|[^\w"\s]|\b(?:select|case|when|then|else|and|or|not|between))\s*\(\s*$`) // not a call's
	closing      = regexp.MustCompile(`^\s*\)`)
)

// castType returns the SQL of the type to which what stands between two parts of
// an expression is cast, or "".
func castType(before, after string) string {
	if m := castAfter.FindStringSubmatch(after); m != nil && m[2] == "" {
		return m[1]
	}
	if m := castAs.FindStringSubmatch(after); m != nil && castOpening.MatchString(before) {
		return m[1]
	}
	switch closed := closing.FindString(after); {
	case closed == "":
	case dateOpening.MatchString(before):
		return "date"
	case plainOpening.MatchString(before):
		return castType(before[:strings.LastIndexByte(before, '(')], after[len(closed):])
	}
	return ""
}

// findCasts notes which of the expression's references are casts.
func (s *Shaper) findCasts(ctx context.Context, c *compute) error {
	types := map[string]*catalog.Type{"": nil}
	for i := range c.references {
		ref := &c.references[i]
		name := castType(c.expression[:ref.start], c.expression[ref.end:])
		if _, known := types[name]; !known {
			err := s.parser.Session.Peek(ctx, func(tx *session.Tx) error {
				results, err := tx.Results(ctx, "SELECT NULL::"+name)
				if err == nil { // a domain is described by its base type
					types[name] = convert.CastType(results[0].FieldDescriptions[0].DataTypeOID, name)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		if types[name] == nil {
			continue
		}
		found := cast{ref.field, types[name]}
		if !slices.Contains(c.casts, found) {
			c.casts = append(c.casts, found)
		}
		ref.cast = slices.Index(c.casts, found)
	}
	return nil
}

// dropAlike cuts the casts' texts from the tuple of arguments at dst[start:], if
// they are just their fields'. So a row's digest only changes with what it stores.
func (c *compute) dropAlike(dst []byte, start int) []byte {
	tuple, size := record.Tuple(dst[start:]), 0
	for i, cast := range c.casts {
		text := tuple.Field(len(c.names) + i)
		if !bytes.Equal(text, tuple.Field(cast.field)) {
			return dst
		}
		size += len(text)
	}
	binary.BigEndian.PutUint16(tuple, uint16(len(c.names)))
	return dst[:len(dst)-size]
}

// arguments turns tuples into a list for each of the statement's parameters.
func (c *compute) arguments(tuples [][]byte) [][][]byte {
	arguments := make([][][]byte, 1+len(c.names)+len(c.casts))
	arguments[0] = make([][]byte, len(tuples))
	var fields []record.Field
	for _, tuple := range tuples {
		fields = record.Tuple(tuple).Fields(fields)
		for _, cast := range c.casts[len(fields)-len(c.names):] {
			fields = append(fields, fields[cast.field])
		}
		for i, field := range fields {
			arguments[1+i] = append(arguments[1+i], field.Value())
		}
	}
	return arguments
}
