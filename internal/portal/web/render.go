package web

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

//go:embed templates static
var assets embed.FS

// A frame is what every page has around its Body.
type frame struct {
	Portal, Title string
	User          account.Account
	Section       string // the first part of the path
	Periods       bool   // the user has datasets with periods to deliver, or to follow
	Reports       bool   // the portal has any, or periods to explore
	Notice        *notice
	In            func(locale.Language) string // a link to the page
	Body          template.HTML
}

// templates are parsed for each language, when the first page is asked for.
var templates = sync.OnceValue(func() map[locale.Language]*template.Template {
	all := map[locale.Language]*template.Template{}
	for _, l := range locale.Languages() {
		all[l] = template.Must(template.New("").Funcs(template.FuncMap{
			"lang": func() locale.Language { return l }, "languages": locale.Languages, "say": l.Say, "number": l.Number, "size": l.Size, "moment": l.Moment,
			"iso": func(t time.Time) string { return t.UTC().Format(time.RFC3339) }, "join": strings.Join, "static": staticURL, "nonce": rand.Text,
		}).ParseFS(assets, "templates/*.html"))
	}
	return all
})

// page is the handler that shows a view in the named template.
func page[T any](name string, view func(*request) (T, error)) handler {
	return func(w *response, r *request) error {
		data, err := view(r)
		if err != nil {
			return err
		}
		return w.render(http.StatusOK, name, data)
	}
}

// render sends the named template in the frame. Its title is the message of that name, unless data has one.
func (w *response) render(status int, name string, data any) error {
	var body strings.Builder
	if err := templates()[w.to.lang].ExecuteTemplate(&body, name, data); err != nil {
		return err
	}
	f := frame{Portal: w.portal.In(w.to.lang), Title: w.to.lang.Say(name), User: w.to.user, Body: template.HTML(body.String())}
	f.Notice, f.In, f.Periods = w.takeNotice(), w.to.inLanguage, w.to.hasPeriods
	f.Reports = w.to.hasReports
	f.Section, _, _ = strings.Cut(w.to.URL.Path[1:], "/")
	if titled, ok := data.(interface{ title() string }); ok {
		f.Title = titled.title()
	}
	return w.renderPart(status, "frame", f)
}

func (w *response) renderPart(status int, name string, data any) error {
	var page bytes.Buffer
	if err := templates()[w.to.lang].ExecuteTemplate(&page, name, data); err != nil {
		return err
	}
	send(w, w.to.Request, status, "text/html; charset=utf-8", page.Bytes())
	return nil
}

var compressing, _ = gzhttp.NewWrapper(gzhttp.EnableZstd(false)) // the option is valid

// send compresses what is worth it, for slow links.
func send(w http.ResponseWriter, r *http.Request, status int, contentType string, body []byte) {
	compressing(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = w.Write(body) // fails only if the client has gone
	})).ServeHTTP(w, r)
}

// staticURL changes with the file, so that browsers may keep it for good.
func staticURL(name string) (string, error) {
	content, err := fs.ReadFile(assets, "static/"+name)
	return fmt.Sprintf("/static/%s?%.4x", name, sha256.Sum256(content)), err
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := fs.ReadFile(assets, "static/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	send(w, r, http.StatusOK, mime.TypeByExtension(path.Ext(name)), content)
}
