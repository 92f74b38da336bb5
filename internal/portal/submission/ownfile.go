package submission

import (
	"context"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// A dataset may describe its senders' files, as having two lines of titles and a total. The
// portal's own files have none of that, and would lose rows if they were read so.

const ownTopic report.Code = "own" // like a guard, it is no setting

// isOwnFile reports whether the first heading shows that the portal wrote the file.
func (in *input) isOwnFile(ctx context.Context, o spec.Options) bool {
	o = dataset.WithoutLayout(o)
	o.SkipRows, o.SkipBelowHeader, o.Footer = new(0), new(0), new(0)
	o.Encoding = "windows-1252" // in which any bytes are text
	in.options = in.sourceOptions(o)
	r, err := in.start(ctx, false)
	if err != nil {
		return false
	}
	defer r.Close()
	h := r.first.Header
	if !h.Tabular || len(h.Fields) == 0 {
		return false
	}
	_, n := cutNotation(h.Fields[0])
	return n[ownTopic] != "" || h.Rejects || h.Fields[0] == record.ErrorField || slices.Contains(in.options.ErrorHeadings, h.Fields[0])
}

// AsOwn returns the first heading of a file that the portal writes for a dataset.
func AsOwn(d *dataset.Dataset, heading string) string {
	if !d.HasLayout() {
		return heading
	}
	name, declared := cutNotation(heading)
	n := notation{ownTopic: dataset.OwnFile}
	maps.Copy(n, declared)
	return n.after(name)
}
