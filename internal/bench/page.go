package bench

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
)

//go:embed page.html
var pageText string

// WriteHTML writes the report as a page that needs no other file, and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	fastest, mostWAL := 1.0, int64(1)
	for _, m := range r.Methods {
		mostWAL = max(mostWAL, m.WALBytes)
		for _, s := range m.Samples {
			fastest = max(fastest, s.Rate())
		}
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"ofFastest": func(rate float64) string { return fmt.Sprintf("%.2f%%", 100*rate/fastest) },
		"ofMostWAL": func(size int64) string { return fmt.Sprintf("%.2f%%", 100*float64(size)/float64(mostWAL)) },
	}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}
