// Command bench measures orderd beside designs that promise less, on a MySQL and a Redis of its own.
// Run it from this folder, with mysqld and redis-server on PATH: go run .
// The report goes to standard output, and progress to standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

type options struct {
	workloads, contenders    string
	pools                    fixedPools
	rounds, stored, orders   int
	measure, warm, memoryFor time.Duration
	backlogFor               time.Duration
	orderd, baseline         string
	bufferPool, chart        string
	profiles                 string
	keep, finding, explain   bool
}

func main() {
	o := options{pools: fixedPools{}}
	seconds := flag.Float64("seconds", 3, "measured length of one run")
	flag.StringVar(&o.workloads, "workloads", defaultWorkloads, "comma-separated; there are also "+otherWorkloads)
	flag.StringVar(&o.contenders, "contenders", "", "run only these, comma-separated: orderd, unbatched, baseline, insert, fiber, textbook, once, cached")
	flag.Func("pools", "fix MySQL pool `sizes` instead of searching, such as orderd=24,insert=64,create-256/insert=128", o.pools.parse)
	flag.Func("pool", "the pool `size` of every contender that -pools does not name", o.pools.parseRest)
	flag.StringVar(&o.chart, "chart", "", "write an SVG chart to this `file`")
	flag.IntVar(&o.rounds, "rounds", 3, "runs of each contender in each workload")
	flag.DurationVar(&o.warm, "warm", 500*time.Millisecond, "load before each measurement")
	flag.IntVar(&o.orders, "orders", 200_000, "orders that the bytes workload creates")
	flag.IntVar(&o.stored, "stored", 1_000_000, "orders in the stored workload, which is compared with a tenth as many")
	flag.DurationVar(&o.memoryFor, "memory-for", 30*time.Second, "length of the memory workload's one run")
	flag.DurationVar(&o.backlogFor, "backlog-for", 20*time.Second, "length of the backlog workload's one run")
	flag.StringVar(&o.bufferPool, "buffer-pool", "4G", "MySQL's innodb_buffer_pool_size")
	flag.StringVar(&o.orderd, "orderd", "", "measure this `binary` instead of building one")
	flag.StringVar(&o.baseline, "baseline", "", "compare orderd with this other `binary` of it, in place of the peers unless -contenders names them")
	flag.BoolVar(&o.finding, "finding", false, "in place of the workloads, time searches and the export with -stored orders")
	flag.BoolVar(&o.explain, "explain", false, "print each run's processor time, peak memory and statements by kind; needs Linux")
	flag.StringVar(&o.profiles, "profiles", "", "write a CPU profile of orderd for each workload to this `folder`")
	flag.BoolVar(&o.keep, "keep", false, "keep the folder of logs and data")
	flag.Parse()
	o.measure = time.Duration(*seconds * float64(time.Second))

	log.SetFlags(log.Ltime)
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if o.rounds < 1 || o.orders < 1 || o.stored < 10 || o.measure <= 0 || o.warm < 0 || o.memoryFor < 4*memorySampleEvery {
		return errors.New("-rounds, -orders and -seconds must be positive, -stored at least 10 and -memory-for at least 1s")
	}
	if o.profiles != "" {
		if o.orderd != "" {
			return errors.New("-profiles needs a build of its own, so it cannot be used with -orderd")
		}
		if err := os.MkdirAll(o.profiles, 0o755); err != nil {
			return err
		}
	}
	chosen, err := chooseWorkloads(o)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := &rig{options: o}
	defer r.close()
	if err := r.start(ctx, chosen); err != nil {
		return err
	}
	if o.finding {
		figures, err := measureFinding(ctx, r)
		fmt.Print(figures)
		return err
	}
	pools, err := choosePools(ctx, r, chosen)
	if err != nil {
		return err
	}
	all, err := runRounds(ctx, r, chosen, pools)
	if err != nil {
		return err
	}
	fmt.Print(report(r, chosen, all))
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, []byte(drawChart(chosen, all)), 0o644)
}

// runRounds interleaves the contenders and turns their order round each time, so that a machine
// that drifts favours none.
func runRounds(ctx context.Context, r *rig, chosen []workload, pools map[cell]int) (results, error) {
	all := results{}
	for round := 1; round <= r.rounds; round++ {
		for _, w := range chosen {
			if w.once && round < r.rounds {
				continue
			}
			for _, c := range inTurn(w.contenders, round) {
				at := cell{w.name, c}
				s, err := r.newTrial(w, c, pools[at]).run(ctx, round)
				if err != nil {
					return nil, fmt.Errorf("%s, %s: %w", w.name, c, err)
				}
				log.Printf("round %d  %-12s %-9s %6.0f/s  p50 %.2f ms  p99 %.1f ms", round, w.name, c, s.rate, s.latency.p50, s.latency.p99)
				all[at] = append(all[at], s)
			}
		}
	}
	return all, nil
}

// inTurn reverses the order in every second round.
func inTurn[T any](all []T, round int) []T {
	turns := slices.Clone(all)
	if round%2 == 0 {
		slices.Reverse(turns)
	}
	return turns
}
