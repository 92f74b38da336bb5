package mend

import (
	"fmt"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

func TestNearestCodesAreThoseThatASlipWouldExplain(t *testing.T) {
	entries := []dataset.Entry{{Code: "BEM", Name: "Bembèrèkè"}, {Code: "KAN", Name: "Kandi"}}
	for n := 1; n <= 7000; n++ {
		entries = append(entries, dataset.Entry{Code: fmt.Sprintf("SCOOP-%05d", n)})
	}
	codes := NewCodes(entries)
	for wrong, first := range map[string]string{
		"scoop 42": "SCOOP-00042", "42": "SCOOP-00042", "SCOOP-00042 ": "SCOOP-00042", "SCOP-00107": "SCOOP-00107", "SCOOP-O0107": "SCOOP-00107",
		"SCOOP-08123": "SCOOP-", "bembereke": "BEM", "Kandy": "KAN", "KNA": "KAN", "unknown": "", "-": "", "": "",
	} {
		near := append(codes.Nearest(wrong), dataset.Entry{})
		if got := near[0].Code; len(near) > 4 || got != first && (first != "SCOOP-" || got[:len(first)] != first) {
			t.Errorf("%q: got %v, want %s first", wrong, near, first)
		}
	}
}

func TestTypedValueIsReadOnlyWhereItHasOneMeaning(t *testing.T) {
	const fr = locale.Language("fr")
	number, date := Notation{Kind: "number"}, Notation{Kind: "date"}
	for _, c := range []struct {
		Notation
		typed string
		want  []string // the value, or that of each meaning
	}{
		{number, " 2,5 ", []string{"2.5"}},
		{number, "1 250", []string{"1250"}},
		{number, "1,250", []string{"1.250"}},
		{number, "1.250", []string{"1250", "1.25"}},
		{number, "1.125", []string{"1125", "1.125"}},
		{Notation{Kind: "number", Mark: ","}, "1.250", []string{"1250", "1.25"}},
		{Notation{Kind: "integer", Mark: ","}, "3,000", []string{"3", "3000"}},
		{number, "50%", []string{"50%"}},
		{Notation{Kind: "number", Mark: "."}, "1,250", []string{"1.25", "1250"}},
		{Notation{Kind: "number", Percent: "fraction"}, "50%", []string{"0.50"}},
		{date, "25/11/2025", []string{"2025-11-25"}},
		{date, "03/11/2025", []string{"2025-11-03", "2025-03-11"}},
		{Notation{Kind: "datetime", Order: "mdy"}, "03/11/2025 14:30", []string{"2025-03-11 14:30"}},
		{Notation{Kind: "date", Order: "dmy"}, "04/13/2025", []string{"04/13/2025"}},
		{Notation{Kind: "text"}, " 007", []string{" 007"}},
	} {
		value, meanings := c.Read(c.typed, fr)
		got := []string{string(value.Data)}
		if meanings != nil {
			got = nil
		}
		for _, m := range meanings {
			value, _ = c.Read(m.Typed, fr)
			got = append(got, string(value.Data))
		}
		if fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%q in %v: got %q, want %q", c.typed, c.Notation, got, c.want)
		}
	}
}
