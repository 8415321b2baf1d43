package library_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// steps are all that a first request does, in order. Each crash checks the list.
var steps = map[string][]string{
	"once":  {"look in Redis", "BEGIN", "INSERT idempotent_record", "INSERT bookings", "UPDATE idempotent_record", "COMMIT", "write to Redis"},
	"fiber": {"look in Redis", "BEGIN", "INSERT bookings", "COMMIT", "write to Redis"},
}

// deployment is one design of the service, on a database and a Redis of its own.
type deployment struct {
	t                *testing.T
	db               database
	design, redisURL string
	byFolder, byGit  string
}

func deploy(t *testing.T, db database, design string) deployment {
	d := deployment{t: t, db: db.shared(t), design: design}
	d.byFolder, d.byGit = builds(t)
	d.redisURL, _ = testenv.OwnRedis(t)
	return d
}

type process struct {
	*exec.Cmd
	url   string
	steps *bufio.Scanner
}

func (d deployment) start(binary string, flags ...string) process {
	flags = append(flags, "-design", d.design, "-dialect", string(d.db.dialect), "-dsn", d.db.dsn, "-redis", d.redisURL)
	p := process{Cmd: exec.CommandContext(d.t.Context(), binary, flags...)}
	p.Stderr = d.t.Output()
	stdout, err := p.StdoutPipe()
	require.NoError(d.t, err)
	require.NoError(d.t, p.Start())
	d.t.Cleanup(func() { _ = p.Wait() }) // The end of the test's context kills it.
	p.steps = bufio.NewScanner(stdout)
	require.True(d.t, p.steps.Scan(), "the service did not start")
	p.url = p.steps.Text()
	return p
}

// book uses its key as the seat too, so that a key's bookings can be counted.
func (d deployment) book(p process, key string) reply {
	return send(d.t, http.MethodPost, p.url+"/bookings", "seat="+key, "Idempotency-Key", key)
}

// bookUntilAnswered is a client that comes back after a 409 or a 503, as a busy machine may give.
func (d deployment) bookUntilAnswered(p process, key string) (r reply) {
	for range 10 {
		if r = d.book(p, key); r.header.Get("Retry-After") == "" {
			break
		}
	}
	return r
}

func (d deployment) bookings(key string) int {
	return d.db.count(d.t, "bookings WHERE seat = '"+key+"'")
}

// crash sends a request to a process that dies by SIGKILL after a step.
func (d deployment) crash(binary, step, key string) reply {
	p := d.start(binary, "-die-after", step)
	answer := d.book(p, key)
	survived := time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() })
	defer survived.Stop()
	var taken []string
	for p.steps.Scan() {
		taken = append(taken, p.steps.Text())
	}
	require.EqualError(d.t, p.Wait(), "signal: killed")

	// A step that the list lacks would show here.
	all := steps[d.design]
	require.Equal(d.t, all[:slices.Index(all, step)+1], slices.Compact(taken))
	return answer
}

// crashAfterEachStep returns the crashes after which a retry made a second booking.
func (d deployment) crashAfterEachStep(binary string, flush bool) (doubled []string) {
	all := steps[d.design]
	var keys []string
	var firsts []reply
	for i, step := range all {
		keys = append(keys, uuid.NewString())
		firsts = append(firsts, d.crash(binary, step, keys[i]))
	}
	if flush {
		require.NoError(d.t, testenv.Connect(d.t, d.redisURL).FlushAll(d.t.Context()).Err())
	}

	survivor := d.start(binary)
	for i, retry := range race(len(all), func(i int) reply { return d.bookUntilAnswered(survivor, keys[i]) }) {
		require.Equal(d.t, http.StatusCreated, retry.status, "after %s: %s", all[i], retry.body)
		require.Equal(d.t, 1, d.db.count(d.t, fmt.Sprintf("bookings WHERE seat = '%s' AND id = '%s'", keys[i], retry.body)))
		if firsts[i].status != 0 {
			require.Equal(d.t, 1, d.db.count(d.t, "bookings WHERE id = '"+firsts[i].body+"'"), "an answer came before its commit")
		}
		if d.bookings(keys[i]) > 1 {
			doubled = append(doubled, all[i])
		}
	}
	return doubled
}

// sendFiftyCopies shares them between two processes, and returns the bookings that they made.
func (d deployment) sendFiftyCopies() int {
	key := uuid.NewString()
	processes := []process{d.start(d.byFolder, "-work", "300ms"), d.start(d.byGit, "-work", "300ms")}
	answers := map[string]bool{}
	for _, r := range race(50, func(i int) reply { return d.bookUntilAnswered(processes[i%2], key) }) {
		require.Equal(d.t, http.StatusCreated, r.status, r.body)
		answers[r.body] = true
	}
	require.LessOrEqual(d.t, len(answers), d.bookings(key))
	return d.bookings(key)
}

func TestNoCrashMakesASecondBooking(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		d := deploy(t, db, "once")
		assert.Empty(t, d.crashAfterEachStep(d.byFolder, false))
		assert.Empty(t, d.crashAfterEachStep(d.byGit, true))
		assert.Equal(t, 1, d.sendFiftyCopies())
	})
}

// The manual quotes these results. They also show that the crashes can tell a safe design from another.
func TestFibersMiddlewareInTheSameCrashes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		d := deploy(t, db, "fiber")
		assert.Equal(t, []string{"COMMIT"}, d.crashAfterEachStep(d.byFolder, false))
		assert.Equal(t, []string{"COMMIT", "write to Redis"}, d.crashAfterEachStep(d.byGit, true))
		t.Log("50 copies made this many bookings:", d.sendFiftyCopies()) // It depends on their timing.
	})
}
