// Package changelog lets a release guard accept a break whose upgrade step is in CHANGELOG.md.
package changelog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// Break is a difference from a release that its users could notice.
type Break struct {
	What string
	// Names are what one upgrade step must spell, each in backticks.
	Names []string
}

// Steps are upgrade steps, each the text of one bullet.
type Steps []string

// Since returns the steps that users of a release must take. Its heading ends with its folder's name in brackets.
func Since(t testing.TB, releaseFolder string) Steps {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(), "CHANGELOG.md"))
	require.NoError(t, err)
	steps, found := parse(string(content), filepath.Base(releaseFolder))
	require.True(t, found, "CHANGELOG.md has no heading for %s", releaseFolder)
	return steps
}

func parse(changelog, release string) (steps Steps, found bool) {
	for _, section := range strings.Split(changelog, "\n#") {
		heading, text, _ := strings.Cut(section, "\n")
		if strings.HasSuffix(heading, "("+release+")") {
			return steps, true
		}
		if strings.HasSuffix(heading, "# Upgrade steps") {
			steps = append(steps, strings.Split(text, "\n- ")...)
		}
	}
	return nil, false
}

// Unnamed describes the breaks that no step names.
func (s Steps) Unnamed(breaks []Break) (problems []string) {
	for _, b := range breaks {
		if !slices.ContainsFunc(s, b.isNamedIn) {
			problems = append(problems, b.What+"; no upgrade step in CHANGELOG.md names `"+strings.Join(b.Names, "` and `")+"`")
		}
	}
	return problems
}

func (b Break) isNamedIn(step string) bool {
	for _, name := range b.Names {
		if !strings.Contains(step, "`"+name+"`") {
			return false
		}
	}
	return len(b.Names) > 0
}
