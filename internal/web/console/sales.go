package console

import (
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/stock"
	"orderd/internal/web"
)

// calledOffLength is how long a sale lasts that was ended before its start. A sale must have some length.
const calledOffLength = time.Microsecond

func salePath(saleID string) string { return home + "/sales/" + saleID }

type saleView struct {
	stock.Sale
	Phase string
}

type salePage struct {
	saleView
	db.List[order.Order]
	Facts      []fact
	Start, End string // These are the values of their fields.
}

type salesPage struct {
	db.List[saleView]
	Product stock.Product // The form for a new sale is about this one.
	Facts   []fact
}

func (r *request) viewSale(s stock.Sale) saleView {
	view := saleView{Sale: s, Phase: "running"}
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
		{Label: "Price", Value: web.Money(s.UnitAmount, s.Currency)},
		{Label: "Units", Value: strconv.FormatInt(s.Quantity, 10)},
		{Label: "Start", Value: r.localTime(s.StartsAt)},
		{Label: "End", Value: r.localTime(s.EndsAt)},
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
	return lockedSubject("this sale", lock)
}

func (r *request) showSales() error {
	sales, err := db.Newest[stock.Sale](r.DB.Read(r.ctx), r.page())
	if err != nil {
		return err
	}
	page := salesPage{List: db.List[saleView]{Next: sales.Next}}
	for _, s := range sales.Rows {
		page.Rows = append(page.Rows, r.viewSale(s))
	}
	if r.form != "" {
		page.Product, err = r.productOnSale()
		if errs.CodeOf(err) == errs.NotFound {
			r.refusal, r.closed = refusalOf(err), true
		} else if err != nil {
			return err
		}
		page.Facts = currencyFacts(page.Product)
	}
	return render(r, "sales", "Flash sales", page)
}

// productOnSale is named in the address of the form for a new sale, so that the form can name its currency.
func (r *request) productOnSale() (stock.Product, error) {
	return stock.GetProduct(r.ctx, r.DB, tidy(r.http.QueryParam("sku")))
}

func currencyFacts(p stock.Product) []fact { return []fact{{Label: "Currency", Value: p.Currency}} }

func (r *request) showSale() error {
	s, err := stock.GetSale(r.ctx, r.DB, r.http.Param("sale_id"))
	if err != nil {
		return err
	}
	page := salePage{saleView: r.viewSale(s), Facts: r.saleFacts(s), Start: r.localTime(s.StartsAt), End: r.localTime(s.EndsAt)}
	if page.List, err = r.ordersOfSale(s); err != nil {
		return err
	}
	return render(r, "sale", "Sale "+s.SaleID, page)
}

// ordersOfSale returns a page of the orders that hold a sale's units.
func (r *request) ordersOfSale(s stock.Sale) (list db.List[order.Order], err error) {
	buyers, err := db.Newest[stock.Buyer](r.DB.Read(r.ctx).Where("sale_id = ? AND order_no <> ''", s.SaleID), r.page())
	if err != nil {
		return list, err
	}
	var numbers []string
	for _, b := range buyers.Rows {
		numbers = append(numbers, b.OrderNo)
	}
	list.Next = buyers.Next
	err = r.DB.Read(r.ctx).Where("order_no IN ?", numbers).Order("created_at DESC").Find(&list.Rows).Error
	return list, err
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
	p, err := r.productOnSale()
	if err != nil {
		return err
	}
	terms, err := r.saleTerms(stock.Sale{SKU: p.SKU, Currency: p.Currency})
	if err != nil {
		return err
	}
	return r.submitSeen(theNewSale(saleID, p.SKU), salePath(saleID), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.PutSale(r.ctx, form, saleID, terms)
	})
}

// theNewSale must not exist yet, and its price was typed in the currency that its product had.
func theNewSale(saleID, sku string) subject {
	return lockedSubject("this product", func(tx *db.Tx) ([]fact, error) {
		_, found, err := stock.LockSale(tx, saleID)
		if err != nil {
			return nil, err
		}
		if found {
			return nil, errs.Invalid("there is a sale %q already", saleID)
		}
		p, _, err := stock.FindProduct(tx.ForUpdate(), sku)
		return currencyFacts(p), err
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
