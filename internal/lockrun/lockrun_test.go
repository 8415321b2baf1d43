//go:build unix

package lockrun_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"flag"
	"io"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/lockrun"
	"orderd/internal/platform/kv"
	"orderd/internal/platform/testenv"
	"orderd/lock"
)

const (
	redisVar = "LOCKRUN_TEST_REDIS"
	long     = 30 * time.Second // never reached by a test that passes
)

// TestMain turns the test binary into `orderd lock` when the tests run it as a child.
func TestMain(m *testing.M) {
	url := os.Getenv(redisVar)
	if url == "" {
		m.Run()
		return
	}
	var r lock.Request
	flag.DurationVar(&r.Wait, "wait", 0, "")
	flag.DurationVar(&r.Lease, "lease", 0, "")
	flag.BoolVar(&r.Shared, "shared", false, "")
	flag.Parse()
	dashes := slices.Index(flag.Args(), "--")
	r.Names = flag.Args()[:dashes]
	client, err := kv.Open(url, slog.New(slog.DiscardHandler))
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(lockrun.Command(context.Background(), lock.New(client), r, flag.Args()[dashes+1:], os.Stdin, os.Stdout, os.Stderr))
}

type fixture struct {
	t         *testing.T
	url, name string
	redis     *kv.Client
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	url := testenv.RedisURL(t)
	return &fixture{t: t, url: url, name: "test:" + rand.Text(), redis: testenv.Connect(t, url)}
}

func (f *fixture) key() string { return "lock:{" + f.name + "}" }

func (f *fixture) held() bool { return f.redis.Exists(f.t.Context(), f.key()).Val() == 1 }

// shell returns a script in a session of its own, in which "$LOCK" is the command and $NAME a lock.
func (f *fixture) shell(script string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(f.t, err)
	cmd := exec.CommandContext(f.t.Context(), "/bin/sh", "-c", script)
	cmd.Env = append(os.Environ(), redisVar+"="+f.url, "LOCK="+self, "NAME="+f.name, "GORACE=atexit_sleep_ms=0")
	cmd.Dir, cmd.SysProcAttr = f.t.TempDir(), &syscall.SysProcAttr{Setsid: true}
	return cmd
}

type process struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr strings.Builder
}

// start runs the lock command with args, which the shell splits.
func (f *fixture) start(args string) *process {
	p := &process{Cmd: f.shell(`exec "$LOCK" ` + args), t: f.t}
	output, input, err := os.Pipe()
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = output.Close() })
	defer input.Close()
	require.NoError(f.t, output.SetReadDeadline(time.Now().Add(long)))
	p.stdout, p.Stdout, p.Stderr = bufio.NewReader(output), input, &p.stderr
	p.stdin, err = p.StdinPipe()
	require.NoError(f.t, err)
	require.NoError(f.t, p.Start())
	return p
}

func (p *process) line() string {
	p.t.Helper()
	line, err := p.stdout.ReadString('\n')
	require.NoError(p.t, err)
	return strings.TrimSpace(line)
}

// finish reads the output to its end, which comes only when every descendant is gone too.
func (p *process) finish() (status int, output string) {
	p.t.Helper()
	rest, err := io.ReadAll(p.stdout)
	require.NoError(p.t, err, "a descendant lives on")
	_ = p.Wait()
	return p.ProcessState.ExitCode(), string(rest)
}

func (p *process) status() int {
	p.t.Helper()
	status, _ := p.finish()
	return status
}

func TestRunsUnderTheLock(t *testing.T) {
	f := setUp(t)
	var last int64
	for range 2 {
		p := f.start(`$NAME -- sh -c 'echo $ORDERD_LOCK_FENCE; read word; echo "$word" >&2; exit 3'`)
		fence, err := strconv.ParseInt(p.line(), 10, 64)
		require.NoError(t, err)
		assert.Greater(t, fence, last)
		last = fence
		assert.True(t, f.held())
		_, err = io.WriteString(p.stdin, "hello\n")
		require.NoError(t, err)
		assert.Equal(t, 3, p.status())
		assert.Equal(t, "hello\n", p.stderr.String())
		assert.False(t, f.held())
	}
}

func TestExitStatus(t *testing.T) {
	f := setUp(t)
	plain := filepath.Join(t.TempDir(), "plain")
	require.NoError(t, os.WriteFile(plain, nil, 0o600))
	for args, want := range map[string]int{
		`$NAME -- true`:                  0,
		`$NAME -- sh -c 'kill -KILL $$'`: 137,
		`$NAME -- no-such-command`:       127,
		`$NAME -- ./no-such-file`:        127,
		`$NAME -- ` + plain:              126,
		`$NAME --`:                       2,
		`--lease 1ms $NAME -- true`:      2,
		`$NAME -- env ORDERD_LOCK_HELD=nonsense "$LOCK" $NAME -- true`: 2,
	} {
		assert.Equal(t, want, f.start(args).status(), args)
		assert.False(t, f.held(), args)
	}
}

