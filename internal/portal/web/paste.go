package web

import (
	"net/http"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// maxPasted leaves room in a form for the three bytes that it makes of some characters.
const maxPasted = 2_000_000

// A paster takes in blocks of cells, as files.
type paster struct{ receiver }

// A pasteView is the form for that.
type pasteView struct {
	apiDataset
	Period  string
	Most    int64
	Example string
}

func (p paster) most() int64 { return min(maxPasted, p.maxUpload) }

func (p paster) view(r *request) (pasteView, error) {
	v := pasteView{apiDataset: describeDataset(r.dataset, r.org, r.lang), Most: p.most()}
	if r.dataset.PeriodField != nil {
		v.Period = r.periodOr(r.dataset.Periods.Current()).Name
	}
	v.Example = strings.Join(r.dataset.Headings(r.lang), "\t")
	return v, nil
}

func (p paster) receive(w *response, r *request) error {
	if err := r.readTyped(w); err != nil {
		return err
	}
	block := r.PostForm.Get("pasted")
	switch {
	case strings.TrimSpace(block) == "":
		return httpError{status: http.StatusBadRequest, code: "nothing_pasted"}
	case int64(len(block)-strings.Count(block, "\r\n")) > p.most():
		return httpError{http.StatusRequestEntityTooLarge, "too_much_pasted", r.lang.Size(p.most())}
	}
	s := &submission.Submission{Org: r.org, Dataset: r.dataset.Name, Sender: r.user.Name, Language: r.lang, FileName: r.lang.Say("paste.file") + ".tsv"}
	if r.dataset.PeriodField != nil {
		s.Period = r.period.Name
	}
	if form := r.URL.Query().Get("form"); nonce().MatchString(form) {
		s.Form = form
	}
	if err := p.store.Receive(r.Context(), s, strings.NewReader(submission.Pasted(block)), p.maxStored); err != nil {
		return err
	}
	p.received.Add(float64(s.Size))
	return accepted(w, r, s)
}
