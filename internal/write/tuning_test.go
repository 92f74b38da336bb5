package write

import (
	"testing"
	"time"
)

// batchesWhile commits batches that find f for as long as the hint holds, and counts them.
func batchesWhile(t *tuning, f findings, holds func(hints) bool) (n int) {
	for ; n < 1000 && holds(t.hints()); n++ {
		t.committed(f)
	}
	return n
}

func TestTheProbeIsLeftOutOnlyWhileKeysAreNew(t *testing.T) {
	probes := func(h hints) bool { return !h.assumeNew }
	for name, c := range map[string]struct {
		empty bool
		event func(*tuning)
		want  int
	}{
		"an empty table":      {true, func(*tuning) {}, 0},
		"a table with rows":   {false, func(*tuning) {}, newKeyBatches},
		"after a wrong guess": {true, (*tuning).metKnownKey, newKeyBatches},
		"after a known key":   {true, func(t *tuning) { t.committed(findings{}) }, newKeyBatches},
	} {
		tune := newTuning(c.empty)
		c.event(&tune)
		if got := batchesWhile(&tune, findings{onlyNewKeys: true}, probes); got != c.want {
			t.Errorf("%s: %d batches of new keys were probed, want %d", name, got, c.want)
		}
	}
}

func TestScreeningLastsUntilSomeBatchesAfterTheLastBadRow(t *testing.T) {
	screens := func(h hints) bool { return h.screen }
	var tune tuning
	if tune.hints().screen {
		t.Error("a load begins by screening")
	}
	tune.metBadRow()
	if got := batchesWhile(&tune, findings{screened: true, refused: true}, screens); got < 1000 {
		t.Errorf("screening ended after %d batches with bad rows", got)
	}
	if got := batchesWhile(&tune, findings{screened: true}, screens); got != badRowBatches {
		t.Errorf("%d clean batches were screened, want %d", got, badRowBatches)
	}
}

func TestBadRowsThatScreeningMissesKeepBatchesRowWiseUntilACleanOne(t *testing.T) {
	var tune tuning
	tune.committed(findings{refused: true, unscreenable: true})
	if got := batchesWhile(&tune, findings{}, func(h hints) bool { return h.rowWise }); got != 1 {
		t.Errorf("%d clean batches went row by row, want 1", got)
	}
}

func TestScreeningPausesLongerEachTimeThatItIsRolledBack(t *testing.T) {
	var tune tuning
	pause := func() int {
		tune.wroteOutOfOrder()
		tune.committed(findings{refused: true})
		return batchesWhile(&tune, findings{refused: true}, func(h hints) bool { return h.rowWise })
	}
	for _, want := range []int{2, 4, 6, 8, 8} {
		if got := pause(); got != want {
			t.Errorf("a pause of %d batches, want %d", got, want)
		}
	}
	tune.committed(findings{screened: true, refused: true})
	if got := pause(); got != 2 {
		t.Errorf("after screening has worked, a pause of %d batches, want 2", got)
	}
}

func TestASparseRangeIsTriedAgainLater(t *testing.T) {
	var tune tuning
	tune.committed(findings{sparseRange: true})
	if got := batchesWhile(&tune, findings{}, func(h hints) bool { return !h.sortedRange }); got != sparseBatches {
		t.Errorf("%d batches tried no range, want %d", got, sparseBatches)
	}
}

func TestASlowLinkOrASmallBatchAllowsFewerRounds(t *testing.T) {
	for _, c := range []struct {
		rows      int
		roundTrip time.Duration
		want      int
	}{{40_000, 0, 800}, {40_000, 20 * time.Millisecond, 40}, {50, 0, 8}} {
		if got := mostRounds(c.rows, c.roundTrip); got != c.want {
			t.Errorf("mostRounds(%d, %v) = %d, want %d", c.rows, c.roundTrip, got, c.want)
		}
	}
}

func TestStartsAreSpreadOverABatchButNotOverAWaitForALock(t *testing.T) {
	if got := stagger(200*time.Millisecond, 2); got != 90*time.Millisecond {
		t.Errorf("a gap of %v", got)
	}
	if got := stagger(time.Hour, 2); got > time.Second {
		t.Errorf("after a long wait, a gap of %v", got)
	}
}
