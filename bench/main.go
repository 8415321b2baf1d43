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
	rounds, pool, stored     int
	measure, warm, memoryFor time.Duration
	orderd, bufferPool       string
	baseline                 string
	keep, finding            bool
}

func main() {
	var o options
	names := flag.String("workloads", defaultWorkloads, "comma-separated; there are also stored and memory")
	seconds := flag.Float64("seconds", 4, "measured length of one run")
	chart := flag.String("chart", "", "write an SVG chart to this `file`")
	flag.IntVar(&o.rounds, "rounds", 3, "runs of each contender in each workload")
	flag.DurationVar(&o.warm, "warm", 500*time.Millisecond, "load before each measurement")
	flag.IntVar(&o.pool, "pool", 24, "MySQL pool size of every contender")
	flag.IntVar(&o.stored, "stored", storedTarget, "orders in the stored workload, which is compared with a tenth as many")
	flag.DurationVar(&o.memoryFor, "memory-for", memoryTargetSpan, "length of the memory workload's one run")
	flag.StringVar(&o.bufferPool, "buffer-pool", "4G", "MySQL's innodb_buffer_pool_size")
	flag.StringVar(&o.orderd, "orderd", "", "measure this `binary` instead of building one")
	flag.StringVar(&o.baseline, "baseline", "", "compare orderd with this other `binary` of it, in place of the peers")
	flag.BoolVar(&o.finding, "finding", false, "in place of the workloads, time searches and the export with -stored orders")
	flag.BoolVar(&o.keep, "keep", false, "keep the folder of logs and data")
	flag.Parse()
	o.measure = time.Duration(*seconds * float64(time.Second))

	log.SetFlags(log.Ltime)
	if err := run(o, *names, *chart); err != nil {
		log.Fatal(err)
	}
}

func run(o options, names, chart string) error {
	if o.rounds < 1 || o.pool < 1 || o.stored < 10 || o.measure <= 0 || o.warm < 0 || o.memoryFor < 4*memorySampleEvery {
		return errors.New("-rounds, -pool and -seconds must be positive, -stored at least 10 and -memory-for at least 4s")
	}
	chosen, err := chooseWorkloads(names, o)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := &rig{options: o}
	defer r.close()
	if err := r.start(ctx); err != nil {
		return err
	}
	if o.finding {
		figures, err := measureFinding(ctx, r)
		fmt.Print(figures)
		return err
	}
	all, err := runRounds(ctx, r, chosen)
	if err != nil {
		return err
	}
	fmt.Print(report(r, chosen, all))
	if chart == "" {
		return nil
	}
	return os.WriteFile(chart, []byte(drawChart(chosen, all)), 0o644)
}

// runRounds interleaves the contenders and turns their order round each time, so that a machine
// that drifts favours none.
func runRounds(ctx context.Context, r *rig, chosen []workload) (results, error) {
	all := results{}
	for round := 1; round <= r.rounds; round++ {
		for _, w := range chosen {
			if w.watchesMemory && round < r.rounds {
				continue
			}
			turns := slices.Clone(w.contenders)
			if round%2 == 0 {
				slices.Reverse(turns)
			}
			for _, c := range turns {
				s, err := runTrial(ctx, r, w, c, round)
				if err != nil {
					return nil, fmt.Errorf("%s, %s: %w", w.name, c, err)
				}
				log.Printf("round %d  %-12s %-8s %6.0f/s  p50 %.1f ms  p99 %.1f ms", round, w.name, c, s.rate, s.p50, s.p99)
				all[cell{w.name, c}] = append(all[cell{w.name, c}], s)
			}
		}
	}
	return all, nil
}
