package main

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// A link is the way to a distant server. The zero link is none.
type link struct {
	roundTrip time.Duration
	mbits     int // a second, in each direction and for all connections together; 0 is no limit
}

// open returns a host and port that reach the same server over the link, and a function
// to call once its clients have gone. As on a real link, data keeps flowing while
// earlier data is under way.
func (l link) open(host string) (string, func(), error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	up, down := &wire{link: l}, &wire{link: l}
	var group sync.WaitGroup
	group.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			group.Go(func() {
				time.Sleep(l.roundTrip) // TCP's handshake
				server, err := net.Dial("tcp", host)
				if err != nil {
					client.Close()
					return
				}
				group.Go(func() { up.relay(server, client) })
				down.relay(client, server)
			})
		}
	})
	return listener.Addr().String(), func() { listener.Close(); group.Wait() }, nil
}

// A wire is one direction of a link.
type wire struct {
	link
	mu   sync.Mutex
	free time.Time // when all that it was given has been sent
}

// send waits for the wire's turn, and returns when so many bytes will arrive.
func (w *wire) send(size int) (due time.Time) {
	w.mu.Lock()
	start := time.Now()
	if w.free.After(start) {
		start = w.free
	}
	if w.mbits > 0 {
		w.free = start.Add(time.Duration(8*size) * time.Microsecond / time.Duration(w.mbits))
		due = w.free
	} else {
		due = start
	}
	w.mu.Unlock()
	const buffered = 5 * time.Millisecond // so that a late wake leaves no gap
	time.Sleep(time.Until(start) - buffered)
	return due.Add(w.roundTrip / 2)
}

// relay passes on what it reads when that is due, and closes to when from ends.
func (w *wire) relay(to, from net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 128)
	go func() {
		defer close(underWay)
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- packet{bytes.Clone(buffer[:n]), w.send(n)}
		}
	}()
	defer to.Close()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction's read reports a broken connection
	}
}
