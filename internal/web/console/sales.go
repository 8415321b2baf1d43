package console

import (
	"cmp"
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/stock"
	"orderd/internal/web"
)

// A datetime-local field leaves out seconds that are zero.
const (
	localMinute = "2006-01-02T15:04"
	localSecond = localMinute + ":05"
)

func salePath(saleID string) string { return home + "/sales/" + saleID }

type saleView struct {
	stock.Sale
	Phase string
	Facts []fact
}

func (r *request) viewSale(s stock.Sale) saleView {
	view := saleView{s, "running", []fact{
		{"Price", "price", money.Format(s.UnitAmount, s.Currency)}, {"Units", "quantity", strconv.FormatInt(s.Quantity, 10)},
		{"Start", "starts_at", r.localTime(s.StartsAt)}, {"End", "ends_at", r.localTime(s.EndsAt)},
	}}
	switch now := r.DB.Now(); {
	case !now.Before(s.EndsAt):
		view.Phase = "ended"
	case now.Before(s.StartsAt):
		view.Phase = "scheduled"
	case s.Sold == s.Quantity:
		view.Phase = "sold out"
	}
	return view
}

func (r *request) localTime(at time.Time) string {
	if at.Second() == 0 {
		return at.In(r.Zone).Format(localMinute)
	}
	return at.In(r.Zone).Format(localSecond)
}

func (r *request) timeField(name, label string) (time.Time, error) {
	for _, layout := range []string{localMinute, localSecond} {
		if at, err := time.ParseInLocation(layout, r.field(name), r.Zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errs.Invalid("%s must be a date and a time", label)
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

// putSale sends the form's terms, if check finds the sale as the form expects it.
func (r *request) putSale(saleID, sku, currency string, check func(current stock.Sale, found bool) error) error {
	price, priceErr := web.ParseAmount(r.field("price"), currency)
	units, unitsErr := r.wholeNumber("quantity", "the units")
	starts, startsErr := r.timeField("starts_at", "the start")
	ends, endsErr := r.timeField("ends_at", "the end")
	if err := cmp.Or(priceErr, unitsErr, startsErr, endsErr); err != nil {
		return err
	}
	terms := api.SaleTerms{SKU: sku, UnitAmount: &price, Quantity: units, StartsAt: starts, EndsAt: ends}
	return r.submit(salePath(saleID), "saved", func(form shop.Request) (shop.Answer, error) {
		form.Check = func(tx *db.Tx) error {
			current, found, err := stock.LockSale(tx, saleID)
			if err != nil {
				return err
			}
			return check(current, found)
		}
		return r.PutSale(r.ctx, form, saleID, terms)
	})
}

func (r *request) createSale() error {
	saleID := r.field("sale_id")
	p, err := stock.GetProduct(r.ctx, r.DB, r.field("sku"))
	if err != nil {
		return err
	}
	return r.putSale(saleID, p.SKU, p.Currency, func(_ stock.Sale, found bool) error {
		if found {
			return errs.Invalid("there is a sale %q already", saleID)
		}
		return nil
	})
}

// editSale compares the terms themselves: a sale's revision rises with every unit sold.
func (r *request) editSale() error {
	s, err := stock.GetSale(r.ctx, r.DB, r.http.Param("sale_id"))
	if err != nil {
		return err
	}
	var missed []change
	err = r.putSale(s.SaleID, s.SKU, s.Currency, func(current stock.Sale, _ bool) error {
		facts := r.viewSale(current).Facts
		if missed = compare(r.asSeen(facts), facts); missed != nil {
			return errs.New(errs.VersionConflict, "the sale has changed")
		}
		return nil
	})
	if errs.CodeOf(err) == errs.VersionConflict {
		return r.stale("this sale", missed)
	}
	return err
}
