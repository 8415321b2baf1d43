package library_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// outside is a folder away from the checkout, for other people's modules.
var outside string

func TestMain(m *testing.M) {
	var err error
	if outside, err = os.MkdirTemp("", "orderd-outside-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(outside)
	m.Run()
}

// shell runs a script in a folder of outside. ORDERD_SOURCE is the checkout, as in the manual.
func shell(folder, script string) (string, error) {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = filepath.Join(outside, folder)
	cmd.Env = append(os.Environ(), "ORDERD_SOURCE="+filepath.Join(testenv.Root(), "..", ".."))
	if err := os.MkdirAll(cmd.Dir, 0o700); err != nil {
		return "", err
	}
	said, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", script, err, said)
	}
	return string(said), nil
}

// The copy has this module's versions under another name, so it cannot import anything internal.
const copyService = `cp "$ORDERD_SOURCE"/test/library/{go.mod,go.sum,bookings/*.go} .
	go mod edit -module example.com/bookings
`

var buildByFolder = sync.OnceValues(func() (string, error) {
	return shell("folder", copyService+`go mod edit -replace orderd="$ORDERD_SOURCE"
		go build -o bookings`)
})

// The checkout may be dirty or have no history, so its files are committed to a new repository, to which
// git maps the URL. A module cache of its own keeps that commit out of the real one.
var buildByGit = sync.OnceValues(func() (string, error) {
	return shell("git", copyService+`repository=$PWD/../repository
		git init --quiet --initial-branch=main "$repository"
		tar -c -C "$ORDERD_SOURCE" --exclude=.git --exclude=node_modules --exclude=dist --exclude=./orderd --exclude=./orderd-data . |
			tar -x -C "$repository"
		git -C "$repository" add .
		git -C "$repository" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message=orderd

		export GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" GOFLAGS="$(go env GOFLAGS) -modcacherw -mod=mod"
		export GOMODCACHE=$PWD/../modules GOPRIVATE=git.example.com GIT_ALLOW_PROTOCOL=https:file GIT_CONFIG_COUNT=2
		export GIT_CONFIG_KEY_0="url.file://$repository.insteadOf" GIT_CONFIG_VALUE_0=https://git.example.com/shop/orderd
		export GIT_CONFIG_KEY_1="$GIT_CONFIG_KEY_0" GIT_CONFIG_VALUE_1="$GIT_CONFIG_VALUE_0.git"
		go mod edit -replace orderd=git.example.com/shop/orderd.git@main
		go build -o bookings
		go version -m bookings | grep '=>.git.example.com/shop/orderd.git.v0.0.0-'`)
})

// builds returns the service as it is built with orderd from a folder, and from a git URL.
func builds(t *testing.T) (byFolder, byGit string) {
	_, err := buildByFolder()
	require.NoError(t, err)
	_, err = buildByGit()
	require.NoError(t, err)
	return filepath.Join(outside, "folder", "bookings"), filepath.Join(outside, "git", "bookings")
}
