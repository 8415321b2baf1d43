package console_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// startChromium turns the back-forward cache off, so that Back always takes the harder way and loads the page again.
func startChromium(t *testing.T) *rod.Browser {
	chromium := launcher.New().Bin(testenv.Program(t, "chromium")).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-background-networking").Set("disable-component-update").
		Set("disable-sync").Set("no-proxy-server").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1").
		Set("disable-back-forward-cache")
	address, err := chromium.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(address)
	require.NoError(t, browser.Connect())
	return browser
}

// tab drives a page without holding on to its elements across a navigation, which would lose a race
// on a busy machine.
type tab struct {
	*rod.Page
	t *testing.T
}

// newTab opens a tab with cookies of its own.
func newTab(t *testing.T, browser *rod.Browser) tab {
	profile := browser.MustIncognito()
	t.Cleanup(func() { assert.NoError(t, profile.Close()) })
	page := profile.MustPage().Timeout(5 * time.Minute).WithPanic(func(failure any) { t.Fatal(failure) })
	return tab{page, t}
}

// until asks the loaded page again and again. A question that meets a navigation fails, and is asked of the next page.
func (p tab) until(condition string, args ...any) {
	p.t.Helper()
	script := `(...args) => document.readyState === "complete" && Boolean((` + condition + `)(...args))`
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if result, err := p.Eval(script, args...); err == nil && result.Value.Bool() {
			return
		}
	}
	p.t.Fatalf("gave up waiting for %s of %q on:\n%s", condition, args, p.MustEval("() => document.body.innerText"))
}

// shows waits for an element that contains a text.
func (p tab) shows(selector, text string) {
	p.t.Helper()
	p.until(`(selector, text) => [...document.querySelectorAll(selector)].some(e => e.textContent.includes(text))`, selector, text)
}

// leave runs a script that leads to another page, and waits for that page.
func (p tab) leave(script, arg string) {
	p.t.Helper()
	mark := rand.Text()
	_, _ = p.Eval(`(mark, arg) => { window.mark = mark; setTimeout(`+script+`, 0, arg) }`, mark, arg) // The page may be gone before it answers.
	p.until(`mark => window.mark !== mark`, mark)
}

func (p tab) open(address string) { p.leave(`address => location.assign(address)`, address) }
func (p tab) back()               { p.leave(`() => history.back()`, "") }
func (p tab) reload()             { p.leave(`() => location.reload()`, "") }

// follow clicks a button or link that leads to another page.
func (p tab) follow(selector string) {
	p.t.Helper()
	p.shows(selector, "")
	p.leave(`selector => document.querySelector(selector).click()`, selector)
}

// openForm follows the page's link to a form.
func (p tab) openForm(name string) {
	p.t.Helper()
	p.follow(`a[href$="/` + name + `"], a[href*="/` + name + `?"]`)
}

// send presses the button of the page's form.
func (p tab) send() {
	p.t.Helper()
	p.follow("#form button")
}

// fill types over a field.
func (p tab) fill(selector, text string) {
	p.t.Helper()
	p.shows(selector, "")
	p.MustElement(selector).MustSelectAllText().MustInput(text)
}

func (p tab) tick(selector string) {
	p.MustEval(`selector => { document.querySelector(selector).checked = true }`, selector)
}

func (p tab) value(selector string) string {
	return p.MustEval(`selector => document.querySelector(selector).value`, selector).Str()
}

func (p tab) signIn(base, name, typed string) {
	p.open(base + "/console/sign-in")
	p.fill("[name=name]", name)
	p.fill("[name=password]", typed)
	p.follow("button")
}

// fitsAPhone also draws the page, if ORDERD_TEST_SCREENSHOTS names a folder.
func (p tab) fitsAPhone(name string) {
	p.MustSetViewport(375, 700, 1, false)
	assert.LessOrEqual(p.t, p.MustEval("() => document.documentElement.scrollWidth").Int(), 375, name)
	if folder := os.Getenv("ORDERD_TEST_SCREENSHOTS"); folder != "" {
		p.MustScreenshotFullPage(filepath.Join(folder, "narrow-"+name+".png"))
		p.MustSetViewport(1280, 800, 1, false).MustScreenshot(filepath.Join(folder, "wide-"+name+".png"))
	}
}
