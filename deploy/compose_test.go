package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"orderd/internal/platform/testenv"
)

// checkout copies what compose needs to a folder that has no .env.
func checkout(t *testing.T) (composeFile, script string) {
	dir := t.TempDir()
	composeFile, script = filepath.Join(dir, "docker-compose.yml"), filepath.Join(dir, "scripts", "passwords")
	require.NoError(t, os.WriteFile(composeFile, []byte(read(t, "../docker-compose.yml")), 0o600))
	require.NoError(t, os.CopyFS(filepath.Dir(script), os.DirFS("../scripts")))
	return composeFile, script
}

type service struct {
	Command     []string
	Environment map[string]string
}

func servicesOf(t *testing.T, composeFile string) map[string]service {
	var compose struct{ Services map[string]service }
	require.NoError(t, yaml.Unmarshal([]byte(run(t, "docker-compose", "-f", composeFile, "config")), &compose))
	return compose.Services
}

func TestComposeHasNoPasswordUntilOneIsMade(t *testing.T) {
	file, script := checkout(t)
	refusal, err := exec.CommandContext(t.Context(), testenv.Program(t, "docker-compose"), "-f", file, "config").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(refusal), "run scripts/passwords")

	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(file), ".env"), []byte("REDIS_PASSWORD=chosen"), 0o600))
	run(t, "sh", script)
	first := servicesOf(t, file)
	require.Regexp(t, `^orderd:[0-9a-f]{48}@`, first["orderd"].Environment["ORDERD_MYSQL"])
	require.Contains(t, first["orderd"].Environment["ORDERD_REDIS"], ":chosen@")
	require.Len(t, first["orderd"].Environment["ORDERD_API_KEY"], 48)
	run(t, "sh", script)
	require.Equal(t, first, servicesOf(t, file))
}

func TestComposesRedisEvictsAndWritesNothingToDisk(t *testing.T) {
	file, script := checkout(t)
	run(t, "sh", script)
	command := strings.Join(servicesOf(t, file)["redis"].Command, "|")
	require.Contains(t, command, "--maxmemory|512mb|--maxmemory-policy|volatile-lru")
	require.Contains(t, command, "--appendonly|no|--save||")
}
