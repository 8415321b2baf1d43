// Package stock keeps products, the movements of their units, and flash sales.
package stock

import (
	"cmp"
	"context"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/valid"
)

const namePunctuation = "_.-"

// Product is something that can run out.
type Product struct {
	db.Serial
	SKU        string
	Name       string
	UnitAmount int64
	Currency   string
	Stock      int64 // units available; only a movement changes it
	Version    int64 // of the name and price
}

var products = &db.Table[Product]{
	Index: "uk_sku", Columns: []string{"sku"}, Rank: db.RankProduct, Guard: "stock",
	Key: func(p Product) db.Key { return db.Key{p.SKU} },
}

// PutProduct creates a product or sets its terms. A version other than 0 must be the current one.
func PutProduct(tx *db.Tx, sku string, terms api.ProductTerms, version int64) (p Product, changed bool, err error) {
	if err := cmp.Or(valid.Name("sku", sku, namePunctuation), valid.Required("name", terms.Name, 1000),
		price(terms.UnitAmount), valid.Currency(&terms.Currency)); err != nil {
		return p, false, err
	}
	p, found, err := products.Get(tx, db.Key{sku})
	if err != nil {
		return p, false, err
	}
	if version != 0 && version != p.Version {
		return p, false, errs.New(errs.VersionConflict, "product %s is at version %d, not %d", sku, p.Version, version).By(errs.LayerVersion)
	}
	wanted := p
	wanted.SKU, wanted.Name, wanted.UnitAmount, wanted.Currency = sku, terms.Name, *terms.UnitAmount, terms.Currency
	if wanted == p {
		return p, false, nil
	}
	wanted.Version++
	if !found {
		return wanted, true, products.Insert(tx, wanted)
	}
	p, err = products.Update(tx, db.Key{sku}, func(p *Product) { *p = wanted })
	return p, true, err
}

func price(unitAmount *int64) error {
	if unitAmount == nil {
		return errs.Invalid("unit_amount is required")
	}
	return valid.Amount("unit_amount", *unitAmount)
}

// LockProducts returns the products that exist among skus. It takes them in one order, so that two
// orders that list them differently cannot deadlock.
func LockProducts(tx *db.Tx, skus []string) (map[string]Product, error) {
	keys := make([]db.Key, len(skus))
	for i, sku := range skus {
		keys[i] = db.Key{sku}
	}
	if err := products.Lock(tx, keys...); err != nil {
		return nil, err
	}
	bySKU := map[string]Product{}
	for _, key := range keys {
		if p, found, err := products.Get(tx, key); err != nil {
			return nil, err
		} else if found {
			bySKU[p.SKU] = p
		}
	}
	return bySKU, nil
}

// View is the product as callers see it.
func (p Product) View() api.Product {
	return api.Product{SKU: p.SKU, Name: p.Name, UnitAmount: p.UnitAmount, Currency: p.Currency, Stock: p.Stock, Version: p.Version}
}

// GetProduct reads a product.
func GetProduct(ctx context.Context, d *db.DB, sku string) (Product, error) {
	return db.One[Product](d.Read(ctx), "product", "sku", sku)
}

// ListProducts returns a page of products.
func ListProducts(ctx context.Context, d *db.DB, page db.Page) (db.List[Product], error) {
	return db.Newest[Product](d.Read(ctx), page)
}
