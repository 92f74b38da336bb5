package inventory

import (
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/ledger"
)

func TestAnIndexAnswersAsAMapDoes(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]func(r *rand.Rand, i int64) ledger.ItemKey{
		"rising":    func(r *rand.Rand, i int64) ledger.ItemKey { return ledger.ItemKey{Number: 3*i - r.Int64N(9)} },
		"falling":   func(r *rand.Rand, i int64) ledger.ItemKey { return ledger.ItemKey{Number: 70_000 - i + r.Int64N(9)} },
		"scattered": func(r *rand.Rand, _ int64) ledger.ItemKey { return ledger.ItemKey{Number: r.Int64N(150_000)} },
		"extreme": func(r *rand.Rand, _ int64) ledger.ItemKey {
			return ledger.ItemKey{Number: math.MaxInt64 - 500 + r.Int64N(1000)}
		},
		"hashed": func(r *rand.Rand, _ int64) ledger.ItemKey {
			return ledger.ItemKey{Hash: r.Uint64N(200), Number: r.Int64N(200)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, x, model := rand.New(rand.NewPCG(1, 2)), New(), map[ledger.ItemKey]Entry{}
			defer x.Close()
			for i := range int64(60_000) {
				k := key(r, i)
				want, known := model[k]
				want.Key = k
				if got := x.See(k); got != want {
					t.Fatalf("step %d: entry = %+v, want %+v", i, got, want)
				}
				if want.Seen = true; !known || r.IntN(2) == 0 {
					want.Item = ledger.Item{
						Key: k, State: ledger.Inserted + ledger.State(r.IntN(8)), Aside: r.IntN(2) == 0, Target: r.Int64(), Source: r.Uint64(),
						Stored: r.Uint32(), Version: r.Uint32(), Kept: strings.Repeat("kept", r.IntN(20)*r.IntN(2)),
					}
					want.Seen = r.IntN(2) == 0
					x.Put(&want.Item, want.Seen)
				}
				if model[k] = want; i%20_000 == 19_999 {
					x.Rest()
				}
			}
			all, unseen := map[ledger.ItemKey]Entry{}, map[ledger.ItemKey]Entry{}
			for e := range x.All() {
				all[e.Key] = e
			}
			for e := range x.Unseen() {
				unseen[e.Key] = e
			}
			if !maps.Equal(all, model) || x.Len() != int64(len(model)) || x.Err() != nil {
				t.Errorf("%d entries of %d differ from the %d that were put; error = %v", len(all), x.Len(), len(model), x.Err())
			}
			if maps.DeleteFunc(model, func(_ ledger.ItemKey, e Entry) bool { return e.Seen }); !maps.Equal(unseen, model) {
				t.Errorf("%d unseen entries differ from the %d that should be", len(unseen), len(model))
			}
		})
	}
}

func TestAnIndexThatCannotKeepItsFileSaysSo(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	x := New()
	defer x.Close()
	for n := range int64(2 * cachedBytes / cellSize) {
		x.Put(&ledger.Item{Key: ledger.ItemKey{Number: n}, State: ledger.Inserted}, false)
	}
	if x.Err() == nil {
		t.Error("entries were lost with no error")
	}
}
