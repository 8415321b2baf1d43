//go:build unix

package clients_test

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/platform/testenv"
)

func TestTheManualLeadsToAPaidOrderInTypeScript(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "npm")
	// The page's origin must be known before orderd starts, and its files only later.
	files := http.NewServeMux()
	site := httptest.NewServer(files)
	defer site.Close()
	user := newUser(t, apptest.Env{"ORDERD_CORS_ORIGINS": site.URL})
	user.env = append(user.env, "npm_config_prefer_offline=true", "npm_config_audit=false", "npm_config_fund=false")

	blocks := codeBlocks(t, "### TypeScript and JavaScript")
	user.save("pay.mjs", blocks[0])
	install, start := cutLastLine(blocks[1])
	user.run(install)
	user.run(`modules=$ORDERD_SOURCE/clients/typescript/node_modules
		$modules/.bin/tsc --noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext --typeRoots $modules/@types --types node pay.mjs`)
	require.NoError(t, os.RemoveAll(user.source))
	user.payWith(start)

	user.save("index.html", "<!doctype html><title>A shop's own page</title>")
	files.Handle("/", http.FileServer(http.Dir(user.folder)))
	user.orderd.Stock("cup", 1)
	minted := user.orderd.Post("/api/customer-tokens", apptest.Object{"customer_id": "c-9", "scopes": []string{"order"}})
	outcome := openBrowser(t).MustNavigate(site.URL).MustWaitLoad().MustEval(`async (baseUrl, bearer) => {
		const { connect, unwrap } = await import("/node_modules/orderd-client/dist/browser.js");
		const orderd = connect({ baseUrl, bearer });
		const buy = () => unwrap(orderd.POST("/api/orders", { body: { currency: "CNY", items: [{ sku: "cup", quantity: 1 }] } }));
		return (await buy()).customer_id + " " + await buy().catch((error) => error.code);
	}`, user.orderd.App().URL(), apptest.Decode[api.Token](minted).Token)
	assert.Equal(t, "c-9 out_of_stock", outcome.Str())
}

func TestTheManualLeadsToAPaidOrderInGo(t *testing.T) {
	t.Parallel()
	user := newUser(t, nil)
	blocks := codeBlocks(t, "### Go")
	user.save("main.go", blocks[0])
	install, start := cutLastLine(blocks[1])
	user.run(install)

	// Now the same program takes orderd from a git URL, which git maps to a local repository.
	user.run(`cd "$ORDERD_SOURCE"
		git init --quiet --initial-branch=main
		git add .
		git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message=orderd`)
	// A module cache of its own keeps that commit out of the real one, from which it takes the dependencies.
	proxies := strings.TrimSpace(user.run(`echo "file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"`))
	user.env = append(user.env,
		"GOMODCACHE="+t.TempDir(),
		"GOPROXY="+proxies,
		"GOFLAGS="+strings.TrimSpace(user.run("go env GOFLAGS"))+" -modcacherw",
		"GIT_ALLOW_PROTOCOL=https:file",
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=url.file://"+user.source+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://git.example.com/shop/orderd",
		"GIT_CONFIG_KEY_1=url.file://"+user.source+".insteadOf",
		"GIT_CONFIG_VALUE_1=https://git.example.com/shop/orderd.git",
	)
	user.run(codeBlocks(t, "### Go, from a git URL")[0])
	assert.Contains(t, user.run("go list -m orderd"), "=> git.example.com/shop/orderd.git v0.0.0-")
	require.NoError(t, os.RemoveAll(user.source))
	user.payWith(start)
}

// user follows the manual in an empty folder. Only its two addresses differ from the manual's.
type user struct {
	t        *testing.T
	orderd   *apptest.Deployment
	receiver string
	source   string
	folder   string
	env      []string
}

