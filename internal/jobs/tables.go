package jobs

import (
	"slices"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// forEachTable reports whether a job's key is a default for each of its tables, which may replace it.
func forEachTable(e flags.Entry) bool {
	flag := e.FlagName()
	return spec.OfTable(flag) && !spec.AddsUp(flag) && flag != "into" && (spec.Load.Takes(flag) || spec.Poll.Takes(flag))
}

// readTables reads the job's list of tables, each of which inherits some of the job's keys.
func (j *Job) readTables(list flags.Node, inherited []flags.Entry) error {
	frontEnd := spec.Load
	if j.Poll != nil {
		frontEnd = spec.Poll
	}
	j.tables = list.Items()
	if len(j.tables) == 0 || list.IsMapping() {
		return errNoList(list)
	}
	for _, item := range j.tables {
		if !item.IsMapping() {
			return errNoList(item)
		}
		own, err := item.Entries()
		if err != nil {
			return err
		}
		var table spec.Options
		groups := flags.Of(frontEnd, &table)
		for _, e := range withDefaults(own, inherited) {
			if !takes(groups, e) && takes(allGroups(), e) || takes(groups, e) && !spec.OfTable(e.FlagName()) {
				return spec.NotOfTable(e.Key).At(e.Value.File, e.Line)
			}
			if err := e.Apply(groups); err != nil {
				return err
			}
		}
		if table.Table == "" {
			return item.Errorf("this table has no name").Try("add into: TABLE")
		}
		j.Tables = append(j.Tables, table)
	}
	return nil
}

func errNoList(n flags.Node) *report.Error {
	return n.Errorf("tables is a list, each of whose items has into: and that table's other keys").Try("write each as in: - {into: customer, key: id}")
}

// withDefaults returns the defaults that own has no key for, and then own.
func withDefaults(own, defaults []flags.Entry) []flags.Entry {
	kept := slices.DeleteFunc(slices.Clone(defaults), func(e flags.Entry) bool {
		return slices.ContainsFunc(own, func(o flags.Entry) bool { return o.FlagName() == e.FlagName() })
	})
	return append(kept, own...)
}

// Each returns the whole options of each table that the job fills.
func (j *Job) Each() spec.Tables { return j.Options.Each(j.Tables) }
