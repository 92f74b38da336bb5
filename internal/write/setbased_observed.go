package write

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"
)

// A rolled-back statement has used up ids, so a load's first insert and its first update
// are trials: each is written alone, after all rows before it. Whatever the code does then
// is what it would have done row by row, and the batch can end there and be committed.
//
// The code may also be slow. A batch writes only as many rows as it has time for.

// errNeedsTrial means that a batch, which has drawn no id, must be tried again as the only open one.
var errNeedsTrial = errors.New("the table's code has yet to be tried")

// A tooSlowError means that a batch, which has drawn no id, must be split in so many parts.
type tooSlowError struct{ parts int }

func (tooSlowError) Error() string { return "the batch would hold its locks for too long" }

// within returns the writes of the rows from first to last.
func (w writes) within(first, last int32) writes {
	keep := func(rows []int32) []int32 {
		return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return row < first || row > last })
	}
	part := w
	part.inserts, part.rounds = keep(w.inserts), nil
	for _, rows := range w.rounds {
		if kept := keep(rows); len(kept) > 0 {
			part.rounds = append(part.rounds, kept)
		}
	}
	return part
}

func (w writes) inOrder() []int32 {
	return slices.Sorted(slices.Values(slices.Concat(w.inserts, slices.Concat(w.rounds...))))
}

// usesUpIDs reports whether rolling w back would leave a gap in the table's ids.
func (s *setBased) usesUpIDs(w writes) bool { return len(w.inserts) > 0 && s.sql.insertOrderVisible() }

// trials returns the rows that must be written alone. A few rows that draw no ids need none.
func (s *setBased) trials(w writes) (rows []int32) {
	if w.count() <= roughSample && !s.usesUpIDs(w) {
		return nil
	}
	if len(w.inserts) > 0 && !s.observer.hasTried(Inserted) {
		rows = append(rows, slices.Min(w.inserts))
	}
	if len(w.rounds) > 0 && len(w.rounds[0]) > 0 && !s.observer.hasTried(Updated) {
		rows = append(rows, slices.Min(w.rounds[0]))
	}
	return rows
}

// writeObserved writes w, or as much of it as the batch should.
func (s *setBased) writeObserved(ctx context.Context, w writes) error {
	switch {
	case w.count() == 0:
		return s.writeAll(ctx, w)
	case s.mayEnd:
		return s.writeInStretches(ctx, w)
	case s.taken[Observe]: // it has written, so it is too late to ask whether it fits
		return s.writeAndJudge(ctx, w)
	}
	// Unless ids are at stake, a sample tells the time, and other batches can stay open.
	for trials := s.trials(w); len(trials) > 0; trials = s.trials(w) {
		if s.usesUpIDs(w) {
			return errNeedsTrial
		}
		first := slices.Min(trials)
		sample := w.within(first, math.MaxInt32).inOrder()
		last := sample[min(len(sample), roughSample)-1]
		for _, part := range []writes{w.within(0, first-1), w.within(first, last)} {
			part.idsDrawn = func() {}
			if err := s.writeIfFit(ctx, part); err != nil {
				return err
			}
		}
		w = w.within(last+1, math.MaxInt32)
	}
	return s.writeIfFit(ctx, w)
}

// writeIfFit writes w, unless a batch that cannot end early has no time for that.
func (s *setBased) writeIfFit(ctx context.Context, w writes) error {
	perWrite, firm := s.observer.estimate()
	parts := min(int(time.Duration(w.count())*perWrite/s.tx.Limits().Work()), w.count()-1)
	switch {
	case w.count() == 0:
		return s.writeAll(ctx, w)
	case parts > 1 && !firm:
		return errNeedsTrial
	case parts > 1:
		return tooSlowError{parts + 1}
	}
	return s.writeAndJudge(ctx, w)
}

// writeInStretches writes w in input order, a stretch at a time. It ends the batch after
// a trial that shows a dependence, or when its time is up.
func (s *setBased) writeInStretches(ctx context.Context, w writes) error {
	trials, began := s.trials(w), time.Now()
	w.idsDrawn = func() {}
	left, written := w.inOrder(), 0 // the row after the last one that is written
	for len(left) > 0 {
		n := min(len(left), s.timeFor(time.Since(began)))
		if n == 0 && written > s.batch.RecordStart(int(left[0])) { // a record is written to its end
			n, _ = slices.BinarySearch(left, int32(s.batch.RecordEnd(int(left[0]))))
		}
		if n == 0 {
			s.endAt(s.batch.RecordStart(int(left[0])))
			return nil
		}
		if at := slices.IndexFunc(left[:n], func(row int32) bool { return slices.Contains(trials, row) }); at >= 0 {
			n = max(at, 1)
		}
		err := s.writeAndJudge(ctx, w.within(left[0], left[n-1]))
		if _, found := errors.AsType[dependence](err); found && n == 1 && s.batch.StartsRecord(int(left[0])+1) {
			s.endAt(int(left[0]) + 1)
			return nil
		}
		if err != nil {
			return err
		}
		left, written = left[n:], int(left[n-1])+1
	}
	return nil
}

// timeFor returns how many more rows a batch of the given age has time to write.
func (s *setBased) timeFor(age time.Duration) int {
	if s.deadline.after == 0 {
		return math.MaxInt
	}
	if age > s.tx.Limits().Work() && s.taken[Observe] {
		return 0
	}
	perWrite, firm := s.observer.estimate()
	n := max(int((s.tx.Limits().Late()-age)/perWrite), 1)
	if !firm { // the code may be slow for some rows only
		return min(n, roughSample)
	}
	return n
}

// A window is two readings around one of our statements, and what that accounts for.
type window struct {
	before, after counters
	ours          activity
}

// watch runs write, which sends one statement and adds what that does to s.own.
func (s *setBased) watch(write func() error) error {
	if !s.plan.uses(Observe) {
		return write()
	}
	before := queueCounters(s.tx)
	s.own = activity{}
	err := write()
	s.windows = append(s.windows, window{before, queueCounters(s.tx), s.own})
	s.tx.Set(setBasedPlans...) // write has tested usualPlansSQL
	return err
}

func (s *setBased) writeAndJudge(ctx context.Context, w writes) error {
	s.took(Observe)
	s.windows = nil
	began := time.Now()
	if err := s.writeAll(ctx, w); err != nil {
		return err
	}
	if err := s.tx.Flush(ctx); err != nil {
		return err
	}
	s.observer.timed(w, time.Since(began)-TripsPerBatch*s.tx.RoundTrip)
	for _, seen := range s.windows {
		if err := s.observer.judge(s.plan, seen.after.since(seen.before), seen.ours); err != nil {
			return err
		}
	}
	return nil
}
