// Gen writes the synthetic files of the benchmark's workloads. A seed always
// gives the same bytes, so a new draw from rng must come after all the others.
//
//	go run ./bench/gen -out DIR [-seed 1] [-scale 1] [-set reference]
package main

import (
	"bufio"
	"encoding/csv"
	"flag"
	"log"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
)

var (
	out   = flag.String("out", ".", "output directory")
	seed  = flag.Int64("seed", 1, "random seed")
	scale = flag.Float64("scale", 1, "row count multiplier")
	set   = flag.String("set", "reference", "which files to write")
	rng   *rand.Rand
	zipf  *rand.Zipf
	words []string
)

var sets = map[string]func(){
	"reference": reference, "formats": formats, "items": items, "files": smallFiles, "uuid": uuidKeys, "composite": compositeKeys,
	"columns": manyColumns, "large": largeValues, "types": richTypes, "sparse": sparseJSON, "huge": fewOfMany, "uncached": uncached,
	"shop": shop, "people": people, "corners": corners, "recurring": recurringKeys, "snapshots": snapshots, "shaping": shaping,
}

func main() {
	flag.Parse()
	generate, ok := sets[*set]
	if !ok {
		log.Fatalf("no set of files is named %q", *set)
	}
	rng = rand.New(rand.NewSource(*seed))
	must(os.MkdirAll(*out, 0o755))
	vocabulary()
	generate()
}

func reference() {
	comments(scaled(500_000))
	retail(scaled(1_000_000))
	harvest(scaled(harvestRows))
}

func scaled(n int) int { return max(int(float64(n)**scale), 1) }

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func write(name string, fill func(*bufio.Writer)) {
	f, err := os.Create(filepath.Join(*out, name))
	must(err)
	w := bufio.NewWriterSize(f, 1<<20)
	fill(w)
	must(w.Flush())
	must(f.Sync()) // or the disk would still be busy when timing begins
	must(f.Close())
}

func writeCSV(name, header string, n int, row func(i int) []string) {
	write(name, func(w *bufio.Writer) {
		c := csv.NewWriter(w)
		must(c.Write(strings.Split(header, ",")))
		for i := range n {
			must(c.Write(row(i)))
		}
		c.Flush()
		must(c.Error())
	})
}
