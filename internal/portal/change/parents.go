package change

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/write"
)

// NewParents are the rows that create_parents adds to a field's reference list.
type NewParents struct {
	Field string
	Count int64
	Codes []string // of the first, as the file has them
}

// addParents notes those that a batch has made. It leaves out any of a list that the
// organisation may not see, where a code's being new would tell what others have sent.
func (r *Recorder) addParents(o write.Outcome) {
	const mostCodes, longestCode = 20, 120
	for _, made := range o.MadeParents {
		fields := r.dataset.Fields.Of(made.Column.Name)
		if len(fields) == 0 || !fields[0].ListedFor(r.org) {
			continue
		}
		name := fields[0].Name
		r.parentsDigest.add(binary.AppendUvarint([]byte(name), uint64(o.Batch.Rows[made.Row].Line)))
		at := slices.IndexFunc(r.parents, func(p NewParents) bool { return p.Field == name })
		if at < 0 {
			at, r.parents = len(r.parents), append(r.parents, NewParents{Field: name})
		}
		p := &r.parents[at]
		p.Count++
		if len(p.Codes) == mostCodes {
			continue
		}
		var parts []string
		for _, f := range fields {
			code := cell(o.Batch.Original(made.Row), f.Name)
			parts = append(parts, strings.ToValidUTF8(string(code[:min(len(code), longestCode)]), ""))
		}
		p.Codes = append(p.Codes, strings.Join(parts, " / "))
	}
}
