package write

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// rowWise is the strategy that defines a load: it applies each row alone, in a loop
// in PL/pgSQL. It is right for every table, and the only one that has the server reject rows.
type rowWise struct{ *merge }

//go:embed rowwise.sql
var rowWiseText string

var rowWiseTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("rowwise").Parse(rowWiseText))
})

// rowWiseBlock fills the blanks of rowwise.sql.
type rowWiseBlock struct {
	Stage    string
	Budget   int64  // how many rows may be rejected before the loop stops
	KnownBad string // an array's SQL
	Until    string // the SQL of the time at which the loop stops
	// WaitInFull is waitInFullSQL, or "" where no trigger can have a handler.
	WaitInFull string
	// Changes is changesSQL, or "" where no row was sifted out.
	Changes string
	// Locates is true when the loop notes where it last saw each key's row.
	Locates bool
	// Expanded is true when the loop may run out of time only between records.
	Expanded bool

	Find, Verdict, Update, Insert string // "" where there is no such step
	// Version, unless "", comes before Update, which is then only for versions that lasted no time.
	Version string
	// Lost, unless "", is what to raise for a written row that Find does not find.
	Lost                                  string
	Returns                               *returnSteps // nil unless a key has a former row
	Unlockable                            string       // what to raise for a row that can be seen but not locked
	RejectMissing, ReportKeys, Restricted bool

	Stopped                                          Verdict // of an insert that a trigger or rule stopped, and that cannot be found
	Inserted, Updated, Skipped, Rejected, Unwritable Verdict
}

// rowWiseOutcome is what rowwise.sql leaves in the setting pgpour.outcome.
type rowWiseOutcome struct {
	Verdicts string // a digit for each staged row, up to where the loop stopped
	Problems []refusal
	Keys     [][]string
	Late     bool // it stopped because its time was up
	Stirred  bool // or because the table's code changed a stored row
}

// rowWiseSQL returns the PL/pgSQL block that applies the staged rows one by one.
func rowWiseSQL(s statements, stage string, extras []extra, budget int64, knownBad []int, allowed time.Duration, sifted bool) (string, error) {
	from := s.incoming(func(i int) string { return "pgpour_r." + stageColumn(i) },
		phrase.List(extras, func(e extra) string { return "pgpour_r." + e.name + " AS " + e.name }), "")
	block := rowWiseBlock{
		Stage: stage, Budget: budget, KnownBad: "'{" + phrase.List(knownBad, strconv.Itoa) + "}'", Until: afterStart(allowed),
		Unlockable:    "serialization_failure USING MESSAGE = 'a stored row keeps being replaced'",
		RejectMissing: s.plan.OnMissing == RejectMissing, ReportKeys: s.plan.ReportKeys, Restricted: s.plan.table.Restricted,
		Stopped: Skipped, Inserted: Inserted, Updated: Updated, Skipped: Skipped, Rejected: Rejected, Unwritable: unwritable,
	}
	if len(s.plan.Key) == 0 && s.plan.table.Kind == catalog.Ordinary && s.plan.table.HasChildren {
		block.Stopped = Inserted // that is how a parent passes rows to its children
	}
	block.Expanded = slices.ContainsFunc(extras, func(e extra) bool { return e.name == recordNumber })
	if sifted {
		block.Changes = changesSQL(s.plan)
	}
	if s.plan.table.UnknownTriggers || s.plan.table.Rules {
		block.WaitInFull = waitInFullSQL
	}
	if s.plan.table.Restricted {
		block.Unlockable = "insufficient_privilege USING MESSAGE = 'row security does not let this role update the stored row'"
	}
	if len(s.plan.Key) > 0 {
		known := fmt.Sprintf("FROM %s AS old, %s WHERE %s", s.plan.table.SQL(), from, s.plan.keysMatch())
		block.Find = "SELECT " + known
		block.Verdict = fmt.Sprintf("SELECT %s INTO pgpour_verdict %s", s.loopVerdict(extras), known)
		s.corrects = s.plan.History != nil
		block.Update = s.update(from, s.plan.keysMatch())
	}
	if s.plan.History != nil && block.Update != "" {
		closing, insert := s.nextVersion(from, s.plan.keysMatch())
		block.Version = "WITH " + closing + " " + insert
	}
	if s.plan.mayLoseRows() {
		message, hint := s.plan.lostSQL()
		block.Lost = fmt.Sprintf("check_violation USING MESSAGE = %s, HINT = %s", session.Literal(message), session.Literal(hint))
	}
	if slices.ContainsFunc(extras, func(e extra) bool { return e.name == formerLocation }) {
		block.Returns, s.since = s.returnSteps(from), "pgpour_since"
	}
	if slices.ContainsFunc(extras, func(e extra) bool { return e.name == keyNumber }) {
		// The subquery keeps the server from planning anew for each location.
		match := fmt.Sprintf("old.ctid = coalesce((SELECT pgpour_location), (SELECT ctid FROM %s AS old WHERE %s)) AND (%[2]s) IS TRUE",
			s.plan.table.SQL(), s.plan.keysMatch())
		block.Locates = true
		block.Verdict = fmt.Sprintf("SELECT %s, old.ctid INTO pgpour_verdict, pgpour_location FROM %s AS old, %s WHERE %s", s.loopVerdict(extras), s.plan.table.SQL(), from, match)
		block.Update = phrase.When(block.Update != "", s.update(from, match)+" RETURNING old.ctid INTO pgpour_location")
	}
	if s.plan.OnMissing == InsertMissing {
		block.Insert = s.insert(from) + phrase.When(s.plan.ReportKeys, " INTO pgpour_key")
	}
	var body strings.Builder
	err := rowWiseTemplate().Execute(&body, block)
	return body.String(), err
}

