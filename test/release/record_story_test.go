//go:build unix

package release

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// dueIn is when the expiring order and the running sale end. It is less than dueWithin.
const dueIn = 20 * time.Minute

// playStory leaves a row of every kind and work half done, and stops the instance.
func (r *recorder) playStory() {
	r.makeCallers()
	r.stockAndSell()
	r.liveOrders()
	r.moveMoney()
	r.payInOtherWays()
	r.eraseACustomer()
	settledPayNo := r.settleYesterday()
	r.leaveDeliveriesHalfDone()
	r.takeWebhooksDown()
	r.leaveGoodsHalfDone()
	r.leaveASaleHalfDone()
	r.leaveCreditHalfDone()
	r.leaveHoldsHalfDone()
	r.leaveCasesOpen()
	r.leaveWorkUndone()
	r.instance.Terminate()
	r.instance.Wait()
	r.leaveEventsUnnumbered(settledPayNo)
}

func (r *recorder) makeCallers() {
	r.reader = bearer(r.run("key", "create", "reports", "--role", "read"))
	r.revoked = bearer(r.run("key", "create", "leaked"))
	r.run("key", "revoke", "leaked")
	r.run("webhook", "add", "warehouse", webhookURL+warehousePath, "--types", "shipment.*")
	r.run("webhook", "add", "accounts", webhookURL+accountsPath, "--types", "credit.*")
	r.receiver.accountsGone.Store(true)

	minted := r.succeed(newRequest(http.MethodPost, "/api/customer-tokens", object{"customer_id": "客户-8", "scopes": everyScope}))
	r.customer = bearer(decode[api.Token](r.t, minted.Body).Token)

	create := exec.Command(rig.Binary(r.t), "operator", "create", operatorName, "--role", "admin", "--password-stdin")
	for name, value := range r.Env {
		create.Env = append(create.Env, name+"="+value)
	}
	create.Stdin = strings.NewReader(operatorPassword)
	output, err := create.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	cookie, _, _ := strings.Cut(r.succeed(signIn()).header.Get("Set-Cookie"), ";")
	r.session = header{"Cookie": cookie}
}

func (r *recorder) stockAndSell() {
	storekeeper := bearer(r.run("key", "create", "warehouse"))
	r.keyed(http.MethodPut, "/api/products/cup", object{"name": "Tea cup 茶杯", "unit_amount": 900, "currency": currency})
	r.post("/api/products/cup/movements", object{"quantity": 20, "reason": "Delivery 88"}, storekeeper)

	for saleID, lasts := range map[string]time.Duration{"ended": 2 * time.Second, "ending": dueIn} {
		r.keyed(http.MethodPut, "/api/sales/"+saleID, object{
			"sku":         "cup",
			"unit_amount": 100,
			"quantity":    5,
			"starts_at":   time.Now().Add(-time.Minute),
			"ends_at":     time.Now().Add(lasts),
		})
	}
	bought := r.post("/api/sales/ending/orders", object{"shipping": object{"name": "Customer 8"}}, r.customer)
	r.pay(decode[api.Order](r.t, bought).OrderNo, 100)
	rig.Await(r.t, "the short sale has ended", func() bool { return r.count("sales WHERE closed") == 1 })
}

