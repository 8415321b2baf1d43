//go:build unix

package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/stretchr/testify/assert"

	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

const killMySQL, mysqlTarget = "kill MySQL", "mysql"

// fault strikes its target, calls hold, and then undoes itself. A target has one fault at a time.
type fault struct {
	name   string
	target string
	strike func(hold func())
}

func (s *site) deck() []fault {
	ctx, redis := s.t.Context(), s.redis.Admin
	all := []fault{
		{killMySQL, mysqlTarget, s.mysql.kill},
		{"switch MySQL over", mysqlTarget, func(hold func()) { assert.NoError(s.t, s.mysql.switchOver(hold)) }},
		{"lose commit replies", "relay", s.loseCommitReplies},
		{"flush Redis", "redis", func(func()) { assert.NoError(s.t, redis.FlushAll(ctx).Err()) }},
		{"kill Redis", "redis", kill(s.t, s.redis.Process)},
		{"freeze Redis", "redis", freeze(s.redis.Process)},
		{"restart Redis with old data", "redis", func(hold func()) {
			assert.NoError(s.t, redis.Save(ctx).Err())
			hold()
			kill(s.t, s.redis.Process)(func() {})
		}},
		{"cut a link to MySQL", "mysql link", s.cut(s.mysqlLink)},
		{"slow a link to MySQL", "mysql link", s.slow(s.mysqlLink)},
		{"cut a link to Redis", "redis link", s.cut(s.redisLink)},
		{"slow a link to Redis", "redis link", s.slow(s.redisLink)},
		{"provider is down", "provider", s.failCalls(gatewaytest.Outage, 1000)},
		{"provider's answers are lost", "provider", s.failCalls(gatewaytest.LostAnswer, 1000)},
		{"provider acts, then hangs", "provider", s.failCalls(gatewaytest.Stall, 2)},
		{"receiver is down", "receiver", func(hold func()) {
			s.Receiver.Down.Store(true)
			hold()
			s.Receiver.Down.Store(false)
		}},
	}
	for _, i := range s.Instances {
		all = append(all, fault{"kill an instance", i.Addr, kill(s.t, i.Process)}, fault{"freeze an instance", i.Addr, freeze(i.Process)})
	}
	return all
}

func (s *site) loseCommitReplies(hold func()) {
	relay := s.mysql.lossy
	before := relay.Lost.Load()
	relay.Losing.Store(true)
	hold()
	// Another fault may be keeping that instance from committing.
	for deadline := time.Now().Add(15 * time.Second); relay.Lost.Load() == before && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	relay.Losing.Store(false)
}

func kill(t *testing.T, p *rig.Process) func(func()) {
	return func(hold func()) {
		assert.True(t, p.Running(), "FINDING: the process on %s died by itself", p.Addr)
		p.Kill()
		hold()
		assert.NoError(t, p.Start())
	}
}

func freeze(p *rig.Process) func(func()) {
	return func(hold func()) {
		p.Freeze()
		hold()
		p.Thaw()
	}
}

func (s *site) cut(link *toxiproxy.Proxy) func(func()) {
	return func(hold func()) {
		link.Stop()
		hold()
		assert.NoError(s.t, link.Start())
	}
}

func (s *site) slow(link *toxiproxy.Proxy) func(func()) {
	const milliseconds = 80
	return func(hold func()) {
		toxic := fmt.Sprintf(`{"name": "slow", "type": "latency", "attributes": {"latency": %d, "jitter": %d}}`, milliseconds, milliseconds/2)
		_, err := link.Toxics.AddToxicJson(strings.NewReader(toxic))
		assert.NoError(s.t, err)
		hold()
		assert.NoError(s.t, link.Toxics.RemoveToxic(s.t.Context(), "slow"))
	}
}

func (s *site) failCalls(how gatewaytest.Fault, calls int) func(func()) {
	inject := func(calls int) {
		for _, op := range []gatewaytest.Op{gatewaytest.OpCreate, gatewaytest.OpQuery, gatewaytest.OpClose, gatewaytest.OpCapture, gatewaytest.OpRefund} {
			s.Provider.Inject(op, how, calls)
		}
	}
	return func(hold func()) {
		inject(calls)
		hold()
		inject(0)
	}
}
