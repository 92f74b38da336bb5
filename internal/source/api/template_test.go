package api

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
)

// listFor returns the options of the list for a row whose only column, x, has a text.
func listFor(t *testing.T, address, body, text string) (Options, error) {
	t.Helper()
	opts := Defaults()
	opts.URL, opts.Body = address, body
	client, err := NewTemplateClient(opts)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	template, err := client.Template([]string{"x"})
	if err != nil {
		t.Fatal(err)
	}
	list, err := template.List(1, []record.Value{{Kind: record.String, Data: []byte(text)}})
	if err != nil {
		return Options{}, err
	}
	return list.opts, nil
}

func FuzzValueStaysAValueInARequest(f *testing.F) {
	for _, text := range []string{"a", "a/../b?c=d&e#f", `"}, "admin": true, "\`, "é %41+\n", "{x}", "${HOME}", "..", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("the database gives no such text")
		}
		opts, err := listFor(t, "http://127.0.0.1/é/{x}/items?q={x}", `{"own": {x}, "within": "<{x}>", "query": "{ a(b: \"{x}\") }"}`, text)
		if leavesThePath := strings.Trim(text, ".") == ""; leavesThePath != (err != nil) {
			t.Fatalf("error = %v", err)
		} else if leavesThePath {
			return
		}
		u, err := url.Parse(opts.URL)
		if err != nil {
			t.Fatal(err)
		}
		segments := strings.Split(u.EscapedPath(), "/")
		if segment, _ := url.PathUnescape(segments[2]); len(segments) != 4 || segment != text || len(u.Query()) != 1 || u.Query().Get("q") != text {
			t.Errorf("the URL is %s", opts.URL)
		}
		var body struct{ Own, Within, Query string }
		var argument string
		if json.Unmarshal([]byte(opts.Body), &body) != nil || body.Own != text || body.Within != "<"+text+">" ||
			json.Unmarshal([]byte(strings.TrimSuffix(strings.TrimPrefix(body.Query, "{ a(b: "), ") }")), &argument) != nil || argument != text {
			t.Errorf("the body is %s", opts.Body)
		}
	})
}

func TestValueStaysAValueInAForm(t *testing.T) {
	if opts, err := listFor(t, "http://127.0.0.1/", "a={x}&b=1", "1&b=2"); err != nil || opts.Body != "a=1%26b%3D2&b=1" {
		t.Errorf("the body is %s, %v", opts.Body, err)
	}
}
