package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"path"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/json"
	"github.com/pgpour/pgpour/internal/source/text"
)

func (in *byteInput) Open(ctx context.Context, opts Options, index int) (record.Reader, error) {
	raw, err := in.openRaw(ctx, &in.position)
	if err != nil {
		return nil, err
	}
	r, err := text.Decode(bufio.NewReader(raw), opts.Encoding)
	if err != nil {
		return nil, err
	}
	buf := text.NewBuffer(r)
	h := record.Header{Input: index, File: in.name}
	var reader record.Reader
	if head := bytes.TrimSpace(buf.Peek(2)); len(head) > 0 && (head[0] == '{' || head[0] == '[') || strings.HasPrefix(path.Ext(in.name), ".json") {
		reader, err = json.NewReader(buf, h, json.Options{Records: opts.Records, Known: opts.Known})
	} else {
		d, _ := opts.dialect()
		reader, err = csv.NewReader(buf, h, csv.Options{Options: opts.table(), Dialect: d})
	}
	if err != nil {
		raw.Close()
		return nil, failure(in.name, err)
	}
	return &named{reader, in.name, raw}, nil
}

type named struct {
	record.Reader
	name string
	c    io.Closer
}

func (n *named) Next() (*record.Record, error) {
	rec, err := n.Reader.Next()
	if err != nil && err != io.EOF {
		err = failure(n.name, err)
	}
	return rec, err
}
func (n *named) Close() error { return errors.Join(n.Reader.Close(), n.c.Close()) }

// FromStructs returns an input whose records are the structs of seq.
func FromStructs[T any](seq iter.Seq2[T, error]) Input { return FromReader("structs", nil) }
