package submission

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// The causes of problems with rows, and then with a whole file.
const (
	required       report.Code = "required"
	invalid        report.Code = "invalid"
	tooLarge       report.Code = "too_large"
	brokenRule     report.Code = "rule"
	unknownCode    report.Code = "unknown_code"
	straySpace     report.Code = "stray_space"
	repeatedKey                = report.RepeatedKey
	taken          report.Code = "taken"
	noStoredRow    report.Code = "no_stored_row"
	malformed      report.Code = "malformed"
	missingColumn  report.Code = "missing_column"
	emptyFile                  = report.EmptyInput
	unreadable     report.Code = "unreadable"
	severalFiles   report.Code = "several_files"
	sentBefore     report.Code = "sent_before"
	partOfFile     report.Code = "part_of_file"
	deletesTooMany report.Code = "deletes_too_many"
	tooManyBadRows report.Code = "too_many_bad_rows"
	tooManyRows    report.Code = "too_many_rows"
	noStorage      report.Code = "storage"
	mixedEncodings report.Code = "mixed_encodings"
	internalError  report.Code = "internal"
)

// A Problem is one cause, and the rows that have it. It holds nothing of what
// the server said, which may quote other organisations' rows: only the
// dataset's own names, and values from the file.
type Problem struct {
	Code       report.Code
	Fields     []string
	Constraint string
	Notation   string    `json:",omitempty"` // the date order or decimal mark in which an invalid value's column was read
	Count      int64     // of rows; 0 for a problem with the whole file
	Examples   []Example // the first rows
}

// An Example is a row that has a problem, by its number in Excel.
type Example struct {
	Row   int64  `json:"row"`
	Value string `json:"value,omitempty"`
}

func (p Problem) sameCause(other Problem) bool {
	return p.Code == other.Code && p.Constraint == other.Constraint && slices.Equal(p.Fields, other.Fields)
}

// add adds the problem of one row.
func (r *Result) add(p Problem) {
	const maxExamples = 20
	i := slices.IndexFunc(r.Problems, p.sameCause)
	if i < 0 {
		r.Problems = append(r.Problems, p)
		return
	}
	known := &r.Problems[i]
	if known.Count < maxExamples {
		known.Examples = append(known.Examples, p.Examples...)
	}
	known.Count++
}

// readAs returns the problem with its Notation.
func (p Problem) readAs(r Reading) Problem {
	if p.Code == invalid {
		n := r.notationOf(p.Fields[0])
		p.Notation = cmp.Or(n[report.AmbiguousDate], n[report.AmbiguousDecimal])
	}
	return p
}

func (r *Result) sortProblems() {
	slices.SortStableFunc(r.Problems, func(a, b Problem) int { return cmp.Compare(b.Count, a.Count) })
}

// problemsOf returns all that is wrong with a bad row, in the order of the fields.
func problemsOf(d *dataset.Dataset, b *binding, rec *record.Record) (all []Problem) {
	for _, e := range rec.Bad.Mistakes() {
		p := classify(d, e, b, rec)
		if e.Code != report.AmbiguousPercent && !slices.ContainsFunc(all, p.sameCause) { // which is a question, once the row is mended
			all = append(all, p)
		}
	}
	place := func(p Problem) int {
		return slices.IndexFunc(d.Fields, func(f *dataset.Field) bool { return slices.Contains(p.Fields, f.Name) })
	}
	slices.SortStableFunc(all, func(p, q Problem) int { return cmp.Compare(place(p), place(q)) })
	return all
}

// classify returns the problem that one of a row's mistakes is.
func classify(d *dataset.Dataset, e *report.Error, b *binding, rec *record.Record) Problem {
	fields := d.Fields.Of(e.Column)
	pgErr, _ := errors.AsType[*pgconn.PgError](e)
	if pgErr != nil && len(fields) == 0 {
		fields = d.FieldsUnder(pgErr.ConstraintName)
	}
	if e.Code == repeatedKey || session.State(e) == noDataFound {
		fields = d.Fields.Where(func(f *dataset.Field) bool { return f.Key })
	}
	locked := e.Code != "" && slices.Contains(lockCodes, e.Code)
	if locked {
		fields = dataset.Fields{d.PeriodField}
	}
	value := b.value(rec, fields)
	p := Problem{Fields: fields.Names(), Count: 1, Examples: []Example{{rec.Line, value}}}
	switch {
	case e.Code == closedPeriod && d.Periods.IsOpen(strings.TrimSpace(value)) && value != strings.TrimSpace(value):
		p.Code = spacedPeriod
	case locked, slices.Contains([]report.Code{repeatedKey, malformed, report.SpoiledCell, report.SeveralParents, report.Rounding, report.LostDigits}, e.Code):
		p.Code = e.Code
	case pgErr != nil:
		p.Code = serverCode(pgErr, fields)
		p.Constraint = phrase.When(d.Rule(pgErr.ConstraintName, locale.English) != "", pgErr.ConstraintName)
	case len(fields) == 0:
		p.Code = brokenRule
	case b.cell(rec, fields[0]).Kind == record.Fault:
		p.Code = report.SpoiledCell
	default:
		p.Code = valueCode(fields[0], value)
	}
	if p.Code == required && rec.Header.Tabular && b.lacks(fields[0]) {
		p.Code = missingColumn
	}
	return p
}

