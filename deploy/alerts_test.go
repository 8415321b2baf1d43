package deploy_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
)

func TestAlertsNameOnlyMetricsThatExist(t *testing.T) {
	rules, err := os.ReadFile("alerts.yml")
	require.NoError(t, err)
	d := apptest.Start(t)
	d.Pay(d.Create())
	scraped := string(d.Get("/metrics").Is(http.StatusOK).Body)

	names := regexp.MustCompile(`orderd_\w+`).FindAllString(string(rules), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, regexp.MustCompile(`(?m)^`+name+`[{ ]`).MatchString(scraped), "there is no metric %s", name)
	}
	for _, selector := range regexp.MustCompile(`(queue|route)=~?"([^"]+)"`).FindAllStringSubmatch(string(rules), -1) {
		for value := range strings.SplitSeq(selector[2], "|") {
			assert.True(t, strings.Contains(scraped, selector[1]+`="`+value+`"`), "there is no %s %q", selector[1], value)
		}
	}
}
