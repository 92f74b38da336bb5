package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

type status struct {
	ID, State string
	Problems  json.RawMessage
}

func (r *rig) call(ctx context.Context, org int, method, path string, body io.Reader) (s status, err error) {
	err = r.exchange(ctx, org, method, path, body, &s)
	return s, err
}

func (r *rig) get(ctx context.Context, org int, path string, answer any) error {
	return r.exchange(ctx, org, "GET", path, nil, answer)
}

// exchange makes a request of the API, and decodes its answer.
func (r *rig) exchange(ctx context.Context, org int, method, path string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+r.address+"/api/v1"+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+r.tokens[org])
	request.Header.Set("Content-Type", "multipart/form-data; boundary=part")
	response, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refused(fmt.Sprintf("%s %s: %s %s", method, path, response.Status, text))
	}
	return json.Unmarshal(text, answer)
}

// refused is an answer of the server's, as against a server that is down.
type refused string

func (r refused) Error() string { return string(r) }

func (r *rig) send(ctx context.Context, org int, file []byte, confirm bool) (status, error) {
	return r.call(ctx, org, "POST", fmt.Sprint("/datasets/deliveries/uploads?confirm=", confirm), io.MultiReader(
		strings.NewReader("--part\r\nContent-Disposition: form-data; name=file; filename=harvest.csv\r\n\r\n"),
		bytes.NewReader(file), strings.NewReader("\r\n--part--\r\n")))
}

// await asks for an upload's state until it is done or ready, through a restart
// of the server, and returns how long each answer took.
func (r *rig) await(ctx context.Context, org int, id string, interval time.Duration) (took []time.Duration, err error) {
	for ; ctx.Err() == nil; time.Sleep(interval) {
		asked := time.Now()
		s, err := r.call(ctx, org, "GET", "/uploads/"+id, nil)
		if _, ok := err.(refused); ok { //nolint:errorlint // call does not wrap it
			return nil, err
		} else if err != nil {
			continue
		}
		took = append(took, time.Since(asked))
		if s.State == "done" || s.State == "ready" {
			return took, nil
		} else if s.State == "failed" {
			return nil, fmt.Errorf("upload %s failed: %s", id, s.Problems)
		}
	}
	return nil, ctx.Err()
}
