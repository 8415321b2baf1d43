//go:build unix

package crash

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/test/rig"
)

func TestBodiesOfEmptyItemsTakeLittleMemory(t *testing.T) {
	ownServers(t)
	instance := rig.Deploy(t, nil).Add(nil)
	body := []byte(`{"items":[` + strings.Repeat("{},", 349_000) + `{}]}`)
	var answers []<-chan rig.Answer
	for n := range 16 {
		request := rig.Request{Method: http.MethodPost, Path: "/api/orders", Body: body}
		answers = append(answers, inBackground(t, instance, request.Keyed(fmt.Sprint(n))))
	}
	for _, answer := range answers {
		assert.Equal(t, http.StatusBadRequest, (<-answer).Status)
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", instance.PID()))
	if err != nil {
		t.Skip("only Linux tells a process's peak memory")
	}
	peakKiB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	t.Logf("%d MiB at the peak", peakKiB>>10)
	require.Less(t, peakKiB>>10, 250)
}

func TestDoubtfulSettingsAreWarnedOfAndStillStart(t *testing.T) {
	for _, c := range []struct{ setting, value string }{
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"},
		{"OTEL_TRACES_EXPORTER", "console"},
		{"OTEL_RESOURCE_ATTRIBUTES", "region=north,"},
		{"ORDERD_WEBHOOK_SECRET", "whsec_eA=="},
		{"ORDERD_CUSTOM_GATEWAY_SECRET", "whsec_" + strings.Repeat("A", 32) + ",whsec_eA=="},
	} {
		t.Run(c.setting, func(t *testing.T) {
			ownServers(t)
			d := rig.Deploy(t, rig.Env{"OTEL_EXPORTER_OTLP_ENDPOINT": "http://" + rig.FreeAddr(), c.setting: c.value})
			instance := d.Add(nil)
			createOrder(t, d)
			rig.Await(t, "the log names the setting", func() bool { return strings.Contains(instance.Log(), c.setting) })
			require.Equal(t, 1, strings.Count(instance.Log(), `"setting"`), "a sound setting was warned of")
			require.NotContains(t, instance.Log(), "eA==")
		})
	}
}
