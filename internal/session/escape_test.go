package session

import (
	"slices"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
)

func TestAnyTextComesBackFromADatabaseOfAnyEncoding(t *testing.T) {
	t.Parallel()
	texts := []string{"", "Łódź 😀", "caf\xe9", "a\x00b", "\x7f41\x7f", "\ufffd"}
	for _, encoding := range []string{"LATIN1", "EUC_KR", "SQL_ASCII", "UTF8"} {
		db := pgtest.NewEncoded(t, encoding, `CREATE TABLE "Æ" ()`)
		err := OnPool(db.Pool).TransactWith(t.Context(), Prelude{Statements: []string{`LOCK "Æ"`}}, func(tx *Tx) error {
			for _, text := range texts {
				var one string
				var all []string
				var document struct{ Name string }
				err := tx.QueryRow(t.Context(), `SELECT $1::text, $2::text[], $3::text::jsonb`, text, texts, `{"Name": "Łódź"}`).Scan(&one, &all, &document)
				if err != nil {
					return err
				}
				if one != text || !slices.Equal(all, texts) || document.Name != "Łódź" {
					t.Errorf("%s: %q came back as %q, with %q and %q", encoding, text, one, all, document.Name)
				}
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", encoding, err)
		}
	}
}
