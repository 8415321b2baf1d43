//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// The next fault waits for some answers too, or a slow machine would see faults and little else.
	pauseMin, pauseMax, answersMin = 600 * time.Millisecond, 5 * time.Second, 100
	// Most faults are brief, so that clients stay busy. One in so many outlasts the time-outs.
	briefMax, longMax, longOneIn = 800 * time.Millisecond, 4 * time.Second, 10
)

// storm deals the faults of one seed, and keeps a record of them.
type storm struct {
	*site
	targets map[string]*sync.Mutex

	mu       sync.Mutex
	struck   map[string]int64
	timeline []string
}

func newStorm(s *site) *storm {
	targets := map[string]*sync.Mutex{}
	for _, f := range s.deck() {
		targets[f.target] = new(sync.Mutex)
	}
	return &storm{site: s, targets: targets, struck: map[string]int64{}}
}

// strikeUntil deals faults from a shuffled deck, and lets them overlap. It deals the whole deck at
// least once unless the test has failed, and returns when all are undone.
func (s *storm) strikeUntil(seed uint64, answersBetween int64, enough func(faults int64) bool) {
	dice, deck := rand.New(rand.NewPCG(seed, 1<<32)), s.deck()
	var dealt int64
	var striking sync.WaitGroup
	defer striking.Wait()
	for round := 0; ; round++ {
		if round > 0 {
			fmt.Printf("(seed %d has had %d answers and %d faults)\n", seed, s.Tally.Definite.Load(), dealt)
		}
		dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for _, f := range deck {
			if f.name == killMySQL && round%3 != 0 {
				continue // Its recovery idles every client for seconds.
			}
			s.awaitAnswers(max(answersBetween, answersMin), pauseMin, pauseMax)
			if s.t.Failed() || round > 0 && enough(dealt) {
				return
			}
			length := rollLength(dice)
			dealt++
			striking.Go(func() { s.strike(f, length) })
		}
	}
}

func rollLength(dice *rand.Rand) time.Duration {
	longest := briefMax
	if dice.IntN(longOneIn) == 0 {
		longest = longMax
	}
	return time.Duration(float64(longest) * (0.25 + 0.75*dice.Float64()))
}

func (s *storm) strike(f fault, length time.Duration) {
	s.targets[f.target].Lock()
	defer s.targets[f.target].Unlock()
	s.note("begins: %s (%s)", f.name, f.target)
	f.strike(func() { time.Sleep(length) })
	s.note("is over: %s (%s)", f.name, f.target)
	s.count(f.name)
}

func (s *storm) count(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.struck[name]++
}

// note adds a line to the timeline, whose times can be laid beside those of the servers' logs.
func (s *storm) note(format string, values ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now().UTC().Format("15:04:05.000")
	s.timeline = append(s.timeline, fmt.Sprintf("%s, %d answered, %s", now, s.Tally.Definite.Load(), fmt.Sprintf(format, values...)))
}

// awaitAnswers waits until clients have had so many more answers, within the given bounds.
func (s *storm) awaitAnswers(answers int64, shortest, longest time.Duration) {
	enough := s.Tally.Definite.Load() + answers
	deadline := time.Now().Add(longest)
	time.Sleep(shortest)
	for s.Tally.Definite.Load() < enough && time.Now().Before(deadline) && !s.t.Failed() {
		time.Sleep(50 * time.Millisecond)
	}
}
