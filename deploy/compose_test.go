package deploy_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestComposeLimitsRedisAndLetsItEvict(t *testing.T) {
	file, err := os.ReadFile("../docker-compose.yml")
	require.NoError(t, err)
	var compose struct {
		Services struct{ Redis struct{ Command []string } }
	}
	require.NoError(t, yaml.Unmarshal(file, &compose))
	command := strings.Join(compose.Services.Redis.Command, " ")
	require.Contains(t, command, "--maxmemory ${REDIS_MEMORY:-")
	require.Contains(t, command, "--maxmemory-policy volatile-lru")
}