// liveOrders takes orders to every status, with every field that a request can have.
func (r *recorder) liveOrders() {
	full := newOrder("completed")
	full["items"] = []object{
		{"sku": "cup", "quantity": 2},
		{"name": `Oolong <"乌龙"> & 🍵`, "unit_amount": 1250, "quantity": 2, "reference": "WH-88"},
	}
	full["shipping_amount"] = 600
	full["tax_amount"] = 250
	full["discount_amount"] = 100
	full["shipping"] = object{"name": "Customer 7", "phone": "555 0100", "address": "1 Tea Street"}
	full["metadata"] = object{"channel": "app", "return_url": publicURL + "/thanks"}
	r.post("/api/orders", full)
	edit := object{"shipping": object{"address": "2 Tea Street"}, "metadata": object{"gift": "yes"}}
	r.keyed(http.MethodPatch, "/api/orders/completed", edit, header{"If-Match": `"1"`})
	r.post("/api/orders/completed/notes", object{"text": "Asked for gift wrap\nand a card"})
	_, paid, err := r.Provider.Pay(r.attempt("completed", "custom").AttemptNo)
	require.NoError(r.t, err)
	r.deliver(paid)
	r.post("/api/orders/completed/ship", object{"carrier": "SF", "tracking_no": "SF123456"})
	r.post("/api/orders/completed/complete", nil)
	r.post("/api/orders/completed/refunds", object{"amount": 900, "offline": true, "restock": []object{{"sku": "cup", "quantity": 1}}})

	r.paidOrder("shipped")
	r.post("/api/orders/shipped/ship", nil)
	r.paidOrder("parcel")
	parcel := decode[api.Parcel](r.t, r.post("/api/orders/parcel/shipments", object{"carrier": "SF"}))
	r.keyed(http.MethodPatch, "/api/orders/parcel/shipments/"+parcel.ID, object{"tracking_no": "SF654321"})
	r.post("/api/orders/parcel/refunds", object{"items": []object{{"line": 1, "quantity": 1}}, "offline": true})
	r.paidOrder("refunded")
	r.post("/api/orders/refunded/refunds", nil)
	r.order("cancelled")
	r.post("/api/orders/cancelled/cancel", nil)

	own := r.post("/api/orders", object{"currency": currency, "items": []object{{"sku": "cup", "quantity": 1}}}, r.customer)
	r.post("/api/orders/"+decode[api.Order](r.t, own).OrderNo+"/cancel", nil, r.customer)

	token := decode[api.Token](r.t, r.get("/api/order/token")).Token
	byForm := newOrder("")
	delete(byForm, "order_no")
	r.write(newRequest(http.MethodPost, "/api/order/create", byForm, header{"Idempotent-Token": token}))

	opened := r.succeed(newRequest(http.MethodGet, "/console/orders/shipped/note", nil, r.session))
	page := r.get(opened.Location, r.session)
	note := url.Values{"csrf": {r.hiddenField(page, "csrf")}, "token": {r.hiddenField(page, "token")}, "text": {"Rang the customer"}}
	r.write(form("/console/orders/shipped/note", note, r.session))
}

// moveMoney leaves a payment of every disposition, a refund of every origin, and disputes that have ended.
func (r *recorder) moveMoney() {
	r.pay("shipped", orderAmount)   // a duplicate
	r.pay("cancelled", orderAmount) // a late one

	refunded, err := r.Provider.RefundInDashboard(r.paidOrder("refunded-at-gateway"), partAmount)
	require.NoError(r.t, err)
	r.deliver(refunded)

	for _, outcome := range []string{"won", "lost"} {
		payNo := r.paidOrder("dispute-" + outcome)
		r.post("/api/orders/dispute-"+outcome+"/ship", nil)
		r.deliver(r.Provider.Dispute(payNo, "opened"))
		r.deliver(r.Provider.Dispute(payNo, outcome))
	}

	r.order("dismissed")
	r.pay("dismissed", 1)
	open := rig.List[api.Case](r.t, r.Deployment, "/api/cases?order_no=dismissed")
	r.post("/api/cases/"+open[0].ID+"/resolve", object{"action": "dismiss", "note": "Too small to return"})

	r.order("sandbox")
	r.pressInSandbox(r.attempt("sandbox", "sandbox"), "decline")
	r.pressInSandbox(r.attempt("sandbox", "sandbox"), "pay")
	r.refund("sandbox")
}

func (r *recorder) payInOtherWays() {
	r.post("/api/customers/c-credit/credit/movements", object{"amount": 5000, "currency": currency, "reason": "Goodwill"})
	r.post("/api/credit-transfers", object{"from": "c-credit", "to": "c-friend", "amount": 1000, "currency": currency})

	onDelivery := newOrder("on-delivery")
	onDelivery["customer_id"] = "c-credit"
	onDelivery["payment_terms"] = "on_delivery"
	onDelivery["credit_amount"] = partAmount
	r.post("/api/orders", onDelivery)
	r.post("/api/orders/on-delivery/ship", nil)
	r.post("/api/orders/on-delivery/payments", object{"amount": orderAmount - partAmount, "reference": "TR-1"})
}

