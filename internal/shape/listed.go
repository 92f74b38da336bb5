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

// checkListed returns an error if --fields names what is neither a field of a tabular header nor a column that an option fills.
func (f *fieldSet) checkListed(opts Options) *report.Error {
	if len(opts.Fields) == 0 || !f.header.Tabular || len(f.labels) == 0 {
		return nil
	}
	directives, _ := directivesOf(opts) // a mistake in them is Check's to report
	for _, name := range opts.Fields {
		one := &fieldSet{header: f.header, labels: f.labels, ignored: make([]bool, len(f.labels))}
		one.ignore(name)
		if !slices.Contains(one.ignored, true) && !slices.ContainsFunc(directives, func(d directive) bool { return d.column == name }) {
			return report.Usagef("--fields: the input has no field %q", name).Try("%s", indexNames(f.labels).suggest(name, "the fields"))
		}
	}
	return nil
}
