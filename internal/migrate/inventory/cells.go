package inventory

import (
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/source/temp"
)

// cachedBytes bounds the memory of one array of cells.
const cachedBytes = 4 << 20

// cells is an endless array of cells of one size, all zeros at first. It keeps some
// pages in memory, and the others in a temporary file.
type cells struct {
	size  int64 // of a cell
	shift uint  // a page has 2 to that power
	cache []page
	file  *temp.File // nil until a page is put away
	err   *error     // gets the first failure
}

type page struct {
	number int64
	data   []byte // nil if none is loaded
	dirty  bool
}

func newCells(size int64, shift uint, err *error) *cells {
	return &cells{size: size, shift: shift, err: err}
}

// at returns a cell, which is valid until the next call. It may be changed only if write is true.
func (c *cells) at(i int64, write bool) []byte {
	number := i >> c.shift
	place := int(number & (cachedBytes/32>>c.shift - 1))
	if place >= len(c.cache) {
		c.cache = append(c.cache, make([]page, place+1-len(c.cache))...)
	}
	p := &c.cache[place]
	if p.data == nil || p.number != number {
		c.load(p, number)
	}
	p.dirty = p.dirty || write
	start := (i - number<<c.shift) * c.size
	return p.data[start : start+c.size]
}

func (c *cells) load(p *page, number int64) {
	c.save(p)
	if p.data == nil {
		p.data = make([]byte, c.size<<c.shift)
	}
	p.number = number
	n := 0
	if c.file != nil {
		var err error
		if n, err = c.file.ReadAt(p.data, number*int64(len(p.data))); !errors.Is(err, io.EOF) {
			c.fail(err)
		}
	}
	clear(p.data[n:])
}

func (c *cells) save(p *page) {
	if !p.dirty {
		return
	}
	var err error
	if c.file == nil {
		c.file, err = temp.New()
	}
	if err == nil {
		_, err = c.file.WriteAt(p.data, p.number*int64(len(p.data)))
	}
	p.dirty = false
	c.fail(err)
}

func (c *cells) fail(err error) {
	if *c.err == nil {
		*c.err = err
	}
}

// rest frees the memory of all but a small array.
func (c *cells) rest() {
	if int64(len(c.cache))*c.size<<c.shift <= 64<<10 {
		return
	}
	for i := range c.cache {
		c.save(&c.cache[i])
	}
	c.cache = nil
}

func (c *cells) close() {
	if c.file != nil {
		_ = c.file.Close() // a temporary file
	}
	c.cache, c.file = nil, nil
}
