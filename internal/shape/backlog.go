package shape

import (
	"sync"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
)

// A backlog has guesses observe values side by side, while more are read. That takes
// longer than reading them. Each guess sees its own values in order.
type backlog struct {
	guesses           []*convert.Guess
	places            map[*convert.Guess]int // from one
	filling, observed page
	observing         sync.WaitGroup
}

// A page is copies of some values, by the place of their guess.
type page struct {
	sightings [][]sighting
	data      []byte
	count     int
}

type sighting struct {
	line       int64
	start, end int32
	kind       record.Kind
}

const (
	pageValues = 16 << 10
	pageBytes  = 256 << 10
)

// place returns the number by which add knows a guess.
func (b *backlog) place(guess *convert.Guess) int {
	if b.places[guess] == 0 {
		b.guesses = append(b.guesses, guess)
		b.places[guess] = len(b.guesses)
	}
	return b.places[guess] - 1
}

// add has the guess at a place observe v, at the input's current line.
func (b *backlog) add(at int, v record.Value, input *convert.Input) {
	if len(v.Data) > pageBytes {
		b.drain(input)
		b.guesses[at].Observe(v, input)
		return
	}
	p := &b.filling
	for len(p.sightings) <= at {
		p.sightings = append(p.sightings, nil)
	}
	start := len(p.data)
	p.data, p.count = append(p.data, v.Data...), p.count+1
	p.sightings[at] = append(p.sightings[at], sighting{input.Line, int32(start), int32(len(p.data)), v.Kind})
	if p.count == pageValues || len(p.data) > pageBytes {
		b.turn(input)
	}
}

// turn starts on the page that was being filled.
func (b *backlog) turn(input *convert.Input) {
	b.observing.Wait()
	b.filling, b.observed = b.observed, b.filling
	b.filling.data, b.filling.count = b.filling.data[:0], 0
	for at := range b.filling.sightings {
		b.filling.sightings[at] = b.filling.sightings[at][:0]
	}
	const few = 100 // values, which are not worth a goroutine
	data := b.observed.data
	for at, sightings := range b.observed.sightings {
		if len(sightings) == 0 {
			continue
		}
		guess, own := b.guesses[at], *input
		observe := func() {
			for _, s := range sightings {
				own.Line = s.line
				guess.Observe(record.Value{Kind: s.kind, Data: data[s.start:s.end:s.end]}, &own)
			}
		}
		if len(sightings) <= few {
			observe()
		} else {
			b.observing.Go(observe)
		}
	}
}

// drain returns once all values have been observed.
func (b *backlog) drain(input *convert.Input) {
	b.turn(input)
	b.observing.Wait()
}
