package shape

import (
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/transform"
)

// parseExplode returns the field that --explode names, and the steps from it to the elements.
func parseExplode(text string) (field string, steps []transform.Step, err error) {
	each := transform.Step{Each: true}
	if !strings.HasPrefix(text, "$.") && !strings.HasPrefix(text, "$[") {
		return text, []transform.Step{each}, nil
	}
	refusal := report.Usagef("%s %s is not the path of an array", explodeFlag, text).
		Try("write a field's name, or a path of names and [*], such as $.order.items or $.orders[*].items")
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return "", nil, refusal
	}
	for i, segment := range parsed.Query().Segments() {
		selectors := segment.Selectors()
		name, named := selectors[0].(spec.Name)
		switch _, wildcard := selectors[0].(spec.WildcardSelector); {
		case segment.IsDescendant() || len(selectors) > 1 || !named && (!wildcard || i == 0):
			return "", nil, refusal
		case i == 0:
			field = string(name)
		default:
			steps = append(steps, transform.Step{Member: string(name), Each: wildcard})
		}
	}
	if len(steps) == 0 || steps[len(steps)-1] != each {
		steps = append(steps, each)
	}
	return field, steps, nil
}

// ExplodedField returns the name of the field that --explode reads, or "".
func ExplodedField(o Options) string {
	field, _, _ := parseExplode(o.Explode) // a mistake is Check's to report
	return field
}

func (s *Stages) explode(fields *fieldSet) (transform.Expander, *report.Error) {
	name, steps, _ := parseExplode(s.opts.Explode)
	field, fault := (&origin{field: name}).locate(fields, directive{flag: explodeFlag, value: s.opts.Explode})
	found := func() {
		if !s.found.Load() {
			s.found.Store(true)
		}
	}
	if field != none && len(steps) == 1 {
		found()
	}
	return transform.Explode(fields.header, transform.Exploded{Name: s.opts.Explode, Field: field, Steps: steps, IsNull: isNull(s.opts), Found: found}), fault
}
