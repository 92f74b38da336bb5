package main

import "github.com/pgpour/pgpour/bench/item"

// recurring is a log of changes: each key comes about ten times, anywhere in the file.
var recurring = merging("recurring-keys", stocked, staged{input: "recurring/input.csv", key: "id", columns: item.Header, repeats: true})
