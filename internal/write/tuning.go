package write

import "time"

const (
	// newKeyBatches in a row must bring only new keys before the probe is left out.
	newKeyBatches = 2
	// badRowBatches is for how many batches bad rows are expected to recur.
	badRowBatches = 8
	// sparseBatches is for how many batches sorted keys are expected to stay sparse.
	sparseBatches = 32
	// contendedBatches is for how many batches held locks are expected to recur.
	contendedBatches = 8
)

// tuning predicts from earlier batches what is fastest for the next one. It
// chooses among the paths that a plan allows, so it never shows in the result.
type tuning struct {
	newKeyStreak int // batches in a row that brought only new keys
	screenFor    int // how many more batches are screened, unless one has a bad row
	rangePause   int // how many more batches try no sorted range
	// contendedFor is how many more batches go one at a time. One batch locks its rows
	// in key order, so an application that does the same is in no cycle with it.
	contendedFor int
	// rowWise is true while the server keeps refusing rows that screening cannot
	// deal with, so that a set-based attempt would only be rolled back.
	rowWise bool
	// outOfOrder counts the screened batches in a row that failed with errOutOfOrder.
	// The more there were, the longer screenPause keeps batches with bad rows row-wise.
	outOfOrder, screenPause int
	// obstacles counts the set-based attempts in a row that met one. The more there were,
	// the longer obstaclePause keeps batches row-wise for the latest, obstacle.
	obstacles, obstaclePause int
	obstacle                 obstacle
	stirred                  bool // the table's code has changed a stored row, so sifting would not last
	mapIsBehind              bool // a key that the key map lacked may have been stored
}

// hints are tuning's choices for one attempt.
type hints struct {
	rowWise     bool
	assumeNew   bool // leave out the probe, and fail if the table has one of the keys
	likelyNew   bool // recent batches brought only new keys
	screen      bool
	sift        bool
	sortedRange bool // the probe may read the range of keys that the input has in order
}

// findings are what an attempt found out that tuning can use.
type findings struct {
	onlyNewKeys  bool // it was set-based, and the table had none of its keys
	sparseRange  bool // a sorted range held far more rows than the batch
	isPart       bool // it had a part of a batch
	setBased     bool
	screened     bool
	stirred      bool // see rowWiseOutcome
	refused      bool // the server rejected a row
	unscreenable bool // for a reason that screening cannot see
}

// newTuning expects new keys from the start if the table is empty.
func newTuning(empty bool) tuning {
	if empty {
		return tuning{newKeyStreak: newKeyBatches}
	}
	return tuning{}
}

func (t *tuning) hints() hints {
	return hints{
		rowWise: t.rowWise, assumeNew: t.newKeyStreak >= newKeyBatches, screen: t.screenFor > 0, sortedRange: t.rangePause == 0,
		sift: !t.stirred, likelyNew: t.newKeyStreak >= newKeyBatches,
	}
}

func (t *tuning) committed(f findings) {
	t.rowWise = f.unscreenable || f.refused && t.screenPause > 0
	t.screenFor, t.screenPause, t.rangePause = max(t.screenFor-1, 0), max(t.screenPause-1, 0), max(t.rangePause-1, 0)
	if !f.isPart {
		t.contendedFor = max(t.contendedFor-1, 0)
	}
	t.obstaclePause, t.stirred = max(t.obstaclePause-1, 0), t.stirred || f.stirred
	if f.setBased {
		t.obstacles = 0
	}
	t.newKeyStreak++
	if !f.onlyNewKeys {
		t.metKnownKey()
	}
	if f.refused {
		t.metBadRow()
	}
	if f.screened {
		t.outOfOrder = 0
	}
	if f.sparseRange {
		t.rangePause = sparseBatches
	}
}

func (t *tuning) metKnownKey() { t.newKeyStreak = 0 }

func (t *tuning) metHeldLock() { t.contendedFor = contendedBatches }

func (t *tuning) contended() bool { return t.contendedFor > 0 }

func (t *tuning) metBadRow() { t.screenFor = badRowBatches }

func (t *tuning) metObstacle(o obstacle) {
	t.obstacle, t.obstaclePause = o, 1<<min(t.obstacles, 5)
	t.obstacles++
}

func (t *tuning) wroteOutOfOrder() {
	t.outOfOrder++
	t.screenPause = min(2*t.outOfOrder, badRowBatches)
}

// stagger returns the gap that spreads the starts of batches evenly. Batches that
// start together do the same thing at the same time, and contend for the end of each
// index.
func stagger(latestWork time.Duration, connections int) time.Duration {
	return min(latestWork, time.Second) / time.Duration(max(connections, 1)) * 9 / 10
}
