//go:build unix

package workload

import (
	"bytes"
	"runtime"
	"slices"
	"sync"

	"orderd/api"
	"orderd/test/rig"
)

const (
	copiesMax       = 4
	replaysPerStory = 120
	replaysAtOnce   = 4
)

// reply is the definite answer to one copy of a request, and when that copy was under way.
type reply struct {
	rig.Answer
	sent, answered int64
}

type replies []reply

// success returns the first success to arrive.
func (all replies) success() (first reply, ok bool) {
	for _, r := range all {
		if r.OK() && (!ok || r.answered < first.answered) {
			first, ok = r, true
		}
	}
	return first, ok
}

func (all replies) succeeded() bool { return slices.ContainsFunc(all, reply.OK) }

func (all replies) doubtful() bool {
	return slices.ContainsFunc(all, func(r reply) bool { return r.Doubtful })
}

// receipt is a keyed request and the answer that it must get for ever.
type receipt struct {
	request rig.Request
	status  int
	body    []byte
}

// race sends copies of a request at once, each until it has a definite answer, which must be a
// success or one of the refusals. After a finding it ends the calling goroutine.
func (w *Workload) race(request rig.Request, copies int, refusals ...api.ProblemCode) replies {
	all, sent := make(replies, copies), w.now()
	send := func(i int) { all[i] = reply{w.d.Insist(w.ctx, request), sent, w.now()} }
	var twins sync.WaitGroup
	for i := 1; i < copies; i++ {
		twins.Go(func() { send(i) })
	}
	send(0)
	twins.Wait()
	for _, r := range all {
		if w.ctx.Err() == nil && !r.OK() && !slices.Contains(refusals, r.Code) {
			w.found("%s was answered %s", request, r.Answer)
		}
	}
	if w.ctx.Err() != nil {
		runtime.Goexit()
	}
	return all
}

// write sends one intent, in as many copies as the dice say.
func (s *story) write(request rig.Request, refusals ...api.ProblemCode) replies {
	s.intents.Add(1)
	return s.race(request, 1+s.roll(copiesMax), refusals...)
}

// writeOnce is write for a request with a key or a token, whose successes must all be the same.
func (s *story) writeOnce(request rig.Request, refusals ...api.ProblemCode) replies {
	all := s.write(request, refusals...)
	first, ok := all.success()
	if !ok {
		return all
	}
	for _, r := range all {
		// The cause of these refusals never goes away, so beside a success they can only be the twin's doing.
		lasting := slices.Contains([]api.ProblemCode{"version_conflict", "refund_exceeds_payment", "exceeds_order", "invalid_request"}, r.Code)
		if r.OK() && !bytes.Equal(r.Body, first.Body) || lasting {
			s.found("one key had two answers: %s was answered %s and %s", request, first.Answer, r.Answer)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receipts = append(s.receipts, receipt{request, first.Status, first.Body})
	return all
}

func (s *story) receiptsSoFar() []receipt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.receipts)
}

// replay sends old requests again, from before any number of crashes and flushes.
func (s *story) replay(answered []receipt) {
	for range min(replaysPerStory/replaysAtOnce, 2*len(answered)) {
		old := answered[s.roll(len(answered))]
		for _, again := range s.race(old.request, replaysAtOnce) {
			if again.Status != old.status || !bytes.Equal(again.Body, old.body) {
				s.found("one key had two answers: %s was answered %s and later %s", old.request, old.body, again.Answer)
			}
		}
	}
}
