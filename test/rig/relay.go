//go:build unix

package rig

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// commitPacket is COM_QUERY "COMMIT" in MySQL's protocol. A client sends it in one write.
var commitPacket = []byte("\x07\x00\x00\x00\x03COMMIT")

// Relay is a TCP proxy before MySQL. It can be pointed at another server, as a router would be,
// and can lose the reply to a COMMIT.
type Relay struct {
	Addr string
	// Losing makes every COMMIT reach the server, and then cuts the connection in place of the reply.
	Losing atomic.Bool
	// Lost counts those replies.
	Lost atomic.Int64

	mu       sync.Mutex
	upstream string
	clients  map[net.Conn]bool
}

// StartRelay serves until the test ends.
func StartRelay(t testing.TB, upstream string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &Relay{Addr: listener.Addr().String(), upstream: upstream, clients: map[net.Conn]bool{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

// PointAt sends new connections to another server.
func (r *Relay) PointAt(upstream string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.upstream = upstream
}

// CloseConnections ends every connection that is open now.
func (r *Relay) CloseConnections() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for client := range r.clients {
		_ = client.Close()
	}
}

// admit registers a client, and returns the server that it is to reach.
func (r *Relay) admit(client net.Conn) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients[client] = true
	return r.upstream
}

func (r *Relay) forget(client net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, client)
}

func (r *Relay) serve(client net.Conn) {
	defer r.forget(client)
	server, err := net.Dial("tcp", r.admit(client))
	if err != nil {
		_ = client.Close()
		return
	}
	var doomed atomic.Bool
	go pump(client, server, func(request []byte) bool {
		doomed.Store(r.Losing.Load() && bytes.Equal(request, commitPacket))
		return true
	})
	pump(server, client, func([]byte) bool {
		if doomed.Load() {
			r.Lost.Add(1)
			return false
		}
		return true
	})
}

func pump(from, to net.Conn, pass func([]byte) bool) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
