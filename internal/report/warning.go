package report

// A Warning reports something that the load dealt with but that its user may
// not expect.
type Warning struct {
	Code    string `json:"code"` // stable, for scripts
	Message string `json:"message"`
	Count   int64  `json:"count"`          // how often it happened
	File    string `json:"file,omitempty"` // where it first happened
	Line    int64  `json:"line,omitempty"`
}

// maxWarningsPerCode bounds the list when an input has, say, thousands of
// unused fields.
const maxWarningsPerCode = 50

// Warnings is a list in which a repeated warning appears once.
type Warnings []Warning

// Add appends w, or adds its count to the entry with the same code and
// message. A zero count means one.
func (ws *Warnings) Add(w Warning) {
	w.Count = max(w.Count, 1)
	const overflow = "and more of the same kind"
	sameCode := 0
	for i := range *ws {
		known := &(*ws)[i]
		if known.Code != w.Code {
			continue
		}
		if known.Message == w.Message || known.Message == overflow {
			known.Count += w.Count
			return
		}
		sameCode++
	}
	if sameCode == maxWarningsPerCode {
		w.Message = overflow
	}
	*ws = append(*ws, w)
}
