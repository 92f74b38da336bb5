package config

import (
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

// A Section groups some fields of a form.
type Section struct {
	Title  locale.Text
	Fields []string
	Node   flags.Node // where it is in the file
}

func readSections(list flags.Node) (sections []Section, err error) {
	for _, item := range list.Items() {
		s := Section{Node: item}
		if err := item.Each(s.set); err != nil {
			return nil, err
		}
		if s.Title == nil || len(s.Fields) == 0 {
			return nil, item.Errorf("a section needs a title and fields").Try("write it as {title: TEXT, fields: [A, B]}")
		}
		sections = append(sections, s)
	}
	return sections, nil
}

func (s *Section) set(e flags.Entry) (err error) {
	switch e.Key {
	case "title":
		s.Title, err = readText(e.Value)
	case "fields":
		s.Fields, err = e.Value.Texts()
	default:
		err = e.Unknown("title", "fields")
	}
	return err
}
