package clients_test

import (
	"os"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// openBrowser returns a tab of a Chromium that can reach only loopback.
func openBrowser(t *testing.T) *rod.Page {
	chromium := launcher.New().Bin(testenv.Program(t, "chromium")).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-background-networking").Set("disable-component-update").
		Set("disable-sync").Set("no-proxy-server").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	address, err := chromium.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(address)
	require.NoError(t, browser.Connect())
	return browser.MustPage().Timeout(2 * time.Minute).WithPanic(func(failure any) { require.Fail(t, "in the browser", failure) })
}
