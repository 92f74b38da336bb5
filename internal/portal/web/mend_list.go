package web

import (
	"cmp"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/record"
)

// A correctionView says what one mend did.
type correctionView struct {
	submission.Correction
	Where, Label, Now string
}

// A correctedView is a submission with some of its corrections.
type correctedView struct {
	submissionView
	Corrections     []correctionView
	CorrectionCount int
	Page            pager // if they are not just the first few
}

// corrected is a submission's own page.
func (v views) corrected(r *request) (view correctedView, err error) {
	const sample = 10
	if view.submissionView, err = v.submission(r); err == nil && !r.sub.Busy() {
		view.Corrections, view.CorrectionCount, err = corrections(r, v.store, func(int) (int, int) { return 0, sample })
	}
	return view, err
}

// corrections returns a part of those of the submission in the path, and how many it has.
func corrections(r *request, store *submission.Store, part func(count int) (from, to int)) (views []correctionView, count int, err error) {
	if r.sub.Result.Mended == nil || r.sub.Expired {
		return nil, 0, nil
	}
	all, err := store.Corrections(r.Context(), r.sub)
	slices.SortStableFunc(all, func(a, b submission.Correction) int { return cmp.Compare(a.Effect.First[0], b.Effect.First[0]) })
	from, to := part(len(all))
	for _, c := range all[from:min(to, len(all))] {
		where := r.lang.Say("mend.rows", c.Effect.Rows, rowNumbers(c.Effect.First, c.Effect.Rows))
		views = append(views, correctionView{c, where, r.dataset.Label(c.Field, r.lang), shownValue(r, c.Field, c.Value)})
	}
	return views, len(all), err
}

// shownValue writes a mended value so that it cannot be misread.
func shownValue(r *request, field string, v record.Value) string {
	text := string(mend.Clip(v).Data)
	if f := r.dataset.Field(field); f != nil && (v.Kind == record.Number || f.Kind() == "date") {
		return f.Format(text, r.lang)
	}
	return text
}

func (m mender) list(r *request) (v correctedView, err error) {
	const size = 50
	v.submissionView = viewOf(r.sub, r.dataset)
	v.Page = pager{1, 1}
	v.Corrections, v.CorrectionCount, err = corrections(r, m.store, func(count int) (int, int) {
		v.Page = r.pageOf(int64(count), size)
		return int(v.Page.Number-1) * size, int(v.Page.Number) * size
	})
	return v, err
}

// A doubtsView asks about the edits that were not taken. It holds all that was typed.
type doubtsView struct {
	submissionView
	Seen   string
	Next   place
	Others bool // were taken
	Doubts []doubtView
}

type doubtView struct {
	editControl
	Subject, Reason string
	Typed           string
	Choices         []submission.Choice
}

// Open reports whether there is anything to choose.
func (v doubtsView) Open() bool {
	return slices.ContainsFunc(v.Doubts, func(d doubtView) bool { return d.Choices != nil })
}

func doubtsViewOf(r *request, doubts []submission.HeldEdit, seen string, next place, others bool) doubtsView {
	l, v := r.lang, doubtsView{submissionView: viewOf(r.sub, r.dataset), Seen: seen, Next: next, Others: others}
	var form controls
	for _, d := range doubts {
		view := doubtView{Subject: subjectOf(r, d.Edit), Typed: wording(l, d.Kind, d.Typed)}
		unchanged := ""
		if d.Typed == "" { // which is then the change
			unchanged = d.Was
		}
		switch {
		case d.Clash != nil:
			theirs := wording(l, d.Clash.Kind, shownValue(r, d.Clash.Field, d.Clash.Value))
			if d.Row != 0 && !slices.Contains(d.Clash.Rows, d.Row) {
				view.Reason = l.Say("mend.clash_twin", d.Clash.By)
				theirs = l.Say("mend.keep_row")
			} else {
				view.Reason, theirs = l.Say("mend.clash", d.Clash.By), l.Say("mend.theirs", d.Clash.By, theirs)
			}
			view.Choices = []submission.Choice{{Value: unchanged, Label: theirs}, {Value: d.Typed, Label: l.Say("mend.mine", view.Typed)}}
		case d.Meanings != nil:
			view.Reason = l.Say("mend.ambiguous", d.Typed)
			for _, m := range d.Meanings {
				view.Choices = append(view.Choices, submission.Choice{Value: m.Typed, Label: m.Label})
			}
		case r.sub.CanMend():
			view.Reason = l.Say("mend.gone")
		default:
			view.Reason = l.Say("mend.too_late")
		}
		view.editControl = form.of(d.Edit, unchanged)
		v.Doubts = append(v.Doubts, view)
	}
	return v
}

// subjectOf names the cell or rows that an edit is about.
func subjectOf(r *request, e submission.Edit) string {
	label := r.dataset.Label(e.Field, r.lang)
	switch {
	case e.Row == 0 && e.Field == "":
		return r.lang.Say("rejects")
	case e.Row == 0:
		return r.lang.Say("colon", label, cmp.Or(e.Was, r.lang.Say("empty")))
	case e.Field == "":
		return r.lang.Say("row", rowNumbers([]int64{e.Row}, 1))
	}
	return r.lang.Say("row", rowNumbers([]int64{e.Row}, 1)) + ", " + label
}

// wording says what a mend of a kind does, with the value if it is a change.
func wording(l locale.Language, kind mend.Kind, value string) string {
	if kind == mend.Change {
		return cmp.Or(value, l.Say("empty"))
	}
	return l.Say("mend.did_" + string(kind))
}
