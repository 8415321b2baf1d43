package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// defaultPool is orderd's own default. It serves where the size cannot matter: one client, or no SQL.
	defaultPool  = 24
	searchRounds = 2
	searchSpan   = time.Second
)

// fixedPools holds the sizes from the command line. A cell without a workload stands for all of a
// contender's, and the empty cell for every contender.
type fixedPools map[cell]int

func (f fixedPools) parse(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		name, size, _ := strings.Cut(entry, "=")
		at := cell{contender: contender(name)}
		if w, c, found := strings.Cut(name, "/"); found {
			at = cell{w, contender(c)}
			if _, err := findWorkload(options{}, w); err != nil {
				return err
			}
		}
		if err := at.contender.validate(); err != nil {
			return err
		}
		if err := f.set(at, size); err != nil {
			return err
		}
	}
	return nil
}

func (f fixedPools) parseRest(size string) error { return f.set(cell{}, size) }

func (f fixedPools) set(at cell, text string) error {
	size, err := strconv.Atoi(text)
	if err != nil || size < 1 {
		return fmt.Errorf("a pool's size must be a positive number, not %q", text)
	}
	f[at] = size
	return nil
}

// size returns the most specific size that was given for a contender in a workload, or 0.
func (f fixedPools) size(w workload, c contender) int {
	for _, at := range []cell{{w.name, c}, {w.poolOf, c}, {contender: c}, {}} {
		if size, fixed := f[at]; fixed {
			return size
		}
	}
	return 0
}

// choosePools gives each contender, in each workload, the pool that was fixed or else its fastest.
func choosePools(ctx context.Context, r *rig, chosen []workload) (map[cell]int, error) {
	pools := map[cell]int{}
	found := map[cell]int{}
	var flags []string
	for _, w := range chosen {
		for _, c := range w.contenders {
			at, searched := cell{w.name, c}, cell{w.poolOf, c}
			switch fixed := r.pools.size(w, c); {
			case fixed > 0:
				pools[at] = fixed
			case w.poolOf == "":
				pools[at] = defaultPool
			case found[searched] > 0:
				pools[at] = found[searched]
			default:
				size, err := fastestPool(ctx, r, searched)
				if err != nil {
					return nil, fmt.Errorf("find the pool of %s in %s: %w", c, w.poolOf, err)
				}
				pools[at], found[searched] = size, size
				flags = append(flags, fmt.Sprintf("%s/%s=%d", w.poolOf, c, size))
			}
		}
	}
	if len(flags) > 0 {
		log.Print("to skip this search: -pools ", strings.Join(flags, ","))
	}
	return pools, nil
}

// fastestPool makes short runs with four sizes, up to a connection for each client.
func fastestPool(ctx context.Context, r *rig, at cell) (int, error) {
	w, err := findWorkload(r.options, at.workload)
	if err != nil {
		return 0, err
	}
	sizes := []int{w.clients / 8, w.clients / 4, w.clients / 2, w.clients}
	sums := map[int]float64{}
	for round := 1; round <= searchRounds; round++ {
		for _, size := range inTurn(sizes, round) {
			t := r.newTrial(w, at.contender, size)
			t.span = searchSpan
			s, err := t.run(ctx, round)
			if err != nil {
				return 0, err
			}
			log.Printf("pool %3d  %-12s %-9s %6.0f/s", size, w.name, at.contender, s.rate)
			sums[size] += s.rate
		}
	}
	return slices.MaxFunc(sizes, func(a, b int) int { return cmp.Compare(sums[a], sums[b]) }), nil
}
