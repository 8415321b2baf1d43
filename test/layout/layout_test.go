// Package layout checks the code against docs/architecture.md.
package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

func TestImportsPointDownTheTable(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "architecture.md"))
	require.NoError(t, err)
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(manual), -1) {
		for _, name := range regexp.MustCompile(`[\w/]+`).FindAllString(cell, -1) {
			rows[name] = row
		}
	}
	rowOf := func(path string) int {
		name := strings.TrimPrefix(path, "orderd/")
		if inner, ok := strings.CutPrefix(name, "internal/"); ok {
			name, _, _ = strings.Cut(inner, "/")
		}
		assert.Contains(t, rows, name)
		return rows[name]
	}

	list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "orderd/cmd/orderd")
	output, err := list.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "orderd/") {
				assert.LessOrEqual(t, rowOf(paths[0]), rowOf(imported), "%s imports %s", paths[0], imported)
			}
		}
	}
}
