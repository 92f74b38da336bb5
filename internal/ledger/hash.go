package ledger

import (
	"encoding/json"

	"github.com/zeebo/xxh3"
)

// Hash sums up values that the ledger has to know again, so it must never change.
func Hash(values ...any) uint64 {
	text, _ := json.Marshal(values) // of strings and numbers, with the keys in order
	return xxh3.Hash(text)
}
