package write

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// Triggers, policies and users' functions can tell set-based writes from the loop only
// if one row's code sees the work of another's. What they do is not read from their
// source: the server's counters are, around each statement.

// A dependence says why the table's code must see each row applied alone.
type dependence string

func (d dependence) Error() string { return string(d) }

// roughSample is the number of rows below which a statement's time says little about a row's.
const roughSample = 100

// An observer holds what the table's code has been seen to do in a load. It is safe
// for concurrent use.
type observer struct {
	mu            sync.Mutex
	read, written map[uint32]bool // other tables, as in counters
	found         dependence

	tried [Updated + 1]bool // by Inserted and Updated
	// perWrite is how long each row took in a statement of sample rows.
	perWrite time.Duration
	sample   int
}

// judge takes in what was done during a statement, of which ours is what the statement
// accounts for. It returns a dependence if the rows' order may have shown.
func (o *observer) judge(p *Plan, done counters, ours activity) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.read == nil {
		o.read, o.written = make(map[uint32]bool), make(map[uint32]bool)
	}
	why := judgeTarget(p, done[p.table.Tree], ours)
	for _, oid := range slices.Sorted(maps.Keys(done)) {
		if why == "" && oid != p.table.Tree {
			why = o.judgeOther(p, oid, done[oid])
		}
	}
	if why == "" {
		return nil
	}
	o.found = dependence(why)
	return o.found
}

func judgeTarget(p *Plan, done, ours activity) string {
	switch {
	case done.inserted != ours.inserted || done.changed != ours.changed:
		return p.code() + " writes to the table"
	case done.scans != ours.scans: // with fewer, our own could hide the code's
		return p.code() + " reads the table"
	}
	return ""
}

func (o *observer) judgeOther(p *Plan, oid uint32, done activity) string {
	o.read[oid] = o.read[oid] || done.scans > 0
	o.written[oid] = o.written[oid] || done.inserted != 0
	switch {
	case done.changed != 0 || done.inserted < 0: // TRUNCATE starts the counts again
		return fmt.Sprintf("%s changes rows of %s", p.code(), done.name)
	case o.read[oid] && o.written[oid]:
		return fmt.Sprintf("%s both reads and writes %s", p.code(), done.name)
	case o.written[oid] && p.table.Opaque[oid] != "":
		return p.table.Opaque[oid]
	}
	return ""
}

// code names, for people, what is observed.
func (p *Plan) code() string {
	switch t := p.table; {
	case !t.ReadingFunctions && !t.PoliciesRead:
		return "a trigger"
	case !t.UnknownTriggers:
		return "a policy, constraint or default"
	}
	return "a trigger, policy, constraint or default"
}

// dependence returns the one that was found, or "".
func (o *observer) dependence() dependence {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.found
}

// timed notes that writes took the given time.
func (o *observer) timed(w writes, took time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rows := w.count()
	before := o.tried
	o.tried[Inserted], o.tried[Updated] = o.tried[Inserted] || len(w.inserts) > 0, o.tried[Updated] || rows > len(w.inserts)
	if rows >= min(o.sample, roughSample) || o.tried != before { // an insert and an update may run other code
		o.perWrite, o.sample = took/time.Duration(rows), rows
	}
}

func (o *observer) hasTried(kind Verdict) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.tried[kind]
}

// estimate returns how long a row takes to write, and whether that is more than a guess.
func (o *observer) estimate() (perWrite time.Duration, firm bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return max(o.perWrite, time.Microsecond), o.sample >= roughSample
}
