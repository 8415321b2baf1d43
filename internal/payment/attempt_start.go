package payment

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

const (
	attemptLifeMax      = 2 * time.Hour // A QR code lasts that long at Alipay and WeChat Pay.
	attemptsPerOrderMax = 100
)

// StartAttempt returns the order's live attempt of that gateway and method, and makes one if there
// is none. After errs.GatewayError, asking again continues the same attempt.
func (s *Service) StartAttempt(ctx context.Context, orderNo string, r api.NewAttempt, byCustomer bool) (a Attempt, created bool, err error) {
	if err := s.checkAttempt(&r); err != nil {
		return a, false, err
	}
	leave, err := s.Admit(r.Gateway)
	if err != nil {
		return a, false, err
	}
	defer leave()
	err = s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
		a, created, err = s.liveAttempt(tx, orderNo, r, byCustomer)
		return err
	})
	if err == nil && a.Checkout == nil {
		a, err = s.open(ctx, a.AttemptNo)
	}
	switch {
	case err != nil:
		return a, false, err
	case a.Status == AttemptFailed && a.Checkout == nil:
		return a, false, errs.New(errs.GatewayError, "%s", a.LastError)
	case !a.Live(s.DB.Now()):
		return a, false, errs.New(errs.InvalidTransition, "the order was paid or ended meanwhile").By(errs.LayerState)
	}
	return a, created, nil
}

func (s *Service) checkAttempt(r *api.NewAttempt) error {
	if !s.canCall(r.Gateway) {
		return errs.Invalid("gateway must be one that can start attempts: %s", cmp.Or(strings.Join(s.Callable(), ", "), "none is configured"))
	}
	methods := s.Gateways[r.Gateway].Traits().Methods
	r.Method = cmp.Or(r.Method, api.NewAttemptMethod(methods[0]))
	if !slices.Contains(methods, Method(r.Method)) {
		return errs.Invalid("method must be one of %v on %s", methods, r.Gateway)
	}
	if address, err := netip.ParseAddr(r.ClientIP); r.ClientIP != "" && (err != nil || address.Zone() != "") {
		return errs.Invalid("client_ip is not an IP address")
	}
	if r.ReturnURL != "" {
		if err := valid.WebURL("return_url", r.ReturnURL); err != nil {
			return err
		}
	}
	return valid.Text("payer_id", r.PayerID, 128)
}

// liveAttempt locks the order, because it decides from the order's other attempts, and a payment or a
// cancel that commits later must find the new one in order to close it.
func (s *Service) liveAttempt(tx *db.Tx, orderNo string, r api.NewAttempt, byCustomer bool) (a Attempt, created bool, err error) {
	o, err := order.Lock(tx, orderNo)
	if err != nil {
		return a, false, err
	}
	if _, err := o.Next(order.ActionPay); err != nil {
		return a, false, err
	}
	if err := s.checkCanHold(o, r.Gateway); err != nil {
		return a, false, err
	}
	var all []Attempt
	if err := tx.Where("order_no = ?", orderNo).Find(&all).Error; err != nil {
		return a, false, err
	}
	// The clock is read again, since the order and its attempts may have expired during the wait for the lock.
	expiresAt := AttemptExpiry(o, tx.Now)
	if !expiresAt.After(s.DB.Now()) {
		return a, false, errs.New(errs.InvalidTransition, "cannot pay an order that has expired").By(errs.LayerState)
	}
	for _, a := range all {
		// The checkout page must not send its visitor through an attempt that ends where a customer chose.
		if s.serves(a, r, tx.Now) && (byCustomer || !a.ReturnByCustomer) {
			return a, false, nil
		}
	}
	if len(all) >= attemptsPerOrderMax {
		return a, false, errs.New(errs.RateLimited, "an order may have %d attempts", attemptsPerOrderMax)
	}

	a = Attempt{
		AttemptNo: s.newAttemptNo(),
		OrderNo:   orderNo,
		Gateway:   r.Gateway,
		Method:    Method(r.Method),
		Status:    AttemptPending,
		Amount:    o.AmountDue(),
		Currency:  o.Currency,
		Hold:      o.PaymentTerms == order.Authorize,
		Subject:   o.Items[0].Name,
		PayerID:   r.PayerID,
		ClientIP:  r.ClientIP,
		ReturnURL: cmp.Or(r.ReturnURL, s.Orders.CheckoutURL(o)),
		CreatedAt: tx.Now,
		ExpiresAt: expiresAt,

		ReturnByCustomer: byCustomer && r.ReturnURL != "",
	}
	if err := s.Gateways[r.Gateway].Accepts(s.requestOf(a)); err != nil {
		return a, false, err
	}
	if err := tx.Create(&a).Error; err != nil {
		return a, false, err
	}
	// The job is due when the call that follows must have ended, in case this instance dies first.
	return a, true, job.Add(tx, a.queue(), a.Gateway, callTimeout, a.AttemptNo)
}

// AttemptExpiry is when an attempt that starts now would end. An order's own expiry applies only while it is INIT.
func AttemptExpiry(o order.Order, now time.Time) time.Time {
	if o.Status == order.Init {
		return now.Add(min(attemptLifeMax, o.ExpiresAt.Sub(now)))
	}
	return now.Add(attemptLifeMax)
}

// serves reports whether a customer who asks for r can be given an attempt that exists.
func (s *Service) serves(a Attempt, r api.NewAttempt, now time.Time) bool {
	if a.Gateway != r.Gateway || a.Method != Method(r.Method) {
		return false
	}
	if a.Method == MethodJSAPI && a.PayerID != r.PayerID {
		return false
	}
	linkLife := cmp.Or(s.Gateways[a.Gateway].Traits().LinkLife[a.Method], attemptLifeMax)
	return a.Live(now) && now.Sub(a.CreatedAt) < linkLife
}

// open creates an attempt at its gateway and stores the answer. Duplicates in this process share the call.
func (s *Service) open(ctx context.Context, attemptNo string) (Attempt, error) {
	opened, err, _ := s.opening.Do(attemptNo, func() (any, error) { return s.createAtGateway(ctx, attemptNo) })
	return opened.(Attempt), err
}

func (s *Service) createAtGateway(ctx context.Context, attemptNo string) (Attempt, error) {
	a, err := s.getAttempt(ctx, attemptNo)
	if err != nil {
		return a, err
	}
	if a.Checkout != nil {
		return a, nil
	}
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	checkout, callErr := s.Gateways[a.Gateway].Create(call, s.requestOf(a))
	_, rejected := errors.AsType[*Rejection](callErr)

	err = s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
		if a, err = lockAttempt(tx, attemptNo); err != nil {
			return err
		}
		switch {
		case a.Checkout != nil:
			// A duplicate on another instance was first.
		case callErr == nil:
			a.Checkout = &checkout
			a.LastError = ""
		case rejected && a.Status.canBecome(AttemptFailed):
			a.Status = AttemptFailed
			a.LastError = valid.Clip(callErr.Error())
		default:
			a.LastError = valid.Clip(callErr.Error())
		}
		if err := tx.Select("checkout", "status", "last_error").Updates(&a).Error; err != nil {
			return err
		}
		if !a.Live(tx.Now) {
			return a.wake(tx) // It may have been closed here before it existed there.
		}
		return job.Hasten(tx, a.queue(), attemptNo, s.RetryBase)
	})
	if err != nil {
		return a, err
	}
	if a.Checkout == nil && !rejected {
		return a, gatewayError(a.Gateway, callErr)
	}
	return a, nil
}
