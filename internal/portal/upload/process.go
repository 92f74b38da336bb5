package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

const (
	// mostAttempts stops a file that kills every worker which takes it.
	mostAttempts = 8
	// samples is how many new rows, and changed ones, a preview shows.
	samples = 10
)

// process checks or loads an upload, and records how that ended, in one
// transaction. It returns an error only if it is worth trying again.
func (w *Worker) process(ctx context.Context, u *Upload) error {
	ctx, progress, cancel := w.watch(ctx, u)
	defer cancel(nil)
	started := time.Now()
	log := w.Log.With("upload", u.ID, "org", u.Org, "dataset", u.Dataset)
	d := w.Datasets.For(u.Org).Named(u.Dataset)

	prelude := session.Prelude{Settings: []session.Setting{{Name: "DateStyle", Value: "ISO"}}}
	err := session.OnPool(w.Store.pool).TransactWith(ctx, prelude, func(tx *session.Tx) (err error) {
		found := Findings{Problems: []Problem{{Code: ourFault}}}
		if d == nil || u.Attempts > mostAttempts {
			log.Error("gave up on an upload", "attempts", u.Attempts, "dataset_known", d != nil)
		} else if found, err = (&run{w, u, d, log, progress}).judge(ctx, tx); err != nil {
			return err
		}
		found.Seconds = float64(time.Since(started).Milliseconds()) / 1000
		u.State, u.Findings = u.verdict(found), found
		n, err := tx.Exec(ctx, `
			UPDATE pgpour_portal.upload SET state = $4::text, findings = $5::text::jsonb, rows_done = $6::bigint, percent = 100, changed_at = clock_timestamp()
			WHERE `+stillOurs, u.ID, u.Turn, u.Attempts, string(u.State), queue.JSON(found), found.Counts.Read)
		if err == nil && n == 0 {
			return errSuperseded
		}
		return err
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	log.Info("upload "+string(u.State), "rows", u.Findings.Counts.Read, "rejected", u.Findings.Counts.Rejected, "seconds", u.Findings.Seconds)
	w.Ended(u)
	return nil
}

// verdict returns the state in which findings leave the upload.
func (u *Upload) verdict(f Findings) State {
	switch clean := f.Counts.Rejected == 0; {
	case !f.Whole || !clean && !f.Separable:
		return Failed
	case u.ConfirmedBy == "":
		return Ready
	case clean || u.WithoutRejects:
		return Done
	}
	return Failed
}

// judge takes the file through the pipeline, and leaves its rows in tx if the
// upload is thereby done.
func (r *run) judge(ctx context.Context, tx *session.Tx) (Findings, error) {
	if again, err := r.isRepeat(ctx, tx); again || err != nil {
		return Findings{Problems: []Problem{{Code: sentBefore}}}, err
	}
	in, err := r.open(ctx)
	if err != nil {
		return Findings{}, fmt.Errorf("open upload %s: %w", r.ID, err)
	}
	p, err := r.pour(ctx, tx, in)
	// Keys are known once converted, which is too late to hold their rows back.
	if err == nil && p.repeated != nil {
		p.mend.close()
		in.repeated = p.repeated
		p, err = r.pour(ctx, tx, in)
	}
	defer p.mend.close()
	if err == nil && p.Whole {
		p.RejectsSize, err = p.mend.store(ctx, r)
	}
	if err == nil && p.Whole {
		p.Changes, err = r.show(ctx, tx, p.samples)
	}
	return p.Findings, err
}

// isRepeat reports whether the upload would apply a file's rows a second time,
// as when a sender on a bad link has not seen that the first one arrived.
func (r *run) isRepeat(ctx context.Context, tx *session.Tx) (again bool, err error) {
	if r.dataset.RefusesRepeats() {
		err = tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = $1::text AND dataset = $2::text AND digest = $3::text
				AND state = 'done' AND coalesce(answers->'settings'->>'sheet', '') = $4::text)`,
			r.Org, r.Dataset, r.Digest, r.Answers.Settings[report.AmbiguousSheet]).Scan(&again)
	}
	return again, err
}

func (r *run) open(ctx context.Context) (*input, error) {
	inputs, err := source.Expand(ctx, []string{r.Store.files.Location(r.file())})
	if err != nil {
		return nil, err
	}
	return &input{Input: inputs[0], run: r}, nil
}

var errUndo = errors.New("undo")

// pour is one pass over the file, in a savepoint.
func (r *run) pour(ctx context.Context, tx *session.Tx, in *input) (*pass, error) {
	p := &pass{run: r, input: in}
	cfg, err := r.dataset.Config(r.Org)
	if err != nil {
		return p, err
	}
	r.Answers.apply(&cfg)
	cfg.DryRun, cfg.Atomic = r.ConfirmedBy == "", true
	cfg.Hooks = pipeline.Hooks{OwnLedger: true, Samples: samples, SetAside: rejects.Discard{}, Committed: p.note}
	cfg.Progress = func(at pipeline.Progress) { r.progress(at.Rows, in.percent(at.Rows)) }

	err = tx.Session().Transact(ctx, func(tx *session.Tx) error {
		res, err := pipeline.Run(ctx, tx.Session(), []source.Input{in}, cfg)
		if ctx.Err() != nil || session.Lost(err) || session.Conflict(err) {
			return cmp.Or(ctx.Err(), err)
		}
		if p.conclude(res, err); r.verdict(p.Findings) != Done || p.repeated != nil {
			return errUndo
		}
		return nil
	})
	if errors.Is(err, errUndo) {
		err = nil
	}
	return p, err
}

// show turns the pipeline's samples, which have every column, into fields.
func (r *run) show(ctx context.Context, tx *session.Tx, changes []pipeline.Change) (shown []Change, err error) {
	side := func(row map[string]*string) (values map[string]string) {
		if row != nil {
			values = map[string]string{}
		}
		for _, f := range r.dataset.Fields {
			if row != nil && err == nil {
				values[f.Name], err = r.dataset.Show(ctx, tx, r.Org, f, row)
				values[f.Name] = shorten(values[f.Name])
			}
		}
		return values
	}
	for _, c := range changes {
		shown = append(shown, Change{Row: c.Line, Before: side(c.Before), After: side(c.After)})
	}
	return shown, err
}
