package web

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/reporting"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/portal/summary"
	"github.com/pgpour/pgpour/internal/record"
)

// downloadFigures sends a row for each group, in which a gap is an empty cell. A workbook
// ends with the totals, and has a sheet that says what they rest on.
func downloadFigures(w *response, r *request, f reporting.Figures, extension string) error {
	head, rows := f.Headings(r.lang), f.Rows
	name, headings := cmp.Or(f.Name, f.Source.Name)+extension, slices.Concat(head.Names, head.Figures)
	if f.Saved != nil {
		name = cleanName(f.Title.In(r.lang) + extension)
	}
	if total := f.Total; extension == ".xlsx" || len(f.By) == 0 {
		if total.By = make([]*string, len(f.By)); len(f.By) > 0 {
			total.By[0] = new(f.TotalLabel(r.lang))
		}
		rows = append(rows, total)
	}
	each := func(add func([]record.Value) error) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = add(figureCells(f, rows[i]))
		}
		return err
	}
	if extension == ".csv" {
		sendCSV(w, r, name, headings, each)
		return nil
	}
	var columns []sheet.Column
	for _, heading := range headings {
		columns = append(columns, sheet.Column{Heading: heading})
	}
	return sendWorkbook(w, r, name, columns, each, basisOf(f, r).lines(f, r.lang)...)
}

func figureCells(f reporting.Figures, row summary.Row) (cells []record.Value) {
	for _, value := range row.By {
		if cells = append(cells, record.Value{Kind: record.Null}); value != nil {
			cells[len(cells)-1] = record.Value{Kind: record.String, Data: []byte(*value)}
		}
	}
	for i, figure := range row.Figures {
		cell := record.Value{Kind: record.Number, Data: []byte(figure)}
		switch function := f.Measures[i].Function; {
		case figure == "":
			cell = record.Value{Kind: record.Null}
		case function == summary.Avg || function == summary.Ratio: // a spreadsheet would take all its digits for text
			value, _ := strconv.ParseFloat(figure, 64) // the server wrote it
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 10, 64), 64)
			cell.Data = strconv.AppendFloat(nil, value, 'f', -1, 64)
		}
		cells = append(cells, cell)
	}
	return cells
}
