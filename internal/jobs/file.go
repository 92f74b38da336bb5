// Package jobs reads a file of named loads and polls, checks them against the
// database, and puts parents before their children.
package jobs

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/folder"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/spec"
)

// A File is what a jobs file says.
type File struct {
	DB string // "" if it names none
	// Settings are those at its top.
	schedule.Settings
	Jobs []*Job

	settings flags.Group
}

// A Job is one load or poll.
type Job struct {
	Name     string
	Options  *spec.Options      // of the load, or those within Poll
	Tables   []spec.Options     // if it lists them
	Inputs   []string           // of a load
	Poll     *poll.Options      // nil for a load
	Schedule *schedule.Settings // of the load, or those within Poll
	// After lists the jobs that must succeed first. Order sets it.
	After []*Job
	// DeletesAfter lists the later jobs that must succeed before this one deletes.
	DeletesAfter []*Job

	inStep bool   // it has no schedule but the file's
	kin    []*Job // the earlier jobs whose tables its own refer to, or the reverse
	entry  flags.Entry
	tables []flags.Node // where the Tables are written
}

// Read returns the named jobs of the file at path, or with no names all of
// them, in the file's order. Its errors are usage errors. With one, the file has only
// its Settings, as far as they could be read, so that the alarm can be raised.
func Read(path string, o Overrides, names []string) (*File, error) {
	file := &File{DB: o.DB}
	file.settings = flags.Schedule(&file.Settings)
	defaults, entries, err := file.readSections(path)
	file.settle(o)
	if err == nil {
		entries, err = choose(entries, names)
	}
	if err = cmp.Or(err, file.Times.Check()); err != nil {
		return file, err
	}
	for _, e := range entries {
		job := &Job{Name: e.Key, entry: e}
		err := job.read(defaults)
		if err == nil {
			err = job.inherit(file, o.Once)
		}
		if err == nil {
			err = cmp.Or(job.checkOptions(), file.add(job))
		}
		if err != nil {
			return file, job.Blame(err)
		}
	}
	return file, report.Refuse(file.MetricsListen != "" && !file.Scheduled(), "metrics_listen needs every or cron", "after a single run, use pgpour status --check")
}

// readSections reads the top of the file. It goes on after a mistake, since a later key may be the alarm.
func (f *File) readSections(path string) (defaults, jobs []flags.Entry, err error) {
	top, err := flags.ReadYAML(path)
	if err != nil {
		return nil, nil, err
	}
	entries, first := top.Entries()
	for _, e := range entries {
		var err error
		switch e.Key {
		case "db":
			if f.DB == "" {
				f.DB, err = e.Value.Text()
			}
		case "defaults":
			defaults, err = e.Value.Entries()
		case "jobs":
			jobs, err = e.Value.Entries()
		default:
			err = e.Apply([]flags.Group{f.settings}, "db", "defaults", "jobs")
		}
		first = cmp.Or(first, err)
	}
	if first == nil && len(jobs) == 0 {
		first = top.Errorf("the file has no jobs").Try("list them by name under jobs:")
	}
	return defaults, jobs, first
}

func choose(entries []flags.Entry, names []string) ([]flags.Entry, error) {
	var all []string
	for _, e := range entries {
		all = append(all, e.Key)
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, report.Usagef("there is no job %q", name).At(entries[0].Value.File, 0).Try("the jobs are %s", strings.Join(all, ", "))
		}
	}
	return slices.DeleteFunc(entries, func(e flags.Entry) bool { return len(names) > 0 && !slices.Contains(names, e.Key) }), nil
}

func (f *File) add(job *Job) error {
	for _, other := range f.Jobs {
		if path := job.Options.Rejects; path != "" && path == other.Options.Rejects {
			return report.Usagef("job %s has the same rejects file, %s, and one would overwrite the other", other.Name, path).
				Try("give each job its own, or write {job} for the job's name, as in rejects: bad-{job}.csv")
		}
		if slices.Contains(job.Inputs, "-") && slices.Contains(other.Inputs, "-") {
			return report.Usagef("job %s reads standard input too", other.Name)
		}
		if a, b := job.Poll, other.Poll; a != nil && b != nil && a.Scheduled() && b.Scheduled() && a.Each().Names() == b.Each().Names() && a.List() == b.List() {
			return report.Usagef("job %s polls the same list into the same table, and one would skip its turn whenever both are due", other.Name).
				Try("if both are meant, end their URLs with #%s and #%s", other.Name, job.Name)
		}
	}
	f.Jobs = append(f.Jobs, job)
	return nil
}

