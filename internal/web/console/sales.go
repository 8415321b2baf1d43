package console

import (
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/stock"
)

// calledOffLength is how long a sale lasts that was ended before its start. A sale must have some length.
const calledOffLength = time.Microsecond

func salePath(saleID string) string { return home + "/sales/" + saleID }

type saleView struct {
	stock.Sale
	Phase string
	Facts []fact
}

func (r *request) viewSale(s stock.Sale) saleView {
	view := saleView{Sale: s, Phase: "running", Facts: r.saleFacts(s)}
	switch now := r.DB.Now(); {
	case s.EndsAt.Sub(s.StartsAt) == calledOffLength:
		view.Phase = "called off"
	case !now.Before(s.EndsAt):
		view.Phase = "ended"
	case now.Before(s.StartsAt):
		view.Phase = "scheduled"
	case s.Sold == s.Quantity:
		view.Phase = "sold out"
	}
	return view
}

// Over reports whether the sale has ended, or was called off.
func (s saleView) Over() bool { return s.Phase == "ended" || s.Phase == "called off" }

// saleFacts are the terms alone, since a sale's other figures change with every unit sold.
func (r *request) saleFacts(s stock.Sale) []fact {
	return []fact{
		{Label: "Price", Field: "price", Value: money.Format(s.UnitAmount, s.Currency)},
		{Label: "Units", Field: "quantity", Value: strconv.FormatInt(s.Quantity, 10)},
		{Label: "Start", Field: "starts_at", Value: r.localTime(s.StartsAt)},
		{Label: "End", Field: "ends_at", Value: r.localTime(s.EndsAt)},
	}
}

// theSale is the subject of a sale's forms.
func (r *request) theSale(s stock.Sale) subject {
	lock := func(tx *db.Tx) ([]fact, error) {
		current, _, err := stock.LockSale(tx, s.SaleID)
		if err != nil {
			return nil, err
		}
		return r.saleFacts(current), nil
	}
	return subject{name: "this sale", lock: lock}
}

func (r *request) showSales() error {
	sales, err := db.Newest[stock.Sale](r.DB.Read(r.ctx), r.page())
	if err != nil {
		return err
	}
	list := db.List[saleView]{Next: sales.Next}
	for _, s := range sales.Rows {
		list.Rows = append(list.Rows, r.viewSale(s))
	}
	return render(r, "sales", "Flash sales", list)
}

func (r *request) showSale() error {
	s, err := stock.GetSale(r.ctx, r.DB, r.http.Param("sale_id"))
	if err != nil {
		return err
	}
	return render(r, "sale", "Sale "+s.SaleID, r.viewSale(s))
}

// saleTerms reads the form of a sale, which has no times yet if it is new.
func (r *request) saleTerms(s stock.Sale) (api.SaleTerms, error) {
	price, err := r.price(s.Currency)
	if err != nil {
		return api.SaleTerms{}, err
	}
	terms := api.SaleTerms{SKU: s.SKU, UnitAmount: &price}
	if terms.Quantity, err = r.wholeNumber("quantity", "Units"); err != nil {
		return api.SaleTerms{}, err
	}
	if terms.StartsAt, err = r.timeField("starts_at", "Start", s.StartsAt); err != nil {
		return api.SaleTerms{}, err
	}
	if terms.EndsAt, err = r.timeField("ends_at", "End", s.EndsAt); err != nil {
		return api.SaleTerms{}, err
	}
	// An API caller ends a sale in this way. Here there is a button for that, so it is a slip.
	if !terms.EndsAt.Equal(s.EndsAt) && !terms.EndsAt.After(r.DB.Now()) {
		return api.SaleTerms{}, errs.Invalid("End is in the past; choose a time that is still to come")
	}
	return terms, nil
}

func (r *request) createSale() error {
	saleID := r.field("sale_id")
	p, err := stock.GetProduct(r.ctx, r.DB, r.field("sku"))
	if err != nil {
		return err
	}
	terms, err := r.saleTerms(stock.Sale{SKU: p.SKU, Currency: p.Currency})
	if err != nil {
		return err
	}
	return r.submit(salePath(saleID), "saved", func(form shop.Request) (shop.Answer, error) {
		form.Check = func(tx *db.Tx) error {
			_, found, err := stock.LockSale(tx, saleID)
			if found {
				return errs.Invalid("there is a sale %q already", saleID)
			}
			return err
		}
		return r.PutSale(r.ctx, form, saleID, terms)
	})
}

func (r *request) editSale() error {
	s, err := stock.GetSale(r.ctx, r.DB, r.http.Param("sale_id"))
	if err != nil {
		return err
	}
	terms, err := r.saleTerms(s)
	if err != nil {
		return err
	}
	return r.submitSeen(r.theSale(s), salePath(s.SaleID), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.PutSale(r.ctx, form, s.SaleID, terms)
	})
}

// endSale ends a sale now, or calls it off if it has not begun. One that is over stays as it is.
func (r *request) endSale() error {
	s, err := stock.GetSale(r.ctx, r.DB, r.http.Param("sale_id"))
	if err != nil {
		return err
	}
	terms := api.SaleTerms{SKU: s.SKU, UnitAmount: &s.UnitAmount, Quantity: s.Quantity, StartsAt: s.StartsAt, EndsAt: s.EndsAt}
	now := r.DB.Now()
	if s.EndsAt.After(now) {
		terms.EndsAt = now
	}
	if !s.StartsAt.Before(now) {
		terms.StartsAt = now.Add(-calledOffLength)
	}
	return r.submitSeen(r.theSale(s), salePath(s.SaleID), "sale-ended", func(form shop.Request) (shop.Answer, error) {
		return r.PutSale(r.ctx, form, s.SaleID, terms)
	})
}
