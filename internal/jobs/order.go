package jobs

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/order"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A node is a job with the tables that it writes and relies on.
type node struct {
	*Job
	place  int // in the file
	tables []table
}

// A table is one that a job fills.
type table struct {
	engine.Lineage
	options spec.Options
}

// Order returns the jobs with parents before children, by foreign keys, lookups
// and for_each, and otherwise as they were. It also checks each job against its
// tables and the start of its files, and writes nothing.
func Order(ctx context.Context, sess *session.Session, jobs []*Job) ([]*Job, error) {
	var nodes []*node
	err := sess.Peek(ctx, func(tx *session.Tx) error {
		for i, job := range jobs {
			n := &node{Job: job, place: i}
			for _, o := range job.Each() {
				lineage, err := engine.LineageOf(ctx, tx, o)
				if err != nil {
					return job.Blame(err)
				}
				n.tables = append(n.tables, table{lineage, o})
			}
			nodes = append(nodes, n)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var ordered []*Job
	nodes = order.ByNeeds(nodes, func(n, other *node) bool { return n.childOf(other) || n.shares(other) && other.place < n.place })
	for i, n := range nodes {
		earlier := nodes[:i]
		if err := n.check(ctx, sess, earlier); err != nil {
			return nil, n.Blame(err)
		}
		for _, e := range earlier {
			if n.shares(e) || n.childOf(e) {
				n.After = append(n.After, e.Job)
			}
			if n.childOf(e) || e.childOf(n) {
				n.kin = append(n.kin, e.Job)
			}
		}
		n.DeletesAfter = n.deletesAfter(nodes[i+1:])
		ordered = append(ordered, n.Job)
	}
	return ordered, nil
}

// any reports whether a table of the job and one of another are related so.
func (n *node) any(other *node, related func(own, others table) bool) bool {
	return slices.ContainsFunc(n.tables, func(own table) bool {
		return slices.ContainsFunc(other.tables, func(others table) bool { return related(own, others) })
	})
}

func (n *node) childOf(other *node) bool {
	return n != other && n.any(other, func(own, others table) bool { return own.ChildOf(others.Lineage) || n.takesListsFrom(others) })
}

// takesListsFrom reports whether the job's for_each names a table. The server cannot tell while the table is yet to be made.
func (n *node) takesListsFrom(t table) bool {
	if n.Poll == nil {
		return false
	}
	bare := t.options.Table[strings.LastIndex(t.options.Table, ".")+1:]
	mention := `(?i)(\b(from|join|table)\s+|,\s*)([\w"]+\.)?"?` + regexp.QuoteMeta(strings.Trim(bare, `"`)) + `($|[^\w.])`
	return regexp.MustCompile(mention).MatchString(n.Poll.ForEach)
}

func (n *node) shares(other *node) bool {
	return n.any(other, func(own, others table) bool { return own.Table == others.Table })
}

// deletesAfter returns those of the later jobs that may remove or change rows which refer to the ones
// that n deletes. There are none if a later job fills such a table too, whose rows n would take for missing.
func (n *node) deletesAfter(later []*node) (children []*Job) {
	for _, other := range later {
		if n.any(other, func(own, others table) bool { return own.options.Deletes() && own.Table == others.Table }) {
			return nil
		}
		inTheWay := n.any(other, func(parent, child table) bool {
			// A cascade would take from a child that is not made to match its input the rows that it has just loaded.
			return parent.options.Deletes() && child.ChildOf(parent.Lineage) && (child.options.Deletes() || slices.Contains(child.Restricts, parent.Table))
		})
		if inTheWay {
			children = append(children, other.Job)
		}
	}
	return children
}

// check finds what is wrong with the job, as far as that can be known before
// the earlier ones have run.
func (n *node) check(ctx context.Context, sess *session.Session, earlier []*node) (err error) {
	var inputs []source.Input
	if n.Poll == nil {
		// A file that is missing fails its own job, when that runs.
		if inputs, err = engine.Inputs(ctx, n.Inputs, *n.Options); report.IsUsage(err) {
			return err
		}
	}
	var filled []table
	for _, e := range append(slices.Clip(earlier), n) {
		filled = append(filled, e.tables...)
	}
	settled := true
	for place, t := range n.tables {
		for _, id := range append([]engine.TableID{t.Table}, t.Parents...) {
			writers := slices.DeleteFunc(slices.Clone(filled), func(t table) bool { return t.Table != id })
			if id.OID == 0 && !slices.ContainsFunc(writers, func(t table) bool { return t.options.Create }) {
				return &spec.TableError{Place: place, Err: report.Failuref("table %s does not exist", id.Name).Try("check the name, or make it from the input with create: true")}
			}
			settled = settled && id.OID != 0 && !slices.ContainsFunc(writers, func(t table) bool { return t.options.Evolve })
		}
	}
	if !settled {
		return nil
	}
	// Nor does what today's file holds keep a schedule from starting, or a drop folder from getting past it.
	files := slices.DeleteFunc(inputs, func(in source.Input) bool {
		return source.Path(in) == "" || !in.Reopens() || in.Size() == 0 || n.Schedule.Scheduled() || n.Options.HasFolder()
	})
	_, err = engine.Explain(ctx, sess, engine.Job{Options: *n.Options, Tables: n.Tables, Inputs: files})
	return err
}
