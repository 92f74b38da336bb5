package form

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

func fieldOf(oid uint32, mod int32) *dataset.Field {
	return &dataset.Field{Type: &catalog.Type{OID: oid, Mod: mod}}
}

var (
	whole         = fieldOf(pgtype.Int4OID, -1)
	twoDecimals   = fieldOf(pgtype.NumericOID, 12<<16+2+4)
	threeDecimals = fieldOf(pgtype.NumericOID, 12<<16+3+4)
	day           = fieldOf(pgtype.DateOID, -1)
	moment        = fieldOf(pgtype.TimestamptzOID, -1)
)

// meaning returns the one reading of a text, or else its doubt.
func meaning(f *dataset.Field, typed string, l locale.Language) string {
	given := Read(f, typed, l)
	if given.Doubt != nil {
		return fmt.Sprint(given.Doubt.Code, given.Doubt.Readings)
	}
	return string(given.Data)
}

func TestTextIsReadInTheReadersNotationAndNeverGuessed(t *testing.T) {
	for _, c := range []struct {
		field         *dataset.Field
		typed, en, fr string
	}{
		{twoDecimals, "1,5", "1.5", "1.5"},
		{twoDecimals, " 1.5 ", "1.5", "1.5"},
		{twoDecimals, "1 234,50", "1234.50", "1234.50"},
		{twoDecimals, "1,234.5", "1234.5", "1234.5"},
		{twoDecimals, "1,500", "1500", "decimal[1.500 1500]"},
		{twoDecimals, "1.500", "decimal[1.500 1500]", "decimal[1500 1.500]"},
		{threeDecimals, "1,500", "decimal[1500 1.500]", "1.500"},
		{threeDecimals, "1.500", "1.500", "decimal[1500 1.500]"},
		{threeDecimals, "0,125", "0.125", "0.125"},
		{whole, "2,000", "2000", "decimal[2.000 2000]"},
		{whole, "2.000", "decimal[2.000 2000]", "decimal[2000 2.000]"},
		{whole, "2\u202f000", "2000", "2000"},
		{whole, "12%", "invalid[]", "invalid[]"},
		{whole, "NaN", "invalid[]", "invalid[]"},
		{whole, "1,2,3", "invalid[]", "invalid[]"},
		{day, "03/11/2025", "date_order[2025-11-03 2025-03-11]", "2025-11-03"},
		{day, "3 11 2025", "date_order[2025-11-03 2025-03-11]", "2025-11-03"},
		{day, "04/04/2025", "2025-04-04", "2025-04-04"},
		{day, "31.12.2025", "2025-12-31", "2025-12-31"},
		{day, "12/31/2025", "2025-12-31", "invalid[]"},
		{day, "2025-11-03", "2025-11-03", "2025-11-03"},
		{day, "3 novembre 2025", "2025-11-03", "2025-11-03"},
		{day, "November 3, 2025", "2025-11-03", "2025-11-03"},
		{day, "03/11/25", "invalid[]", "invalid[]"},
		{day, "11/2025", "invalid[]", "invalid[]"},
		{day, "2025-11", "invalid[]", "invalid[]"},
		{day, "November 2025", "invalid[]", "invalid[]"},
		{day, "31/02/2025", "invalid[]", "invalid[]"},
		{day, "today", "invalid[]", "invalid[]"},
		{moment, "31/12/2025 14:30", "2025-12-31 14:30", "2025-12-31 14:30"},
	} {
		if en, fr := meaning(c.field, c.typed, "en"), meaning(c.field, c.typed, "fr"); en != c.en || fr != c.fr {
			t.Errorf("%q is %s in English and %s in French, want %s and %s", c.typed, en, fr, c.en, c.fr)
		}
	}
}

func TestShownValueReadsBackTheSameAlsoAfterTranslation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		n, at := random.IntN(2000)-500, time.Unix(random.Int64N(4e9), 0).UTC()
		for f, value := range map[*dataset.Field]string{
			whole: fmt.Sprint(n), twoDecimals: fmt.Sprintf("%d.%02d", n, random.IntN(100)), threeDecimals: fmt.Sprintf("%d.%03d", n, random.IntN(1000)),
			day: at.Format(time.DateOnly), moment: at.Format(time.DateTime) + ".25+01",
		} {
			for _, from := range locale.Languages() {
				for _, to := range locale.Languages() {
					typed := translate(f, Show(f, value, from), from, to)
					if given := Read(f, typed, to); given.Doubt != nil || !given.Is(f, &value, true) {
						t.Fatalf("%s, shown in %s, is %q in %s and means %s", value, from, typed, to, meaning(f, typed, to))
					}
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"1,500", "03/11/2025 14:30", "3 août 2025", "1e999999", "\x00\xff", "0000-00-00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, field := range []*dataset.Field{whole, threeDecimals, day, moment} {
			if first := Read(field, typed, "fr"); first.Doubt == nil && strings.TrimSpace(typed) != "" {
				if again := Read(field, Show(field, string(first.Data), "fr"), "fr"); again.Doubt == nil && !again.Is(field, new(string(first.Data)), true) {
					t.Errorf("%q is %s, and once shown %s", typed, first.Data, again.Data)
				}
			}
		}
	})
}
