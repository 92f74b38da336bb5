package csv

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/source/text"
)

// FuzzScanner checks that where encoding/csv accepts a text, it has the same
// fields on the same lines. Carriage returns are left out: there we differ on purpose.
func FuzzScanner(f *testing.F) {
	f.Add("a,b,c\n1,\"two\n\"\"2\"\"\",\n\nlong unquoted\tvalue,é,\"\"\n,,")
	f.Fuzz(func(t *testing.T, input string) {
		theirs := csv.NewReader(strings.NewReader(input))
		theirs.FieldsPerRecord = -1
		alike := utf8.ValidString(input) && !strings.Contains(input, "\r") && len(input) < 16_000
		ours := NewScanner(text.NewBuffer(strings.NewReader(input)), Standard(','))
		for {
			row, err := ours.Next()
			if err == nil && len(row.Raw) == 0 || err == nil && !alike {
				continue
			}
			want, theirErr := theirs.Read()
			if !alike || theirErr != nil && (theirErr != io.EOF || err == io.EOF) { //nolint:errorlint // the readers' contract
				return
			}
			if err != nil || theirErr != nil || row.Bad != nil {
				t.Fatalf("got %v, %v; want %q, %v", row, err, want, theirErr)
			}
			var got []string
			for _, v := range row.Values {
				got = append(got, string(v.Data))
			}
			if line, _ := theirs.FieldPos(0); !slices.Equal(got, want) || row.Line != int64(line) {
				t.Fatalf("got %q on line %d, want %q on line %d", got, row.Line, want, line)
			}
		}
	})
}
