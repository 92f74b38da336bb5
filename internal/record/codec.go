package record

import "encoding/binary"

// AppendContent appends r's values and raw text to dst, in a form that only
// SetContent reads and that is never stored beyond a run.
func (r *Record) AppendContent(dst []byte) []byte {
	dst = appendSized(dst, r.Raw)
	for _, v := range r.Values {
		dst = appendSized(append(dst, byte(v.Kind)), v.Data)
	}
	return dst
}

// SetContent sets r's values and raw text from what AppendContent wrote. They
// share content's memory.
func (r *Record) SetContent(content []byte) {
	r.Raw, content = cutSized(content)
	r.Values = r.Values[:0]
	for len(content) > 0 {
		v := Value{Kind: Kind(content[0])}
		v.Data, content = cutSized(content[1:])
		r.Values = append(r.Values, v)
	}
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func cutSized(b []byte) (data, rest []byte) {
	size, n := binary.Uvarint(b)
	end := n + int(size)
	return b[n:end:end], b[end:]
}
