package console

import (
	"errors"
	"io"

	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/search"
	"orderd/internal/web"
)

type orderListPage struct {
	foundOrders
	Statuses []order.Status
	Refused  bool
}

// foundOrders is a page of orders, and what a search has matched in each.
type foundOrders struct {
	search.Result
	Lagging bool // The search index lacks many recent changes.
}

func (r *request) findOrders(query search.Query) (found foundOrders, err error) {
	if query.Text != "" || query.Amounts != nil {
		if found.Lagging, err = search.Lags(r.ctx, r.DB); err != nil {
			return found, err
		}
	}
	found.Result, err = search.List(r.ctx, r.DB, query, r.page())
	return found, err
}

// FoundRows is OrderRows for a search, whose rows say why they matched.
func (f frame) FoundRows(found search.Result) ([]orderRow, error) {
	rows, err := f.OrderRows(found.Rows)
	for i := range rows {
		rows[i].Reasons = found.Reasons[rows[i].ID]
	}
	return rows, err
}

func (r *request) showOrders() error {
	page := orderListPage{Statuses: []order.Status{
		order.Init, order.Authorized, order.Confirmed, order.Paid, order.Shipped, order.Completed, order.Cancelled, order.Refunded,
	}}
	query, err := r.orderQuery()
	if err == nil {
		page.foundOrders, err = r.findOrders(query)
	}
	if page.Refused = r.refuseFilter(err); err != nil && !page.Refused {
		return err
	}
	return render(r, "orders", "Orders", page)
}

// refuseFilter reports whether an error is about a list's filter. The list's page then says so, above the form.
func (r *request) refuseFilter(err error) bool {
	if err == nil || errs.CodeOf(err) != errs.InvalidRequest && !errors.Is(err, search.ErrIndexing) {
		return false
	}
	r.refusal = refusalOf(err)
	return true
}

// backToList answers a download whose filter is refused with the list that has its form.
func (r *request) backToList(list string, err error) error {
	if r.http.Response().Committed || !r.refuseFilter(err) {
		return err
	}
	return r.redirect(home + list + "?" + r.http.QueryString())
}

func (r *request) downloadOrders() error {
	query, err := r.orderQuery()
	if err == nil {
		r.allow(search.ExportTimeout)
		err = r.downloads.CSV(r.http, r.nameOfOrders(query), func(w io.Writer) error { return search.WriteCSV(r.ctx, r.DB, query, w) })
	}
	return r.backToList("/orders", err)
}

func (r *request) orderQuery() (q search.Query, err error) {
	q.Text = tidy(r.http.QueryParam("q"))
	q.Zone = r.Zone
	q.CustomerID = r.http.QueryParam("customer")
	q.Status = order.Status(r.http.QueryParam("status"))
	if q.From, q.To, err = r.days(); err != nil {
		return q, err
	}
	if q.PaidFrom, q.PaidTo, err = r.daysOf("paid_"); err != nil {
		return q, err
	}
	q.ByLine = r.http.QueryParam("by") == "line"
	q.Amounts, err = r.amounts()
	return q, err
}

// amounts reads the query's range of totals, and its currency. It is nil if none of them is given.
func (r *request) amounts() (_ *search.Amounts, err error) {
	least, most := tidy(r.http.QueryParam("least")), tidy(r.http.QueryParam("most"))
	wanted := search.Amounts{Currency: tidy(r.http.QueryParam("currency")), Most: search.TotalMax}
	if least == "" && most == "" && wanted.Currency == "" {
		return nil, nil
	}
	if wanted.Currency != "" {
		if err := valid.Currency(&wanted.Currency); err != nil {
			return nil, err
		}
	}
	if least != "" {
		if wanted.Least, err = parseTotal(least, wanted.Currency); err != nil {
			return nil, err
		}
	}
	if most != "" {
		if wanted.Most, err = parseTotal(most, wanted.Currency); err != nil {
			return nil, err
		}
	}
	if wanted.Most < wanted.Least {
		return nil, errs.Invalid("the highest total is less than the lowest")
	}
	return &wanted, nil
}

func parseTotal(typed, currency string) (search.Total, error) {
	if currency != "" {
		minor, err := web.ParseAmount(typed, currency)
		return search.TotalOf(minor, currency), err
	}
	meanings := search.ParseTotal(typed)
	if len(meanings) != 1 {
		return 0, errs.Invalid("type the total %q with digits, and a point before any decimals, such as 1234.50, or name its currency", typed)
	}
	return meanings[0], nil
}
