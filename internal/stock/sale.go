package stock

import (
	"cmp"
	"context"
	"time"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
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
	Revision   int64 // It rises with every change, so that the gate can tell that it is behind.
	Closed     bool  // The unsold units have returned.
	StartsAt   time.Time
	EndsAt     time.Time
}

// LockSale returns a sale that nobody else can change, or buy from, until the transaction ends.
func LockSale(tx *db.Tx, saleID string) (s Sale, found bool, err error) {
	return db.Find[Sale](tx.ForUpdate().Where("sale_id = ?", saleID))
}

// saveSale writes some columns of a locked sale, as its next revision.
func saveSale(tx *db.Tx, s *Sale, columns ...string) error {
	s.Revision++
	return tx.Select(append(columns, "revision")).Updates(s).Error
}

// HasTerms reports whether the sale is already as the terms would make it.
func (s Sale) HasTerms(terms api.SaleTerms) bool {
	return s.UnitAmount == *terms.UnitAmount && s.Quantity == terms.Quantity &&
		s.StartsAt.Equal(db.Stamp(terms.StartsAt)) && s.EndsAt.Equal(db.Stamp(terms.EndsAt))
}

// PutSale gives checked terms to the sale that LockSale returned, or creates it if there was none.
// Only the difference in units leaves or rejoins the product's stock.
func PutSale(tx *db.Tx, s Sale, saleID string, terms api.SaleTerms) (_ Sale, changed bool, err error) {
	exists := s.ID != 0
	switch {
	case exists && s.SKU != terms.SKU:
		return s, false, errs.Invalid("sku cannot change: sale %s sells %s", saleID, s.SKU)
	case s.HasTerms(terms):
		return s, false, nil
	case s.Closed:
		return s, false, errs.New(errs.SaleClosed, "sale %s is over and its units have returned; make a new one", saleID)
	case terms.Quantity < s.Sold:
		return s, false, errs.Invalid("quantity cannot be below the %d units sold", s.Sold)
	case s.Sold > 0 && !s.StartsAt.Equal(db.Stamp(terms.StartsAt)):
		return s, false, errs.Invalid("starts_at cannot change, since sale %s has sold units", saleID)
	}

	moreUnits := terms.Quantity - s.Quantity
	s.UnitAmount = *terms.UnitAmount
	s.Quantity = terms.Quantity
	s.StartsAt = db.Stamp(terms.StartsAt)
	s.EndsAt = db.Stamp(terms.EndsAt)
	if exists {
		err = saveSale(tx, &s, "unit_amount", "quantity", "starts_at", "ends_at")
	} else {
		err = insertSale(tx, &s, saleID, terms.SKU)
	}
	if err != nil {
		return s, false, err
	}
	if moreUnits != 0 {
		if _, err := moveOne(tx, Movement{SKU: s.SKU, Quantity: -moreUnits, Reason: "sale", SaleID: saleID}); err != nil {
			return s, false, err
		}
	}
	tx.Signal(topicSaleChanged, db.Subject{saleID})
	return s, true, nil
}

func insertSale(tx *db.Tx, s *Sale, saleID, sku string) error {
	// The product is locked, so that a change of its terms either comes first or finds this sale.
	p, found, err := FindProduct(tx.ForUpdate(), sku)
	if err != nil {
		return err
	}
	if !found {
		return errs.Invalid("sku: there is no product %q", sku)
	}
	s.SaleID = saleID
	s.SKU = p.SKU
	s.Name = p.Name
	s.Currency = p.Currency
	s.Revision = 1
	return tx.Create(s).Error
}

// followProduct gives a product's new name to its sales. It refuses a new currency while a sale could
// still sell, because nobody has said what the sale's price would be in it.
func followProduct(tx *db.Tx, p Product) error {
	var sales []Sale
	if err := tx.Where("sku = ?", p.SKU).Order("sale_id").Find(&sales).Error; err != nil {
		return err
	}
	for _, s := range sales {
		if s.Currency != p.Currency && s.EndsAt.After(tx.Now) {
			return errs.Invalid("currency must be %s until sale %s has ended", s.Currency, s.SaleID)
		}
		if s.Name == p.Name {
			continue
		}
		if err := tx.Model(&s).Update("name", p.Name).Error; err != nil {
			return err
		}
	}
	return nil
}

// CheckSale checks a sale's terms.
func CheckSale(saleID string, terms api.SaleTerms) error {
	err := cmp.Or(
		valid.Name("sale_id", saleID, namePunctuation),
		valid.Name("sku", terms.SKU, namePunctuation),
		checkPrice(terms.UnitAmount),
		valid.Between("quantity", terms.Quantity, 1, saleUnitsMax),
		valid.Time("starts_at", terms.StartsAt),
		valid.Time("ends_at", terms.EndsAt),
	)
	if err != nil {
		return err
	}
	if !terms.EndsAt.After(terms.StartsAt) {
		return errs.Invalid("ends_at must be after starts_at")
	}
	return nil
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
	s, _, err := LockSale(tx, saleID)
	if err != nil {
		return err
	}
	if s.Closed || s.EndsAt.After(tx.Now) {
		return nil // Another instance closed it first, or the shop has just extended it.
	}
	if unsold := s.Quantity - s.Sold; unsold > 0 {
		if _, err := moveOne(tx, Movement{SKU: s.SKU, Quantity: unsold, Reason: "unsold", SaleID: saleID}); err != nil {
			return err
		}
	}
	tx.Signal(topicSaleChanged, db.Subject{saleID})
	s.Closed = true
	return saveSale(tx, &s, "closed")
}

// View is the sale as callers see it.
func (s Sale) View() api.Sale {
	view := api.Sale{
		SaleID:     s.SaleID,
		SKU:        s.SKU,
		UnitAmount: s.UnitAmount,
		Currency:   s.Currency,
		Quantity:   s.Quantity,
		Sold:       s.Sold,
		StartsAt:   s.StartsAt,
		EndsAt:     s.EndsAt,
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
