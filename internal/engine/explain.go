package engine

import (
	"context"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// A Plan is how a load would be written.
type Plan struct {
	Table string `json:"table"`
	// Statements would create or alter the table.
	Statements []string `json:"statements,omitempty"`
	// Columns are those that the input's first rows fill.
	Columns        []string     `json:"columns"`
	Connections    int          `json:"connections"`
	OneTransaction bool         `json:"one_transaction"`
	FastPaths      []write.Step `json:"fast_paths"`
	// RowByRow and RowByRowIf are as write.Plan.RowByRow returns them.
	RowByRow   string `json:"row_by_row,omitempty"`
	RowByRowIf string `json:"row_by_row_if,omitempty"`
	// Tables is for a job that lists its tables, and has the plan of each, parents first.
	Tables []Plan `json:"tables,omitempty"`
}

// Explain returns how the job would be written: for its first rows, or with no
// rows for all of the table's columns. It checks all that Run would check before
// those rows, and changes nothing.
func Explain(ctx context.Context, sess *session.Session, job Job) (plan Plan, err error) {
	if err := Check(job.Options, job.Tables...); err != nil {
		return plan, err
	}
	r := newRunner(sess, job)
	r.explains = true
	if _, err := r.inspect(ctx); err != nil {
		return plan, err
	}
	err = sess.Peek(ctx, func(tx *session.Tx) (err error) {
		l := r.newLoad(tx.Session())
		defer l.reader.close()
		plan, err = l.explain(ctx)
		return err
	})
	return plan, err
}

func (l *Load) explain(ctx context.Context) (Plan, error) {
	l.reader.open(ctx, l.job.Inputs)
	if err := l.prepare(ctx); err != nil {
		return Plan{}, err
	}
	first, err := l.reader.Peek(ctx)
	if err != nil {
		return Plan{}, err
	}
	all := Plan{Table: l.result.Table, Columns: []string{}, Connections: 1, OneTransaction: l.job.oneTx(), FastPaths: []write.Step{}}
	err = l.each(func(d *destination) error {
		plan, err := d.explain(first)
		all.Tables = append(all.Tables, plan)
		return err
	})
	if err == nil && len(l.job.Tables) == 0 {
		return all.Tables[0], nil
	}
	return all, err
}

// explain returns the table's plan for its rows in the load's first batch, which may be nil.
func (d *destination) explain(first *record.Batch) (Plan, error) {
	layout := &record.Layout{Columns: d.table.target.Fillable()}
	if first != nil && d.rowsOf(first) != nil {
		layout = d.rowsOf(first).Layout
	}
	written, err := d.table.target.Plan(layout)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Table: d.result.Table, Statements: d.result.Statements, Connections: 1, OneTransaction: d.load.job.oneTx(), FastPaths: written.Explain()}
	plan.RowByRow, plan.RowByRowIf = written.RowByRow()
	if plan.FastPaths[write.Parallel].Used {
		plan.Connections = d.table.target.Connections
	}
	for _, c := range layout.Columns {
		plan.Columns = append(plan.Columns, c.Name)
	}
	return plan, nil
}
