package console

import (
	"io"
	"strings"

	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/order/search"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/web"
)

type orderListPage struct {
	db.List[order.Order]
	Statuses []order.Status
	Currency string // The amounts are typed in it.
	Indexing bool   // The search index still lacks orders that this list might have had.
}

func (r *request) showOrders() (err error) {
	page := orderListPage{Statuses: []order.Status{
		order.Init, order.Authorized, order.Confirmed, order.Paid, order.Shipped, order.Completed, order.Cancelled, order.Refunded,
	}}
	query, err := r.orderQuery()
	if err != nil {
		return err
	}
	if page.Currency, err = r.filterCurrency(); err != nil {
		return err
	}
	if query.Text != "" || query.Amounts != nil {
		if page.Indexing, err = search.Behind(r.ctx, r.DB); err != nil {
			return err
		}
	}
	if page.List, err = search.List(r.ctx, r.DB, query, r.page()); err != nil {
		return err
	}
	return render(r, "orders", "Orders", page)
}

func (r *request) downloadOrders() error {
	query, err := r.orderQuery()
	if err != nil {
		return err
	}
	r.allow(search.ExportTimeout)
	return r.downloads.CSV(r.http, "orders.csv", func(w io.Writer) error { return search.WriteCSV(r.ctx, r.DB, query, w) })
}

func (r *request) orderQuery() (q search.Query, err error) {
	q.Text = r.http.QueryParam("q")
	q.CustomerID = r.http.QueryParam("customer")
	q.Status = order.Status(r.http.QueryParam("status"))
	if q.From, q.To, err = r.days(); err != nil {
		return q, err
	}
	q.Amounts, err = r.amounts()
	return q, err
}

// amounts reads the query's range of totals. It is nil if neither end is given.
func (r *request) amounts() (_ *search.Amounts, err error) {
	least, most := tidy(r.http.QueryParam("least")), tidy(r.http.QueryParam("most"))
	if least == "" && most == "" {
		return nil, nil
	}
	wanted := search.Amounts{Most: money.Max}
	if wanted.Currency, err = r.filterCurrency(); err != nil {
		return nil, err
	}
	if err := valid.Currency(&wanted.Currency); err != nil {
		return nil, err
	}
	if least != "" {
		if wanted.Least, err = web.ParseAmount(least, wanted.Currency); err != nil {
			return nil, err
		}
	}
	if most != "" {
		if wanted.Most, err = web.ParseAmount(most, wanted.Currency); err != nil {
			return nil, err
		}
	}
	if wanted.Most < wanted.Least {
		return nil, errs.Invalid("the highest total is less than the lowest")
	}
	return &wanted, nil
}

// filterCurrency is the one that was typed, or else that of the newest order.
func (r *request) filterCurrency() (string, error) {
	if typed := tidy(r.http.QueryParam("currency")); typed != "" {
		return strings.ToUpper(typed), nil
	}
	newest, _, err := db.Find[order.Order](r.DB.Read(r.ctx).Select("currency").Order("id DESC"))
	return newest.Currency, err
}
