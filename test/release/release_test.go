// Package release holds today's code to what each release promised: its spec, its Go names, its
// metrics and its stored data. Each folder of testdata is one release, written by scripts/record-release.
package release

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
	"orderd/test/release/changelog"
)

// eachRelease runs a check on the folder of every recorded release.
func eachRelease(t *testing.T, check func(t *testing.T, folder string)) {
	t.Helper()
	releases, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { check(t, filepath.Join("testdata", release.Name())) })
	}
}

// checkNamed fails the test for each break that the changelog does not name.
func checkNamed(t *testing.T, folder string, breaks []changelog.Break) {
	t.Helper()
	if problems := changelog.Since(t, folder).Unnamed(breaks); len(problems) > 0 {
		t.Error(strings.Join(problems[:min(len(problems), 20)], "\n"))
	}
}

// firstRelease is the one on which the guards themselves are tested, since it never changes.
const firstRelease = "testdata/27815bb"

// releasedAPI is the folder api as it was in a release.
func releasedAPI(t *testing.T, folder string) fs.FS {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join(folder, "api.zip"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = archive.Close() })
	return archive
}

func todaysAPI() fs.FS { return os.DirFS(filepath.Join(testenv.Root(), "api")) }

func readText(t *testing.T, folder fs.FS, name string) string {
	t.Helper()
	content, err := fs.ReadFile(folder, name)
	require.NoError(t, err)
	return string(content)
}

// plant is an edit that tests a guard.
type plant struct {
	name     string
	from, to string
	// reported is part of what the guard must say, or empty if it must let the edit pass.
	reported string
}

func (p plant) apply(t *testing.T, text string) string {
	t.Helper()
	require.True(t, strings.Contains(text, p.from), "there is no %q to edit", p.from)
	return strings.ReplaceAll(text, p.from, p.to)
}

func (p plant) check(t *testing.T, breaks []changelog.Break) {
	t.Helper()
	if p.reported == "" {
		require.Empty(t, breaks)
		return
	}
	require.Contains(t, strings.Join(changelog.Steps{}.Unnamed(breaks), "\n"), p.reported)
}
