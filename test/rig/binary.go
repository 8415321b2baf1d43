//go:build unix

// Package rig runs the built binary, and the servers around it, as processes that a test can kill
// and freeze. Everything listens on loopback and ends with the test.
package rig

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

// scratch holds what the tests of one package share.
var scratch string

// Main is the TestMain of every package that uses the rig.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "orderd-rig"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "orderd")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/orderd")
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of orderd, which is built once unless ORDERD_TEST_BINARY names one.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("ORDERD_TEST_BINARY"); path != "" {
		return path
	}
	path, err := build()
	require.NoError(t, err)
	return path
}
