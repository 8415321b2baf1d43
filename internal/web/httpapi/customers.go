package httpapi

import (
	"cmp"
	"io"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/search"
	"orderd/internal/shop"
	"orderd/internal/web"
)

func (s *Server) ListOrders(c echo.Context, params api.ListOrdersParams) error {
	if err := s.checkCustomerID(c, "customer_id", api.OrZero(params.CustomerID)); err != nil {
		return err
	}
	own := callerOf(c).CustomerID
	from, fromErr := parseTime("created_from", params.CreatedFrom)
	to, toErr := parseTime("created_to", params.CreatedTo)
	paidFrom, paidFromErr := parseTime("paid_from", params.PaidFrom)
	paidTo, paidToErr := parseTime("paid_to", params.PaidTo)
	enumErr := cmp.Or(checkEnum("status", params.Status), checkEnum("format", params.Format), checkEnum("by", params.By))
	if err := cmp.Or(fromErr, toErr, paidFromErr, paidToErr, enumErr); err != nil {
		return err
	}
	query := search.Query{
		Filter: order.Filter{CustomerID: cmp.Or(api.OrZero(params.CustomerID), own), Status: order.Status(params.Status), From: from, To: to},
		Text:   api.OrZero(params.Q),
		Zone:   s.Shop.Settlements.Schedule.Zone,
		Email:  api.OrZero(params.Email),
	}
	query.PaidFrom, query.PaidTo = paidFrom, paidTo
	query.ByLine = params.By == api.ListOrdersParamsByLine
	query.Nothing = own != "" && query.CustomerID != own
	query.WithoutMetadata = !callerOf(c).SeesMetadata()

	if wantsCSV(c, string(params.Format)) {
		return s.exportOrders(c, query)
	}
	if query.ByLine {
		return errs.Invalid("by=line needs format=csv")
	}
	found, err := search.List(ctxOf(c), s.Shop.DB, query, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, s.Shop.View, found.List, err)
}

func (s *Server) exportOrders(c echo.Context, query search.Query) error {
	// Anyone can be a customer, so a token gets no more time than for any other request.
	if callerOf(c).CustomerID != "" {
		return s.customerDownloads.CSV(c, "orders.csv", func(w io.Writer) error { return search.WriteCSV(ctxOf(c), s.Shop.DB, query, w) })
	}
	ctx, cancel := web.LongContext(c, search.ExportTimeout)
	defer cancel()
	return s.shopDownloads.CSV(c, "orders.csv", func(w io.Writer) error { return search.WriteCSV(ctx, s.Shop.DB, query, w) })
}

func (s *Server) EraseCustomer(c echo.Context, customerID string, _ api.EraseCustomerParams) error {
	if err := s.checkCustomerID(c, "customer_id", customerID); err != nil {
		return err
	}
	_, request, err := readWrite[nothing](c, "customer.erase", keyOptional)
	if err != nil {
		return err
	}
	ctx, cancel := web.LongContext(c, shop.ErasureTimeout)
	defer cancel()
	answer, err := s.Shop.EraseCustomer(ctx, request, customerID)
	return s.respond(c, answer, err)
}
