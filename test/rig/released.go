//go:build unix

package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"orderd/internal/platform/testenv"
)

// Release is the commit of the release that operators upgrade from.
const Release = "27815bb"

// ErrNoRelease means that the released source is not at hand, as in a shallow clone.
var ErrNoRelease = errors.New("this checkout lacks commit " + Release +
	": run git fetch --unshallow, or name a build of it in ORDERD_TEST_RELEASED_BINARY")

// ReleasedBinary returns the path of the released orderd, which is built once from git's history
// unless ORDERD_TEST_RELEASED_BINARY names one.
func ReleasedBinary() (string, error) {
	if path := os.Getenv("ORDERD_TEST_RELEASED_BINARY"); path != "" {
		return path, nil
	}
	return buildRelease()
}

var buildRelease = sync.OnceValues(func() (string, error) {
	if git("cat-file", "-e", Release+"^{commit}").Run() != nil {
		return "", ErrNoRelease
	}
	archive := filepath.Join(scratch, Release+".tar")
	if output, err := git("archive", "--prefix="+Release+"/", "--output="+archive, Release).CombinedOutput(); err != nil {
		return "", fmt.Errorf("git archive: %w\n%s", err, output)
	}
	if output, err := exec.Command("tar", "-xf", archive, "-C", scratch).CombinedOutput(); err != nil {
		return "", fmt.Errorf("tar: %w\n%s", err, output)
	}
	return compile(filepath.Join(scratch, Release), filepath.Join(scratch, "orderd-"+Release))
})

func git(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir = testenv.Root()
	return cmd
}
