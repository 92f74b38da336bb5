package shape

import (
	"slices"

	"github.com/pgpour/pgpour/internal/report"
)

// remedies say, by a warning's code, how to load the input without that warning.
var remedies = map[string]string{
	"title_skipped":    "say where the header is with --skip-rows N",
	"notes_skipped":    "say how many lines follow the table with --footer N",
	"unused_field":     "use --map COL=FIELD or --ignore FIELD",
	"generated_column": "use --ignore FIELD",
}

// Refusal returns the error that --strict makes of the first of some warnings
// about the input, or nil if there is none.
func Refusal(warnings []report.Warning) error {
	if len(warnings) == 0 {
		return nil
	}
	w, remedy := warnings[0], "mend the input"
	if known, ok := remedies[w.Code]; ok {
		remedy = known
	}
	return report.Failuref("--strict refuses the warning %s: %s", w.Code, w.Message).Because(report.StrictWarning, w.Code).
		At(w.File, w.Line).Try("%s, or leave out --strict", remedy)
}

// InputWarnings returns those of the Warnings that are about the input.
func (s *Shaper) InputWarnings() report.Warnings {
	return slices.DeleteFunc(s.Warnings(), func(w report.Warning) bool { return w.Code == "created_parent" })
}

// refuseWarnings refuses the input for what it has shown so far. Unlike Warnings,
// it may be called beside Complete.
func (s *Shaper) refuseWarnings() error {
	warnings := slices.Clone(s.warnings)
	s.omitted.with(s.binding).report(&warnings)
	return Refusal(warnings)
}

// refuseRow refuses, under --strict, a row that has just caused a warning.
func (s *Shaper) refuseRow() error {
	if !s.opts.Strict || len(s.warnings) == 0 && !slices.ContainsFunc(s.binding.leftOut, func(out leftOut) bool { return out.count > 0 }) {
		return nil
	}
	return s.refuseWarnings()
}
