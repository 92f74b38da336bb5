package main

import (
	"math"
	"math/rand"
	"strings"
)

func vocabulary() {
	parts := strings.Fields("a an ar be ca co de di e el en er es i il in io is la le li lo ma me mo na ne no o on or pa pe po ra re ri ro sa se si so st ta te th ti to tr u un ve vi è ñ")
	for i := range 30_000 {
		var w string
		for range 1 + min(i/150, 1) + rng.Intn(3) {
			w += parts[rng.Intn(len(parts))]
		}
		words = append(words, w)
	}
	zipf = rand.NewZipf(rng, 1.1, 2, uint64(len(words)-1))
}

// prose has a median of 180 bytes and a tail that reaches 10 kB.
func prose() string {
	size := min(int(math.Exp(5.2+1.25*rng.NormFloat64())), 10_000)
	var b strings.Builder
	for b.Len() <= size {
		b.WriteString(words[zipf.Uint64()])
		switch r := rng.Intn(400); {
		case r < 20:
			b.WriteString(", ")
		case r < 40:
			b.WriteString(". ")
		case r < 45:
			b.WriteString(".\n\n")
		case r < 47:
			b.WriteString(`" `)
		case r < 48:
			b.WriteString(` \o/ 😀 `)
		default:
			b.WriteByte(' ')
		}
	}
	return strings.TrimSpace(b.String())
}
