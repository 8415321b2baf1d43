package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// What -explain adds to a run: where its time went.

const (
	kindsShown = 30
	// Linux counts a process's time in ticks of this length.
	clockTick = 10 * time.Millisecond
)

// profiler joins orderd's main package by an overlay, so that the product needs no switch for it.
const profiler = `package main

import (
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

func init() {
	toggle := make(chan os.Signal, 1)
	signal.Notify(toggle, syscall.SIGUSR1)
	go func() {
		<-toggle
		file, err := os.Create(os.Getenv("BENCH_PROFILE"))
		if err != nil {
			panic(err)
		}
		pprof.StartCPUProfile(file)
		<-toggle
		pprof.StopCPUProfile()
		file.Close()
	}()
}
`

func (t *trial) profilePath() string { return filepath.Join(t.profiles, t.name+".pprof") }

// toggleProfile starts or ends the profile, if this contender takes one.
func (t *trial) toggleProfile() error {
	if t.profiles == "" || t.contender != orderd {
		return nil
	}
	return t.server.cmd.Process.Signal(syscall.SIGUSR1)
}

// explained runs a measurement, and prints its processor time and its statements by kind.
func (t *trial) explained(ctx context.Context, measure func() (sample, error)) (sample, error) {
	if _, err := t.mysql.ExecContext(ctx, "TRUNCATE performance_schema.events_statements_summary_by_digest"); err != nil {
		return sample{}, err
	}
	before, err := t.processorTimes()
	if err != nil {
		return sample{}, err
	}
	s, err := measure()
	if err != nil {
		return s, err
	}
	after, err := t.processorTimes()
	if err != nil {
		return s, err
	}
	peak, err := t.server.peakMiB()
	if err != nil {
		return s, err
	}
	kinds, err := t.statementsByKind(ctx)
	if err != nil {
		return s, err
	}
	each := func(i int) float64 { return float64((after[i] - before[i]).Microseconds()) / t.answered }
	fmt.Printf("%s, %s. Processor time for each: %.0f µs in the contender, %.0f in MySQL, %.0f in Redis, %.0f in the load. Peak memory: %.0f MiB.\n%s\n",
		t.heading(), titles[t.contender], each(0), each(1), each(2), each(3), peak, kinds)
	return s, nil
}

// processorTimes are those of the contender, MySQL, Redis and the benchmark itself.
func (t *trial) processorTimes() (times []time.Duration, err error) {
	for _, pid := range []int{t.server.cmd.Process.Pid, t.servers[0].cmd.Process.Pid, t.servers[1].cmd.Process.Pid, os.Getpid()} {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			return nil, err
		}
		// The name may hold spaces. After it, user and system time are the 12th and 13th fields.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		var user, system time.Duration
		if _, err := fmt.Sscan(fields[11]+" "+fields[12], &user, &system); err != nil {
			return nil, err
		}
		times = append(times, (user+system)*clockTick)
	}
	return times, nil
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func (p *process) peakMiB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	line := peakLine.FindSubmatch(status)
	if line == nil {
		return 0, fmt.Errorf("%s has no peak memory in /proc", p.cmd.Path)
	}
	kib, err := strconv.ParseFloat(string(line[1]), 64)
	return kib / 1024, err
}

// statementsByKind lists the kinds that took longest, with their waits for locks and for the disk.
func (t *trial) statementsByKind(ctx context.Context) (*table, error) {
	found, err := t.mysql.QueryContext(ctx, `SELECT LEFT(REPLACE(digest_text, '`+"`"+`', ''), 110) AS kind,
		SUM(count_star), SUM(sum_timer_wait) / 1e6, SUM(sum_rows_examined)
		FROM performance_schema.events_statements_summary_by_digest
		WHERE schema_name = ? GROUP BY kind ORDER BY 3 DESC LIMIT ?`, t.database, kindsShown)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	kinds := &table{headings: []string{"Statement", "Times for each", "µs for each", "Rows examined for each"}, wordColumns: 1}
	for found.Next() {
		var kind string
		var times, micros, examined float64
		if err := found.Scan(&kind, &times, &micros, &examined); err != nil {
			return nil, err
		}
		kinds.add(kind, decimals(3, times/t.answered), thousands(micros/t.answered), decimals(1, examined/t.answered))
	}
	return kinds, found.Err()
}
