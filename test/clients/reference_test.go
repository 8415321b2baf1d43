package clients_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
)

func TestTheReferenceIsServedWithItsPolicy(t *testing.T) {
	t.Parallel()
	visitor := apptest.Start(t).As("")
	for _, path := range []string{"/docs", "/docs/"} {
		policy := visitor.Get(path).Is(http.StatusOK).Header.Get("Content-Security-Policy")
		assert.Contains(t, policy, "default-src 'none'")
		assert.NotContains(t, policy, "unsafe")
	}
	plain := visitor.Do(http.MethodGet, "/docs/swagger-ui.css", nil, "Accept-Encoding", "identity").Is(http.StatusOK)
	assert.Contains(t, string(plain.Body), ".swagger-ui")
}

func TestTheReferenceCreatesAnOrderInABrowser(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	operations := 0
	for _, path := range apptest.Spec().Paths.Map() {
		operations += len(path.Operations())
	}
	page := openBrowser(t)
	// The policy forbids every other host, so an attempt to reach one shows here too.
	page.MustEvalOnNewDocument(`window.violations = [];
		addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective + " " + event.blockedURI))`)

	for _, path := range []string{"/docs/", "/docs"} {
		page.MustNavigate(d.App().URL() + path).MustElement("#model-OrderPaidEvent")
		assert.Len(t, page.MustElements(".opblock"), operations)
	}

	page.MustElement("button.authorize").MustClick()
	page.MustElement(".auth-container input").MustInput(apptest.AdminKey)
	page.MustElement(".auth-btn-wrapper .authorize").MustClick()
	page.MustElement(".btn-done").MustClick()
	page.MustElement("#operations-Orders-createOrder .opblock-summary-control").MustClick()
	page.MustElement(".try-out__btn").MustClick()
	page.MustElement("button.execute").MustClick()
	assert.Equal(t, "201", page.MustElement(".live-responses-table tbody .response-col_status").MustText())
	assert.EqualValues(t, 3000, d.Order("A-1001").Amount, "the example request is sent as it stands")

	assert.Empty(t, page.MustElements(".errors-wrapper"))
	assert.Empty(t, page.MustEval(`() => violations`).Arr())
}
