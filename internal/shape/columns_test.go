package shape

import (
	"testing"

	"github.com/pgpour/pgpour/internal/catalog"
)

func TestSourcesSayWhatFillsEachColumn(t *testing.T) {
	fields := []string{"userId", "E-Mail", "email", "Full Name", "doc", "origin", "secret"}
	opts := Options{Map: map[string]string{"Name": "full_name", "town": "$.doc.town"}, Const: map[string]string{"origin": "x"}, Ignore: []string{"secret"}}
	want := map[string]Source{
		"user_id": {Field: 0},
		"email":   {Field: 2},
		"name":    {3, MapFlag, "full_name"},
		"town":    {none, MapFlag, "$.doc.town"},
		"origin":  {none, ConstFlag, "x"},
		"secret":  {Field: none},
		"other":   {Field: none},
	}
	table := new(catalog.Table)
	for name := range want {
		table.Columns = append(table.Columns, &catalog.Column{Name: name})
	}
	sources := Sources(table, fields, opts)
	for _, c := range table.Columns {
		if sources[c] != want[c.Name] {
			t.Errorf("column %s is filled by %+v, want %+v", c.Name, sources[c], want[c.Name])
		}
	}
}
