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
	found, twins := []int{}, map[uint32][]int{}
	marked := must(repeated(rows, &k))
	for i, number := range marked {
		if number != 0 {
			found, twins[number] = append(found, i), append(twins[number], i)
		}
	}
	want(t, "the rows of one key", twins[marked[7]], []int{7, rows / 2})
	want(t, "rows", found, []int{4, 5, 7, rows / 3, rows / 2, rows - 1})
}
