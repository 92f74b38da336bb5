package web

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/trail"
)

type (
	apiRow struct {
		ID      string             `json:"id"`
		Version string             `json:"version"`
		Values  map[string]*string `json:"values"`
	}
	apiStep struct {
		apiChange
		Way    trail.Way `json:"way"`
		By     string    `json:"by,omitempty"`
		Org    string    `json:"org,omitempty"`
		At     time.Time `json:"at,omitzero"`
		Upload string    `json:"upload,omitempty"`
		File   string    `json:"file,omitempty"`
	}
)

func describeRow(d *dataset.Dataset, row rowstore.Row) apiRow {
	return apiRow{row.ID, row.Version, byField(d, row.Values)}
}

// byField names the values that a stored row has, if there is one.
func byField(d *dataset.Dataset, values change.Values) map[string]*string {
	named := map[string]*string{}
	for i, value := range values {
		if d.Fields[i].Column != nil {
			named[d.Fields[i].Name] = value
		}
	}
	return named
}

// asBadRequest tells which part of an address a query has refused, if one has.
func asBadRequest(err error) error {
	if refused, ok := errors.AsType[*rowstore.FilterError](err); ok {
		return badRequest(string(refused.Test) + "." + refused.Field.Name)
	}
	if errors.Is(err, rowstore.ErrCursor) {
		return badRequest("after")
	}
	return err
}

func (s storedRows) list(w *response, r *request) error {
	const usual, most = 100, 1000
	rows, err := s.of(r)
	if err != nil {
		return err
	}
	l, err := listingOf(r, rows)
	if err != nil {
		return err
	}
	query, limit := r.URL.Query(), usual
	if query.Has("limit") {
		if limit, err = strconv.Atoi(query.Get("limit")); err != nil || limit < 1 {
			return badRequest("limit")
		}
	}
	page, err := rows.Page(r.Context(), l.Query, r.cursor(), min(limit, most))
	if err != nil {
		return asBadRequest(err)
	}
	if page.Next != "" {
		query.Del("before")
		query.Set("after", page.Next)
		w.Header().Set("Link", "<"+r.URL.EscapedPath()+"?"+query.Encode()+`>; rel="next"`)
	}
	described := []apiRow{}
	for _, row := range page.Rows {
		described = append(described, describeRow(r.dataset, row))
	}
	return w.json(http.StatusOK, map[string][]apiRow{"rows": described})
}

func (s storedRows) get(w *response, r *request) error {
	_, row, err := s.find(r)
	if err != nil {
		return err
	}
	return w.json(http.StatusOK, describeRow(r.dataset, row))
}

func (s storedRows) listTrail(w *response, r *request) error {
	rows, row, err := s.find(r)
	if err != nil {
		return err
	}
	steps, page, err := trailPage(r, rows, row)
	if err != nil {
		return err
	}
	if page.Next() > 0 {
		w.linkNext(page.Number)
	}
	described := []apiStep{}
	for _, s := range steps {
		changed := apiChange{s.Action, s.Row, byField(r.dataset, s.Before), byField(r.dataset, s.After)}
		if s.Way != trail.File {
			changed.Row = 0
		}
		described = append(described, apiStep{changed, s.Way, s.Account, s.Org, s.At.UTC(), s.Upload, s.File})
	}
	return w.json(http.StatusOK, map[string][]apiStep{"trail": described})
}
