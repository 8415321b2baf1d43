package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

func TestWebhookCommandsBesideARunningInstance(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	got := make(chan gatewaytest.Callback, 10)
	address := gatewaytest.Listen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got <- gatewaytest.Callback{Header: r.Header, Body: gatewaytest.Must(io.ReadAll(r.Body))}
	})) + "/hunter2"
	run := func(status int, args ...string) string {
		output := exits(t, status, orderd(t, t.TempDir(), d.Env(), append([]string{"webhook"}, args...)...))
		require.NotContains(t, output, "hunter2")
		return output
	}
	secretFrom := func(args ...string) string {
		stdout, err := orderd(t, t.TempDir(), d.Env(), append([]string{"webhook"}, args...)...).Output()
		require.NoError(t, err)
		require.Regexp(t, `^whsec_\S{44}\n$`, string(stdout))
		return strings.TrimSpace(string(stdout))
	}

	require.Contains(t, run(2, "add", "shop", address, "--types", "order.payed"), "order.paid")
	require.Contains(t, run(2, "add", "shop", "shop.test/hunter2"), "http or https")
	first := secretFrom("add", "shop", address, "--types", "order.paid,refund.*")
	require.Contains(t, run(2, "add", "shop", address+"/2"), "already")
	second := secretFrom("rotate", "shop")
	list := run(0, "list")
	require.Regexp(t, `shop +http://127\S+ +order.paid,refund.\* +\S+Z +\S+Z`, list)
	require.NotContains(t, list, "whsec_")

	d.Pay(d.Create())
	d.Await("the event arrives", func() bool { return len(got) > 0 })
	sent := <-got
	for _, secret := range []string{first, second} {
		typed, err := api.VerifyWebhook(secret, sent.Body, sent.Header)
		require.NoError(t, err)
		require.IsType(t, api.OrderPaidEvent{}, typed)
	}

	run(0, "remove", "shop")
	require.NotContains(t, run(0, "list"), "shop")
	require.Contains(t, run(2, "remove", "shop"), "no receiver")
	require.Contains(t, run(2, "rotate", "shop"), "no receiver")
}
