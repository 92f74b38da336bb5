package spec

import (
	"encoding/json"
	"strings"

	"github.com/zeebo/xxh3"
)

// A Fingerprint tells whether two sets of options treat rows alike. The ledger
// stores it, so it must stay the same from release to release: an option that is
// not set adds nothing to it, and no field of Options that counts may be moved.
type Fingerprint struct {
	Merge     uint64 // of the options that have the effect Merges
	Selection uint64 // of those that have the effect Selects
	Values    uint64 // of those that have that effect or Converts
}

// Fingerprint returns the options' fingerprint.
func (o Options) Fingerprint() Fingerprint {
	texts := map[Effect]string{}
	for f, value := range o.given {
		text, _ := json.Marshal(value.Interface()) // of strings and numbers, with a map's keys in order
		entry := strings.ReplaceAll(f.Flag, "-", "_") + string(text)
		if stored, isAction := storedActions[entry]; isAction {
			entry = stored
		}
		texts[f.Effect] += entry
	}
	return Fingerprint{xxh3.HashString(texts[Merges]), xxh3.HashString(texts[Selects]), xxh3.HashString(texts[Selects] + texts[Converts])}
}

// storedActions is how the ledger knows the actions. A default adds nothing.
var storedActions = map[string]string{
	`on_conflict"update"`: "", `on_conflict"skip"`: "skip_knowntrue",
	`on_missing"insert"`: "", `on_missing"skip"`: "on_missing1", `on_missing"reject"`: "on_missing2",
}
