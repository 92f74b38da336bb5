package web

import "github.com/pgpour/pgpour/internal/portal/submission"

// remembered handles an organisation's answers about headings.
type remembered struct{ store *submission.Store }

// A rememberedView lists them for one dataset.
type rememberedView struct {
	Name, Title string
	Answers     []answersView
}

type answersView struct {
	submission.Remembered
	Prompts []submission.Prompt
}

func (m remembered) view(r *request) (rememberedView, error) {
	v := rememberedView{Name: r.dataset.Name, Title: r.dataset.Title.In(r.lang)}
	all, err := m.store.Remembered(r.Context(), r.org, r.dataset.Name)
	for _, answers := range all {
		v.Answers = append(v.Answers, answersView{answers, answers.Prompts(r.dataset, r.lang)})
	}
	return v, err
}

func (m remembered) forget(w *response, r *request) error {
	if err := r.readForm(); err != nil {
		return err
	}
	if headings := r.Form.Get("headings"); nonce().MatchString(headings) {
		if err := m.store.Forget(r.Context(), r.org, r.dataset.Name, headings); err != nil {
			return err
		}
	}
	return w.redirect("/datasets/" + r.dataset.Name + "/headings")
}

func (m remembered) askAgain(w *response, r *request) error {
	if r.checkOpen() == nil {
		if err := m.store.AskAgain(r.Context(), r.sub, r.user.Name); err != nil {
			return err
		}
	}
	return w.redirect("/uploads/" + r.sub.ID)
}
