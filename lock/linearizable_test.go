package lock

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type action int

const (
	granted action = iota
	refused
	released
)

type step struct {
	action action
	shared bool
	fence  int64
}

type lockState struct {
	readers int
	writer  bool
	// fence is the highest of all grants, and writerFence that of the last exclusive one.
	fence, writerFence int64
}

// readWriteLock is what the lock must be indistinguishable from. Where a refusal is exact,
// it is legal only while the lock is held; a queue or a split vote also refuses a free lock.
func readWriteLock(exactRefusals bool) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return lockState{} },
		Step: func(state, input, _ any) (bool, any) {
			s, in := state.(lockState), input.(step)
			free := !s.writer && (in.shared || s.readers == 0)
			switch {
			case in.action == refused:
				return !free || !exactRefusals, s
			case in.action == released && in.shared:
				s.readers--
				return s.readers >= 0, s
			case in.action == released:
				return s.writer, lockState{fence: s.fence, writerFence: s.writerFence}
			case in.shared:
				s.readers, s.fence = s.readers+1, max(s.fence, in.fence)
				return free && in.fence > s.writerFence, s
			default:
				return free && in.fence > s.fence, lockState{writer: true, fence: in.fence, writerFence: in.fence}
			}
		},
	}
}

// recordHistory lets several clients contend, each on the Locker that lockerOf gives it.
func recordHistory(t *testing.T, name string, waits []time.Duration, lockerOf func(client int) *Locker) []porcupine.Operation {
	const clients, grantsEach = 4, 12
	start := time.Now()
	now := func() int64 { return int64(time.Since(start)) }
	histories := make([][]porcupine.Operation, clients)
	var running sync.WaitGroup
	for client := range clients {
		locker, random := lockerOf(client), rand.New(rand.NewPCG(1, uint64(client)))
		note := func(call int64, s step) {
			histories[client] = append(histories[client], porcupine.Operation{ClientId: client, Input: s, Call: call, Return: now()})
		}
		running.Go(func() {
			for grants := 0; grants < grantsEach; {
				r := Request{Names: []string{name}, Shared: random.IntN(3) == 0, Wait: waits[random.IntN(len(waits))]}
				call := now()
				err := locker.Do(t.Context(), r, func(_ context.Context, g Grant) error {
					note(call, step{granted, r.Shared, g.Fence})
					time.Sleep(2 * time.Millisecond)
					call = now()
					return nil
				})
				if err == nil {
					note(call, step{action: released, shared: r.Shared})
					grants++
					continue
				}
				if !assert.ErrorIs(t, err, ErrBusy) {
					return
				}
				note(call, step{action: refused, shared: r.Shared})
				time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			}
		})
	}
	running.Wait()
	return slices.Concat(histories...)
}

func TestLinearizable(t *testing.T) {
	mixed := []time.Duration{0, 10 * time.Millisecond, long}
	for name, c := range map[string]struct {
		servers, down int
		waits         []time.Duration
	}{
		"tries":             {servers: 1, waits: []time.Duration{0}},
		"waits":             {servers: 1, waits: mixed},
		"redlock":           {servers: 3, waits: mixed},
		"redlock, one down": {servers: 3, down: 1, waits: mixed},
	} {
		t.Run(name, func(t *testing.T) {
			f := onOwnServers(t, c.servers)
			for _, stop := range f.stops[:c.down] {
				stop()
			}
			history := recordHistory(t, f.name, c.waits, func(int) *Locker { return onURLs(t, f.urls...).Locker })
			assert.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(readWriteLock(len(c.waits) == 1), history, long))
		})
	}
}

func TestModelRejectsClientsThatDoNotExcludeEachOther(t *testing.T) {
	a, b := onOwnServers(t, 1), onOwnServers(t, 1)
	apart := []*Locker{a.Locker, b.Locker}
	history := recordHistory(t, a.name, []time.Duration{long}, func(client int) *Locker { return apart[client%2] })
	require.Equal(t, porcupine.Illegal, porcupine.CheckOperationsTimeout(readWriteLock(false), history, long))
}
