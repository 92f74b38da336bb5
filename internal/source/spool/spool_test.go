package spool

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgpour/pgpour/internal/record"
)

func TestRecordsOfAnySizeAreReadAgainInAnyOrder(t *testing.T) {
	t.Parallel()
	var file File
	defer file.Close()
	random, header := rand.New(rand.NewPCG(1, 1)), new(record.Header)
	var offsets []Offset
	var values [][]byte
	for i := range 20_000 {
		size := 1 + random.IntN(200)
		if i%100 == 0 {
			size += 2 * windowSize
		}
		offsets, values = append(offsets, file.Offset()), append(values, bytes.Repeat([]byte{byte(i)}, size))
		if err := file.Add(&record.Record{Header: header, Values: []record.Value{{Kind: record.Cell, Data: values[i]}}}); err != nil {
			t.Fatal(err)
		}
	}
	shuffled := random.Perm(len(values))
	for _, i := range slices.Concat(slices.Sorted(slices.Values(shuffled)), shuffled) {
		rec, err := file.At(offsets[i])
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(rec.Values[0].Data, values[i]) {
			t.Fatalf("record %d came back changed", i)
		}
	}
}
