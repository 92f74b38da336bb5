package submission

import (
	"strconv"
	"testing"
)

func TestRepeatedKeysAreFoundAmongMoreThanMemoryHolds(t *testing.T) {
	const rows = 3*keysInMemory/hashSize + 10
	repeats := map[int64]int64{5: 4, rows / 2: 7, rows - 1: rows / 3} // of earlier rows
	var k keys
	defer k.discard()
	for i := range int64(rows) {
		key, repeats := repeats[i]
		if !repeats {
			key = i
		}
		k.add(strconv.AppendInt(nil, key, 10), i)
	}
	var found []int
	for i, marked := range must(repeated(rows, &k)) {
		if marked {
			found = append(found, i)
		}
	}
	want(t, "rows", found, []int{4, 5, 7, rows / 3, rows / 2, rows - 1})
}
