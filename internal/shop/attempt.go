package shop

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/gateway"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/store"
)

// StartAttempt returns the order's live attempt of that gateway and method, and makes one if there is none.
// After errs.GatewayError, asking again continues the same attempt.
func (s *Shop) StartAttempt(ctx context.Context, r Request, orderNo string, wanted api.NewAttempt) (Answer, error) {
	if err := s.checkReach(ctx, r.By, orderNo); err != nil {
		return Answer{}, err
	}
	if err := s.checkAttempt(&wanted, r.By); err != nil {
		return Answer{}, err
	}
	return s.doOutside(ctx, r, func() (Answer, error) {
		leave, err := s.waitOn(wanted.Gateway)
		if err != nil {
			return Answer{}, err
		}
		defer leave()

		// The attempt commits first, with the claim that has this instance alone call the gateway.
		var a payment.Attempt
		var created, claimed bool
		err = s.update(ctx, r.By.Actor, store.Order(orderNo), func(c *order.Change) error {
			var started *payment.Attempt
			if started, created, err = s.decideAttempt(c, r, orderNo, wanted); err != nil {
				return err
			}
			claimed = c.ClaimAttempt(started)
			a = *started
			return nil
		})
		if err == nil && claimed {
			a, err = s.createAtGateway(ctx, a)
		} else if err == nil {
			a, err = s.awaitCheckout(ctx, a)
		}
		if err != nil {
			return Answer{}, err
		}
		return s.attemptAnswer(a, created)
	})
}

// checkReach keeps a customer from another's order before any answer is replayed or any gateway is called.
func (s *Shop) checkReach(ctx context.Context, by auth.Caller, orderNo string) error {
	if by.Role != auth.Customer {
		return nil
	}
	_, err := s.GetOrder(ctx, by, orderNo)
	return err
}

func (s *Shop) checkAttempt(r *api.NewAttempt, by auth.Caller) error {
	if r.Amount != nil && by.Role == auth.Customer {
		return errs.New(errs.Forbidden, "a customer token may not set amount")
	}
	if r.Amount != nil && *r.Amount < 1 {
		return errs.Invalid("amount must be at least 1")
	}
	if !s.Policy.CanCall(r.Gateway) {
		return errs.Invalid("gateway must be one that can start attempts: %s", cmp.Or(strings.Join(s.Callable(), ", "), "none is configured"))
	}
	methods := s.Policy.Gateways[r.Gateway].Methods
	r.Method = cmp.Or(r.Method, api.NewAttemptMethod(methods[0]))
	if !slices.Contains(methods, payment.Method(r.Method)) {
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

// decideAttempt adds to the order's rules what only the gateway's client knows: what it could never take.
func (s *Shop) decideAttempt(c *order.Change, r Request, orderNo string, wanted api.NewAttempt) (_ *payment.Attempt, created bool, err error) {
	if err := r.admit(c.Order, orderNo); err != nil {
		return nil, false, err
	}
	byCustomer := r.By.Role == auth.Customer
	a, created, err := c.StartAttempt(byCustomer, payment.Attempt{
		AttemptNo: s.newAttemptNo(),
		Gateway:   wanted.Gateway,
		Method:    payment.Method(wanted.Method),
		Amount:    api.OrZero(wanted.Amount),
		PayerID:   wanted.PayerID,
		ClientIP:  wanted.ClientIP,
		ReturnURL: cmp.Or(wanted.ReturnURL, s.CheckoutURL(c.Order)),

		ReturnByCustomer: byCustomer && wanted.ReturnURL != "",
	})
	if !created {
		return a, false, err
	}
	if a.Hold && !slices.Contains(s.Holders(), a.Gateway) {
		return nil, false, errs.Invalid("gateway %s cannot hold money, which the payment_terms authorize need; those that can: %s",
			a.Gateway, cmp.Or(strings.Join(s.Holders(), ", "), "none is configured"))
	}
	return a, true, s.Gateways[a.Gateway].Accepts(s.attemptCall(*a))
}

// createAtGateway creates a claimed attempt at its gateway, and commits the answer.
func (s *Shop) createAtGateway(ctx context.Context, claimed payment.Attempt) (entered payment.Attempt, err error) {
	call, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	checkout, callErr := s.Gateways[claimed.Gateway].Create(call, s.attemptCall(claimed))

	ctx, cancel = afterCall(ctx)
	defer cancel()
	err = s.updateAttempt(ctx, claimed, func(c *order.Change) error {
		entered = c.EnterCheckout(claimed, checkout, callErr)
		return nil
	})
	return entered, err
}

// awaitCheckout waits for the answer that another request is getting from the gateway.
func (s *Shop) awaitCheckout(ctx context.Context, a payment.Attempt) (_ payment.Attempt, err error) {
	for pause := claimPoll; err == nil && a.Checkout == nil && a.Claimed(s.DB.Now()); pause = min(2*pause, 8*claimPoll) {
		time.Sleep(pause)
		a, _, err = s.Store.Attempt(ctx, a.Gateway, a.AttemptNo)
	}
	return a, err
}

func (s *Shop) attemptAnswer(a payment.Attempt, created bool) (Answer, error) {
	effect := "attempt:" + a.AttemptNo
	switch {
	case a.Refused:
		return Answer{}, errs.New(errs.GatewayRefused, "%s", a.LastError)
	case a.Checkout == nil && a.Status == payment.AttemptFailed:
		return Answer{}, errs.New(errs.GatewayError, "%s", a.LastError)
	case a.Checkout == nil && a.Status == payment.AttemptPending:
		return Answer{}, gatewayError(a.Gateway, errors.New(a.LastError))
	case !a.Live(s.DB.Now()):
		return Answer{}, order.Refuse("the order was paid or ended meanwhile")
	case created:
		return newAnswer(http.StatusCreated, a.View(), effect), nil
	default:
		return asRepeat(newAnswer(http.StatusOK, a.View(), effect), errs.LayerState), nil
	}
}

// updateAttempt enters what an attempt's gateway has said.
func (s *Shop) updateAttempt(ctx context.Context, a payment.Attempt, decide func(*order.Change) error) error {
	return s.update(ctx, payment.Actor(a.Gateway), store.Order(a.OrderNo), decide)
}

// attemptCall describes an attempt to its gateway.
func (s *Shop) attemptCall(a payment.Attempt) gateway.AttemptRequest {
	return gateway.AttemptRequest{
		AttemptNo:   a.AttemptNo,
		OrderNo:     a.OrderNo,
		Amount:      a.Amount,
		Currency:    a.Currency,
		Subject:     a.Subject,
		Method:      a.Method,
		CreatedAt:   a.CreatedAt,
		ExpiresAt:   a.ExpiresAt,
		ReturnURL:   a.ReturnURL,
		CallbackURL: s.callbackURL(a.Gateway),
		PayerID:     a.PayerID,
		ClientIP:    a.ClientIP,
		Ref:         api.OrZero(a.Checkout).Ref,
		Hold:        a.Hold,
		HoldNo:      a.HoldNo,
	}
}
