package lockrun_test

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func openPseudoTerminal(t *testing.T) (screen, tty *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	screen = os.NewFile(uintptr(fd), "screen")
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	tty, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = screen.Close(); _ = tty.Close() })
	require.NoError(t, screen.SetReadDeadline(time.Now().Add(long)))
	return screen, tty
}

func TestFromATerminal(t *testing.T) {
	const (
		ctrlC, ctrlZ = "\x03", "\x1a"
		prompt       = `sh -c 'echo ready; read word </dev/tty; echo got $word; read word </dev/tty'`
	)
	for name, command := range map[string]string{
		"interactive":      `"$LOCK" $NAME -- ` + prompt,
		"input redirected": `"$LOCK" $NAME -- ` + prompt + ` </dev/null`,
		"nested":           `"$LOCK" $NAME -- "$LOCK" $NAME -- ` + prompt,
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			screen, tty := openPseudoTerminal(t)
			cmd := f.shell(command + `; echo status $?; read word; echo back $word`)
			cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setctty = tty, tty, tty, true
			require.NoError(t, cmd.Start())

			lines := bufio.NewReader(screen)
			exchange := func(keys, want string) {
				t.Helper()
				_, err := io.WriteString(screen, keys)
				require.NoError(t, err)
				for seen := ""; !strings.Contains(seen, want); {
					line, err := lines.ReadString('\n')
					seen += line
					require.NoError(t, err, "wanted %q, saw %q", want, seen)
				}
			}
			exchange("", "ready")
			if name == "interactive" {
				exchange(ctrlZ, "")
			}
			exchange("one\n", "got one")
			exchange(ctrlC, "status 130")
			exchange("two\n", "back two")
			require.NoError(t, cmd.Wait())
			require.False(t, f.held())
		})
	}
}
