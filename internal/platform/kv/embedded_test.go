package kv_test

import (
	"io"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/kv"
	"orderd/internal/platform/testenv"
)

func TestTheEmbeddedRedisIsNotDownForBeingSlow(t *testing.T) {
	server, err := kv.StartEmbedded()
	require.NoError(t, err)
	defer server.Close()
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	direct := address.Host

	// The relay keeps the first reply for longer than any other server may take.
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer relay.Close()
	go func() {
		time.Sleep(2 * time.Second)
		for conn, err := relay.Accept(); err == nil; conn, err = relay.Accept() {
			if upstream, err := net.Dial("tcp", direct); err == nil {
				go func() { _, _ = io.Copy(upstream, conn) }()
				go func() { _, _ = io.Copy(conn, upstream) }()
			}
		}
	}()
	address.Host = relay.Addr().String()

	client := testenv.Connect(t, address.String())
	client.Check(t.Context())
	require.True(t, client.Up())
	require.Empty(t, client.Keys(t.Context(), "*").Val(), "the probe left keys behind")
}
