package console_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
	"orderd/internal/settlement"
)

const (
	password = "a password for tests"
	hostile  = `<script>alert("x")</script>`
)

type object = apptest.Object

var withSandbox = apptest.Env{"ORDERD_SANDBOX": "true"}

// visitor is a browser without scripts.
type visitor struct {
	t      testing.TB
	base   string
	client *http.Client
	header http.Header
}

type answer struct {
	status int
	header http.Header
	at     *url.URL // after any redirects
	html   string
}

func newVisitor(t testing.TB, base string) *visitor {
	client := &http.Client{Jar: gatewaytest.Must(cookiejar.New(nil)), Transport: &http.Transport{DisableKeepAlives: true}}
	return &visitor{t, base, client, http.Header{}}
}

func addOperator(t testing.TB, d *apptest.Deployment, name string, role auth.Role) {
	require.NoError(t, auth.CreateOperator(t.Context(), d.DB(), name, role, password))
}

func signedIn(t testing.TB, d *apptest.Deployment, name string, role auth.Role) *visitor {
	addOperator(t, d, name, role)
	v := newVisitor(t, d.App().URL())
	require.Equal(t, "/console", v.signIn(name, password).at.Path)
	return v
}

func (v *visitor) do(method, path, contentType string, body io.Reader) answer {
	request := gatewaytest.Must(http.NewRequest(method, v.base+path, body))
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := v.client.Do(request)
	if !assert.NoError(v.t, err) {
		return answer{at: request.URL}
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, response.Request.URL, string(gatewaytest.Must(io.ReadAll(response.Body)))}
}

func (v *visitor) get(path string) answer { return v.do(http.MethodGet, path, "", nil) }

func (v *visitor) post(path string, fields url.Values) answer {
	return v.do(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(fields.Encode()))
}

func (v *visitor) signIn(name, password string) answer {
	return v.post("/console/sign-in", url.Values{"name": {name}, "password": {password}})
}

var inputs = regexp.MustCompile(`<input [^>]*?name="([^"]+)"[^>]*? value="([^"]*)"`)

// form returns the inputs of the page's form for an action, with some typed over: names and values in turn.
func (a answer) form(t testing.TB, action string, typed ...string) url.Values {
	t.Helper()
	path, _, _ := strings.Cut(action, "?")
	_, form, found := strings.Cut(a.html, `action="`+path)
	require.True(t, found, "no form for %s in %s", action, a.html)
	form, _, _ = strings.Cut(form, "</form>")
	fields := url.Values{}
	for _, input := range inputs.FindAllStringSubmatch(form, -1) {
		fields.Set(input[1], html.UnescapeString(input[2]))
	}
	for i := 0; i < len(typed); i += 2 {
		fields.Set(typed[i], typed[i+1])
	}
	return fields
}

// open visits a form's address, and returns its inputs as form does.
func (v *visitor) open(action string, typed ...string) url.Values {
	v.t.Helper()
	return v.get(action).form(v.t, action, typed...)
}

// submit opens a form that a page leads to, and sends it.
func (v *visitor) submit(page, action string, typed ...string) answer {
	v.t.Helper()
	path, _, _ := strings.Cut(action, "?")
	require.Contains(v.t, v.get(page).html, `="`+path, "%s does not lead to the form", page)
	return v.post(action, v.open(action, typed...))
}

func (a answer) says(t testing.TB, status int, phrases ...string) answer {
	t.Helper()
	require.Equal(t, status, a.status, a.html)
	for _, phrase := range phrases {
		require.Contains(t, a.html, phrase)
	}
	return a
}

// busyShop has something on every page.
type busyShop struct {
	*apptest.Deployment
	paid, unpaid api.Order
	payNo        string
	pages        map[string]string // by name
}

func startBusyShop(t *testing.T) busyShop {
	s := busyShop{Deployment: apptest.Start(t, withSandbox, apptest.Env{
		"ORDERD_WEBHOOK_URLS": "http://" + testenv.FreeAddr(t), "ORDERD_WEBHOOK_SECRET": customtest.Secret, "ORDERD_RETRY_BASE": "5s",
		"ORDERD_SHOP_NAME": "The Tea Shop", "ORDERD_SUPPORT_URL": "mailto:help@shop.example",
	})}
	now := time.Now().UTC()
	today := now.Format(time.DateOnly)
	s.Stock("cup", 40)
	s.Do(http.MethodPut, "/api/sales/launch", object{"sku": "cup", "unit_amount": 500, "quantity": 10, "starts_at": now.Add(-time.Hour), "ends_at": now.Add(time.Hour)}).Is(http.StatusOK)
	s.Post("/api/sales/launch/orders", object{"customer_id": "c-9"}).Is(http.StatusCreated)
	basket := object{
		"items":           []object{{"name": hostile, "unit_amount": 5000, "quantity": 2}, {"sku": "cup", "quantity": 1}},
		"shipping_amount": 600, "discount_amount": 100, "metadata": object{"channel": "app"},
		"shipping": object{"name": "Recipient", "phone": "555 0100", "address": "1 Tea Street"},
	}
	s.paid, s.unpaid = s.Create(basket), s.Create(basket)
	s.Attempt(s.paid.OrderNo)
	s.payNo = s.Pay(s.paid)
	s.Keyed("/api/orders/"+s.paid.OrderNo+"/refunds", object{"amount": 900, "reason": "Chipped", "offline": true}).Is(http.StatusCreated)
	s.Keyed("/api/orders/"+s.paid.OrderNo+"/notes", object{"text": "The cup arrived chipped."}).Is(http.StatusCreated)
	_, short := s.Provider.PayOutside(s.unpaid.OrderNo, 1, "CNY")
	s.Callback(short).Is(http.StatusOK)
	mismatch := apptest.List[api.Case](s.Client, "/api/cases")[0].ID
	_, err := s.App().Settlement.Run(t.Context(), settlementOf(today, "payment,P-9,,A-9,25.00,CNY,0.15,"+now.Format(time.RFC3339)))
	require.NoError(t, err)
	s.Await("the tallies and deliveries are there", func() bool { return s.Count("tallies") > 1 && s.Count("webhook_deliveries") > 0 })
	s.pages = map[string]string{
		"overview": "", "orders": "/orders", "paid": "/orders/" + s.paid.OrderNo, "unpaid": "/orders/" + s.unpaid.OrderNo,
		"search": "/search?q=nothing", "cases": "/cases", "case": "/cases/" + mismatch, "settlements": "/settlements",
		"settlement": "/settlements/custom/" + today, "ledger": "/ledger", "products": "/products", "product": "/products/cup",
		"sales": "/sales", "sale": "/sales/launch", "webhooks": "/webhooks", "playground": "/playground",
	}
	return s
}

const statementHeader = "type,pay_no,refund_no,order_no,amount,currency,fee,occurred_at\n"

func settlementOf(date, row string) settlement.Request {
	file := strings.NewReader(statementHeader + row + "\n")
	return settlement.Request{Gateway: "custom", Date: date, Actor: "key:admin", File: io.NewSectionReader(file, 0, file.Size())}
}
