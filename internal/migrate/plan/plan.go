// Package plan holds what a migration is told to do, and reads it from YAML.
package plan

import (
	"slices"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// A Plan says which queries fill which tables.
type Plan struct {
	File    string
	Streams []*Stream
}

// A Stream is one SELECT that fills one table.
type Stream struct {
	Name   string
	Line   int64 // in the plan's file
	Select string
	// ID is the field whose values are replaced by fresh ids of the target.
	ID string
	// Match names the columns by which a row is found to exist already.
	Match []string
	Refs  []Ref
	// Changed is a field that moves whenever its row changes.
	Changed string
	// Load has the table, and how rows are shaped for it.
	Load spec.Options
}

// A Ref is a field that holds the ids of other streams' rows.
type Ref struct {
	Field string
	// By is the field whose value chooses among To. Without it, To has one
	// stream, under "".
	By string
	To map[string]string
}

// Read reads a plan's YAML file. Its top-level keys may set the flags of
// groups, where the command line has not.
func Read(path string, groups ...flags.Group) (*Plan, error) {
	top, err := flags.ReadYAML(path)
	if err != nil {
		return nil, err
	}
	plan := &Plan{File: path}
	err = top.Each(func(e flags.Entry) error {
		if e.Key == "streams" {
			return e.Value.Each(plan.readStream)
		}
		if slices.ContainsFunc(groups, func(g flags.Group) bool { return g.Changed(e.FlagName()) }) {
			return nil
		}
		return e.Apply(groups, "streams")
	})
	if err == nil && len(plan.Streams) == 0 {
		err = report.Usagef("the plan has no streams").At(path, 0).Try("pgpour migrate plan URL drafts one")
	}
	return plan, err
}

func (p *Plan) readStream(named flags.Entry) error {
	s := &Stream{Name: named.Key, Line: named.Line}
	p.Streams = append(p.Streams, s)
	groups := flags.Of(spec.Stream, &s.Load)
	return named.Value.Each(func(e flags.Entry) (err error) {
		switch e.Key {
		case "select":
			s.Select, err = e.Value.Text()
		case "id":
			s.ID, err = e.Value.Text()
		case "match":
			s.Match, err = e.Value.Texts()
		case "changed":
			s.Changed, err = e.Value.Text()
		case "refs":
			err = e.Value.Each(s.readRef)
		default:
			err = e.Apply(groups, "select", "id", "match", "refs", "changed")
		}
		return err
	})
}

func (s *Stream) readRef(field flags.Entry) (err error) {
	ref := Ref{Field: field.Key, To: map[string]string{}}
	defer func() { s.Refs = append(s.Refs, ref) }()
	if !field.Value.IsMapping() {
		ref.To[""], err = field.Value.Text()
		return err
	}
	err = field.Value.Each(func(e flags.Entry) (err error) {
		switch e.Key {
		case "by":
			ref.By, err = e.Value.Text()
		case "to":
			err = e.Value.Each(func(choice flags.Entry) (err error) {
				ref.To[choice.Key], err = choice.Value.Text()
				return err
			})
		default:
			err = e.Unknown("by", "to")
		}
		return err
	})
	if err == nil && (ref.By == "" || len(ref.To) == 0) {
		return field.Value.Errorf("a reference is a stream's name, or has both by and to").
			Try("write %s: {by: TYPE_FIELD, to: {VALUE: STREAM}}", ref.Field)
	}
	return err
}
