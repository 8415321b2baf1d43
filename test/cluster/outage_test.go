//go:build unix

package cluster

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/test/rig"
)

// BenchmarkCreateWithoutRedis measures keyed creates once an outage has been noticed. Each case
// has servers of its own, so that none inherits another's rows.
func BenchmarkCreateWithoutRedis(b *testing.B) {
	for _, c := range []struct {
		name   string
		strike func(*rig.Process)
	}{{"up", func(*rig.Process) {}}, {"dead", (*rig.Process).Kill}, {"frozen", (*rig.Process).Freeze}} {
		b.Run(c.name, func(b *testing.B) {
			const clients, round = 64, 2000
			redis := rig.StartRedis(b)
			instance := deploy(b, 0, startMySQL(b).Addr, redis.URL()).Add(rig.Env{"ORDERD_WEBHOOK_URLS": ""})
			var keys atomic.Int64
			create := func() {
				last := keys.Load() + round
				var all sync.WaitGroup
				for range clients {
					all.Go(func() {
						for key := keys.Add(1); key <= last; key = keys.Add(1) {
							a := instance.Send(b.Context(), newOrder(fmt.Sprint(key)))
							assert.True(b, a.OK(), "%s", a)
						}
					})
				}
				all.Wait()
			}
			c.strike(redis.Process)
			create()
			for b.Loop() {
				create()
			}
			b.ReportMetric(float64(b.N*round)/b.Elapsed().Seconds(), "orders/s")
		})
	}
}
