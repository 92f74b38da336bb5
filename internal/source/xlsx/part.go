package xlsx

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/pgpour/pgpour/internal/source/text"
)

// relations are the parts that one part refers to, by id.
type relations map[string]relation

type relation struct{ kind, part string }

func (rs relations) ofType(kind string) (part string) {
	for _, r := range rs {
		if r.kind == kind {
			part = max(part, r.part)
		}
	}
	return part
}

func (w *workbook) relations(part string) (relations, error) {
	dir, name := path.Split(part)
	found := make(relations)
	return found, w.visit(dir+"_rels/"+name+".rels", "Relationships", func(t *tags) {
		if target := t.attribute("Target"); t.opens("Relationship") {
			if !path.IsAbs(target) {
				target = path.Join(dir, target)
			}
			found[t.attribute("Id")] = relation{path.Base(t.attribute("Type")), strings.TrimPrefix(target, "/")}
		}
	})
}

// visit calls see for each tag of a small part, up to the end of its root.
func (w *workbook) visit(name, root string, see func(*tags)) error {
	if f := w.parts[strings.ToLower(name)]; f != nil && f.UncompressedSize64 > maxIndex {
		return fmt.Errorf("%s unpacks to more than the limit of 64 MiB", name)
	}
	p, err := w.open(name)
	if err != nil {
		return err
	}
	defer p.Close()
	for !p.ends(root) {
		if err := p.next(); err != nil {
			return err
		}
		see(&p.tags)
	}
	return p.finish()
}

// A part is an open XML file of the workbook.
type part struct {
	tags
	io.ReadCloser
	ctx context.Context
}

func (w *workbook) open(name string) (*part, error) {
	f := w.parts[strings.ToLower(name)]
	if f == nil {
		return nil, fmt.Errorf("it has no part %q", name)
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	p := &part{ReadCloser: r, ctx: w.ctx}
	decoded, err := text.Decode(bufio.NewReader(p), "")
	p.buf = text.NewBuffer(decoded)
	p.buf.Limit = cmp.Or(w.maxRecord, p.buf.Limit)
	return p, err
}

func (p *part) Read(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	return p.ReadCloser.Read(b)
}

// finish reads the rest of the part, which is when its checksum is checked.
func (p *part) finish() error {
	for {
		p.buf.Skip(len(p.buf.Bytes()))
		if err := p.buf.Fill(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return nil
		} else if err != nil {
			return err
		}
	}
}
