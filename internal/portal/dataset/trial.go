package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// Organisations are those that have accounts.
type Organisations struct {
	Senders []string
	// Supervising have only supervisors, from whom nobody expects a file.
	Supervising []string
}

// Try returns an error, with its remedy, if a dataset could not take a file from
// each of the senders that it is open to. It leaves nothing in the database, and
// logs what is only doubtful. It closes a dataset to a supervising organisation
// that its owner column cannot hold, so call it before the set is shared.
func (s Set) Try(ctx context.Context, sess *session.Session, orgs Organisations, log *slog.Logger) error {
	for _, d := range s {
		t := trial{d, sess, log.With("dataset", d.Name)}
		if err := t.run(ctx, orgs); err != nil {
			return d.place(err)
		}
	}
	return nil
}

// A trial has the engine start on a made-up file for one dataset.
type trial struct {
	*Dataset
	sess *session.Session
	log  *slog.Logger
}

func (t trial) run(ctx context.Context, orgs Organisations) error {
	t.warnOfStrangers(slices.Concat(orgs.Senders, orgs.Supervising))
	var file madeUpFile
	senders := slices.DeleteFunc(slices.Clone(orgs.Senders), func(org string) bool { return !t.OpenTo(org) })
	err := t.sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) (err error) {
		if err := t.checkOwners(ctx, tx, senders, orgs.Supervising); err != nil {
			return err
		}
		if err := t.checkPolicies(ctx, tx); err != nil {
			return err
		}
		file, err = t.makeUpFile(ctx, tx, senders)
		return err
	})
	if err != nil {
		return err
	}
	plan, err := engine.Explain(ctx, t.sess, t.job(file))
	if e, ok := errors.AsType[*report.Error](err); ok && e.File != "" && (len(t.Options.Compute) > 0 || t.Options.Where != "") {
		e.Hint += "; list under fields each input that only a compute or where reads"
	}
	if err != nil {
		return err
	}
	if err := t.checkRequired(plan.Columns); err != nil {
		return err
	}
	return t.rehearse(ctx, file)
}

func (t trial) warnOfStrangers(known []string) {
	for _, org := range t.Organisations {
		if !slices.Contains(known, org) {
			hint := cmp.Or(nearSpelling(org, known), fmt.Sprintf("pgpour user add NAME --org %q", org))
			t.log.Warn("the dataset names an organisation that no account has", "organisation", org, "try", hint)
		}
	}
}

func nearSpelling(org string, known []string) string {
	if i := slices.IndexFunc(known, namesAny(org)); i >= 0 {
		return fmt.Sprintf("write %q, as its accounts do", known[i])
	}
	return ""
}

func (t trial) checkOwners(ctx context.Context, tx *session.Tx, senders, supervising []string) error {
	if t.owner == nil {
		return nil
	}
	misfits, err := ownerColumn{t.Table, t.owner}.misfits(ctx, tx, slices.Concat(senders, supervising))
	for _, org := range senders {
		if misfits[org] != nil {
			return misfits[org]
		}
	}
	t.closedTo = slices.DeleteFunc(slices.Clone(supervising), func(org string) bool { return misfits[org] == nil })
	return err
}

// checkPolicies refuses row security that lets no row in.
func (t trial) checkPolicies(ctx context.Context, tx *session.Tx) error {
	if !t.Table.Restricted || t.Table.Kind == catalog.View {
		return nil
	}
	var closed bool
	err := tx.QueryRow(ctx, `
		SELECT row_security_active($1::bigint::oid) AND NOT EXISTS (
			SELECT FROM pg_policy, unnest(polroles) AS role
			WHERE polrelid = $1::bigint::oid AND polpermissive AND polcmd IN ('*', 'a', 'w') AND (role = 0 OR pg_has_role(role, 'USAGE')))`,
		int64(t.Table.OID)).Scan(&closed)
	if err != nil || !closed {
		return err
	}
	return report.Failuref("%s has row security, and no policy lets role %s write to it", t.Table, t.Table.Server.Role).
		Try("CREATE POLICY portal ON %s TO %s USING (true)", t.Table.SQL(), session.Identifier(t.Table.Server.Role))
}

// job returns the load of the file, with the options that a sender's would have.
func (t trial) job(file madeUpFile) engine.Job {
	o := t.OptionsFor(file.org)
	o.Atomic, o.Strict = true, false
	o.Explode, o.Unpivot = "", "" // its row is one that those would give
	return engine.Job{Options: o, Inputs: []source.Input{file.input()}, Journal: journal.None{}}
}

// checkRequired refuses a column that a new row needs, if neither a file nor a trigger can fill it.
func (t trial) checkRequired(filled []string) error {
	if cmp.Or(t.Options.OnMissing, spec.Insert) != spec.Insert {
		return nil
	}
	for _, c := range t.Table.Columns {
		byTrigger := t.Table.Rules || t.Table.UserTriggers && (t.Table.SetByTriggers == nil || slices.Contains(t.Table.SetByTriggers, c))
		switch {
		case !c.Required() || byTrigger || slices.Contains(filled, c.Name) || namesAny(t.Options.History...)(c.Name):
		case !c.CanInsert:
			return report.Failuref("column %s of %s is required, and role %s may not fill it", c.Name, t.Table, t.Table.Server.Role).
				Try("GRANT INSERT (%s) ON %s TO %s", c.SQL(), t.Table.SQL(), session.Identifier(t.Table.Server.Role))
		default:
			return report.Usagef("column %s of %s is NOT NULL with no default, and no field fills it", c.Name, t.Table).
				Try("take it out of ignore, fill it with const: {%s: VALUE}, or give it a default", c.Name)
		}
	}
	return nil
}

// rehearse writes the file in a dry run, where the table has code that only running
// can judge. That code may refuse made-up values in any way, or wait for an upload's
// locks, so only a missing right is certain to stop every file.
func (t trial) rehearse(ctx context.Context, file madeUpFile) error {
	table := t.Table
	if table.Remote || !table.UserTriggers && !table.VolatileDefaults && !table.ReadingFunctions && !table.Rules && table.Kind != catalog.View {
		return nil
	}
	const patience = 2 * time.Second
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	job := t.job(file)
	job.Options = job.WithoutDeleting().WithoutReshaping()
	job.DryRun, job.MaxRejects = true, nil
	_, err := engine.Run(brief, t.sess, job)
	switch {
	case session.State(err) == session.InsufficientPrivilege:
		return report.Failuref("a trigger, function or view of %s needs more rights: %s", table, session.Describe(err)).
			Try("%s", grantFor(err, table.Server.Role))
	case err != nil && brief.Err() == nil:
		t.log.Warn("a made-up row could not be tried, and real ones may fail alike", "error", err)
	}
	return ctx.Err()
}