// applyAll writes the rows that the set-based strategy has left.
func (m rowWise) applyAll(ctx context.Context) error {
	// The loop does not look at the age of the batch's locks.
	if m.deadline.after > 0 {
		m.deadline.at = time.Now()
	}
	if _, err := m.deadline.beforeWrite(ctx, m.tx); err != nil {
		return err
	}
	reached, err := m.apply(ctx, int64(len(m.verdicts)))
	return expect(len(m.verdicts), int64(reached), err)
}

// applySome writes the batch, and cuts it short where its time was up, or where
// the verdicts of sifted rows no longer hold.
func (m rowWise) applySome(ctx context.Context, budget int64) error {
	reached, err := m.apply(ctx, budget)
	if err == nil {
		m.endAt(reached)
	}
	return err
}

// apply writes the rows that have no verdict yet. It stops at the bad row that
// follows budget others. It returns how many of the batch's rows it had time for,
// which is at least one.
func (m rowWise) apply(ctx context.Context, budget int64) (reached int, err error) {
	if !slices.Contains(m.verdicts, undecided) {
		return len(m.verdicts), nil
	}
	extras := slices.Concat(m.extras(), m.numberHotKeys(), m.numberRecords(), m.markStandIns())
	m.awaitOtherLoads()
	former, err := m.findFormer(ctx, m.undecidedRows())
	if err != nil {
		return 0, err
	}
	if former != nil {
		extras = append(extras, formerColumn(former))
	}
	stage, err := m.createStage(ctx, extras)
	if err != nil {
		return 0, err
	}
	if err := m.stageGoodRows(ctx, stage, m.undecidedRows(), extras); err != nil {
		return 0, err
	}
	rows := m.undecidedRows()
	var knownBad []int
	if len(m.problems) > 0 {
		bad := 0
		for _, v := range m.verdicts {
			if v == Rejected {
				bad++
			} else if v == undecided {
				knownBad = append(knownBad, bad)
			}
		}
	}
	block, err := rowWiseSQL(m.sql, stage, extras, budget, knownBad, m.tx.Limits().Late(), m.taken[Sift])
	if err != nil {
		return 0, err
	}
	results, err := m.tx.Results(ctx, "DO "+session.Literal(block)+"; SHOW pgpour.outcome")
	if err != nil {
		return 0, err
	}
	var outcome rowWiseOutcome
	if err := json.Unmarshal(results[1].Rows[0][0], &outcome); err != nil {
		return 0, fmt.Errorf("decode a batch's outcome: %w", err)
	}

	for i, digit := range []byte(outcome.Verdicts) {
		m.verdicts[rows[i]] = Verdict(digit - '0')
	}
	for _, r := range outcome.Problems {
		m.reject(int(rows[r.At-1]), m.explainRefusal(r, int(rows[r.At-1])))
		m.found.refused, m.found.unscreenable = true, m.found.unscreenable || !screenable(m.plan, r)
	}
	m.insertedKeys = append(m.insertedKeys, outcome.Keys...)
	m.looped, m.found.stirred = len(outcome.Verdicts), outcome.Stirred
	if outcome.Stirred {
		return int(rows[m.looped-1]) + 1, nil
	}
	if outcome.Late {
		return m.batch.RecordStart(int(rows[len(outcome.Verdicts)])), nil
	}
	return len(m.verdicts), nil
}

// stageGoodRows copies rows to the stage, and rejects those that the server
// cannot even receive, such as text that the database's encoding lacks.
func (m rowWise) stageGoodRows(ctx context.Context, stage string, rows []int32, extras []extra) error {
	err := m.tx.Session().Transact(ctx, func(tx *session.Tx) error { return m.copyToStage(ctx, tx, stage, rows, extras) })
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(rows) == 0 || !slices.Contains([]string{"22", "23", "54"}, refused.Code[:2]) {
		return err
	}
	if len(rows) == 1 {
		row := int(rows[0])
		m.reject(row, m.explainRefusal(refusal{State: refused.Code, Message: refused.Message, Detail: refused.Detail}, row))
		return nil
	}
	if err := m.stageGoodRows(ctx, stage, rows[:len(rows)/2], extras); err != nil {
		return err
	}
	return m.stageGoodRows(ctx, stage, rows[len(rows)/2:], extras)
}
