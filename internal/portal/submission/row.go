package submission

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A RowWrite is a submission of one row, by a form or a program. It is carried out at once.
type RowWrite struct {
	Dataset     *dataset.Dataset
	Org, Sender string
	// Token, unless empty, makes a repeat of the write get the first one's answer and do nothing.
	Token string
	// Row is the id of the row to change or delete, and Version the one that its sender saw.
	// With no Row one is added.
	Row, Version string
	// Values are by field. One that is missing gets its default, or stays as it is.
	Values map[string]Given
	// Typed says that they come from a page's controls, which lose the space around a text.
	Typed bool
	// Combine accepts what an on_update makes of the values.
	Combine bool
	// NewCodes are the fields whose typed code is meant for create_parents to add.
	// That is asked before Combine is, which so implies it.
	NewCodes []string
}

// Digest is the same for two writes that ask for the same.
func (w RowWrite) Digest() string {
	asked, _ := json.Marshal([]any{w.Row, w.Values}) // of strings and bytes
	return fmt.Sprintf("%x", xxh3.Hash128(asked).Bytes())
}

// A Given is a value for a field.
type Given struct {
	record.Value
	Doubt *Doubt // why it cannot be read, if its front end knows
}

// A Doubt says that a text has no reading, or several.
type Doubt struct {
	Code     report.Code // Invalid, report.AmbiguousDate or report.AmbiguousDecimal
	Readings []string    // as the server writes them
}

// Invalid is the cause of a problem with a value that is not of its field's type.
const Invalid = invalid

// Is reports whether the value is a stored one, also in another spelling. Typed is as for a RowWrite.
func (g Given) Is(f *dataset.Field, value *string, typed bool) bool {
	if value == nil {
		return g.Kind <= record.Blank
	}
	text := *value
	if typed {
		text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	}
	if g.Kind == record.Number && (f.Kind() == "number" || f.Kind() == "integer") && max(len(g.Data), len(text)) <= longestParsed {
		a, _, errA := big.ParseFloat(string(g.Data), 10, comparedBits(g.Data, text), big.ToNearestEven)
		b, _, errB := big.ParseFloat(text, 10, comparedBits(g.Data, text), big.ToNearestEven)
		return errA == nil && errB == nil && a.Cmp(b) == 0
	}
	return g.Kind != record.Null && string(g.Data) == text
}

// Numbers of more than longestParsed characters are compared as text, since parsing takes quadratic time.
const longestParsed = 1000

// comparedBits are enough to tell two numbers of those lengths apart.
func comparedBits(a []byte, b string) uint { return uint(64 + 4*max(len(a), len(b))) }

// The causes that only a RowWrite's mistakes have.
const (
	fixedField   report.Code = "fixed"
	unknownField report.Code = "unknown_field"
	staleRow     report.Code = "stale"
	declined     report.Code = "declined" // by update_if, a trigger or a policy
	referenced   report.Code = "referenced"
	unclear      report.Code = "unclear"
	keyTaken     report.Code = "key_taken"
	filtered     report.Code = "filtered" // by where
	// NewCode is that of a code which create_parents would add, and which is not among the NewCodes.
	NewCode report.Code = "new_code"
)

// A Mistake is one thing that is wrong with a RowWrite.
type Mistake struct {
	Problem
	Readings []string `json:",omitempty"` // of an ambiguous value
}

func mistake(code report.Code, fields ...string) Mistake {
	return Mistake{Problem: Problem{Code: code, Fields: fields}}
}

// KeyTaken is the mistake of a new row that cannot be merged with the stored one of its key.
func KeyTaken(d *dataset.Dataset) Mistake {
	return mistake(keyTaken, d.Fields.Where(func(f *dataset.Field) bool { return f.Key }).Names()...)
}

// Message says what is wrong with the mistake's fields.
func (m Mistake) Message(d *dataset.Dataset, l locale.Language) string {
	switch m.Code {
	case fixedField, unknownField, staleRow, declined, referenced, unclear, keyTaken, filtered, NewCode:
		return l.Say("mistake." + string(m.Code))
	case report.AmbiguousDecimal:
		return l.Say("mistake.decimal", l.Decimal(plainly(m.Readings[0])), l.Decimal(plainly(m.Readings[1])))
	case report.AmbiguousDate:
		return l.Say("mistake.date_order", dayOf(m.Readings[0], l), dayOf(m.Readings[1], l))
	}
	return m.Problem.Message(d, l)
}

func dayOf(moment string, l locale.Language) string {
	day, _ := time.Parse(time.DateOnly, moment[:len(time.DateOnly)]) // a reading starts with one
	return l.Date(day)
}

// A RefusedError has all the mistakes of a write, in the order of the fields.
type RefusedError struct{ Mistakes []Mistake }

func (e *RefusedError) Error() string { return "the row is refused: " + string(e.Mistakes[0].Code) }

func refusal(mistakes ...Mistake) error { return &RefusedError{mistakes} }

// A ChangedError has the row that no longer has the version which a write names.
type ChangedError struct{ Row *rowstore.Row }

func (*ChangedError) Error() string { return "the row has changed" }

// A TakenError has the stored row whose key a new one has.
type TakenError struct{ Row *rowstore.Row }

func (*TakenError) Error() string { return "the key is stored" }

// A CombinedError means that an on_update gives Fields other values than were
// shown or sent, and that the write does not say Combine.
type CombinedError struct {
	Fields dataset.Fields
	After  change.Values
}

func (*CombinedError) Error() string { return "on_update combines the values" }

// A ResavedError means that a write's token was spent on other values, in the row that it has the id of.
type ResavedError struct{ Row string }

func (*ResavedError) Error() string { return "the token was used for another write" }

var (
	// ErrNotAllowed is the error for a write that the dataset's options rule out.
	ErrNotAllowed = errors.New("the dataset does not allow that")
	// ErrBusy means that another transaction has kept the row locked for too long.
	ErrBusy = errors.New("the row is locked")
)
