package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	"github.com/valyala/fasthttp"
)

// trial is one run of one contender: a new process, on an empty Redis.
type trial struct {
	*rig
	workload
	contender contender
	pool      int
	span      time.Duration // how long the load is measured
	database  string
	apiKey    string
	salt      uuid.UUID // makes this run's idempotency keys its own
	server    *process
	standIn   *standIn
	client    *fasthttp.HostClient
	answered  float64 // It counts the requests since the preparation, those of the warm-up too.
	// acknowledged holds, for each set of rows, the intents that were answered with success.
	acknowledged map[rows]map[int64]bool
}

func (r *rig) newTrial(w workload, c contender, pool int) *trial {
	return &trial{
		rig:          r,
		workload:     w,
		contender:    c,
		pool:         pool,
		span:         cmp.Or(w.length, r.measure),
		database:     strings.ReplaceAll(w.name, "-", "_") + "_" + string(c),
		salt:         uuid.New(),
		acknowledged: map[rows]map[int64]bool{},
	}
}

// run uses a new database, except that one with stored orders is filled in the first round
// and audited after the last.
func (t *trial) run(ctx context.Context, round int) (s sample, err error) {
	first, last := t.filled == 0 || round == 1, t.filled == 0 || round == t.rounds
	if t.standIn, err = startStandIn(); err != nil {
		return s, err
	}
	defer t.standIn.listener.Close()
	if err := t.redis.FlushAll(ctx).Err(); err != nil {
		return s, err
	}
	if err := t.startContender(ctx); err != nil {
		return s, err
	}
	defer t.server.end(syscall.SIGKILL)
	if t.filled > 0 && first {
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
	if t.profiles != "" {
		time.Sleep(time.Second) // orderd is still writing its profile.
	}
	t.client.CloseIdleConnections()
	t.server.end(syscall.SIGTERM)
	if err := t.compareRows(ctx, map[rows]int{orderRows: ordersBefore}); err != nil || !last {
		return s, err
	}
	if !t.contender.isPeer() {
		if _, err := output(command(ctx, t.settings(), t.binary(), "check")); err != nil {
			return s, err
		}
	}
	_, err = t.mysql.ExecContext(ctx, "DROP DATABASE "+t.database)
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
	settings := []string{
		"ORDERD_MYSQL=" + t.dsn(t.database),
		"ORDERD_MYSQL_POOL=" + strconv.Itoa(t.pool),
		"ORDERD_REDIS=redis://" + t.redisAddr,
		"ORDERD_SHUTDOWN_DELAY=0s",
	}
	if t.profiles != "" {
		settings = append(settings, "BENCH_PROFILE="+t.profilePath())
	}
	if t.hasGateway {
		settings = append(settings, "ORDERD_CUSTOM_GATEWAY_URL="+t.standIn.url+gatewayPath, "ORDERD_CUSTOM_GATEWAY_SECRET="+secret)
	}
	if t.hasReceiver {
		settings = append(settings, "ORDERD_WEBHOOK_URLS="+t.standIn.url+receiverPath, "ORDERD_WEBHOOK_SECRET="+secret)
	}
	return settings
}

func (t *trial) peerFlags(addr string) []string {
	flags := []string{
		"-design", string(t.contender), "-listen", addr, "-secret", secret,
		"-mysql", t.dsn(t.database), "-redis", t.redisAddr, "-pool", strconv.Itoa(t.pool),
	}
	if t.hasGateway {
		flags = append(flags, "-gateway", t.standIn.url+gatewayPath)
	}
	if t.hasReceiver {
		flags = append(flags, "-receiver", t.standIn.url+receiverPath)
	}
	return flags
}

func (t *trial) startContender(ctx context.Context) error {
	if _, err := t.mysql.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS "+t.database); err != nil {
		return err
	}
	addr, _, err := freeAddr()
	if err != nil {
		return err
	}
	t.client = &fasthttp.HostClient{Addr: addr, MaxConns: 1024, MaxIdemponentCallAttempts: 1, ReadTimeout: time.Minute}
	cmd := command(ctx, t.settings(), t.binary(), "serve", "--listen", addr)
	if t.contender.isPeer() {
		cmd = command(ctx, nil, t.peer, t.peerFlags(addr)...)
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

func (t *trial) measureLoad(ctx context.Context) (sample, error) {
	load, err := t.prepare(ctx, t)
	if err != nil {
		return sample{}, err
	}
	t.answered = 0
	measure := func() (sample, error) {
		if t.driver != nil {
			return t.driver(t, ctx, load)
		}
		return t.drive(ctx, load, t.warm, t.span)
	}
	if t.explain {
		return t.explained(ctx, measure)
	}
	return measure()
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
