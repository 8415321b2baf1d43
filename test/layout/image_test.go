package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

func TestTheImageIsGivenEveryFolderOfTheBinary(t *testing.T) {
	ignored, err := os.ReadFile(filepath.Join(testenv.Root(), ".dockerignore"))
	require.NoError(t, err)
	packages, err := exec.Command("go", "list", "-deps", "orderd/cmd/orderd").Output()
	require.NoError(t, err)
	for name := range strings.FieldsSeq(string(packages)) {
		if path, isOurs := strings.CutPrefix(name, "orderd/"); isOurs {
			folder, _, _ := strings.Cut(path, "/")
			require.Contains(t, strings.Fields(string(ignored)), "!"+folder)
		}
	}
}