func TestBusyThenWaitedFor(t *testing.T) {
	f := setUp(t)
	holder := f.start(`$NAME -- sh -c 'echo ready; cat'`)
	holder.line()

	refused := f.start(`$NAME -- echo ran`)
	status, output := refused.finish()
	assert.Equal(t, 75, status)
	assert.Empty(t, output)
	assert.Equal(t, `orderd: lock "`+f.name+`": held by another`+"\n", refused.stderr.String())

	waiter := f.start(`--wait 1m $NAME -- echo ran`)
	f.awaitWaiter()
	require.NoError(t, holder.stdin.Close())
	assert.Zero(t, holder.status())
	assert.Equal(t, "ran", waiter.line())
	assert.Zero(t, waiter.status())
}

func (f *fixture) awaitWaiter() {
	require.Eventually(f.t, func() bool { return f.redis.Exists(f.t.Context(), f.key()+":queue").Val() == 1 }, long, 5*time.Millisecond)
}

func TestRedisDown(t *testing.T) {
	f := setUp(t)
	url, stop := testenv.OwnRedis(t)
	stop()
	f.url = url
	p := f.start(`$NAME -- echo ran`)
	status, output := p.finish()
	assert.Equal(t, 75, status)
	assert.Empty(t, output)
	assert.Contains(t, p.stderr.String(), lock.ErrUnavailable.Error())
}

func TestSignalEndsTheWait(t *testing.T) {
	f := setUp(t)
	require.NoError(t, f.redis.Set(t.Context(), f.key(), "another", 2*long).Err())
	p := f.start(`--wait 1h $NAME -- echo ran`)
	f.awaitWaiter()
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, 75, p.status())
	assert.Contains(t, p.stderr.String(), "gave up waiting")
	assert.Zero(t, f.redis.Exists(t.Context(), f.key()+":queue").Val())
}

func TestSignalsArePassedOn(t *testing.T) {
	f := setUp(t)
	p := f.start(`$NAME -- sh -c 'trap "echo usr1" USR1; trap "exit 7" TERM; echo ready; while :; do sleep 0.05; done'`)
	p.line()
	require.NoError(t, p.Process.Signal(syscall.SIGUSR1))
	assert.Equal(t, "usr1", p.line())
	assert.True(t, f.held())
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, 7, p.status())
	assert.False(t, f.held())
}

func TestLostLeaseStopsTheCommandAndItsChildren(t *testing.T) {
	f := setUp(t)
	p := f.start(`--lease 4s $NAME -- sh -c 'trap "echo asked; exit 0" TERM; (trap "" TERM; echo ready; sleep 60) & wait'`)
	p.line()
	require.NoError(t, f.redis.Del(t.Context(), f.key()).Err())
	status, output := p.finish()
	assert.Equal(t, 75, status)
	assert.Equal(t, "asked\n", output)
	assert.Contains(t, p.stderr.String(), lock.ErrLost.Error())
}

func TestCommandDoesNotOutliveAKilledParent(t *testing.T) {
	f := setUp(t)
	p := f.start(`$NAME -- "$LOCK" $NAME -- sh -c 'sleep 60 & sleep 1; echo ready; wait'`)
	p.line()
	require.NoError(t, p.Process.Kill())
	assert.Equal(t, -1, p.status())
}

func TestNestedCallReenters(t *testing.T) {
	f := setUp(t)
	p := f.start(`$NAME -- sh -c 'echo $ORDERD_LOCK_FENCE
		"$LOCK" $NAME-other -- "$LOCK" $NAME -- printenv ORDERD_LOCK_FENCE; echo $?; cat'`)
	assert.Equal(t, p.line(), p.line())
	assert.Equal(t, "0", p.line())
	assert.True(t, f.held(), "the inner call must not release it")
	require.NoError(t, p.stdin.Close())
	assert.Zero(t, p.status())
	assert.False(t, f.held())
}

func TestNestedCallAsksRedis(t *testing.T) {
	f := setUp(t)
	p := f.start(`--lease 1h $NAME -- sh -c 'echo ready; cat; "$LOCK" $NAME -- echo ran; echo $?'`)
	p.line()
	require.NoError(t, f.redis.Set(t.Context(), f.key(), "another", long).Err())
	require.NoError(t, p.stdin.Close())
	status, output := p.finish()
	assert.Equal(t, "75\n", output)
	assert.Equal(t, 75, status)
}
