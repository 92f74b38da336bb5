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
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// A File is what a jobs file says.
type File struct {
	DB   string // "" if it names none
	Jobs []*Job
}

// A Job is one load or poll.
type Job struct {
	Name    string
	Options *spec.Options  // of the load, or those within Poll
	Tables  []spec.Options // if it lists them
	Inputs  []string       // of a load
	Poll    *poll.Options  // nil for a load
	// After lists the jobs that must succeed first. Order sets it.
	After []*Job
	// DeletesAfter lists the later jobs that must succeed before this one deletes.
	DeletesAfter []*Job

	entry  flags.Entry
	tables []flags.Node // where the Tables are written
}

// Read returns the named jobs of the file at path, or with no names all of
// them, in the file's order. Db, unless "", overrules the file's. Its errors are
// usage errors.
func Read(path, db string, names []string) (*File, error) {
	top, err := flags.ReadYAML(path)
	if err != nil {
		return nil, err
	}
	file := &File{DB: db}
	var defaults, entries []flags.Entry
	err = top.Each(func(e flags.Entry) (err error) {
		switch e.Key {
		case "db":
			if db == "" {
				file.DB, err = e.Value.Text()
			}
		case "defaults":
			defaults, err = e.Value.Entries()
		case "jobs":
			entries, err = e.Value.Entries()
		default:
			err = e.Unknown("db", "defaults", "jobs")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, top.Errorf("the file has no jobs").Try("list them by name under jobs:")
	}
	if entries, err = choose(entries, names); err != nil {
		return nil, err
	}
	for _, e := range entries {
		job := &Job{Name: e.Key, entry: e}
		if err := job.read(defaults); err != nil {
			return nil, job.Blame(err)
		}
		if err := file.add(job); err != nil {
			return nil, job.Blame(err)
		}
	}
	return file, nil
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
	groups, err := j.readSource(own)
	if err != nil {
		return err
	}
	list := slices.IndexFunc(own, func(e flags.Entry) bool { return e.Key == "tables" })
	// A default for loads means nothing to a poll, and the reverse. Nor does a table to a job that lists its own.
	defaults = slices.DeleteFunc(slices.Clone(defaults), func(e flags.Entry) bool {
		return !takes(groups, e) && takes(allGroups(), e) || list >= 0 && e.Key == "into"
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
	j.Options.Rejects = j.beside(strings.ReplaceAll(j.Options.Rejects, "{job}", j.Name))
	if j.Poll != nil {
		j.Poll.Tables = j.Tables
		return j.Poll.Check()
	}
	return engine.Check(*j.Options, j.Tables...)
}

// readSource reads where the rows come from, and returns the job's flags.
func (j *Job) readSource(own []flags.Entry) (groups []flags.Group, err error) {
	sources := slices.DeleteFunc(slices.Clone(own), func(e flags.Entry) bool { return e.Key != "load" && e.Key != "poll" })
	if len(sources) != 1 {
		return nil, report.Usagef("a job has either load: with its files, or poll: with its URL")
	}
	if url := sources[0].Value; sources[0].Key == "poll" {
		j.Poll = new(poll.Defaults())
		j.Options = &j.Poll.Load
		j.Poll.API.URL, err = url.Text()
		j.Poll.API.Written, _ = url.Literal() // Text has failed too
		return flags.Poll(j.Poll), err
	}
	j.Options = new(spec.Options)
	j.Inputs, err = sources[0].Value.Texts()
	if err == nil && (len(j.Inputs) == 0 || slices.Contains(j.Inputs, "")) {
		err = sources[0].Value.Errorf("load names no input")
	}
	for i, input := range j.Inputs {
		j.Inputs[i] = j.beside(input)
	}
	return flags.Of(spec.Load, j.Options), err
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
