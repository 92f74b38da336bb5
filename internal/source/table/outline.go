package table

// An Outline says where a file's table was found, for a front end that shows it. It
// is filled in as the file is read, and so tells of one that fails too.
type Outline struct {
	Sheet  string   // that was read
	Sheets []string // that a person would see in the workbook

	Encoding  string // of a text; "" for UTF-8
	Declared  bool   // the text itself says which, so that no option can
	Delimiter string
	SepLine   bool // as in record.Header

	// Top has the first rows that are filled. Titles, Header and Labels are those
	// of them that come before the data.
	Top, Titles, Header, Labels []Line
	// Footer has the filled rows after the data.
	Footer []Line
	// Doubted has the rows that seem to be what the reader stopped for: a header of
	// several rows, labels, or the file's footer.
	Doubted []Line
}

// A Line is a filled row of a file.
type Line struct {
	Number int64
	Breaks int64  // how many line ends its cells hold
	Text   string // the start of its cells, with commas between them
}

func linesOf(rows []Row) (lines []Line) {
	for i := range rows {
		lines = append(lines, Line{rows[i].Line, rows[i].Breaks, rows[i].text()})
	}
	return lines
}
