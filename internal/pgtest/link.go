package pgtest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A link is one connection through a Proxy.
type link struct {
	proxy    *Proxy
	asked    atomic.Bool // the client has begun a request that the server has not begun to answer
	withhold atomic.Bool // drop the server's next reply, then cut
}

func (p *Proxy) serve(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	hangUp := func() { client.Close(); server.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	l := &link{proxy: p}
	var group sync.WaitGroup
	group.Go(func() { l.relayRequests(server, bufio.NewReader(client)); hangUp() })
	group.Go(func() { l.relayReplies(client, bufio.NewReader(server)); hangUp() })
	group.Wait()
}

// relayRequests returns when the connection ends or is to be cut.
func (l *link) relayRequests(server io.Writer, client *bufio.Reader) {
	var message bytes.Buffer
	var moment Moment // of the request's COMMIT
	for typed, midway := false, false; readMessage(&message, client, typed) == nil; typed = true {
		var kind byte
		if typed {
			kind = message.Bytes()[0]
		}
		if isCommit(kind, message.Bytes()) {
			moment = l.proxy.countCommit()
		}
		admitted := int(l.proxy.admit(int64(message.Len())))
		if moment == BeforeCommit {
			admitted = 0
		}
		if moment == AfterCommit {
			l.withhold.Store(true)
		}
		if !midway && !strings.ContainsRune(copyMessages, rune(kind)) {
			l.asked.Store(true)
		}
		midway = strings.ContainsRune(beforeSync, rune(kind))
		_, err := server.Write(message.Bytes()[:admitted])
		if admitted < message.Len() || moment == DuringCommit && !midway {
			l.proxy.cuts.Add(1)
			return
		}
		if err != nil {
			return
		}
	}
}

// The kinds of a client's messages that it sends with others, and without waiting in between.
const (
	beforeSync   = "PBDECH"
	copyMessages = "dcf"
)

// relayReplies returns when the connection ends or is to be cut.
func (l *link) relayReplies(client io.Writer, server *bufio.Reader) {
	const readyForQuery = 'Z'
	out := bufio.NewWriter(client)
	defer out.Flush()
	var message bytes.Buffer
	for readMessage(&message, server, true) == nil {
		if l.withhold.Load() {
			if message.Bytes()[0] == readyForQuery {
				l.proxy.cuts.Add(1)
				return
			}
			continue
		}
		if l.asked.Swap(false) {
			l.proxy.roundTrips.Add(1)
			time.Sleep(time.Duration(l.proxy.delay.Load()))
		}
		if _, err := message.WriteTo(out); err != nil || server.Buffered() == 0 && out.Flush() != nil {
			return
		}
	}
}

// readMessage reads one message of the wire protocol. All but a client's first
// are typed: they have a byte before their length.
func readMessage(message *bytes.Buffer, from *bufio.Reader, typed bool) error {
	start := 0
	if typed {
		start = 1
	}
	header, err := from.Peek(start + 4)
	if err != nil {
		return err
	}
	message.Reset()
	_, err = io.CopyN(message, from, int64(start)+int64(binary.BigEndian.Uint32(header[start:])))
	return err
}

func isCommit(kind byte, message []byte) bool {
	const simpleQuery, parse, headerSize = 'Q', 'P', 5
	return (kind == simpleQuery || kind == parse) && bytes.HasSuffix(bytes.ToUpper(bytes.TrimRight(message[headerSize:], "; \n\x00")), []byte("COMMIT"))
}
