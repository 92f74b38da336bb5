package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/order"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
)

// A tableID is the same for every spelling of a table's name.
type tableID struct {
	oid  uint32
	name string // of a table that does not exist yet
}

// A node is a job with the tables that it writes and relies on.
type node struct {
	*Job
	table   tableID
	parents []tableID
}

// Order returns the jobs with parents before children, by foreign keys and
// lookups, and otherwise as they were. It also checks each job against its
// table and the start of its files, and writes nothing.
func Order(ctx context.Context, sess *session.Session, jobs []*Job) ([]*Job, error) {
	var waiting []node
	err := sess.Peek(ctx, func(tx *session.Tx) error {
		for _, job := range jobs {
			n, err := locate(ctx, tx, job)
			if err != nil {
				return job.blame(err)
			}
			waiting = append(waiting, n)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var ordered []*Job
	nodes, _ := order.ParentsFirst(waiting, node.waits) // which always lets one go
	for i, n := range nodes {
		earlier := nodes[:i]
		if err := n.check(ctx, sess, earlier); err != nil {
			return nil, n.blame(err)
		}
		for _, e := range earlier {
			if e.table == n.table || n.childOf(e) {
				n.After = append(n.After, e.Job)
			}
		}
		ordered = append(ordered, n.Job)
	}
	return ordered, nil
}

func (n node) childOf(other node) bool {
	return other.table != n.table && slices.Contains(n.parents, other.table)
}

// waits reports whether the job needs another to go first. Among jobs that need
// one another in a cycle, the file's order decides.
func (n node) waits(waiting []node) bool {
	needs := func(from int) []int {
		found := []int{from}
		for i := 0; i < len(found); i++ {
			child := waiting[found[i]]
			for at, other := range waiting {
				if (child.childOf(other) || other.table == child.table && at < found[i]) && !slices.Contains(found, at) {
					found = append(found, at)
				}
			}
		}
		return found
	}
	at := slices.IndexFunc(waiting, func(other node) bool { return other.Job == n.Job })
	return slices.ContainsFunc(needs(at), func(other int) bool { return other < at || !slices.Contains(needs(other), at) })
}

func locate(ctx context.Context, tx *session.Tx, job *Job) (node, error) {
	id, table, err := identify(ctx, tx, job.Options.Table)
	if err != nil {
		return node{}, err
	}
	n := node{Job: job, table: id}
	if table != nil {
		for _, key := range table.ForeignKeys {
			n.parents = append(n.parents, tableID{oid: key.ParentOID})
		}
	}
	for column, text := range job.Options.Lookup {
		lookup, _ := shape.ParseLookup(column, text) // Read has checked it
		parent, _, err := identify(ctx, tx, lookup.Parent)
		if err != nil {
			return node{}, err
		}
		n.parents = append(n.parents, parent)
	}
	return n, nil
}

func identify(ctx context.Context, tx *session.Tx, name string) (tableID, *catalog.Table, error) {
	table, err := catalog.Load(ctx, tx, name)
	if err == nil {
		return tableID{oid: table.OID}, table, nil
	} else if !errors.Is(err, catalog.ErrNoTable) {
		return tableID{}, nil, err
	}
	parsed, _ := catalog.ParseName(name) // Load has parsed it
	parts := []string(parsed.Folded)
	if len(parts) == 1 {
		var schema string
		if err := tx.QueryRow(ctx, `SELECT coalesce(current_schema()::text, '')`).Scan(&schema); err != nil {
			return tableID{}, nil, fmt.Errorf("find the current schema: %w", err)
		}
		parts = []string{schema, parts[0]}
	}
	return tableID{name: strings.Join(parts, ".")}, nil, nil
}

// check finds what is wrong with the job, as far as that can be known before
// the earlier ones have run.
func (n node) check(ctx context.Context, sess *session.Session, earlier []node) (err error) {
	var inputs []source.Input
	if n.Poll == nil {
		if inputs, err = engine.Inputs(ctx, n.Inputs, *n.Options); err != nil {
			return err
		}
	}
	settled := true
	for _, id := range append([]tableID{n.table}, n.parents...) {
		writers := slices.DeleteFunc(append(slices.Clip(earlier), n), func(e node) bool { return e.table != id })
		if id.oid == 0 && !slices.ContainsFunc(writers, func(e node) bool { return e.Options.Create }) {
			return report.Failuref("table %s does not exist", id.name).Try("check the name, or make it from the input with create: true")
		}
		settled = settled && id.oid != 0 && !slices.ContainsFunc(writers, func(e node) bool { return e.Options.Evolve })
	}
	if !settled {
		return nil
	}
	files := slices.DeleteFunc(inputs, func(in source.Input) bool { return source.Path(in) == "" || !in.Reopens() })
	_, err = engine.Explain(ctx, sess, engine.Job{Options: *n.Options, Inputs: files})
	return err
}
