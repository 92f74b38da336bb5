package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
)

// The API's answers, from which the pages are made too.
type (
	apiError struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	apiDataset struct {
		Name        string     `json:"name"`
		Title       string     `json:"title"`
		Description string     `json:"description,omitempty"`
		Replaces    bool       `json:"replaces"` // rows that a file lacks are deleted
		Shared      bool       `json:"shared"`   // its rows are every organisation's
		Fields      []apiField `json:"fields"`
		PeriodField string     `json:"period_field,omitempty"`
		OpenPeriods []string   `json:"open_periods,omitempty"`
		Keys        []string   `json:"-"` // labels
	}
	apiField struct {
		Name     string   `json:"name"`
		Label    string   `json:"label"`
		Aliases  []string `json:"aliases,omitempty"`
		Type     string   `json:"type"`
		Expects  string   `json:"expects"`
		Required bool     `json:"required"`
		Key      bool     `json:"key"`
		Help     string   `json:"help,omitempty"`
		Rules    []string `json:"rules"`
		Listed   bool     `json:"listed"` // it has a reference list that the user may see
	}
	apiState struct {
		ID    string           `json:"id"`
		State submission.State `json:"state"`
	}
	apiSubmission struct {
		apiState
		Dataset    string              `json:"dataset"`
		File       string              `json:"file"`
		Sender     string              `json:"sender"`
		ReceivedAt time.Time           `json:"received_at"`
		Percent    int                 `json:"percent"`
		Summary    *apiSummary         `json:"summary"` // nil until every row is checked
		Problems   []apiProblem        `json:"problems"`
		Reading    []submission.Prompt `json:"reading,omitempty"`

		Preview   string             `json:"preview,omitempty"`
		Overtaken *apiOvertaken      `json:"overtaken,omitempty"`
		Events    []submission.Event `json:"events"`
	}
	apiOvertaken struct {
		Message string          `json:"message"`
		Rows    []apiOvertaking `json:"rows"`
		More    bool            `json:"more"`
		Rejects bool            `json:"rejects"`
	}
	apiOvertaking struct {
		apiChange
		By  string    `json:"by,omitempty"`
		Org string    `json:"org,omitempty"`
		At  time.Time `json:"at,omitzero"`
	}
	apiSummary struct {
		report.Counts
		Seconds  float64          `json:"seconds"`
		Applied  bool             `json:"applied"` // otherwise the counts are of what would happen
		Warnings []report.Warning `json:"warnings"`
	}
	apiProblem struct {
		Code      report.Code          `json:"code"`
		Message   string               `json:"message"`
		Fields    []string             `json:"fields,omitempty"`
		Count     int64                `json:"count"`
		Rows      []int64              `json:"rows,omitempty"`
		Examples  []submission.Example `json:"examples,omitempty"`
		Questions []submission.Prompt  `json:"questions,omitempty"`
	}
)

func describeDataset(d *dataset.Dataset, org string, l locale.Language) apiDataset {
	described := apiDataset{Name: d.Name, Title: d.Title.In(l), Description: d.Description.In(l), Replaces: d.Deletes(), Shared: d.Shared}
	for _, f := range d.Fields {
		described.Fields = append(described.Fields, apiField{
			Name: f.Name, Label: f.Label.In(l), Aliases: f.Aliases, Type: f.Kind(), Expects: f.Expects(l),
			Required: f.Required || f.Needed, Key: f.Key, Help: f.Help.In(l), Rules: d.Rules(f, l), Listed: f.ListedFor(org),
		})
		if f == d.PeriodField {
			field := &described.Fields[len(described.Fields)-1]
			field.Rules = append(field.Rules, d.OpenPeriods(l))
			described.PeriodField, described.OpenPeriods = f.Name, d.Periods.Open().Names()
		}
		if f.Key {
			described.Keys = append(described.Keys, f.Label.In(l))
		}
	}
	return described
}

