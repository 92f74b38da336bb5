package poll

import (
	"context"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/api"
)

// writeWhole is writePages for --distinct, which must have seen all rows before it
// keeps one. The engine gets the pass as one input, and keeps it in a temporary file.
func (l *list) writeWhole(ctx context.Context) error {
	first, err := l.next(ctx)
	if err != nil {
		return err
	}
	pass := &wholePass{list: l, page: first, name: first.Name()}
	l.run.writing = []listPage{{first, l}}
	if err := l.run.load.Write(ctx, pass); err != nil {
		return err
	}
	return pass.end
}

// A wholePass is an input, and its reader, that fetches the pages of one pass as it comes to them.
type wholePass struct {
	source.Once
	list *list
	name string
	page *api.Page
	end  error // what ended the pass

	ctx  context.Context
	opts source.Options
	rows record.Reader // of page, or nil
}

func (p *wholePass) Name() string { return p.name }

func (p *wholePass) Open(ctx context.Context, opts source.Options, _ int) (record.Reader, error) {
	p.ctx, p.opts = ctx, opts
	return p, nil
}

func (p *wholePass) Next() (rec *record.Record, err error) {
	for p.end == nil {
		if p.rows == nil {
			if p.rows, err = p.page.Open(p.ctx, p.opts, 0); err != nil {
				return nil, err
			}
		}
		if rec, err = p.rows.Next(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return rec, err
		}
		_ = p.Close() // it was only read
		p.page, p.end = p.list.next(p.ctx)
	}
	if errors.Is(p.end, api.ErrPageLimit) {
		return nil, io.EOF
	}
	return nil, p.end
}

func (p *wholePass) Close() error {
	rows := p.rows
	if p.rows = nil; rows == nil {
		return nil
	}
	return rows.Close()
}
