package session

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/phrase"
)

// What pgpour notes for itself, such as a file's name, may hold a NUL, bytes that
// are not UTF-8, or characters that the database's encoding lacks. Each such byte
// is stored as mark and two hexadecimal digits. The mark is DEL, which JSON and
// arrays take as it is.
const mark = 0x7f

var escaped = regexp.MustCompile(`\x7f[0-9a-f]{2}`)

// Escape returns text in ASCII, which every database holds. JSON stays valid.
func Escape(text string) string { return escape(text, func(rune) bool { return true }) }

func escape(text string, lacks func(rune) bool) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if plain(r) || size > 1 && !lacks(r) {
			b.WriteString(text[:size])
		} else {
			for i := range size {
				fmt.Fprintf(&b, "%c%02x", mark, text[i])
			}
		}
		text = text[size:]
	}
	return b.String()
}

func plain(r rune) bool { return r > 0 && r < mark }

// Unescape undoes Escape.
func Unescape(text string) string {
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		original, _ := hex.DecodeString(code[1:]) // the pattern has checked it
		return string(original)
	})
}

// escapeArgs escapes, in a statement's arguments, what the database cannot hold.
func escapeArgs(ctx context.Context, conn *pgconn.PgConn, args []any) ([]any, error) {
	doubtful := doubtfulRunes(args)
	if len(doubtful) == 0 {
		return args, nil
	}
	lacking, err := lackingRunes(ctx, conn, doubtful)
	return mapArgs(args, func(text string) string {
		return escape(text, func(r rune) bool { return lacking[r] })
	}), err
}

func doubtfulRunes(args []any) []rune {
	found := map[rune]bool{}
	mapArgs(args, func(text string) string {
		for _, r := range text {
			if !plain(r) {
				found[r] = true
			}
		}
		return text
	})
	return slices.Collect(maps.Keys(found))
}

// lackingRunes asks a database that is not in Unicode which characters it lacks.
func lackingRunes(ctx context.Context, conn *pgconn.PgConn, runes []rune) (map[rune]bool, error) {
	if encoding := conn.ParameterStatus("server_encoding"); encoding == "UTF8" || encoding == "SQL_ASCII" {
		return nil, nil
	}
	results, err := conn.Exec(ctx, fmt.Sprintf(`
		DO $$ DECLARE code text; answers text := ''; BEGIN
			FOREACH code IN ARRAY '{%s}'::text[] LOOP
				BEGIN
					PERFORM convert_from(decode(code, 'hex'), 'UTF8');
					answers := answers || 'y';
				EXCEPTION WHEN data_exception THEN
					answers := answers || 'n';
				END;
			END LOOP;
			PERFORM set_config('pgpour.answers', answers, true);
		END $$;
		SHOW pgpour.answers`, phrase.List(runes, func(r rune) string { return hex.EncodeToString([]byte(string(r))) }))).ReadAll()
	if err != nil {
		return nil, err
	}
	lacking := map[rune]bool{}
	for i, answer := range results[1].Rows[0][0] {
		lacking[runes[i]] = answer == 'n'
	}
	return lacking, nil
}

// mapArgs returns args with change applied to each string in them.
func mapArgs(args []any, change func(string) string) []any {
	optional := func(text *string) *string {
		if text == nil {
			return nil
		}
		return new(change(*text))
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = change(arg)
		case *string:
			args[i] = optional(arg)
		case []string:
			args[i] = mapTexts(arg, change)
		case []*string:
			args[i] = mapTexts(arg, optional)
		}
	}
	return args
}

func mapTexts[T string | *string](texts []T, change func(T) T) []T {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = change(texts[i])
	}
	return texts
}
