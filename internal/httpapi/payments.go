package httpapi

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/payment"
)

func (s *Server) StartAttempt(c echo.Context, orderNo string) error {
	if _, err := s.visibleOrder(c, orderNo); err != nil {
		return err
	}
	body, err := decode[api.NewAttempt](c)
	if err != nil {
		return err
	}
	// The caller's address is no part of the request's hash: a phone may retry from another network.
	request, err := keyed(c, "attempt.start", keyOptional, body)
	if err != nil {
		return err
	}
	body.ClientIP = cmp.Or(body.ClientIP, c.RealIP())
	a, err := s.Records.DoOutside(ctxOf(c), request, func() (answer, error) {
		attempt, created, err := s.Payments.StartAttempt(ctxOf(c), orderNo, body)
		return made(http.StatusCreated, attempt.View(), "attempt:"+attempt.AttemptNo, created, errs.LayerState), err
	})
	return s.send(c, a, err)
}

func (s *Server) ListAttempts(c echo.Context, params api.ListAttemptsParams) error {
	like := payment.Attempt{OrderNo: params.OrderNo, AttemptNo: params.AttemptNo}
	list, err := payment.ListAttempts(ctxOf(c), s.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, payment.Attempt.View, list, err)
}

func (s *Server) SyncOrder(c echo.Context, orderNo string) error {
	if _, err := s.visibleOrder(c, orderNo); err != nil {
		return err
	}
	if _, err := decode[nothing](c); err != nil {
		return err
	}
	request, err := keyed(c, "order.sync", keyOptional, nothing{})
	if err != nil {
		return err
	}
	a, err := s.Records.DoOutside(ctxOf(c), request, func() (answer, error) {
		o, err := s.Payments.Sync(ctxOf(c), orderNo)
		return withVersion(made(http.StatusOK, s.Orders.View(o), "order:"+orderNo, true, ""), o.Version), err
	})
	return s.send(c, a, err)
}

func (s *Server) ListPayments(c echo.Context, params api.ListPaymentsParams) error {
	if err := checkEnum("disposition", params.Disposition); err != nil {
		return err
	}
	like := payment.Payment{OrderNo: params.OrderNo, PayNo: params.PayNo, Disposition: params.Disposition, Gateway: params.Gateway}
	list, err := payment.List(ctxOf(c), s.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, payment.Payment.View, list, err)
}

func (s *Server) CreateRefund(c echo.Context, orderNo string, _ api.CreateRefundParams) error {
	body, err := decode[api.NewRefund](c)
	if err != nil {
		return err
	}
	request, err := keyed(c, "refund.create", keyRequired, body)
	if err != nil {
		return err
	}
	a, err := s.Records.Do(ctxOf(c), request, func(tx *db.Tx) (answer, error) {
		r, created, err := s.Payments.RefundOrder(tx, orderNo, body, request.Key, callerOf(c).Actor)
		return refundAnswer(r, created), err
	})
	return s.send(c, a, err)
}

func (s *Server) RefundPayment(c echo.Context, gateway, payNo string, _ api.RefundPaymentParams) error {
	body, err := decode[api.NewPaymentRefund](c)
	if err != nil {
		return err
	}
	request, err := keyed(c, "payment.refund", keyRequired, body)
	if err != nil {
		return err
	}
	a, err := s.Records.Do(ctxOf(c), request, func(tx *db.Tx) (answer, error) {
		r, created, err := s.Payments.RefundUnapplied(tx, gateway, payNo, body, request.Key, callerOf(c).Actor)
		return refundAnswer(r, created), err
	})
	return s.send(c, a, err)
}

// refundAnswer is a 201 also for a refund that its key made before, as the first answer was.
func refundAnswer(r payment.Refund, created bool) answer {
	a := made(http.StatusCreated, r.View(), "refund:"+r.RefundNo, created, errs.LayerUniqueIndex)
	a.Status = http.StatusCreated
	return a
}

func (s *Server) ListRefunds(c echo.Context, params api.ListRefundsParams) error {
	if err := checkEnum("status", params.Status); err != nil {
		return err
	}
	like := payment.Refund{OrderNo: params.OrderNo, Status: payment.RefundStatus(params.Status)}
	list, err := payment.ListRefunds(ctxOf(c), s.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, payment.Refund.View, list, err)
}

func (s *Server) GetRefund(c echo.Context, refundNo string) error {
	r, err := payment.GetRefund(ctxOf(c), s.DB, refundNo)
	if err != nil {
		return err
	}
	return show(c, r.View())
}
