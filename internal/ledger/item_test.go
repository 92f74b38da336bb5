package ledger

import (
	"encoding/hex"
	"math"
	"slices"
	"testing"
)

func itemsOf(block []byte) (items []Item, err error) {
	err = decodeItems(block, func(it *Item) { items = append(items, *it) })
	return items, err
}

var someItems = []Item{
	{Key: ItemKey{Number: 7}, State: Inserted, Target: 1001, Source: 1, Stored: 2},
	{Key: ItemKey{Hash: 3, Number: -4}, State: Matched, Target: math.MinInt64, Kept: "id"},
	{Key: ItemKey{Number: 5}, State: Gone, Aside: true, Version: 6},
}

// A later release must read this block.
func TestItemsKeepTheirStoredFormat(t *testing.T) {
	t.Parallel()
	const stored = "010ed20f010000000000000002000000a30300000000000000fcffffffffffffffaef0ffffffffffffff0100000000000000" +
		"00000000000469645703ffffffffffffffffff0100000000000000000000000006000000"
	block := encodeItems(someItems)
	if got := hex.EncodeToString(block); got != stored {
		t.Errorf("block = %s", got)
	}
	if items, err := itemsOf(block); err != nil || !slices.Equal(items, someItems) {
		t.Errorf("items = %+v, %v", items, err)
	}
	if _, err := itemsOf(block[:len(block)-1]); err == nil {
		t.Error("a block that is cut short was read")
	}
}

func FuzzItems(f *testing.F) {
	f.Add(encodeItems(someItems))
	f.Fuzz(func(t *testing.T, block []byte) {
		items, _ := itemsOf(block)
		if again, err := itemsOf(encodeItems(items)); err != nil || !slices.Equal(again, items) {
			t.Errorf("%+v came back as %+v, %v", items, again, err)
		}
	})
}
