package shape

import (
	"slices"

	"github.com/pgpour/pgpour/internal/report"
)

// leaveUnlisted notes the fields that --fields does not let fill a column by their names. Those of the key need no listing.
func (f *fieldSet) leaveUnlisted(opts Options) {
	f.unlisted = make([]bool, len(f.labels))
	if len(opts.Fields) == 0 {
		return
	}
	listed := &fieldSet{header: f.header, labels: f.labels, ignored: make([]bool, len(f.labels))}
	for _, name := range slices.Concat(opts.Fields, opts.Key) {
		listed.ignore(name)
	}
	for i := range f.unlisted {
		f.unlisted[i] = !listed.ignored[i]
	}
}

// lacksListed returns the names of --fields that are neither a field of the header nor a column that an option fills.
func (f *fieldSet) lacksListed(opts Options) []string {
	if len(opts.Fields) == 0 {
		return nil
	}
	directives, _ := directivesOf(opts) // a mistake in them is Check's to report
	return slices.DeleteFunc(slices.Clone(opts.Fields), func(name string) bool {
		one := &fieldSet{header: f.header, labels: f.labels, ignored: make([]bool, len(f.labels))}
		one.ignore(name)
		return slices.Contains(one.ignored, true) || slices.ContainsFunc(directives, func(d directive) bool { return d.column == name })
	})
}

// checkListed returns an error if a tabular header lacks a name of --fields.
func (f *fieldSet) checkListed(opts Options) *report.Error {
	if !f.header.Tabular || len(f.labels) == 0 {
		return nil
	}
	lacking := f.lacksListed(opts)
	if len(lacking) == 0 {
		return nil
	}
	return report.Usagef("--fields: the input has no field %q", lacking[0]).Try("%s", indexNames(f.labels).suggest(lacking[0], "the fields"))
}

// meetListed keeps in unmetFields only the names that this header lacks too.
func (s *Shaper) meetListed(f *fieldSet) {
	if len(s.unmetFields) == 0 {
		return
	}
	lacking := f.lacksListed(s.opts)
	s.unmetFields = slices.DeleteFunc(s.unmetFields, func(name string) bool { return !slices.Contains(lacking, name) })
}
