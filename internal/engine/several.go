package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A load of several tables reads its inputs once, and gives each table a stream of
// its own over them. A group of the tables' shapers makes batches of whole records.

func (l *Load) several() bool { return len(l.tables) > 1 }

// share starts to read the inputs for all of the tables.
func (r *reader) share(inputs []source.Input) {
	job := r.load.job
	opts := source.Options{Options: job.Options, Transform: job.Transform}
	var known []func(string) bool
	for _, d := range r.load.tables {
		opts.Evolve = opts.Evolve || d.evolves()
		opts.Places = append(opts.Places, shape.Places(d.job.Options)...)
		if !d.missing() {
			known, opts.Columns = append(known, shape.Known(d.table.Table, d.job.Options)), append(opts.Columns, d.writable()...)
		}
	}
	slices.Sort(opts.Places)
	opts.Places = slices.Compact(opts.Places)
	if len(known) < len(r.load.tables) {
		opts.Columns = nil
	} else {
		opts.Known = func(field string) bool {
			return slices.ContainsFunc(known, func(known func(string) bool) bool { return known(field) })
		}
	}
	r.shared = source.Share(r.ctx, inputs, opts)
	job.meter.watch(r.shared)
	r.branch()
}

// branch gives the reader, and each table, a stream that starts at the first of the shared records.
func (r *reader) branch() {
	r.closeBranches()
	r.stream = r.shared.Stream(source.Options{})
	r.group = &shape.Group{Records: r.stream, KeepOriginals: r.load.job.KeepsRejects()}
	for _, d := range r.load.tables {
		var opts source.Options
		d.stages.Install(&opts)
		d.stream = r.shared.Stream(opts)
	}
}

func (r *reader) closeBranches() {
	if r.group == nil {
		return
	}
	_ = r.stream.Close() // these were only read
	for _, d := range r.load.tables {
		_ = d.stream.Close()
	}
	r.group = nil
}

// nextRecords is a shaper's Next for all of the tables.
func (r *reader) nextRecords(ctx context.Context, limit shape.Limit) (*shape.Draft, error) {
	r.group.Shapers = nil
	for _, d := range r.load.tables {
		r.group.Shapers = append(r.group.Shapers, d.shaper)
		if d.job.RowByRow {
			limit.Rows = 1 // so that triggers fire in input order across tables too
		}
	}
	draft, err := r.group.Next(ctx, limit)
	if failed := slices.IndexFunc(r.group.Shapers, func(s *shape.Shaper) bool { return s.Refused(err) }); failed >= 0 {
		return nil, r.load.tables[failed].job.blame(err)
	}
	for i := 0; err == nil && i < len(draft.Shares); i++ {
		if rows := draft.Shares[i].Batch; rows != nil {
			rows.Start = r.load.tables[i].position
		}
	}
	return draft, err
}

// chooseAll has each table choose its rows. Where the session allows, they do so side
// by side, and so share a reading of the input.
func (l *Load) chooseAll(ctx context.Context) error {
	if !l.several() || l.sess.Capacity() == 1 {
		return l.each(func(d *destination) error { return d.choose(ctx) })
	}
	errs := make([]error, len(l.tables))
	var choosing sync.WaitGroup
	for _, d := range l.tables {
		choosing.Go(func() { errs[d.place] = d.choose(ctx) })
	}
	choosing.Wait()
	return l.each(func(d *destination) error { return errs[d.place] })
}

// relatives returns the load's other tables.
func (d *destination) relatives() (others []shape.Relative) {
	for _, other := range d.load.tables {
		if other != d {
			others = append(others, shape.Relative{Table: other.table.Table, Options: other.job.Options, Child: other.job.lineage.ChildOf(d.job.lineage)})
		}
	}
	return others
}

// checkStandIns returns a usage error if a row that --distinct last passes over, and that is
// inserted for a child's sake, could leave a trace once the last row has been merged with it.
func (j *tableJob) checkStandIns() error {
	child := slices.IndexFunc(j.run.tables, func(other *tableJob) bool { return other.lineage.ChildOf(j.lineage) })
	if child < 0 || j.Distinct != spec.Last || j.Overwrites() {
		return nil
	}
	return report.Usagef("distinct: last inserts a key's first row if %s needs it, and these options would keep the last row from replacing that", j.run.tables[child].Table).
		Try("use distinct: first; or leave out distinct, or else newer, on_conflict, update_columns, on_update, update_if and history")
}

// checkLookups returns a usage error if the load keeps the history of another table in which this
// one looks up. How many versions a code found would depend on where batches end.
func (j *tableJob) checkLookups() error {
	for _, parent := range j.run.tables {
		if parent != j && len(parent.History) > 0 && slices.Contains(j.lineage.sought, parent.lineage.Table) {
			return report.Usagef("a lookup in %s would find every version that its history keeps", parent.Table).
				Try("store the parent's key in place of a version's id; or fill this table in a later job, and choose the version with compute")
		}
	}
	return nil
}

// namesFields reports whether it is known which fields a table is to get columns for.
func (j *tableJob) namesFields() bool {
	return len(j.run.tables) == 1 || len(j.Fields) > 0 || len(j.Ignore) > len(j.run.Ignore)
}

func errNoFields() error {
	return report.Usagef("create and evolve would give the table a column for every field, those of the other tables too").
		Try("list its own with fields, or the others with ignore")
}

// warnOnce adds warnings about the input, which several tables' shapers may each have given.
func (l *Load) warnOnce(warnings []report.Warning) {
	for _, w := range warnings {
		known := slices.IndexFunc(l.result.Warnings, func(known report.Warning) bool { return known.Code == w.Code && known.Message == w.Message })
		if known >= 0 && l.several() {
			l.result.Warnings[known].Count = max(l.result.Warnings[known].Count, w.Count)
		} else {
			l.result.Warn(w)
		}
	}
}
