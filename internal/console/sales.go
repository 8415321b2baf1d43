package console

import (
	"cmp"
	"strconv"
	"time"

	"gorm.io/gorm/clause"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/money"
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

func (r *request) putSale(tx *db.Tx, saleID, sku, currency string) (outcome, error) {
	price, priceErr := web.ParseAmount(r.field("price"), currency)
	units, unitsErr := r.wholeNumber("quantity", "the units")
	starts, startsErr := r.timeField("starts_at", "the start")
	ends, endsErr := r.timeField("ends_at", "the end")
	err := cmp.Or(priceErr, unitsErr, startsErr, endsErr)
	if err == nil {
		_, _, err = stock.PutSale(tx, saleID, api.SaleTerms{SKU: sku, UnitAmount: &price, Quantity: units, StartsAt: starts, EndsAt: ends})
	}
	return outcome{"sale:" + saleID, salePath(saleID), "saved"}, err
}

func lockSale(tx *db.Tx, saleID string) (stock.Sale, error) {
	return db.One[stock.Sale](tx.SQL().Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}), "sale", "sale_id", saleID)
}

func (r *request) createSale() error {
	saleID := r.field("sale_id")
	return r.once(func(tx *db.Tx) (outcome, error) {
		if _, err := lockSale(tx, saleID); errs.CodeOf(err) != errs.NotFound {
			return outcome{}, cmp.Or[error](err, errs.Invalid("there is a sale %q already", saleID))
		}
		p, err := db.One[stock.Product](tx.SQL(), "product", "sku", r.field("sku"))
		if err != nil {
			return outcome{}, err
		}
		return r.putSale(tx, saleID, p.SKU, p.Currency)
	})
}

// editSale compares the terms themselves: a sale's revision rises with every unit sold.
func (r *request) editSale() error {
	var missed []change
	err := r.once(func(tx *db.Tx) (outcome, error) {
		s, err := lockSale(tx, r.http.Param("sale_id"))
		if err != nil {
			return outcome{}, err
		}
		facts := r.viewSale(s).Facts
		if missed = compare(r.asSeen(facts), facts); missed != nil {
			return outcome{}, errs.New(errs.VersionConflict, "the sale has changed")
		}
		return r.putSale(tx, s.SaleID, s.SKU, s.Currency)
	})
	if errs.CodeOf(err) == errs.VersionConflict {
		return r.stale("this sale", missed)
	}
	return err
}
