package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/theory/jsonpath/spec"
)

// An answer is a handler for one request.
type answer = http.HandlerFunc

// says answers with a status, a body, and headers as names and values in turn.
func says(status int, body string, headers ...string) answer {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func ok(body string, headers ...string) answer { return says(http.StatusOK, body, headers...) }

// A script is a server that gives its answers in turn, and then the last for ever.
type script struct {
	URL string

	mu       sync.Mutex
	requests []string // the URI, and the body if there is one
	headers  []http.Header
}

func serve(t *testing.T, answers ...answer) *script {
	s := new(script)
	server := httptest.NewServer(answer(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		next := answers[min(len(s.requests), len(answers)-1)]
		s.requests, s.headers = append(s.requests, strings.TrimSpace(r.RequestURI+" "+string(body))), append(s.headers, r.Header)
		s.mu.Unlock()
		next(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *script) asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func quick(url string) Options {
	o := Defaults()
	o.URL, o.Retries, o.RetryWait = url, 2, time.Millisecond
	return o
}

// readAll returns the id of each record, and what ended the list unless
// that is its end.
func readAll(t *testing.T, o Options) (ids string, err error) {
	t.Helper()
	client, err := NewClient(o)
	if err != nil {
		return "", err
	}
	defer client.Close()
	for pager := client.Start(nil, Purpose{Merges: true}); ; {
		page, err := pager.Next(t.Context())
		if errors.Is(err, io.EOF) {
			if again, err := pager.Settle(t.Context(), nil); !again {
				return ids, err
			}
			continue
		} else if err != nil {
			return ids, err
		}
		for _, item := range page.items {
			ids += page.Text(item.line, Field{path{spec.Name("id")}})
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if part == "" && err != nil || part != "" && (err == nil || !strings.Contains(err.Error(), part)) {
		t.Errorf("error = %v, want %q", err, part)
	}
}
