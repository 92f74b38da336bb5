package histories_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/spec"
)

// Logs are files that grow and rotate, and whose lines are each to be appended to a
// table once.
type logs struct {
	*world
	files    map[string][]int // the whole lines, by path
	half     int              // a line of the live file that lacks its end, or 0
	finished map[int]string   // the table, as the last load that succeeded left it
	refused  int              // loads in a row
}

const lineEnd = "whole"

func newLogs(w *world) *logs {
	l := &logs{world: w, files: map[string][]int{}}
	w.db.Exec(w, `CREATE TABLE log (line int, v text); INSERT INTO log VALUES (0, '`+lineEnd+`')`)
	l.start()
	return l
}

func (l *logs) live() string { return filepath.Join(l.dir, "app.log") }

// start makes the live file anew, in place.
func (l *logs) start() {
	l.files[l.live()], l.half = nil, 0
	l.save(l.live(), "line,v\n")
	l.write()
}

func (l *logs) write() {
	var text strings.Builder
	if l.half != 0 {
		text.WriteString(lineEnd[2:] + "\n")
		l.files[l.live()], l.half = append(l.files[l.live()], l.half), 0
	}
	for range 1 + l.IntN(8) {
		l.files[l.live()] = append(l.files[l.live()], l.fresh())
		fmt.Fprintf(&text, "%d,%s\n", l.last, lineEnd)
	}
	l.grow(l.live(), text.String())
}

func (l *logs) rotate() {
	l.write()
	old := fmt.Sprintf("%s.%04d", l.live(), l.fresh())
	l.must(os.Rename(l.live(), old))
	l.files[old] = l.files[l.live()]
	l.start()
	if paths := slices.Sorted(maps.Keys(l.files)); len(paths) > 3 {
		l.must(os.Remove(paths[1]))
		delete(l.files, paths[1])
	}
}

func (l *logs) step() {
	grows, rotates := event{"the log grows", l.write}, event{"the log rotates", l.rotate}
	l.happen(l.oneOf(grows, grows, grows, rotates,
		event{"the log is truncated and goes on", l.start},
		event{"the rows of unfinished loads are deleted", func() {
			l.db.Exec(l, `DELETE FROM log WHERE line > 0 AND line <> ALL (coalesce($1::int[], '{}'))`, slices.Collect(maps.Keys(l.finished)))
		}},
	))
	if l.half != 0 {
		l.write()
	}
	wanted := slices.Concat(slices.Collect(maps.Values(l.files))...)
	succeeded, _ := l.load(l.live()+"*", spec.Options{Table: "log", Format: "csv", SkipLoaded: true}, l.disturb(grows, rotates,
		event{"half a line is written", func() {
			l.half = l.fresh()
			l.grow(l.live(), fmt.Sprintf("%d,%s", l.half, lineEnd[:2]))
		}},
	))

	l.db.WantRows(l, `SELECT line, count(*), min(v) FROM log GROUP BY line HAVING count(*) > 1 OR min(v) <> '`+lineEnd+`'`)
	stored := l.pairs(`SELECT line, v FROM log`)
	if lost := slices.DeleteFunc(wanted, func(line int) bool { return stored[line] != "" }); succeeded && len(lost) > 0 {
		l.Errorf("the load succeeded without lines %v", lost)
	}
	if l.Failed() {
		l.FailNow()
	}
	if l.refused++; succeeded {
		l.finished, l.refused = stored, 0
	} else if l.refused == 3 {
		l.Log("the operator empties the table, and starts again")
		l.db.Exec(l, `TRUNCATE log`)
		l.finished, l.refused = nil, 0
	}
}
