package behaviour

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func creditPath(customerID string) string {
	return "/api/customers/" + url.PathEscape(customerID) + "/credit"
}

func grant(d *Deployment, customerID string, amount int64) Reply {
	return d.Keyed(creditPath(customerID)+"/movements", Object{"amount": amount, "currency": "CNY"})
}

func balanceOf(d *Deployment, customerID string) int64 {
	for _, b := range List[api.CreditBalance](d.Client, creditPath(customerID)) {
		if b.Currency == "CNY" {
			return b.Balance
		}
	}
	return 0
}

func movementKinds(d *Deployment, customerID string) (kinds []string) {
	for _, m := range List[api.CreditMovement](d.Client, creditPath(customerID)+"/movements") {
		kinds = append(kinds, string(m.Kind))
	}
	return kinds
}

func transfer(d *Deployment, from, to string, amount int64) Reply {
	return d.Keyed("/api/credit-transfers", Object{"from": from, "to": to, "amount": amount, "currency": "CNY"})
}

func declineOf(d *Deployment, a api.Attempt) Reply {
	return d.Callback(d.Provider.Callback(Object{"type": "payment.failed", "attempt_no": a.AttemptNo}))
}

func TestCreditIsGrantedOnceAndKeptByCustomerAndCurrency(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	const odd = "50% off/顾客 a@b"
	oneFresh(t, Race(10, func(int) Reply {
		return d.Post(creditPath(odd)+"/movements", Object{"amount": 5000, "currency": "cny", "reason": "Gift card"}, KeyHeader, "gift")
	}))
	d.Keyed(creditPath(odd)+"/movements", Object{"amount": 7, "currency": "USD"}).Is(201)
	require.EqualValues(t, 4000, Decode[api.CreditMovement](grant(d, odd, -1000).Is(201)).Balance)
	require.Equal(t, []api.CreditBalance{{Currency: "CNY", Balance: 4000}, {Currency: "USD", Balance: 7}},
		List[api.CreditBalance](d.Customer(odd), creditPath(odd)))
	d.Customer("other").Get(creditPath(odd)).Refused(errs.Forbidden)

	// The first movements of a customer race to open the account.
	require.Equal(t, map[int]int{201: 10}, Statuses(Race(10, func(int) Reply { return grant(d, "50%", 1) })))
	require.EqualValues(t, 10, balanceOf(d, "50%"))
	require.Len(t, List[api.Event](d.Client, "/api/events?type=credit.moved"), 13)
	require.Contains(t, string(d.Get("/metrics").Body), `orderd_credit_outstanding{currency="CNY"} 4010`)
}

func TestWrongRequestsForCreditNameTheirCauseAndChangeNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	grant(d, "c-7", 500).Is(201)
	grant(d, "rich", 1e15).Is(201)
	order := func(fields ...Object) Reply { return d.Keyed("/api/orders", NewOrder(fields...)) }

	require.Contains(t, grant(d, "c-7", -501).Refused(errs.InsufficientCredit), "5.00")
	require.Contains(t, grant(d, "nobody", -1).Refused(errs.InsufficientCredit), "0.00")
	require.Contains(t, grant(d, "c-7", 0).Refused(errs.InvalidRequest), "amount")
	require.Contains(t, grant(d, "rich", 1).Refused(errs.InvalidRequest), "10^15")
	require.Contains(t, d.Keyed(creditPath("c-7")+"/movements", Object{"amount": 1}).Refused(errs.InvalidRequest), "currency")
	d.Post(creditPath("c-7")+"/movements", Object{"amount": 1, "currency": "CNY"}).Refused(errs.KeyMissing)

	transfer(d, "c-7", "nobody", 501).Refused(errs.InsufficientCredit)
	require.Contains(t, transfer(d, "c-7", "c-7", 1).Refused(errs.InvalidRequest), "different")
	require.Contains(t, transfer(d, "c-7", "", 1).Refused(errs.InvalidRequest), "to:")
	require.Contains(t, transfer(d, "c-7", "rich", -1).Refused(errs.InvalidRequest), "amount")
	require.Contains(t, transfer(d, "c-7", "rich", 1).Refused(errs.InvalidRequest), "10^15")

	order(items("cup", 1), Object{"credit_amount": 501}).Refused(errs.InsufficientCredit)
	require.Contains(t, order(Object{"credit_amount": 1, "currency": "USD"}).Refused(errs.InsufficientCredit), "USD")
	require.Contains(t, order(Object{"credit_amount": 10_001}).Refused(errs.InvalidRequest), "total")
	require.Contains(t, order(Object{"credit_amount": -1}).Refused(errs.InvalidRequest), "credit_amount")

	require.EqualValues(t, 500, balanceOf(d, "c-7"))
	require.EqualValues(t, 1, stockOf(d, "cup"))
	require.Equal(t, []int{0, 2, 2}, []int{d.Count("orders"), d.Count("credit_accounts"), d.Count("credit_movements")})
}

