// Package stock keeps products, the movements of their units, and flash sales.
package stock

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

const namePunctuation = "_.-"

// Product is something that can run out.
type Product struct {
	db.Serial
	SKU        string
	Name       string
	UnitAmount int64
	Currency   string
	Stock      int64 // Only a movement changes it.
	Version    int64 // It counts changes of the name and price, not of the stock.
}

// FindProduct reads a product that need not exist.
func FindProduct(q *gorm.DB, sku string) (p Product, found bool, err error) {
	return db.Find[Product](q.Where("sku = ?", sku))
}

// CheckProduct checks a product's terms, and puts their currency in capitals.
func CheckProduct(sku string, terms *api.ProductTerms) error {
	return cmp.Or(
		valid.Name("sku", sku, namePunctuation),
		valid.Required("name", terms.Name, 1000),
		checkPrice(terms.UnitAmount),
		valid.Currency(&terms.Currency),
	)
}

func checkPrice(unitAmount *int64) error {
	if unitAmount == nil {
		return errs.Invalid("unit_amount is required")
	}
	return valid.Amount("unit_amount", *unitAmount)
}

// PutProduct gives checked terms to the product that FindProduct returned, or creates it if there was none.
func PutProduct(tx *db.Tx, current Product, sku string, terms api.ProductTerms) (p Product, changed bool, err error) {
	p = current
	p.SKU = sku
	p.Name = terms.Name
	p.UnitAmount = *terms.UnitAmount
	p.Currency = terms.Currency
	if p == current {
		return p, false, nil
	}
	p.Version++
	if current.ID == 0 {
		err = tx.Create(&p).Error
		return p, true, err
	}
	result := tx.Where("version = ?", current.Version).Select("name", "unit_amount", "currency", "version").Updates(&p)
	if result.Error != nil {
		return p, false, result.Error
	}
	if result.RowsAffected == 0 {
		return p, false, db.ErrStale
	}
	return p, true, followProduct(tx, p)
}

// Catalogue is some products, by sku.
type Catalogue map[string]Product

func catalogueOf(products []Product) Catalogue {
	catalogue := Catalogue{}
	for _, p := range products {
		catalogue[p.SKU] = p
	}
	return catalogue
}

// CheckStock refuses units that the products did not have when they were read. That only saves a
// transaction: the UPDATE that takes them has the last word.
func (c Catalogue) CheckStock(units Units) error {
	for _, sku := range units.SKUs() {
		if units[sku] > c[sku].Stock {
			return errOutOfStock(c[sku], units[sku])
		}
	}
	return nil
}

func errOutOfStock(p Product, wanted int64) error {
	return errs.New(errs.OutOfStock, "%s has %d in stock, and %d are wanted", p.SKU, p.Stock, wanted)
}

// View is the product as callers see it.
func (p Product) View() api.Product {
	return api.Product{
		SKU:        p.SKU,
		Name:       p.Name,
		UnitAmount: p.UnitAmount,
		Currency:   p.Currency,
		Stock:      p.Stock,
		Version:    p.Version,
	}
}

// GetProduct reads a product.
func GetProduct(ctx context.Context, d *db.DB, sku string) (Product, error) {
	return db.One[Product](d.Read(ctx), "product", "sku", sku)
}

// ListProducts returns a page of products.
func ListProducts(ctx context.Context, d *db.DB, page db.Page) (db.List[Product], error) {
	return db.Newest[Product](d.Read(ctx), page)
}