func newUser(t *testing.T, settings apptest.Env) *user {
	needInstall(t)
	u := &user{t: t, receiver: testenv.FreeAddr(t), source: t.TempDir(), folder: t.TempDir()}
	u.orderd = apptest.Start(t, settings, apptest.Env{
		"ORDERD_SANDBOX":        "true",
		"ORDERD_WEBHOOK_URLS":   "http://" + u.receiver,
		"ORDERD_WEBHOOK_SECRET": webhookSecret,
	})
	u.env = append(os.Environ(),
		"ORDERD_SOURCE="+u.source,
		"ORDERD_API_KEY="+apptest.AdminKey,
		"ORDERD_WEBHOOK_SECRET="+webhookSecret,
	)
	// The checkout may be dirty or have no history, so this is a copy and not a clone.
	leftOut := "--exclude=.git --exclude=node_modules --exclude=dist --exclude=./orderd --exclude=./orderd-data"
	u.run(`tar -c -C "$1" `+leftOut+` . | tar -x -C "$ORDERD_SOURCE"`, testenv.Root())
	return u
}

func needInstall(t *testing.T) {
	if os.Getenv("ORDERD_TEST_INSTALL") == "" {
		t.Skip("needs ORDERD_TEST_INSTALL")
	}
}

func (u *user) save(name, content string) {
	_, port, err := net.SplitHostPort(u.receiver)
	require.NoError(u.t, err)
	content = strings.NewReplacer("http://127.0.0.1:8080", u.orderd.App().URL(), "3000", port).Replace(content)
	require.NoError(u.t, os.WriteFile(filepath.Join(u.folder, name), []byte(content), 0o600))
}

func (u *user) shell(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("bash", append([]string{"-eo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = u.folder
	cmd.Env = u.env
	cmd.Stderr = u.t.Output()
	return cmd
}

func (u *user) run(script string, args ...string) string {
	u.t.Helper()
	output, err := u.shell(script, args...).Output()
	require.NoError(u.t, err, "%s\n%s", script, output)
	return string(output)
}

// payWith starts the user's program, pays the order that it makes, and waits until it has verified the webhook.
func (u *user) payWith(command string) {
	nextLine := startProgram(u.t, u.shell(command))
	link := nextLine()
	orders := apptest.List[api.Order](u.orderd.Client, "/api/orders")
	require.Len(u.t, orders, 1)
	order := orders[0]
	require.Equal(u.t, "pay at "+order.CheckoutURL, link)

	started := u.orderd.Post("/api/orders/"+order.OrderNo+"/attempts", apptest.Object{"gateway": "sandbox"})
	paid, err := http.PostForm(apptest.Decode[api.Attempt](started).PayURL, url.Values{"action": {"pay"}})
	require.NoError(u.t, err)
	require.NoError(u.t, paid.Body.Close())
	assert.Equal(u.t, "verified order.paid: "+order.OrderNo+" PAID", nextLine())
}

// startProgram runs a command until the test ends, and then does what Ctrl-C does.
func startProgram(t *testing.T, cmd *exec.Cmd) (nextLine func() string) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	interrupt := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	deadline := time.AfterFunc(5*time.Minute, interrupt)
	t.Cleanup(func() {
		deadline.Stop()
		interrupt()
		_ = cmd.Wait() // It ends by the signal.
	})
	lines := bufio.NewScanner(stdout)
	return func() string {
		require.True(t, lines.Scan(), "the program has ended")
		return lines.Text()
	}
}

// codeBlocks returns the code that follows a heading in the clients' page of the manual.
func codeBlocks(t *testing.T, heading string) (blocks []string) {
	const page = "docs/clients.md"
	text, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	require.NoError(t, err)
	_, section, found := strings.Cut(string(text), "\n"+heading+"\n")
	require.True(t, found, "%s has no heading %q", page, heading)
	for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)\n```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func cutLastLine(text string) (before, last string) {
	at := strings.LastIndex(text, "\n")
	return text[:at], text[at+1:]
}
