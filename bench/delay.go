package main

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// delayed returns a host and port that reach the same server over a link with a
// round trip of the given length, and a function to call once its clients have
// gone. As on a real link, data keeps flowing while earlier data is under way.
func delayed(host string, roundTrip time.Duration) (string, func(), error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	var group sync.WaitGroup
	group.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			group.Go(func() {
				time.Sleep(roundTrip) // TCP's handshake
				server, err := net.Dial("tcp", host)
				if err != nil {
					client.Close()
					return
				}
				group.Go(func() { relay(server, client, roundTrip/2) })
				relay(client, server, roundTrip/2)
			})
		}
	})
	return listener.Addr().String(), func() { listener.Close(); group.Wait() }, nil
}

// relay passes on what it reads a delay later, and closes to when from ends.
func relay(to, from net.Conn, delay time.Duration) {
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
			underWay <- packet{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction's read reports a broken connection
	}
}
