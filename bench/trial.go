package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// contender is orderd, or a design that ./peer serves.
type contender string

const (
	orderd    contender = "orderd"
	unbatched contender = "unbatched" // orderd, patched to give each request a transaction of its own
	baseline  contender = "baseline"  // another build of orderd, given by -baseline
	insert    contender = "insert"
	fiber     contender = "fiber"
	textbook  contender = "textbook"
)

var titles = map[contender]string{orderd: "orderd", unbatched: "orderd without batching", baseline: "baseline build", insert: "unprotected insert", fiber: "Fiber", textbook: "textbook"}

func (c contender) isPeer() bool { return c != orderd && c != unbatched && c != baseline }

const (
	idleSpan          = 1200 * time.Millisecond
	memorySampleEvery = time.Second
)

// trial is one run of one contender: a new process, on an empty Redis.
type trial struct {
	*rig
	workload
	contender contender
	database  string
	apiKey    string
	salt      uuid.UUID // makes this run's idempotency keys its own
	server    *process
	client    *fasthttp.HostClient
	// acknowledged holds, for each set of rows, the intents that were answered with success.
	acknowledged map[rows]map[int64]bool
}

// runTrial uses a new database, except that one with stored orders is filled in the first round
// and audited after the last.
func runTrial(ctx context.Context, r *rig, w workload, c contender, round int) (s sample, err error) {
	t := &trial{
		rig: r, workload: w, contender: c, database: strings.ReplaceAll(w.name, "-", "_") + "_" + string(c),
		salt: uuid.New(), acknowledged: map[rows]map[int64]bool{},
	}
	first, last := w.filled == 0 || round == 1, w.filled == 0 || round == r.rounds
	if _, err := r.mysql.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS "+t.database); err != nil {
		return s, err
	}
	if err := r.redis.FlushAll(ctx).Err(); err != nil {
		return s, err
	}
	if err := t.startContender(ctx); err != nil {
		return s, err
	}
	defer t.server.end(syscall.SIGKILL)
	if w.filled > 0 && first {
		if err := t.fill(ctx); err != nil {
			return s, err
		}
	}
	ordersBefore, err := t.count(ctx, orderRows)
	if err != nil {
		return s, err
	}
	if s, err = t.measureLoad(ctx); err != nil {
		return s, err
	}
	t.client.CloseIdleConnections()
	t.server.end(syscall.SIGTERM)
	if err := t.compareRows(ctx, map[rows]int{orderRows: ordersBefore}); err != nil || !last {
		return s, err
	}
	if !c.isPeer() {
		if _, err := output(command(ctx, t.settings(), t.binary(), "check")); err != nil {
			return s, err
		}
	}
	_, err = r.mysql.ExecContext(ctx, "DROP DATABASE "+t.database)
	return s, err
}

// binary is the contender's build of orderd. Its commands need its own schema.
func (t *trial) binary() string {
	switch t.contender {
	case unbatched:
		return t.unbatched
	case baseline:
		return t.baseline
	default:
		return t.orderd
	}
}

func (t *trial) settings() []string {
	return append([]string{
		"ORDERD_MYSQL=" + t.dsn(t.database), "ORDERD_MYSQL_POOL=" + strconv.Itoa(t.pool), "ORDERD_REDIS=redis://" + t.redisAddr,
		"ORDERD_SHUTDOWN_DELAY=0s",
	}, t.env...)
}

func (t *trial) startContender(ctx context.Context) error {
	addr, _, err := freeAddr()
	if err != nil {
		return err
	}
	t.client = &fasthttp.HostClient{Addr: addr, MaxConns: 1024, MaxIdemponentCallAttempts: 1, ReadTimeout: time.Minute}
	cmd := command(ctx, t.settings(), t.binary(), "serve", "--listen", addr)
	if t.contender.isPeer() {
		cmd = command(ctx, nil, t.peer, "-design", string(t.contender), "-listen", addr,
			"-mysql", t.dsn(t.database), "-redis", t.redisAddr, "-pool", strconv.Itoa(t.pool))
	}
	if t.server, err = startServer(cmd, addr, filepath.Join(t.dir, t.database+".log")); err != nil || t.contender.isPeer() {
		return err
	}
	if err = t.call(fasthttp.MethodGet, "/readyz", "", fasthttp.StatusOK); err == nil { // answered once it has migrated
		t.apiKey, err = output(command(ctx, t.settings(), t.binary(), "key", "create", "--role", "write"))
	}
	if err != nil {
		t.server.end(syscall.SIGKILL)
	}
	return err
}

func (t *trial) measureLoad(ctx context.Context) (s sample, err error) {
	load, err := t.prepare(ctx, t)
	switch {
	case err != nil:
		return s, err
	case t.watchesMemory:
		return t.driveWatchingMemory(ctx, load)
	case t.countsSQL && t.contender == orderd:
		return t.driveCountingSQL(ctx, load)
	default:
		return t.drive(ctx, load, t.warm, t.measure)
	}
}

// driveCountingSQL subtracts what orderd's workers ask MySQL while no request comes.
func (t *trial) driveCountingSQL(ctx context.Context, load traffic) (s sample, err error) {
	time.Sleep(idleSpan / 4) // for the workers to finish with the preparation
	atRest, restErr := t.status(ctx, "Questions")
	time.Sleep(idleSpan)
	before, beforeErr := t.status(ctx, "Questions")
	began := time.Now()
	s, err = t.drive(ctx, load, t.warm, t.measure)
	after, afterErr := t.status(ctx, "Questions")
	s.statements, s.idleStatements = after-before, (before-atRest)*time.Since(began).Seconds()/idleSpan.Seconds()
	return s, errors.Join(err, restErr, beforeErr, afterErr)
}

func (t *trial) driveWatchingMemory(ctx context.Context, load traffic) (s sample, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s, err = t.drive(ctx, load, 0, t.memoryFor)
		return err
	})
	var resident []float64
	group.Go(func() error {
		ticks := time.Tick(memorySampleEvery)
		for range t.memoryFor / memorySampleEvery {
			<-ticks
			mib, err := t.server.residentMiB(ctx)
			if err != nil {
				return err
			}
			resident = append(resident, mib)
		}
		return nil
	})
	err = group.Wait()
	s.residentMiB = resident
	return s, err
}

func (t *trial) count(ctx context.Context, of rows) (count int, err error) {
	err = t.mysql.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+t.database+"."+string(of)).Scan(&count)
	return count, err
}

func (t *trial) compareRows(ctx context.Context, before map[rows]int) error {
	for of, intents := range t.acknowledged {
		count, err := t.count(ctx, of)
		if err != nil {
			return err
		}
		if added := count - before[of]; added != len(intents) {
			return fmt.Errorf("%d requests were acknowledged, but there are %d new rows in %s", len(intents), added, of)
		}
	}
	return nil
}
