package submission

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// maxAttempts stops a file that kills every worker which takes it.
const maxAttempts = 8

// closed is the problem of a submission whose dataset is no longer open to its organisation.
const closed report.Code = "closed"

// An attempt is one try at checking or loading a submission.
type attempt struct {
	sub      *Submission
	dataset  *dataset.Dataset // nil if it is no longer open to the organisation
	limits   Limits
	files    storage.Store
	outside  *session.Session // is not in the attempt's transaction
	log      *slog.Logger
	progress progressFunc
	heldBack lockedRows
}

// run checks every row, and leaves the rows in tx if the submission is thereby done.
func (a *attempt) run(ctx context.Context, tx *session.Tx) (Result, error) {
	if a.dataset == nil {
		return Result{Problems: []Problem{{Code: closed}}}, nil
	}
	if a.sub.Attempts > maxAttempts {
		a.log.Error("gave up on an upload", "attempts", a.sub.Attempts)
		if storage.Check(ctx, a.files) != nil {
			return Result{Problems: []Problem{{Code: noStorage}}}, nil
		}
		return Result{Problems: []Problem{{Code: internalError}}}, nil
	}
	if err := a.awaitTable(ctx, tx); err != nil {
		return Result{}, err
	}
	if again, err := a.isRepeat(ctx, tx); again || err != nil {
		return Result{Problems: []Problem{{Code: sentBefore}}}, err
	}
	files, err := source.Expand(ctx, []string{a.files.Location(a.sub.file())})
	if err != nil {
		return Result{}, fmt.Errorf("open upload %s: %w", a.sub.ID, err)
	}
	return a.read(ctx, tx, &input{Input: files[0], sub: a.sub, dataset: a.dataset, limits: a.limits})
}

// read loads a file under what members have mended in it, and answered about earlier ones.
func (a *attempt) read(ctx context.Context, tx *session.Tx, in *input) (result Result, err error) {
	if in.memory, err = recall(ctx, tx, a.sub); err != nil {
		return result, err
	}
	if in.mending.log, err = decodeRow[mend.Log](tx.QueryRow(ctx, logSQL, a.sub.ID)); err != nil {
		return result, err
	}
	if result, err = a.load(ctx, tx, in); err != nil {
		return result, err
	}
	if err := in.mending.store(ctx, tx, a.sub, &result); err != nil {
		return result, err
	}
	err = in.remember(ctx, tx, &result)
	return result, err
}

// awaitTable has the organisations that share a table take turns at it, as each
// one's own submissions do. So no load overlooks what another has yet to commit.
func (a *attempt) awaitTable(ctx context.Context, tx *session.Tx) error {
	const class = 0x706f7274 // "port"
	for ours := !a.dataset.Shared; !ours; {
		// Asking again and again is not subject to the role's timeouts.
		if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1::int, $2::int)`, class, int32(a.dataset.Table.OID)).Scan(&ours); err != nil {
			return err
		}
		if !ours {
			time.Sleep(20 * time.Millisecond)
		}
	}
	return nil
}

func (a *attempt) load(ctx context.Context, tx *session.Tx, in *input) (Result, error) {
	l := &load{input: in, rejects: &rejectsWriter{input: in}, heldBack: a.heldBack, inside: tx.Session(), outside: a.outside}
	defer l.rejects.discard()
	switch err := l.run(ctx, tx, a.progress); {
	case err != nil:
		return Result{}, err
	case l.failure != nil:
		result := in.explain(l.failure, a.log)
		if slices.ContainsFunc(result.Problems, func(p Problem) bool { return p.Code == internalError || p.Code == unreadable }) {
			return result, storage.Check(ctx, a.files) // which may have failed halfway through the file
		}
		return result, nil
	case !l.result.Complete:
		return l.result, nil
	case l.locked != nil:
		// Only writing a row tells whether it changes a locked one. Those that do are now held back.
		if !a.heldBack.add(l.locked, l.result.Counts.Read) {
			return Result{Problems: []Problem{{Code: losesLocked}}, Reading: l.result.Reading}, nil
		}
		l.rejects.discard()
		return a.load(ctx, tx, in)
	case l.repeated != nil && in.repeated == nil:
		// Keys are known once converted, which is too late to hold their rows back.
		l.rejects.discard()
		in.repeated = l.repeated
		return a.load(ctx, tx, in)
	}
	if a.sub.overtaken(l.result) {
		var err error
		if l.result.Overtaken, err = a.explainOvertaken(ctx, tx, l.result); err != nil {
			return Result{}, err
		}
	}
	if in.mendable() {
		in.mending.mistakes = l.rejects.mistakes.finish(in, l.rejects.causes)
	}
	err := l.rejects.store(ctx, a.files, &l.result)
	return l.result, err
}

// isRepeat reports whether the submission would apply a file's rows a second
// time, as when a sender on a bad link has not seen that the first one arrived.
func (a *attempt) isRepeat(ctx context.Context, tx *session.Tx) (again bool, err error) {
	if a.dataset.RefusesRepeats() {
		err = tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pgpour_portal.upload WHERE org = $1::text AND dataset = $2::text AND digest = $3::text
				AND state = 'done' AND coalesce(answers->'settings'->>'sheet', '') = $4::text AND period = $5::text)`,
			a.sub.Org, a.sub.Dataset, a.sub.Digest, a.sub.Answers.sheet(), a.sub.Period).Scan(&again)
	}
	return again, err
}