func (r *recorder) eraseACustomer() {
	forgotten := newOrder("erased")
	forgotten["customer_id"] = "c-erased"
	r.post("/api/orders", forgotten)
	r.post("/api/orders/erased/cancel", nil)
	r.post("/api/customers/c-erased/erase", nil)
}

func yesterday() string { return time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly) }

func (r *recorder) settleYesterday() (payNo string) {
	r.Provider.Backdate(24 * time.Hour)
	payNo = r.paidOrder("settled")
	r.Provider.Backdate(0)
	r.post("/api/settlements", object{"gateway": "custom", "date": yesterday()})
	r.post("/api/settlements", object{"gateway": "sandbox", "date": time.Now().UTC().Format(time.DateOnly)})
	return payNo
}

// takeWebhooksDown lets every event so far arrive, and no later one.
func (r *recorder) takeWebhooksDown() {
	events := rig.List[api.Event](r.t, r.Deployment, "/api/events")
	r.post("/api/events/"+events[0].ID+"/resend", nil)
	for _, e := range events {
		for _, delivery := range deliveriesOf(e) {
			if !strings.HasSuffix(delivery, accountsPath) {
				rig.Await(r.t, delivery+" has arrived", func() bool { return slices.Contains(r.receiver.taken(), delivery) })
			}
		}
	}
	r.awaitWebhooksAtRest()
	r.receiver.down.Store(true)
}

func (r *recorder) leaveCasesOpen() {
	r.order(mismatched)
	r.pay(mismatched, partAmount)
	r.pay(orderMissing, orderAmount)
	r.deliver(r.Provider.Dispute(r.paidOrder(disputed), "opened"))

	r.paidOrder(refundFailed)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	r.refund(refundFailed)
}

func (r *recorder) leaveWorkUndone() {
	r.paidOrder(refundUnsent)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Outage, 1)
	r.refund(refundUnsent)

	r.paidOrder(refundUnheard)
	r.Provider.Inject(gatewaytest.OpRefund, gatewaytest.LostAnswer, 1)
	r.refund(refundUnheard)

	r.order(noticeEarly)
	unreported, _ := r.Provider.PayOutside(noticeEarly, orderAmount, currency)
	early, err := r.Provider.RefundInDashboard(unreported, partAmount)
	require.NoError(r.t, err)
	r.deliver(early)

	due := newOrder(expiring)
	due["items"] = []object{{"sku": "cup", "quantity": 1}}
	due["expires_in"] = dueIn.Seconds()
	r.post("/api/orders", due)
	r.attempt(expiring, "custom")

	r.order(paidUnheard)
	atProvider := r.attempt(paidUnheard, "custom")
	r.order(sandboxUnheard)
	inSandbox := r.attempt(sandboxUnheard, "sandbox")

	r.order(attemptUnopened)
	r.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Outage, math.MaxInt)
	require.Equal(r.t, http.StatusBadGateway, r.send(attemptRequest(attemptUnopened, "custom")).Status)

	// The customers pay only after orderd's first look, so that it does not know.
	r.awaitRest("attempts")
	r.awaitWebhooksAtRest()
	_, _, err = r.Provider.Pay(atProvider.AttemptNo)
	require.NoError(r.t, err)
	r.pressInSandbox(inSandbox, "lose")
	r.Metrics = seriesOf(r.t, r.get("/metrics"))
}

// leaveEventsUnnumbered opens cases from the command line, while no instance runs that would number their events.
func (r *recorder) leaveEventsUnnumbered(settledPayNo string) {
	const rows = `type,pay_no,refund_no,order_no,amount,currency,fee,occurred_at
payment,%[1]s,,settled,99.00,CNY,0.60,%[2]sT12:00:00Z
payment,P-unknown,,unheard-of,5.00,CNY,0.03,%[2]sT12:00:00Z
`
	file := filepath.Join(r.t.TempDir(), "statement.csv")
	require.NoError(r.t, os.WriteFile(file, fmt.Appendf(nil, rows, settledPayNo, yesterday()), 0o600))
	output, err := r.Command("reconcile", "--gateway", "custom", "--date", yesterday(), "--file", file)
	require.EqualError(r.t, err, "exit status 1", output)
}
