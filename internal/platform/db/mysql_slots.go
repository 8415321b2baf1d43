package db

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// When a statement's time runs out, the driver closes its connection, and the pool opens another. But
// MySQL keeps the first until the statement ends, so behind a long lock the connections would pile up.
// Here a connection keeps its slot until the server has hung up too.

// hangUpWait outlasts a statement's longest wait for a lock. A server that is silent for longer may be gone.
const hangUpWait = 7 * time.Second

// slots has one entry for each connection of a pool that the server may still have.
type slots chan struct{}

// socket is a TCP or Unix connection. The driver uses syscall.Conn to notice one that has died while idle.
type socket interface {
	net.Conn
	syscall.Conn
	CloseWrite() error
}

func (s slots) dial(ctx context.Context, network, address string) (net.Conn, error) {
	select {
	case s <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		<-s
		return nil, err
	}
	return &slotConn{socket: conn.(socket), slots: s}, nil
}

type slotConn struct {
	socket
	slots   slots
	closed  atomic.Bool
	reading sync.Mutex
}

func (c *slotConn) Read(buffer []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.closed.Load() {
		return 0, net.ErrClosed
	}
	return c.socket.Read(buffer)
}

// Close returns at once, and ends any Read or Write that is waiting.
func (c *slotConn) Close() error {
	if c.closed.CompareAndSwap(false, true) {
		_ = c.CloseWrite() // These fail only on a connection that has ended already.
		_ = c.SetReadDeadline(time.Now())
		go c.awaitHangUp()
	}
	return nil
}

func (c *slotConn) awaitHangUp() {
	// The deadline may be lifted only when the Read that it interrupts has returned.
	c.reading.Lock()
	_ = c.SetReadDeadline(time.Now().Add(hangUpWait))
	c.reading.Unlock()

	_, _ = io.Copy(io.Discard, c.socket)
	_ = c.socket.Close()
	<-c.slots
}
