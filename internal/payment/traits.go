package payment

import "time"

// Traits are a gateway's fixed facts.
type Traits struct {
	Name    string   // Routes and rows use it.
	Methods []Method // The first is the default. There are none if it cannot start attempts.
	// Shared is set where the account may serve other systems, so that a payment is ours only
	// if it names an attempt that orderd issued.
	Shared bool
	// CallbacksOnly is set when orderd cannot call the gateway: no attempts, refunds or statements.
	CallbacksOnly bool
	Zone          *time.Location // Its statement days begin and end in this zone.
	// LinkLife is set for a method whose link goes stale before its attempt does. A customer who asks
	// after that gets a new attempt.
	LinkLife        map[Method]time.Duration
	StatementFormat string // "custom", "stripe", "alipay" or "wechat"
	// ConfirmRows is set where a statement's row does not prove that money moved. It is then
	// recorded only if Query or QueryRefund agrees.
	ConfirmRows bool
	// ReleasesAsRefunds is set where the release of a hold may be reported as if it were a refund.
	ReleasesAsRefunds bool
	// RefundLag is how long after a refund was last sent the gateway's "no such refund" can be believed.
	// It counts from the start of that call, so it includes the time that the call may take.
	RefundLag time.Duration
	// RefundGap is the least time between sending two refunds of one payment.
	RefundGap time.Duration
}

// Method is the way a customer is led to pay.
type Method string

const (
	MethodPage  Method = "page"
	MethodWAP   Method = "wap"
	MethodQR    Method = "qr"
	MethodApp   Method = "app"
	MethodJSAPI Method = "jsapi"
)
