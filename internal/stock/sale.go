package stock

import (
	"cmp"
	"context"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/job"
	"orderd/internal/valid"
)

const (
	// saleUnitsMax keeps the rebuilding of a sale's gate short: it reads everyone who ever bought.
	saleUnitsMax = 100_000
	sweepRowsMax = 100

	topicSaleChanged db.Topic = "sale.changed"
)

// Sale offers a fixed number of units, one to a customer. They leave the product's stock up front.
type Sale struct {
	db.Serial
	SaleID     string
	SKU        string
	Name       string
	UnitAmount int64
	Currency   string
	Quantity   int64
	Sold       int64
	Revision   int64 // rises with every change, so that the gate can tell it is behind
	Closed     bool  // the unsold units have returned
	StartsAt   time.Time
	EndsAt     time.Time
}

var sales = &db.Table[Sale]{
	Index: "uk_sale_id", Columns: []string{"sale_id"}, Rank: db.RankSale, Guard: "sold",
	Key: func(s Sale) db.Key { return db.Key{s.SaleID} },
}

func changeSale(tx *db.Tx, saleID string, change func(*Sale)) (Sale, error) {
	return sales.Update(tx, db.Key{saleID}, func(s *Sale) {
		change(s)
		s.Revision++
	})
}

// PutSale creates a sale or changes its terms, moving only the difference in units.
func PutSale(tx *db.Tx, saleID string, terms api.SaleTerms) (s Sale, changed bool, err error) {
	if err := checkSale(saleID, terms); err != nil {
		return s, false, err
	}
	s, found, err := sales.Get(tx, db.Key{saleID})
	if err != nil {
		return s, false, err
	}
	starts, ends := db.Stamp(terms.StartsAt), db.Stamp(terms.EndsAt)
	switch {
	case found && s.SKU != terms.SKU:
		return s, false, errs.Invalid("sku cannot change: sale %s sells %s", saleID, s.SKU)
	case s.UnitAmount == *terms.UnitAmount && s.Quantity == terms.Quantity && s.StartsAt.Equal(starts) && s.EndsAt.Equal(ends):
		return s, false, nil
	case s.Closed:
		return s, false, errs.New(errs.SaleClosed, "sale %s is over and its units have returned; make a new one", saleID)
	case terms.Quantity < s.Sold:
		return s, false, errs.Invalid("quantity cannot be below the %d units sold", s.Sold)
	}
	p, exists, err := products.Get(tx, db.Key{terms.SKU})
	if err != nil {
		return s, false, err
	}
	if !exists {
		return s, false, errs.Invalid("sku: there is no product %q", terms.SKU)
	}
	if more := terms.Quantity - s.Quantity; more != 0 {
		if _, err := move(tx, Movement{SKU: p.SKU, Quantity: -more, Reason: "sale", SaleID: saleID}); err != nil {
			return s, false, err
		}
	}
	if !found {
		if err := sales.Insert(tx, Sale{SaleID: saleID, SKU: p.SKU, Name: p.Name, Currency: p.Currency}); err != nil {
			return s, false, err
		}
	}
	tx.Signal(topicSaleChanged, db.Key{saleID})
	s, err = changeSale(tx, saleID, func(s *Sale) {
		s.UnitAmount, s.Quantity, s.StartsAt, s.EndsAt = *terms.UnitAmount, terms.Quantity, starts, ends
	})
	return s, true, err
}

func checkSale(saleID string, terms api.SaleTerms) error {
	err := cmp.Or(valid.Name("sale_id", saleID, namePunctuation), valid.Name("sku", terms.SKU, namePunctuation),
		price(terms.UnitAmount), valid.Between("quantity", terms.Quantity, 1, saleUnitsMax),
		valid.Time("starts_at", terms.StartsAt), valid.Time("ends_at", terms.EndsAt))
	if err == nil && !terms.EndsAt.After(terms.StartsAt) {
		return errs.Invalid("ends_at must be after starts_at")
	}
	return err
}

// CloseEnded returns the unsold units of the sales that have ended, once each.
func CloseEnded(ctx context.Context, d *db.DB) error {
	var ended []Sale
	if err := d.Read(ctx).Where("closed = ? AND ends_at <= ?", false, d.Now()).Limit(sweepRowsMax).Find(&ended).Error; err != nil {
		return err
	}
	return job.Sweep(ctx, ended, sweepRowsMax, func(ctx context.Context, s Sale) error {
		return d.Tx(ctx, func(tx *db.Tx) error { return closeSale(tx, s.SaleID) })
	})
}

func closeSale(tx *db.Tx, saleID string) error {
	s, err := sales.Need(tx, "sale", db.Key{saleID})
	if err != nil || s.Closed || s.EndsAt.After(tx.Now) {
		return err
	}
	if unsold := s.Quantity - s.Sold; unsold > 0 {
		if _, err := move(tx, Movement{SKU: s.SKU, Quantity: unsold, Reason: "unsold", SaleID: saleID}); err != nil {
			return err
		}
	}
	tx.Signal(topicSaleChanged, db.Key{saleID})
	_, err = changeSale(tx, saleID, func(s *Sale) { s.Closed = true })
	return err
}

// View is the sale as callers see it.
func (s Sale) View() api.Sale {
	view := api.Sale{
		SaleID: s.SaleID, SKU: s.SKU, UnitAmount: s.UnitAmount, Currency: s.Currency,
		Quantity: s.Quantity, Sold: s.Sold, StartsAt: s.StartsAt, EndsAt: s.EndsAt,
	}
	if !s.Closed {
		view.Remaining = s.Quantity - s.Sold
	}
	return view
}

// GetSale reads a sale.
func GetSale(ctx context.Context, d *db.DB, saleID string) (Sale, error) {
	return db.One[Sale](d.Read(ctx), "sale", "sale_id", saleID)
}
