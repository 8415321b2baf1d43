//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/stretchr/testify/assert"

	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

const (
	// The next fault waits for some answers too, or a slow machine would see faults and little else.
	pauseMin, pauseMax, answersMin = 600 * time.Millisecond, 3 * time.Second, 100
	// Most faults are brief, so that clients stay busy. One in so many outlasts the time-outs.
	briefMax, longMax, longOneIn = 800 * time.Millisecond, 4 * time.Second, 10
)

// fault strikes its target, calls hold, and then undoes itself. A target has one fault at a time.
type fault struct {
	name   string
	target string
	strike func(hold func())
}

func (s *site) faults() []fault {
	ctx, redis := s.t.Context(), s.redis.Admin
	all := []fault{
		{"kill MySQL", "mysql", s.kill(s.mysql.Process)},
		{"lose commit replies", "relay", func(hold func()) {
			before := s.relay.Lost.Load()
			s.relay.Losing.Store(true)
			hold()
			// Another fault may be keeping that instance from committing.
			for deadline := time.Now().Add(15 * time.Second); s.relay.Lost.Load() == before && time.Now().Before(deadline); {
				time.Sleep(50 * time.Millisecond)
			}
			s.relay.Losing.Store(false)
		}},
		{"flush Redis", "redis", func(func()) { assert.NoError(s.t, redis.FlushAll(ctx).Err()) }},
		{"kill Redis", "redis", s.kill(s.redis.Process)},
		{"freeze Redis", "redis", freeze(s.redis.Process)},
		{"restart Redis with old data", "redis", func(hold func()) {
			assert.NoError(s.t, redis.Save(ctx).Err())
			hold()
			s.kill(s.redis.Process)(func() {})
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
		all = append(all, fault{"kill an instance", i.Addr, s.kill(i.Process)}, fault{"freeze an instance", i.Addr, freeze(i.Process)})
	}
	return all
}

// strikeUntil deals faults from a shuffled deck, so that a short run meets every kind, and lets
// them overlap. It returns when all are undone, with how often each struck.
func (s *site) strikeUntil(seed uint64, answersBetween int64, over func(faults int64) bool) map[string]int {
	dice, deck := rand.New(rand.NewPCG(seed, 1<<32)), s.faults()
	targets := map[string]*sync.Mutex{}
	for _, f := range deck {
		targets[f.target] = new(sync.Mutex)
	}
	struck := map[string]int{}
	var total int64
	var striking sync.WaitGroup
	defer striking.Wait()
	for round := 0; ; round++ {
		dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for _, f := range deck {
			if f.target == "mysql" && round%3 != 0 {
				continue // its recovery idles every client for seconds
			}
			s.pause(answersBetween)
			if over(total) {
				return struck
			}
			longest := briefMax
			if dice.IntN(longOneIn) == 0 {
				longest = longMax
			}
			length := time.Duration(float64(longest) * (0.25 + 0.75*dice.Float64()))
			struck[f.name]++
			total++
			striking.Go(func() {
				targets[f.target].Lock()
				defer targets[f.target].Unlock()
				f.strike(func() { time.Sleep(length) })
			})
		}
	}
}

func (s *site) pause(answers int64) {
	enough, deadline := s.Tally.Definite.Load()+max(answers, answersMin), time.Now().Add(pauseMax)
	time.Sleep(pauseMin)
	for s.Tally.Definite.Load() < enough && time.Now().Before(deadline) {
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *site) kill(p *rig.Process) func(func()) {
	return func(hold func()) {
		assert.True(s.t, p.Running(), "FINDING: the process on %s died by itself", p.Addr)
		p.Kill()
		hold()
		assert.NoError(s.t, p.Start())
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
		for _, op := range []gatewaytest.Op{gatewaytest.OpCreate, gatewaytest.OpQuery, gatewaytest.OpClose, gatewaytest.OpRefund} {
			s.Provider.Inject(op, how, calls)
		}
	}
	return func(hold func()) {
		inject(calls)
		hold()
		inject(0)
	}
}
