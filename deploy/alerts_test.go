package deploy_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"orderd/internal/app/apptest"
	"orderd/internal/platform/testenv"
)

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

// run ends the test unless the command succeeds, and returns all that it printed.
func run(t *testing.T, program string, args ...string) string {
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, program), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

type rule struct {
	Record string `yaml:"record"`
	Expr   string `yaml:"expr"`
}

func dashboardQueries(t *testing.T) (queries []rule) {
	var dashboard struct {
		Panels []struct{ Targets []rule }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, "grafana.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, rule{Record: "panel", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")})
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

func TestAlertsAndDashboardNameOnlySeriesThatExist(t *testing.T) {
	queries := read(t, "alerts.yml")
	for _, query := range dashboardQueries(t) {
		queries += query.Expr + "\n"
	}
	d := apptest.Start(t)
	o := d.Create()
	d.Attempt(o.OrderNo)
	d.Pay(o)
	scraped := string(d.Get("/metrics").Is(http.StatusOK).Body)

	names := regexp.MustCompile(`orderd_\w+`).FindAllString(queries, -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, regexp.MustCompile(`(?m)^`+name+`[{ ]`).MatchString(scraped), "there is no metric %s", name)
	}
	for _, selector := range regexp.MustCompile(`(queue|route)=~?"([^"]+)"`).FindAllStringSubmatch(queries, -1) {
		for value := range strings.SplitSeq(selector[2], "|") {
			assert.True(t, strings.Contains(scraped, selector[1]+`="`+value+`"`), "there is no %s %q", selector[1], value)
		}
	}
	for _, grouping := range regexp.MustCompile(`by \(([^)]+)\)`).FindAllStringSubmatch(queries, -1) {
		for label := range strings.SplitSeq(grouping[1], ", ") {
			assert.True(t, regexp.MustCompile(`[{,]`+label+`="`).MatchString(scraped), "there is no label %s", label)
		}
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, "alerts.yml"), -1) {
		assert.Contains(t, read(t, "alerts_test.yml"), alert[1])
	}
	run(t, "promtool", "test", "rules", "alerts_test.yml")
	run(t, "promtool", "check", "config", "--syntax-only", "prometheus.yml")
}

func TestPrometheusCanReadTheDashboardsQueries(t *testing.T) {
	type group struct {
		Name  string
		Rules []rule
	}
	rules, err := yaml.Marshal(map[string][]group{"groups": {{Name: "dashboard", Rules: dashboardQueries(t)}}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "rules.yml")
	require.NoError(t, os.WriteFile(file, rules, 0o600))
	run(t, "promtool", "check", "rules", "--lint=none", file)
}
