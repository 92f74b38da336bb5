//go:build integration

package portal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A calc is LibreOffice, as it is set up in one country.
type calc struct {
	t                 *testing.T
	profile           string
	separator, locale string // as its CSV filter numbers them
}

func newCalc(t *testing.T, locale string) calc {
	c := calc{t, t.TempDir(), map[string]string{"fr-FR": "59", "en-US": "44"}[locale], map[string]string{"fr-FR": "1036", "en-US": "1033"}[locale]}
	must(0, os.Mkdir(filepath.Join(c.profile, "user"), 0o700))
	must(0, os.WriteFile(filepath.Join(c.profile, "user", "registrymodifications.xcu"), []byte(`<?xml version="1.0"?>
		<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
		<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>`+locale+`</value></prop></item></oor:items>`), 0o600))
	return c
}

// resave opens files of one kind, given by name, and returns each as it is saved in each format.
// Like Excel, it takes whatever looks like a number or a date in a CSV file for one.
func (c calc) resave(files map[string]string) map[string]string {
	const utf8, windows1252 = "76", "1"
	dir, saved := c.t.TempDir(), map[string]string{}
	var paths, filter []string
	for name, content := range files {
		paths = append(paths, filepath.Join(dir, name))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		if filepath.Ext(name) == ".csv" {
			filter = []string{fmt.Sprintf("--infilter=CSV:%d,34,%s,1,,%s,false,true", content[strings.IndexAny(content, ",;")], utf8, c.locale)}
		}
	}
	asText := func(charset string) string {
		return fmt.Sprintf("csv:Text - txt - csv (StarCalc):%s,34,%s,1,,%s,false,true,true", c.separator, charset, c.locale)
	}
	for format, target := range map[string]string{"xlsx": "xlsx", "UTF-8": asText(utf8), "Windows-1252": asText(windows1252)} {
		out := c.t.TempDir()
		args := append(append([]string{"-env:UserInstallation=file://" + c.profile, "--headless"}, filter...), "--convert-to", target, "--outdir", out)
		said, err := exec.CommandContext(c.t.Context(), "soffice", append(args, paths...)...).CombinedOutput()
		results := must(os.ReadDir(out))
		if err != nil || len(results) != len(files) {
			c.t.Fatalf("soffice saved %d of %d files: %v\n%s", len(results), len(files), err, said)
		}
		for name := range files {
			result := must(filepath.Glob(filepath.Join(out, strings.TrimSuffix(name, filepath.Ext(name))+".*")))[0]
			saved[name+" as "+format] = string(must(os.ReadFile(result)))
		}
	}
	return saved
}

func TestTemplatesAndRowsToFixLoadAfterLibreOfficeHasSavedThem(t *testing.T) {
	t.Parallel()
	for locale, typed := range map[string]string{
		"fr-FR": "F42;2025-2026;LATE;2,125;3000;03/11/2025\nAdèle;2025-2026;LATE;1250,5;12;25/11/2025\nZoé;2025-2026;LATE;1,25;1;31/12/2025\n",
		"en-US": "F42,2025-2026,LATE,2.125,3000,11/3/2025\nAdèle,2025-2026,LATE,1250.5,12,11/25/2025\nZoé,2025-2026,LATE,1.25,1,12/31/2025\n",
	} {
		t.Run(locale, func(t *testing.T) {
			t.Parallel()
			s, c := startExample(t), newCalc(t, locale)
			member := s.member("amina", "north").with("Accept-Language", locale)
			books := map[string]string{"template.xlsx": filledTemplate(member, "LATE")}
			texts := map[string]map[string]string{"fr": {}, "en": {}} // by the language whose separator they have
			texts[locale[:2]]["template.csv"] = member.get("/datasets/deliveries/template.csv").body + typed

			// Nothing but the answers shows how this one is to be read.
			const ambiguous = frenchHeader + "F42;2025-2026;LATE;2,125;3,000;03/11/2025\nAdèle;2025-2026;LATE;1250,5;12;25/11/2025\nZoé;2025-2026;LATE;1,250;1;31/12/2025\n"
			for _, lang := range []string{"en", "fr"} {
				sender := member.with("Accept-Language", lang)
				for origin, file := range map[string][2]string{
					"text":  {"?decimal.area_ha=,&decimal.weight_kg=.&date_order=dmy", ambiguous},
					"typed": {"", books["template.xlsx"]},
				} {
					id := sender.await(sender.send(file[0], file[1]), submission.Failed).ID
					name, text := "fix-"+lang+"-"+origin, sender.get("/api/v1/uploads/"+id+"/rejects").body
					books[name+".xlsx"] = sender.get("/api/v1/uploads/" + id + "/rejects.xlsx").body
					texts[map[byte]string{';': "fr", ',': "en"}[text[strings.IndexAny(text, ",;")]]][name+".csv"] = text
				}
			}
			s.db.Exec(t, `INSERT INTO cooperative (code, name) VALUES ('LATE', '')`)

			for _, files := range []map[string]string{books, texts["fr"], texts["en"]} {
				for name, file := range c.resave(files) {
					u := s.user(name, name)
					id := u.send("?confirm=true", file)
					if strings.HasPrefix(name, "template") && strings.HasSuffix(name, "1252") && locale == "en-US" { // its headings have no accent
						u.answer(id, "encoding", "windows-1252")
					}
					if strings.HasPrefix(name, "template.csv") && strings.Contains(file, "03/11/25") { // the year could be first
						u.answer(id, "date_order.delivered_on", "dmy")
					}
					if !strings.HasSuffix(name, "xlsx") {
						t.Logf("%s: %q", name, file)
					}
					u.await(id, submission.Done)
					want(t, name, s.db.Rows(t, `
						SELECT right(farmer, 2), campaign, area_ha, weight_kg, delivered_on FROM delivery WHERE org = $1 ORDER BY delivered_on`, name),
						[]string{"42|2025-2026|2.13|3000|2025-11-03", "le|2025-2026|1250.50|12|2025-11-25", "oé|2025-2026|1.25|1|2025-12-31"})
					if strings.HasPrefix(name, "template.xlsx") || strings.Contains(name, "typed.xlsx") {
						want(t, name+" keeps a code's zeros", s.rowsOf(name, "farmer")[0], "0042")
					}
				}
			}
		})
	}
}
