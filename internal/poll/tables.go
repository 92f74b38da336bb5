package poll

import (
	"slices"

	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// Each returns the whole options of each table that the poll fills.
func (o *Options) Each() spec.Tables { return o.Load.Each(o.Tables) }

// distinct reports whether any table keeps one row of each key.
func (o *Options) distinct() bool {
	return slices.ContainsFunc(o.Each(), func(t spec.Options) bool { return t.Distinct != "" })
}

// hasItems reports whether one of several tables has a row for each item, under a key.
func hasItems(t spec.Options) bool { return len(t.Key) > 0 && !t.Expands() && t.Where == "" }

// items returns a mark and a verdict for each committed item of a batch, or no marks if no key
// identifies an item. In several tables an item's key is those of the tables that have a row for each item,
// and all of its other rows are a part of its version.
func (r *run) items(o write.Outcome) ([]mark, []write.Verdict) {
	if o.Tables == nil {
		return r.marks(o), o.Verdicts
	}
	_, tables := r.load.Tables()
	if r.opts.distinct() || !slices.ContainsFunc(tables, hasItems) {
		return nil, o.Verdicts
	}
	marks, verdicts := make([]mark, len(o.Verdicts)), slices.Repeat([]write.Verdict{write.Skipped}, len(o.Verdicts))
	for table, options := range tables {
		seed := uint64(2*table + 1) // odd, so that it loses nothing
		for _, rows := range o.Of(table) {
			for row, m := range r.marks(rows) {
				item, verdict := rows.Records[row], rows.Verdicts[row]
				if !hasItems(options) {
					m, verdict = mark{Version: m.Key ^ m.Version}, max(verdict, write.Updated)
				}
				marks[item] = mark{marks[item].Key + seed*m.Key, marks[item].Version + seed*m.Version}
				verdicts[item] = min(verdicts[item], verdict)
			}
		}
	}
	return marks, verdicts
}