func describeSubmission(s *submission.Submission, d *dataset.Dataset, l locale.Language) apiSubmission {
	a := apiSubmission{
		apiState: apiState{s.ID, s.State}, Dataset: s.Dataset, File: s.FileName, Sender: s.Sender, ReceivedAt: s.ReceivedAt.UTC(), Percent: s.Percent,
		Problems: []apiProblem{}, Preview: s.Preview(), Overtaken: describeOvertaken(s, l), Events: s.Events,
	}
	result, q := s.Result, s.Result.Question
	if result.Complete {
		a.Summary = &apiSummary{result.Counts, result.Seconds, s.State == submission.Done, []report.Warning{}}
		for _, heading := range result.LeftOut {
			a.Summary.Warnings = append(a.Summary.Warnings, report.Warning{Code: "unused_field", Message: l.Say("left_out", 1, heading), Count: result.Counts.Read})
		}
		for _, rounded := range result.Reading.Rounded() {
			a.Summary.Warnings = append(a.Summary.Warnings, report.Warning{Code: "rounded", Message: rounded.Notice(d, l), Count: rounded.Count})
		}
		a.Summary.Warnings = append(a.Summary.Warnings, besides(s, d, l)...)
		if m := result.Mended; m != nil {
			a.Summary.Warnings = append(a.Summary.Warnings, report.Warning{Code: "mended", Message: m.Notice(l)})
		}
		if m := result.Recalled; m != nil {
			a.Summary.Warnings = append(a.Summary.Warnings, report.Warning{Code: "remembered", Message: l.Say("remembered.used", m.By)})
		}
	}
	for _, p := range result.Problems {
		described := apiProblem{Code: p.Code, Message: p.Sentence(d, l), Fields: p.Fields, Count: p.Count, Examples: p.Examples}
		for _, example := range p.Examples {
			described.Rows = append(described.Rows, example.Row)
		}
		a.Problems = append(a.Problems, described)
	}
	if q != nil {
		a.Problems = append(a.Problems, apiProblem{Code: q.Topic, Message: q.Text(d, l), Questions: q.Prompts(d, l)})
	}
	return a
}

func describeOvertaken(s *submission.Submission, l locale.Language) *apiOvertaken {
	o := s.Result.Overtaken
	if o == nil || s.Busy() {
		return nil
	}
	described := &apiOvertaken{l.Say("overtaken.intro"), []apiOvertaking{}, o.More, o.Rejects}
	for _, row := range o.Rows {
		overtaking := apiOvertaking{apiChange: describeChange(s.Result.Changes, row.Change)}
		if row.By != nil {
			overtaking.By, overtaking.Org, overtaking.At = row.By.Account, row.By.Org, row.By.At.UTC()
		}
		described.Rows = append(described.Rows, overtaking)
	}
	return described
}

func (v views) listDatasets(w *response, r *request) error {
	list, seen := []apiDataset{}, v.datasets
	if !r.user.Reviewer {
		seen = seen.For(r.user.Org)
	}
	for _, d := range seen {
		list = append(list, describeDataset(d, r.user.Org, r.lang))
	}
	return w.json(http.StatusOK, list)
}

func getSubmission(w *response, r *request) error {
	described := describeSubmission(r.sub, r.dataset, r.lang)
	for _, setting := range r.sub.Result.Reading.Settled() {
		described.Reading = append(described.Reading, setting.Prompts(r.dataset, r.lang)...)
	}
	return w.json(http.StatusOK, described)
}

func (v views) listSubmissions(w *response, r *request) error {
	const size = 100
	page := r.pageNumber()
	subs, err := v.store.List(r.Context(), r.user.Org, "", int(page-1)*size, size+1)
	if err != nil {
		return err
	}
	if len(subs) > size {
		w.linkNext(page)
	}
	list := []apiSubmission{}
	for _, s := range subs[:min(len(subs), size)] {
		list = append(list, describeSubmission(s, v.datasets.Named(s.Dataset), r.lang))
	}
	return w.json(http.StatusOK, list)
}

// linkNext points at the page after this one.
func (w *response) linkNext(page int64) {
	query := w.to.URL.Query()
	query.Set("page", strconv.FormatInt(page+1, 10))
	w.Header().Set("Link", "<"+w.to.URL.EscapedPath()+"?"+query.Encode()+`>; rel="next"`)
}
