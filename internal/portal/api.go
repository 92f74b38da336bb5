package portal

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
		Fields      []apiField `json:"fields"`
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
	}
	apiUpload struct {
		ID         string           `json:"id"`
		State      submission.State `json:"state"`
		Dataset    string           `json:"dataset"`
		File       string           `json:"file"`
		Sender     string           `json:"sender"`
		ReceivedAt time.Time        `json:"received_at"`
		Percent    int              `json:"percent"`
		Summary    *apiSummary      `json:"summary"` // nil until every row is judged
		Problems   []apiProblem     `json:"problems"`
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
		Questions []apiQuestion        `json:"questions,omitempty"`
	}
	apiQuestion struct {
		Name     string              `json:"name"` // of the parameter that answers it
		Heading  string              `json:"heading,omitempty"`
		Examples []string            `json:"examples,omitempty"`
		Choices  []submission.Choice `json:"choices"`
	}
)

func describeDataset(d *dataset.Dataset, l locale.Language) apiDataset {
	described := apiDataset{Name: d.Name, Title: d.Title.In(l), Description: d.Description.In(l), Replaces: d.Deletes()}
	for _, f := range d.Fields {
		described.Fields = append(described.Fields, apiField{
			Name: f.Name, Label: f.Label.In(l), Aliases: f.Aliases, Type: f.Kind(), Expects: f.Expects(l),
			Required: f.Required || f.Needed, Key: f.Key, Help: f.Help.In(l), Rules: d.Rules(f, l),
		})
	}
	return described
}

func (v *visit) describeUpload(u *submission.Submission) apiUpload {
	d, found := v.datasets.Named(u.Dataset), u.Result
	a := apiUpload{
		ID: u.ID, State: u.State, Dataset: u.Dataset, File: u.FileName, Sender: u.Sender, ReceivedAt: u.ReceivedAt.UTC(),
		Percent: u.Percent, Problems: []apiProblem{},
	}
	if found.Complete {
		a.Summary = &apiSummary{found.Counts, found.Seconds, u.State == submission.Done, []report.Warning{}}
		for _, heading := range found.LeftOut {
			a.Summary.Warnings = append(a.Summary.Warnings, report.Warning{Code: "unused_field", Message: v.lang.Say("left_out", 1, heading), Count: found.Counts.Read})
		}
	}
	for _, p := range found.Problems {
		described := apiProblem{Code: p.Code, Message: p.Sentence(d, v.lang), Fields: p.Fields, Count: p.Count, Examples: p.Examples}
		for _, example := range p.Examples {
			described.Rows = append(described.Rows, example.Row)
		}
		a.Problems = append(a.Problems, described)
	}
	if q := found.Question; q != nil {
		a.Problems = append(a.Problems, apiProblem{Code: q.Topic, Message: q.Text(d, v.lang), Questions: describeQuestion(q, d, v.lang)})
	}
	return a
}

func describeQuestion(q *submission.Question, d *dataset.Dataset, l locale.Language) (parts []apiQuestion) {
	choices := q.Choices(d, l)
	if q.Topic != submission.ColumnsTopic {
		return []apiQuestion{{Name: string(q.Topic), Choices: choices}}
	}
	for _, c := range q.Columns {
		parts = append(parts, apiQuestion{submission.ColumnPrefix + c.Heading, c.Heading, c.Examples, choices})
	}
	return parts
}

func (v *visit) listDatasets() error {
	list := []apiDataset{}
	for _, d := range v.datasets.For(v.user.Org) {
		list = append(list, describeDataset(d, v.lang))
	}
	return v.json(http.StatusOK, list)
}

func (v *visit) getUpload() error {
	u, err := v.upload()
	if err != nil {
		return err
	}
	return v.json(http.StatusOK, v.describeUpload(u))
}

func (v *visit) listUploads() error {
	const size = 100
	uploads, page, more, err := v.pageOfUploads(size)
	if err != nil {
		return err
	}
	if more {
		v.w.Header().Set("Link", `</api/v1/uploads?page=`+strconv.Itoa(page+1)+`>; rel="next"`)
	}
	list := []apiUpload{}
	for _, u := range uploads {
		list = append(list, v.describeUpload(u))
	}
	return v.json(http.StatusOK, list)
}

// pageOfUploads returns the page of the organisation's uploads that the query asks for.
func (v *visit) pageOfUploads(size int) (uploads []*submission.Submission, page int, more bool, err error) {
	asked, _ := strconv.ParseUint(v.r.URL.Query().Get("page"), 10, 20) // else the first, or the last possible
	page = max(int(asked), 1)
	uploads, err = v.uploads.List(v.r.Context(), v.user.Org, "", (page-1)*size, size+1)
	return uploads[:min(len(uploads), size)], page, len(uploads) > size, err
}
