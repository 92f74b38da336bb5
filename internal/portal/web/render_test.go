package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPagesAreCompressedOnlyForThoseWhoAcceptIt(t *testing.T) {
	t.Parallel()
	for accepted, encoding := range map[string]string{"br, zstd, gzip": "gzip", "gzip;q=0": "", "": ""} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Accept-Encoding", accepted)
		send(w, r, http.StatusNotFound, "text/html", []byte(strings.Repeat("page ", 1000)))
		got := w.Header().Get("Content-Encoding")
		if got != encoding || w.Code != http.StatusNotFound {
			t.Errorf("accepting %q gave %d in %q, want 404 in %q", accepted, w.Code, got, encoding)
		}
	}
}
