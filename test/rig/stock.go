//go:build unix

package rig

import (
	"net/http"
	"time"

	"orderd/api"
)

// Currency is that of every product.
const Currency = "CNY"

// Every product costs Price, or SalePrice in a sale.
const (
	Price     int64 = 1250
	SalePrice int64 = 990
)

// Stock makes a product with so many units.
func (d *Deployment) Stock(sku string, units int64) {
	d.t.Helper()
	path := "/api/products/" + sku
	Must[api.Product](d.t, d, Write(http.MethodPut, path, api.ProductTerms{Name: sku, Currency: Currency, UnitAmount: new(Price)}))
	Must[api.Movement](d.t, d, Post(path+"/movements", api.NewMovement{Quantity: units}).Keyed("first "+sku))
}

// began dates every sale, so that clients who open one at once ask for the same terms.
var began = time.Now()

// OpenSale is the request that puts units of a product on sale, from now on.
func OpenSale(saleID, sku string, units int64) Request {
	return Write(http.MethodPut, "/api/sales/"+saleID, api.SaleTerms{
		SKU: sku, Quantity: units, UnitAmount: new(SalePrice), StartsAt: began.Add(-time.Minute), EndsAt: began.Add(24 * time.Hour),
	})
}
