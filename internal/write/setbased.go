package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// errFallBack sends a batch from the set-based strategy to the row-wise one.
var errFallBack = errors.New("the batch must be written row by row")

// An obstacle does so too, and says why, where that is not a bad row.
type obstacle string

func (o obstacle) Error() string { return string(o) }

const errRepeats = obstacle("a key recurs very often")

// errOutOfOrder means that a row which screening left for last had to come sooner.
var errOutOfOrder = errors.New("a row was written out of order")

// setBased is the strategy that writes many rows with each statement, by the fast
// paths that the plan allows. After an error its transaction must be rolled back.
type setBased struct {
	*merge
	hints    hints
	keys     *keyIndex // nil if there is no key
	suspects suspects
	// probedNew is true when the batch's lookups have shown the table to lack all of its keys.
	probedNew bool

	openKeys    []*keyIndex // those of the batches that are open before this one
	openParents []parentSet
	// mayInherit is true when one of those batches may reject a key's first rows,
	// and so leave its insert to this one.
	mayInherit bool
	early      bool         // those batches may not be committed yet
	idsDrawn   func()       // called once the batch will draw no more ids
	awaitTurn  func() error // returns once those batches are committed

	observer *observer
	windows  []window
	mayEnd   bool // no other batch is open, so this one may end before its last row
}

// apply writes the batch. Unless it fails, it has awaited its turn.
func (s *setBased) apply(ctx context.Context) (err error) {
	s.took(SetBased)
	s.found.setBased, s.found.onlyNewKeys, s.early = true, true, len(s.openKeys) > 0
	s.awaitOtherLoads()
	if s.plan.uses(Spellings) { // before a later batch can look at the keys
		if err := s.keys.unite(ctx, s.merge); err != nil {
			return err
		}
		if s.keys.nullTerms {
			return errLost
		}
	}
	if len(s.plan.defaultIDs) == 0 && !s.plan.uses(Observe) { // or else it may yet turn out not to fit
		s.idsDrawn()
	}
	if s.hints.screen {
		s.suspects, err = screen(ctx, s.merge, s.keys)
		if err != nil {
			return err
		}
	}
	waiting, err := s.applyBeforeTurn(ctx)
	if err != nil {
		return err
	}
	if err := s.awaitTurn(); err != nil {
		return err
	}
	waited := s.early
	s.early = false
	if s.keys != nil {
		_, err = s.applyKeys(ctx, s.suspects.without(s.keys, waiting), false)
	} else if waited {
		err = s.applyUnkeyed(ctx)
	}
	if err != nil {
		return err
	}
	s.idsDrawn()
	return s.applyRest(ctx)
}

// applyBeforeTurn writes the rows that are not suspect, but for the keys that it
// returns. Those must wait for the commit of an open batch, which also has them,
// or may have their parents.
func (s *setBased) applyBeforeTurn(ctx context.Context) (waiting []group, err error) {
	if s.keys == nil {
		return nil, s.applyUnkeyed(ctx)
	}
	free, waiting := s.keys.split(s.openKeys)
	if len(waiting) > 0 && s.sql.insertOrderVisible() && (s.mayInherit || s.plan.History != nil || s.keys.onlyHashAlike(waiting, s.openKeys)) {
		return s.keys.groups, nil // its new rows must be inserted together
	}
	free = s.suspects.without(s.keys, free)
	// A dense range costs next to nothing to read.
	held, err := s.applyKeys(ctx, free, s.hints.assumeNew && len(free) > 0 && !dense(s.plan, s.keys, free))
	if err != nil {
		return nil, err
	}
	if held == nil || !s.early {
		s.idsDrawn()
		return waiting, nil
	}
	waiting = append(waiting, slices.DeleteFunc(slices.Clone(free), func(g group) bool { return !held.in(s.keys, g) })...)
	slices.SortFunc(waiting, func(a, b group) int { return cmp.Compare(a.start, b.start) })
	return waiting, nil
}

// applyUnkeyed inserts the rows that are not suspect, but for those that it holds back.
func (s *setBased) applyUnkeyed(ctx context.Context) error {
	_, err := s.write(ctx, nil, &classifier{merge: s.merge, inserts: slices.DeleteFunc(s.undecidedRows(), s.suspects.has)})
	return err
}

// applyKeys writes the rows of the groups, but for those that it holds back. With
// assumeNew it does not ask which keys the table has, and fails if it has one.
func (s *setBased) applyKeys(ctx context.Context, groups []group, assumeNew bool) (held suspects, err error) {
	if len(groups) == 0 {
		return nil, nil
	}
	stored := make([]storedRow, len(groups))
	if assumeNew {
		s.took(NoProbe)
	} else if !s.probedNew {
		if err := (prober{s.merge, s.keys, s.hints.sortedRange}).probe(ctx, groups, stored); err != nil {
			return nil, err
		}
	}

	if err := s.meetFormer(ctx, groups, stored); err != nil {
		return nil, err
	}

	c := &classifier{merge: s.merge, keys: s.keys, untilWrite: s.plan.triggerAlters() || s.plan.table.Restricted || s.plan.History != nil}
	for i, g := range groups {
		s.found.onlyNewKeys = s.found.onlyNewKeys && !stored[i].found
		c.classify(s.keys.entries[g.start:g.end], stored[i])
	}
	if len(c.rounds) > mostRounds(len(s.verdicts), s.tx.RoundTrip) && !s.plan.uses(ServerFold) {
		return nil, errRepeats
	}
	return s.write(ctx, groups, c)
}