// ownKeys are those of a job that are no flags.
var ownKeys = []string{"load", "poll", "tables"}

func (j *Job) read(defaults []flags.Entry) error {
	own, err := j.entry.Value.Entries()
	if err != nil {
		return err
	}
	groups, err := j.readSource(own, defaults)
	if err != nil {
		return err
	}
	list := slices.IndexFunc(own, func(e flags.Entry) bool { return e.Key == "tables" })
	// A default for loads means nothing to a poll, and the reverse. Nor does a table to a job that lists its own.
	defaults = slices.DeleteFunc(slices.Clone(defaults), func(e flags.Entry) bool {
		return isSource(e) || !takes(groups, e) && takes(allGroups(), e) || list >= 0 && e.Key == "into"
	})
	var inherited []flags.Entry
	all := withDefaults(own, defaults)
	for i, e := range all {
		switch isOwn := i >= len(all)-len(own); {
		case isOwn && slices.Contains(ownKeys, e.Key):
		case list >= 0 && forEachTable(e) && takes(groups, e):
			inherited = append(inherited, e)
		case isOwn:
			err = e.Apply(groups, ownKeys...)
		default:
			err = e.Apply(groups)
		}
		if err != nil {
			return err
		}
	}
	if list >= 0 {
		if err := j.readTables(own[list].Value, inherited); err != nil {
			return err
		}
	}
	for i := 0; i < len(j.Inputs) && j.Options.Query == ""; i++ {
		j.Inputs[i] = j.beside(j.Inputs[i])
	}
	for _, path := range []*string{&j.Options.Rejects, &j.Options.Archive, &j.Options.Quarantine} {
		*path = j.beside(strings.ReplaceAll(*path, "{job}", j.Name))
	}
	if j.Poll != nil {
		j.Poll.Tables = j.Tables
	}
	return nil
}

func (j *Job) checkOptions() error {
	if j.Poll != nil {
		return j.Poll.Check()
	}
	return cmp.Or(engine.Check(*j.Options, j.Tables...), folder.Check(j.Inputs, *j.Options), j.Schedule.Check(j.Options.DryRun), j.Schedule.CheckInputs(j.Inputs))
}

func isSource(e flags.Entry) bool { return e.Key == "load" || e.Key == "poll" }

// readSource reads where the rows come from, and returns the job's flags.
func (j *Job) readSource(own, defaults []flags.Entry) (groups []flags.Group, err error) {
	if !slices.ContainsFunc(own, isSource) {
		own = defaults
	}
	sources := slices.DeleteFunc(slices.Clone(own), func(e flags.Entry) bool { return !isSource(e) })
	if len(sources) != 1 {
		return nil, report.Usagef("a job has either load: with its files, or poll: with its URL")
	}
	if url := sources[0].Value; sources[0].Key == "poll" {
		j.Poll = new(poll.Defaults())
		j.Options, j.Schedule = &j.Poll.Load, &j.Poll.Settings
		j.Poll.API.URL, err = url.Text()
		j.Poll.API.Written, _ = url.Literal() // Text has failed too
		return flags.Poll(j.Poll), err
	}
	j.Options, j.Schedule = new(spec.Options), new(schedule.Settings)
	j.Inputs, err = sources[0].Value.Texts()
	if err == nil && (len(j.Inputs) == 0 || slices.Contains(j.Inputs, "")) {
		err = sources[0].Value.Errorf("load names no input")
	}
	return append(flags.Of(spec.Load, j.Options), flags.Schedule(j.Schedule)), err
}

func allGroups() []flags.Group {
	return append(flags.Of(spec.Load, new(spec.Options)), flags.Poll(new(poll.Options))...)
}

func takes(groups []flags.Group, e flags.Entry) bool {
	return slices.ContainsFunc(groups, func(g flags.Group) bool { return g.Lookup(e.FlagName()) != nil })
}

// beside makes a path relative to the jobs file.
func (j *Job) beside(path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(filepath.Dir(j.entry.Value.File), path)
}

// Blame adds the job's name to err, and its place if err has none.
func (j *Job) Blame(err error) error {
	e, ok := errors.AsType[*report.Error](err)
	if !ok {
		return err
	}
	e.Message = "job " + j.Name + ": " + e.Message
	if in, ok := errors.AsType[*spec.TableError](err); ok && e.File == "" && j.tables != nil {
		e.At(j.entry.Value.File, j.tables[in.Place].Errorf("").Line)
	}
	if e.File == "" {
		e.At(j.entry.Value.File, cmp.Or(e.Line, j.entry.Line))
	}
	return e
}
