//go:build unix

package release

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

type (
	header = map[string]string
	object = gatewaytest.Object
)

func bearer(secret string) header { return header{"Authorization": "Bearer " + secret} }

// newRequest is the admin's unless a header says otherwise.
func newRequest(method, path string, body object, headers ...header) request {
	made := request{Method: method, Path: path, Header: bearer(rig.AdminKey)}
	if body != nil {
		made.Body = string(gatewaytest.JSON(body))
	}
	for _, more := range headers {
		maps.Copy(made.Header, more)
	}
	return made
}

func (r *recorder) send(sent request) answer { return sent.send(r.t, "http://"+r.instance.Addr) }

// succeed sends a request that is not recorded.
func (r *recorder) succeed(sent request) answer {
	r.t.Helper()
	got := r.send(sent)
	require.Less(r.t, got.Status, http.StatusBadRequest, "%s: %s", sent, got.Body)
	return got
}

func (r *recorder) get(path string, headers ...header) string {
	return r.succeed(newRequest(http.MethodGet, path, nil, headers...)).Body
}

// write records a request that must be replayed, and returns its answer's body.
func (r *recorder) write(sent request) string {
	r.t.Helper()
	got := r.succeed(sent)
	r.Writes = append(r.Writes, exchange{Request: sent, Answer: got})
	return got.Body
}

// keyed is write under a new Idempotency-Key.
func (r *recorder) keyed(method, path string, body object, headers ...header) string {
	r.t.Helper()
	sent := newRequest(method, path, body, headers...)
	sent.Header["Idempotency-Key"] = fmt.Sprint("key-", len(r.Writes))
	return r.write(sent)
}

func (r *recorder) post(path string, body object, headers ...header) string {
	r.t.Helper()
	return r.keyed(http.MethodPost, path, body, headers...)
}

// run runs a command, and returns the last line that it printed.
func (r *recorder) run(args ...string) string {
	output, err := r.Command(args...)
	require.NoError(r.t, err, output)
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return lines[len(lines)-1]
}

func newOrder(orderNo string) object {
	return object{
		"order_no":    orderNo,
		"customer_id": "c-7",
		"currency":    currency,
		"items":       []object{{"name": "Oolong", "unit_amount": orderAmount, "quantity": 1}},
		"expires_in":  24 * 60 * 60,
	}
}

func (r *recorder) order(orderNo string) { r.post("/api/orders", newOrder(orderNo)) }

func (r *recorder) deliver(callback gatewaytest.Callback) {
	got := r.instance.Send(r.t.Context(), rig.Callback(callback))
	require.True(r.t, got.OK(), got.String())
}

// pay books a payment that had no attempt, and reports it.
func (r *recorder) pay(orderNo string, amount int64) (payNo string) {
	payNo, callback := r.Provider.PayOutside(orderNo, amount, currency)
	r.deliver(callback)
	return payNo
}

func (r *recorder) paidOrder(orderNo string) (payNo string) {
	r.order(orderNo)
	return r.pay(orderNo, orderAmount)
}

func attemptRequest(orderNo, gateway string) request {
	return newRequest(http.MethodPost, "/api/orders/"+orderNo+"/attempts", object{"gateway": gateway})
}

func (r *recorder) attempt(orderNo, gateway string) api.Attempt {
	return decode[api.Attempt](r.t, r.succeed(attemptRequest(orderNo, gateway)).Body)
}

// refund asks for a partial refund, and waits until the gateway has been tried.
func (r *recorder) refund(orderNo string) {
	r.post("/api/orders/"+orderNo+"/refunds", object{"amount": partAmount, "reason": "A dented tin"})
	r.awaitRest("refunds")
}

// awaitRest waits until every job of a queue is done, or has been tried and waits for its next turn.
func (r *recorder) awaitRest(queue string) {
	rig.Await(r.t, queue+" are at rest", func() bool {
		return r.count("jobs WHERE queue = '"+queue+"' AND (tries = 0 OR claim <> '')") == 0
	})
}

// awaitWebhooksAtRest waits until every event has had its first try, and no other try is under way.
func (r *recorder) awaitWebhooksAtRest() {
	const behind = `webhook_endpoints w JOIN feed_cursors c ON c.name = w.endpoint_id
		WHERE NOT w.stopped AND c.seq < (SELECT COUNT(*) FROM events)`
	rig.Await(r.t, "webhooks are at rest", func() bool {
		return r.count(behind)+r.count("jobs WHERE queue = 'webhooks' AND claim <> ''") == 0
	})
}

func form(path string, fields url.Values, headers header) request {
	sent := request{
		Method: http.MethodPost,
		Path:   path,
		Header: header{"Content-Type": "application/x-www-form-urlencoded"},
		Body:   fields.Encode(),
	}
	maps.Copy(sent.Header, headers)
	return sent
}

func (r *recorder) pressInSandbox(a api.Attempt, action string) {
	r.succeed(form(strings.TrimPrefix(a.PayURL, publicURL), url.Values{"action": {action}}, nil))
}

func (r *recorder) hiddenField(page, name string) string {
	found := regexp.MustCompile(`name="` + name + `" value="([^"]+)"`).FindStringSubmatch(page)
	require.NotNil(r.t, found, "the page has no field %s", name)
	return found[1]
}