// write does what c has left for the server, but for the rows that it holds back.
func (s *setBased) write(ctx context.Context, groups []group, c *classifier) (held suspects, err error) {
	idsDrawn := s.idsDrawn
	if s.plan.uses(SelfReferences) {
		if held, err = s.holdBack(ctx, groups, c.inserts, slices.Concat(slices.Concat(c.rounds...), c.overwritten)); err != nil {
			return nil, err
		}
		c.leaveOut(held)
	}
	if held != nil && s.early && len(s.plan.defaultIDs) > 0 {
		idsDrawn = func() {} // not before its turn
	}
	if s.suspects == nil { // or else screening has asked
		if err := checkOverwritten(ctx, s.merge, c.overwritten); err != nil {
			return nil, err
		}
	}
	var hot [][]int32
	if s.plan.uses(ServerFold) {
		hot = c.takeHotKeys(groups)
	}
	w := writes{groups, c.inserts, c.rounds, idsDrawn}
	if s.plan.uses(Observe) {
		return held, s.writeObserved(ctx, w)
	}
	if s.plan.History != nil && len(s.plan.defaultIDs) > 0 {
		return held, s.writeVersions(ctx, w)
	}
	if err := s.writeAll(ctx, w); err != nil {
		return nil, err
	}
	return held, foldHotKeys(ctx, s.merge, hot)
}

// writes are the rows of some groups that the server is to insert and update.
type writes struct {
	groups   []group
	inserts  []int32
	rounds   [][]int32
	idsDrawn func()
}

func (w writes) count() int {
	n := len(w.inserts)
	for _, rows := range w.rounds {
		n += len(rows)
	}
	return n
}

func (s *setBased) writeAll(ctx context.Context, w writes) error {
	if len(w.inserts) == 0 || len(s.plan.defaultIDs) == 0 {
		w.idsDrawn()
	}
	if len(w.inserts) > 0 {
		in := inserter{s.merge, w.idsDrawn, len(w.rounds) > 0 || s.plan.uses(Observe)}
		if err := s.watch(func() error { return in.insert(ctx, w.inserts) }); err != nil {
			return err
		}
		if err := checkCovered(ctx, s.merge, w.inserts); err != nil {
			return err
		}
	}
	for _, rows := range w.rounds {
		if !s.plan.canSearch(s.plan.index) { // or each row would take a scan of the table
			if err := (prober{merge: s.merge, keys: s.keys}).relocate(ctx, w.groups, rows); err != nil {
				return err
			}
		}
		if err := s.watch(func() error { return update(ctx, s.merge, rows) }); err != nil {
			return err
		}
	}
	return nil
}

// mostRounds returns how many rounds of updates take as long as the row-wise
// strategy would for a batch of so many rows.
func mostRounds(rows int, roundTrip time.Duration) int {
	const rowWiseRow, leastRound = 20 * time.Microsecond, time.Millisecond
	return max(8, int(time.Duration(rows)*rowWiseRow/max(roundTrip, leastRound)))
}

// applyRest hands the rows that are left to the row-wise strategy. That is out of
// input order, so it fails if anything could tell.
func (s *setBased) applyRest(ctx context.Context) error {
	if !slices.Contains(s.verdicts, undecided) {
		return nil
	}
	rows := s.undecidedRows()
	if s.refersAhead(rows) || s.plan.uses(Observe) && !s.plan.uses(Screen) {
		return errOutOfOrder
	}
	if err := (rowWise{s.merge}).applyAll(ctx); err != nil {
		return err
	}
	if s.plan.uses(Observe) && s.found.unscreenable {
		return errOutOfOrder // the code may have refused a row for what later ones did
	}
	insertsShow := s.sql.insertOrderVisible()
	writesShow := s.plan.uses(Observe) || s.plan.guards() || slices.ContainsFunc(s.plan.table.Indexes, func(i catalog.Index) bool {
		return (i.Unique || i.Exclusion) && (s.plan.index == nil || i.Name != s.plan.index.Name)
	})
	for _, row := range rows {
		v := s.verdicts[row]
		if (v == Inserted || v == Updated && s.plan.History != nil) && insertsShow || (v == Inserted || v == Updated) && writesShow ||
			v == Rejected && slices.Contains([]string{session.UniqueViolation, session.ExclusionViolation}, session.State(s.problems[int(row)])) {
			return errOutOfOrder
		}
	}
	return nil
}

// expect turns a statement's result into errMoved if it affected another
// number of rows than it should have.
func expect(want int, got int64, err error) error {
	if err == nil && got != int64(want) {
		return fmt.Errorf("%w: %d rows, not %d", errMoved, got, want)
	}
	return err
}
