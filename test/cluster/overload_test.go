//go:build unix

package cluster

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/test/rig"
)

func TestOverloadIsShed(t *testing.T) {
	const capacity, triesEach = 32, 60
	mysql := startMySQL(t)
	d := deploy(t, 0, mysql.Addr, rig.StartRedis(t).URL())
	instance := d.Add(rig.Env{"ORDERD_MAX_IN_FLIGHT": strconv.Itoa(capacity)})

	var created, shed atomic.Int64
	flood := func(name string) {
		var clients sync.WaitGroup
		for client := range 10 * capacity {
			clients.Go(func() {
				for n := range triesEach {
					a := instance.Send(t.Context(), newOrder(fmt.Sprint(name, client, "-", n)))
					if a.OK() {
						created.Add(1)
					} else if assert.Equal(t, http.StatusServiceUnavailable, a.Status, "%s", a) && assert.NotEmpty(t, a.Header.Get("Retry-After")) {
						shed.Add(1)
					}
				}
			})
		}
		clients.Wait()
	}
	flood("first ")
	before := instance.Gauge(t, "process_resident_memory_bytes")
	flood("second ")
	after := instance.Gauge(t, "process_resident_memory_bytes")
	require.Positive(t, shed.Load())
	require.Positive(t, created.Load())
	require.Less(t, after, 2*before, "memory grows with the load")

	require.Len(t, rig.List[api.Order](t, d, "/api/orders"), int(created.Load()), "a request that is shed does nothing")
	require.Equal(t, http.StatusCreated, instance.Send(t.Context(), newOrder("afterwards")).Status)
	t.Logf("%d created, %d shed; %.0f MiB after one flood, %.0f MiB after two", created.Load(), shed.Load(), before/(1<<20), after/(1<<20))

	// Refusals do not queue behind the work: they come while the database is frozen.
	mysql.Freeze()
	answers := make(chan rig.Answer, 2*capacity)
	for n := range cap(answers) {
		go func() { answers <- instance.Send(t.Context(), newOrder(fmt.Sprint("frozen ", n))) }()
	}
	for range capacity {
		require.Contains(t, (<-answers).String(), "overloaded")
	}
	mysql.Thaw()
	for range capacity {
		<-answers
	}
	d.Check()
}

func TestSlowAndOversizedRequestsAreCutOff(t *testing.T) {
	d := rig.Deploy(t, nil)
	instance := d.Add(nil)
	const head = "POST /api/orders HTTP/1.1\r\nHost: orderd\r\nIdempotency-Key: k\r\nAuthorization: Bearer " + rig.AdminKey + "\r\n"
	var all sync.WaitGroup
	for name, c := range map[string]struct {
		sent   string
		status int // 0 if the connection just ends
	}{
		"headers that never end": {head, 0},
		"a body that never ends": {head + "Content-Length: 100\r\n\r\n{", http.StatusBadRequest},
		"headers over 32 KiB":    {head + "X-Padding: " + strings.Repeat("x", 40<<10) + "\r\n\r\n", http.StatusRequestHeaderFieldsTooLarge},
		"a body over 1 MiB":      {head + "Content-Length: 1048577\r\n\r\n" + strings.Repeat(" ", 1<<20+1), http.StatusRequestEntityTooLarge},
	} {
		conn, err := net.Dial("tcp", instance.Addr)
		require.NoError(t, err)
		require.NoError(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		all.Go(func() {
			defer conn.Close()
			began := time.Now()
			_, _ = io.WriteString(conn, c.sent) // the server may stop reading
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			t.Logf("%s: ended after %.0f s", name, time.Since(began).Seconds())
			if c.status == 0 {
				assert.ErrorIs(t, err, io.ErrUnexpectedEOF, name)
			}
			if err == nil {
				defer response.Body.Close()
				assert.Equal(t, c.status, response.StatusCode, name)
			} else {
				assert.Zero(t, c.status, "%s: %v", name, err)
			}
		})
	}
	all.Wait()
	require.Empty(t, rig.List[api.Order](t, d, "/api/orders"))
	require.Equal(t, http.StatusCreated, instance.Send(t.Context(), newOrder("k")).Status, "the key is not spent")
}
