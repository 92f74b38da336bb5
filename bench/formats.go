package main

// formats holds the harvest job in each format, beside pgpour's own time for plain CSV.
var formats = []workload{
	inFormat("xlsx", ".xlsx", 3),
	inFormat("parquet", ".parquet", 1.5),
	inFormat("gzip", ".csv.gz", 1.5),
	inFormat("zstd", ".csv.zst", 1.5),
	inFormat("json", ".json", 1.5),
	inFormat("french-csv", "-french.csv", 1.5),
}

func inFormat(name, suffix string, slowdown float64) workload {
	csv := workload{
		name: "plain CSV", start: harvested("harvested_formats", "formats/"), input: "formats/harvest-2.csv",
		table: "harvest", flags: harvestFlags, columns: harvestColumns,
	}
	w := csv
	w.name, w.input, w.yardstick, w.slowdown = name, "formats/harvest-2"+suffix, &csv, slowdown
	return w
}
