package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/bench/item"
)

// drawsFor returns random numbers that depend only on the seed and a row's key.
func drawsFor(key int) *rand.Rand { return rand.New(rand.NewPCG(uint64(^*seed), uint64(key))) }

func word(r *rand.Rand) string { return words[r.IntN(1+r.IntN(len(words)))] }

func sentence(r *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(word(r))
		b.WriteByte(' ')
	}
	return b.String() + "."
}

func withUUID(key, revision int) []string {
	r, row := drawsFor(key), revised(key, revision)
	hex := fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64())
	row[0] = strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
	return row
}

func uuidKeys() { writeMerge(item.Header, scaled(200_000), scaled(200_000), true, withUUID) }

// uncached writes a table of about twice PostgreSQL's default shared_buffers.
func uncached() {
	writeMerge(item.Header+",note", scaled(800_000), scaled(80_000), true, func(key, revision int) []string {
		return append(withUUID(key, revision), sentence(drawsFor(key), 200))
	})
}

func compositeKeys() {
	n := scaled(150_000)
	writeMerge("tenant"+strings.TrimPrefix(item.Header, "id"), n, n, true, func(key, revision int) []string {
		row := revised(key, revision)
		row[0] = "tenant-" + words[200+drawsFor(key).IntN(500)]
		return row
	})
}

// cell returns a value for column c of a table with numbered columns.
func cell(r *rand.Rand, c int) string {
	switch c % 4 {
	case 1:
		return strconv.Itoa(r.IntN(100_000))
	case 2:
		return word(r)
	case 3:
		return money(r.IntN(1_000_000))
	}
	return fmt.Sprintf("2025-%02d-%02d", 1+r.IntN(12), 1+r.IntN(28))
}

func manyColumns() {
	const columns = 199
	writeMerge(item.Numbered(columns), scaled(25_000), scaled(25_000), false, func(key, revision int) []string {
		r, row := drawsFor(key), []string{strconv.Itoa(key + 1)}
		for c := 1; c <= columns; c++ {
			row = append(row, cell(r, c))
		}
		row[1] += strings.Repeat("1", revision)
		return row
	})
}

func largeValues() {
	writeMerge("id,body", scaled(80), scaled(80), false, func(key, revision int) []string {
		return []string{strconv.Itoa(key + 1), sentence(drawsFor(key), 1_000_000) + strings.Repeat("!", revision)}
	})
}

func richTypes() {
	states := []string{"draft", "open", "held", "closed"}
	writeMerge("id,state,tags,scores,details", scaled(120_000), scaled(120_000), false, func(key, revision int) []string {
		r := drawsFor(key)
		return []string{
			strconv.Itoa(key + 1), states[r.IntN(len(states))],
			fmt.Sprintf(`{%q,"%s %s"}`, word(r), word(r), word(r)),
			fmt.Sprintf("{%d,%d,%d}", r.IntN(100), r.IntN(100), r.IntN(100)),
			fmt.Sprintf(`{"title":%q,"views":%d,"author":{"name":%q,"verified":true},"sizes":[%d,%s]}`,
				sentence(r, 40), r.IntN(9000)+revision, word(r), r.IntN(50), money(r.IntN(5000))),
		}
	})
}

// sparseJSON writes objects that each have about a seventh of the fields, and
// their twin in CSV, where an absent field is empty.
func sparseJSON() {
	const columns = 28
	n := scaled(150_000)
	row := func(key, revision int) []string {
		r, row := drawsFor(2*key+revision), make([]string, 1+columns)
		row[0] = strconv.Itoa(key + 1)
		for c := 1; c <= columns; c++ {
			if r.IntN(7) == 0 {
				row[c] = cell(r, c)
			}
		}
		return row
	}
	incoming := func(i int) []string { return row(n/2+i, i%2) }
	writeCSV("stored.csv", item.Numbered(columns), n, func(i int) []string { return row(i, 0) })
	writeCSV("input.csv", item.Numbered(columns), n, incoming)
	write("input.jsonl", func(w *bufio.Writer) {
		for i := range n {
			for c, text := range incoming(i) {
				switch {
				case c == 0:
					fmt.Fprintf(w, `{"id":%s`, text)
				case text == "":
				case c%2 == 1:
					fmt.Fprintf(w, `,"c%d":%s`, c, text)
				default:
					fmt.Fprintf(w, `,"c%d":%q`, c, text)
				}
			}
			fmt.Fprintln(w, "}")
		}
	})
}

// fewOfMany writes 25 changed and 25 new rows for a table that the server fills itself.
func fewOfMany() {
	stored := scaled(10_000_000)
	write("size.csv", func(w *bufio.Writer) { fmt.Fprintf(w, "rows\n%d\n", stored) })
	var ids []int
	for len(ids) < 25 {
		if id := 1 + rng.Intn(stored); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for i := range 25 {
		ids = append(ids, stored+1+i)
	}
	writeCSV("input.csv", "id,quantity", len(ids), func(i int) []string {
		return []string{strconv.Itoa(ids[i]), strconv.Itoa(1000 + rng.Intn(1000))}
	})
}
