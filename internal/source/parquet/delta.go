package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// rowGroups returns the file's row groups, with its INT32 deltas read as INT64.
// DuckDB writes those deltas with up to 33 bits, of which the library makes other
// numbers. Decoded at twice the width, their low halves are right from any writer.
func rowGroups(f *parquet.File, r *io.SectionReader) (_ []parquet.RowGroup, err error) {
	groups := slices.Clone(f.RowGroups())
	var wide *parquet.File
	for g, group := range f.Metadata().RowGroups {
		chunks := slices.Clone(groups[g].ColumnChunks())
		for c, column := range group.Columns {
			if !isDeltaInt32(&column.MetaData) {
				continue
			}
			if wide == nil {
				if wide, err = openWidened(f, r); err != nil {
					return nil, err
				}
			}
			chunks[c] = wide.RowGroups()[g].ColumnChunks()[c]
			groups[g] = mixedGroup{f.RowGroups()[g], chunks}
		}
	}
	return groups, nil
}

// isDeltaInt32 reports whether all of a chunk's values are INT32 deltas.
func isDeltaInt32(chunk *format.ColumnMetaData) bool {
	other := func(e format.Encoding) bool {
		return e != format.DeltaBinaryPacked && e != format.RLE && e != format.BitPacked
	}
	return chunk.Type == format.Int32 && slices.Contains(chunk.Encoding, format.DeltaBinaryPacked) && !slices.ContainsFunc(chunk.Encoding, other)
}

// openWidened opens the file again, with a footer in which each INT32 is an INT64.
func openWidened(f *parquet.File, r *io.SectionReader) (*parquet.File, error) {
	metadata := *f.Metadata()
	metadata.Schema = slices.Clone(metadata.Schema)
	for i, e := range metadata.Schema {
		if e.Type.Valid && e.Type.V == format.Int32 {
			e.Type.V = format.Int64
			metadata.Schema[i] = format.SchemaElement{Name: e.Name, Type: e.Type, RepetitionType: e.RepetitionType}
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	if err != nil {
		return nil, err
	}
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), "PAR1"...)
	return open(extended{r, bytes.NewReader(footer)}, r.Size()+int64(len(footer)))
}

// An extended file has more bytes after its own. No read has some of both.
type extended struct {
	file *io.SectionReader
	tail io.ReaderAt
}

func (e extended) ReadAt(p []byte, offset int64) (int, error) {
	if offset < e.file.Size() {
		return e.file.ReadAt(p, offset)
	}
	return e.tail.ReadAt(p, offset-e.file.Size())
}

// A mixedGroup is a row group with some of its chunks replaced.
type mixedGroup struct {
	parquet.RowGroup
	chunks []parquet.ColumnChunk
}

func (g mixedGroup) ColumnChunks() []parquet.ColumnChunk { return g.chunks }
func (g mixedGroup) Rows() parquet.Rows                  { return parquet.NewRowGroupRowReader(g) }
