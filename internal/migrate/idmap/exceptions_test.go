package idmap

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pgpour/pgpour/internal/ledger"
)

func TestAnExceptionSetAnswersAsTheLedgersMapDoes(t *testing.T) {
	t.Parallel()
	const slots = 3 * blockSlots
	var set, pass Exceptions
	want := ledger.Exceptions{}
	for i, slot := range rand.New(rand.NewPCG(1, 2)).Perm(slots)[:slots/2] {
		want[int64(slot)] = [][]byte{nil, {}, {byte(i), 'x'}}[i%3]
		if pass.Add(int64(slot), want[int64(slot)]); i%1000 == 0 {
			set.TakeFrom(&pass)
		}
	}
	set.TakeFrom(&pass)
	for slot := int64(None); slot <= slots; slot++ {
		id, excepted := set.Get(slot)
		if wantID, wanted := want[slot]; excepted != wanted || !bytes.Equal(id, wantID) || (id == nil) != (wantID == nil) {
			t.Fatalf("slot %d has %#v, %v; want %#v, %v", slot, id, excepted, wantID, wanted)
		}
	}
}
