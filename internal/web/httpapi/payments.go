package httpapi

import (
	"cmp"
	"slices"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
)

func (s *Server) StartAttempt(c echo.Context, orderNo string) error {
	body, request, err := readWrite[api.NewAttempt](c, "attempt.start", keyOptional)
	if err != nil {
		return err
	}
	// The caller's address is no part of the request's hash: a phone may retry from another network.
	body.ClientIP = cmp.Or(body.ClientIP, c.RealIP())
	answer, err := s.Shop.StartAttempt(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) ListAttempts(c echo.Context, params api.ListAttemptsParams) error {
	like := payment.Attempt{OrderNo: api.OrZero(params.OrderNo), AttemptNo: api.OrZero(params.AttemptNo)}
	list, err := payment.List(ctxOf(c), s.Shop.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, payment.Attempt.View, list, err)
}

func (s *Server) SyncOrder(c echo.Context, orderNo string) error {
	_, request, err := readWrite[nothing](c, "order.sync", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.SyncOrder(ctxOf(c), request, orderNo)
	return s.respond(c, answer, err)
}

func (s *Server) RecordPayment(c echo.Context, orderNo string, _ api.RecordPaymentParams) error {
	body, request, err := readWrite[api.NewPayment](c, "payment.record", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.RecordPayment(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) VoidPayment(c echo.Context, payNo string, _ api.VoidPaymentParams) error {
	body, request, err := readWrite[api.NewVoid](c, "payment.void", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.VoidPayment(ctxOf(c), request, payNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) ListPayments(c echo.Context, params api.ListPaymentsParams) error {
	if err := checkEnum("disposition", params.Disposition); err != nil {
		return err
	}
	like := payment.Payment{
		OrderNo:     api.OrZero(params.OrderNo),
		PayNo:       api.OrZero(params.PayNo),
		Disposition: payment.Disposition(params.Disposition),
		Gateway:     api.OrZero(params.Gateway),
	}
	list, err := payment.List(ctxOf(c), s.Shop.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, payment.Payment.View, list, err)
}

func (s *Server) CreateRefund(c echo.Context, orderNo string, _ api.CreateRefundParams) error {
	body, err := decode[api.NewRefund](c)
	if err != nil {
		return err
	}
	request, err := identify(c, "refund.create", keyRequired, asHashed(body))
	if err != nil {
		return err
	}
	answer, err := s.Shop.RefundOrder(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

// asHashed spells a restock that was left out as false, as the hashes of stored keys do.
func asHashed(refund api.NewRefund) api.NewRefund {
	refund.Items = slices.Clone(refund.Items)
	for i, item := range refund.Items {
		refund.Items[i].Restock = new(api.OrZero(item.Restock))
	}
	return refund
}

func (s *Server) RefundPayment(c echo.Context, gateway, payNo string, _ api.RefundPaymentParams) error {
	body, request, err := readWrite[api.NewPaymentRefund](c, "payment.refund", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.RefundPayment(ctxOf(c), request, gateway, payNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) ListRefunds(c echo.Context, params api.ListRefundsParams) error {
	if err := checkEnum("status", params.Status); err != nil {
		return err
	}
	like := payment.Refund{OrderNo: api.OrZero(params.OrderNo), Status: payment.RefundStatus(params.Status)}
	list, err := payment.List(ctxOf(c), s.Shop.DB, like, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, payment.Refund.View, list, err)
}

func (s *Server) GetRefund(c echo.Context, refundNo string) error {
	r, err := payment.GetRefund(ctxOf(c), s.Shop.DB, refundNo)
	if err != nil {
		return err
	}
	return show(c, r.View())
}