func TestCreditReturnsOnceWhenADeclineACancelAndTheExpiryAllHitAnOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	grant(d, "c-7", 6000).Is(201)
	o := d.Create(Object{"credit_amount": 3000})
	abandoned := d.Create(Object{"credit_amount": 3000})
	attempt := d.Attempt(o.OrderNo)
	require.Zero(t, balanceOf(d, "c-7"))

	d.Advance(time.Hour)
	replies := Race(12, func(i int) Reply {
		if i%2 == 0 {
			return declineOf(d, attempt)
		}
		return d.Post("/api/orders/"+o.OrderNo+"/cancel", nil)
	})
	require.Equal(t, map[int]int{200: 12}, Statuses(replies))
	d.AwaitStatus(abandoned.OrderNo, api.OrderStatusCANCELLED)

	// The late payment goes back to its card, and takes no credit.
	payNo := d.Pay(o)
	d.Await("the late payment is refunded", func() bool { return d.Provider.Books().Refunded(payNo) == 7000 })
	require.EqualValues(t, 6000, balanceOf(d, "c-7"))
	require.Equal(t, []string{"returned", "returned", "spent", "spent", "adjusted"}, movementKinds(d, "c-7"))
}

func TestCreditStaysTakenWhileADeclinedBuyerTriesAgain(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	grant(d, "c-7", 5000).Is(201)
	o := d.Create(Object{"credit_amount": 3000})
	require.EqualValues(t, 7000, o.AmountDue)
	declineOf(d, d.Attempt(o.OrderNo)).Is(200)
	require.EqualValues(t, 2000, balanceOf(d, "c-7"))

	// The whole total is now the wrong amount.
	d.Callback(paid(d, "whole", o.OrderNo, 10_000, "CNY")).Is(200)
	require.Contains(t, openCases(d)[0].Detail, "70.00")

	payNo, callback, err := d.Provider.Pay(d.Attempt(o.OrderNo).AttemptNo)
	require.NoError(t, err)
	d.Callback(callback).Is(200)
	require.EqualValues(t, 7000, payments(d, "pay_no="+payNo)[0].Amount)
	require.EqualValues(t, 10_000, d.Order(o.OrderNo).AmountPaid)
	require.Equal(t, []string{"spent", "adjusted"}, movementKinds(d, "c-7"))
}

func TestTwentyOrdersRaceForABalanceThatCoversThree(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 20)
	grant(d, "c-7", 3*900+899).Is(201)
	buyer := d.Customer("c-7")
	replies := Race(20, func(int) Reply {
		return buyer.Keyed("/api/orders", NewOrder(items("cup", 1), Object{"credit_amount": 900}))
	})
	require.Equal(t, map[int]int{201: 3, 409: 17}, Statuses(replies))
	require.Equal(t, 3, d.Count("orders WHERE status = 'PAID' AND amount_paid = 900"))
	require.EqualValues(t, 899, balanceOf(d, "c-7"))
	require.EqualValues(t, 17, stockOf(d, "cup"))
}

func TestARepeatedOrderFindsItselfAlthoughItSpentTheBalance(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	grant(d, "c-7", 6000).Is(201)
	oneFresh(t, Race(10, func(int) Reply {
		return d.Post("/api/orders", NewOrder(Object{"order_no": "A", "credit_amount": 3000}))
	}))
	oneFresh(t, Race(10, func(int) Reply { return d.Post("/api/orders", NewOrder(Object{"credit_amount": 3000}), KeyHeader, "k") }))
	d.Post("/api/orders", NewOrder(Object{"order_no": "A", "credit_amount": 3000, "payment_terms": "prepaid"})).Is(200)
	d.Post("/api/orders", NewOrder(Object{"order_no": "A"})).Refused(errs.OrderNoTaken)
	require.Equal(t, []string{"spent", "spent", "adjusted"}, movementKinds(d, "c-7"))
}

func TestTransfersInOppositeDirectionsKeepTheirSum(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	grant(d, "A", 1000).Is(201)
	grant(d, "B", 1000).Is(201)
	for range 10 {
		replies := Race(20, func(i int) Reply {
			if i < 10 {
				return transfer(d, "A", "B", 3)
			}
			return transfer(d, "B", "A", 2)
		})
		require.Equal(t, map[int]int{201: 20}, Statuses(replies))
	}
	require.Equal(t, []int64{900, 1100}, []int64{balanceOf(d, "A"), balanceOf(d, "B")})
}

// A deadlock would be retried and so go unseen. This shows that there cannot be one.
func TestATransferThatWaitsForItsFirstLockHoldsNothing(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := Start(t)
	grant(d, "A", 100).Is(201)
	grant(d, "B", 100).Is(201)
	end := hold(t, d, "UPDATE credit_accounts SET balance = balance WHERE customer_id = 'A' AND currency = 'CNY'")
	waiting := make(chan Reply)
	go func() { waiting <- transfer(d, "B", "A", 100) }()
	awaitLockWait(d, "credit_accounts")

	meanwhile := grant(d, "B", 1)
	end(true)
	require.EqualValues(t, 101, Decode[api.CreditMovement](meanwhile.Is(201)).Balance)
	require.EqualValues(t, 1, Decode[api.CreditTransfer]((<-waiting).Is(201)).FromBalance)
}