// noDataFound is the SQLSTATE for a key that on_missing: reject does not find.
const noDataFound = "P0002"

func serverCode(e *pgconn.PgError, fields dataset.Fields) report.Code {
	switch {
	case e.Code == session.UniqueViolation || e.Code == session.ExclusionViolation:
		return taken
	case e.Code == session.ForeignKeyViolation:
		return unknownCode
	case e.Code == noDataFound:
		return noStoredRow
	case e.Code == session.NotNullViolation && len(fields) > 0:
		return required
	case strings.HasPrefix(e.Code, "22") && len(fields) > 0:
		return invalid
	}
	return brokenRule
}

func valueCode(f *dataset.Field, written string) report.Code {
	switch value := strings.TrimSpace(written); {
	case value == "":
		return required
	case f.Lookup && value != written:
		return straySpace
	case f.Lookup:
		return unknownCode
	case f.Kind() == "integer" && len(value) > 4 && strings.Trim(value, "-0123456789") == "" && !strings.Contains(value[1:], "-"):
		return tooLarge
	}
	return invalid
}

// layoutCodes are the stops that the sender settles by changing her file's layout.
var layoutCodes = []report.Code{
	report.UnclearHeader, report.HeaderRows, report.LabelRows, report.Footer, report.OnlyKey, report.StrictWarning, report.OversizedCell, report.VariantField,
}

// fileProblem returns the cause of an error that stopped a load.
func fileProblem(d *dataset.Dataset, e *report.Error) Problem {
	p := Problem{Code: unreadable, Fields: d.Fields.Of(e.Column).Names()}
	_, onDisk := errors.AsType[*fs.PathError](e)
	_, onNetwork := errors.AsType[*net.OpError](e)
	switch {
	case slices.Contains(layoutCodes, e.Code):
		p.Code = e.Code
	case e.Code == report.SecondTable:
		p.Code = severalFiles
	case e.File == "" || e.Kind == report.Usage || onDisk || onNetwork:
		return Problem{Code: internalError}
	case e.Code == report.InvalidEncoding:
		if _, isText := accentedCells(e); isText {
			p.Code = mixedEncodings
		}
	case e.Code == report.EmptyInput || e.Code == report.LongRecord || e.Code == report.OpenQuote || e.Code == report.UnknownHeader:
		p.Code = e.Code
	case e.Code == report.UnpacksTooFar:
		p.Code = tooManyRows
	case len(p.Fields) > 0:
		p.Code = invalid
	}
	if e.Line > 0 && p.Code != emptyFile {
		p.Examples = []Example{{Row: e.Line}}
	}
	return p
}

// More counts the rows beyond the examples.
func (p Problem) More() int64 { return max(p.Count-int64(len(p.Examples)), 0) }

// Subject returns the labels of the problem's fields. The dataset may be nil, or
// have changed since.
func (p Problem) Subject(d *dataset.Dataset, l locale.Language) string {
	return phrase.List(p.Fields, func(name string) string { return d.Label(name, l) })
}

// Message says what is wrong with the Subject.
func (p Problem) Message(d *dataset.Dataset, l locale.Language) string {
	if d != nil && d.Rule(p.Constraint, l) != "" {
		return d.Rule(p.Constraint, l)
	}
	if p.Code == closedPeriod && d != nil && len(d.Periods.Open()) > 0 {
		return l.Say("problem.locked_closed") + " " + d.OpenPeriods(l)
	}
	if p.Code != invalid {
		return l.Say("problem." + string(p.Code))
	}
	f := d.Field(p.Fields[0])
	if f == nil {
		return l.Say("problem.rule")
	}
	sentences := []string{l.Say("rule", f.ExpectsIn(p.Notation, l))}
	if f.Kind() == "number" && p.Notation != "" {
		sentences = append(sentences, l.Say("problem.same_way", "1234"+p.Notation+"5"))
	}
	if f.Column != nil && f.Column.Domain {
		sentences = append(sentences, d.Rules(f, l)...)
	}
	return strings.Join(sentences, " ")
}

// Listed returns the field whose reference list has the codes that would do, or nil.
func (p Problem) Listed(d *dataset.Dataset, org string) *dataset.Field {
	for _, name := range p.Fields {
		if f := d.Field(name); f != nil && f.ListedFor(org) && (p.Code == unknownCode || p.Code == straySpace) {
			return f
		}
	}
	return nil
}

// Sentence is the Subject and the Message in one.
func (p Problem) Sentence(d *dataset.Dataset, l locale.Language) string {
	if len(p.Fields) == 0 {
		return p.Message(d, l)
	}
	return l.Say("colon", p.Subject(d, l), p.Message(d, l))
}

// shorten makes a value fit to be kept as an example.
func shorten(value string) string {
	const maxSize = 120
	if len(value) > maxSize {
		return strings.ToValidUTF8(value[:maxSize], "") + "…"
	}
	return value
}
