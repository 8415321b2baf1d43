package console

import (
	"strings"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/shop"
	"orderd/internal/stock"
	"orderd/internal/web"
)

func productPath(sku string) string { return home + "/products/" + sku }

func (r *request) showProducts() error {
	list, err := stock.ListProducts(r.ctx, r.DB, r.page())
	if err != nil {
		return err
	}
	return render(r, "products", "Products", list)
}

func (r *request) showProduct() error {
	p, err := stock.GetProduct(r.ctx, r.DB, r.http.Param("sku"))
	if err != nil {
		return err
	}
	movements, err := stock.ListMovements(r.ctx, r.DB, p.SKU, r.page())
	if err != nil {
		return err
	}
	return render(r, "product", p.Name, struct {
		stock.Product
		db.List[stock.Movement]
		Facts []fact
	}{p, movements, productFacts(p)})
}

func productFacts(p stock.Product) []fact {
	return []fact{
		{Label: "Name", Value: p.Name},
		{Label: "Price", Value: money.Format(p.UnitAmount, p.Currency)},
		{Label: "Currency", Value: p.Currency},
	}
}

func theProduct(sku string) subject {
	lock := func(tx *db.Tx) ([]fact, error) {
		p, found, err := stock.FindProduct(tx.ForUpdate(), sku)
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, db.NotFound("product", sku)
		}
		return productFacts(p), nil
	}
	return lockedSubject("this product", lock)
}

func (r *request) productTerms() (api.ProductTerms, error) {
	terms := api.ProductTerms{Name: r.field("name"), Currency: r.field("currency")}
	if err := valid.Currency(&terms.Currency); err != nil {
		return terms, err
	}
	price, err := r.price(terms.Currency)
	terms.UnitAmount = &price
	return terms, err
}

// price reads the form's field of that name.
func (r *request) price(currency string) (int64, error) {
	minor, err := web.ParseAmount(r.field("price"), currency)
	if err != nil {
		return 0, errs.Invalid("%s", strings.Replace(err.Error(), "the amount", "the price", 1))
	}
	return minor, nil
}

func (r *request) createProduct() error {
	sku := r.field("sku")
	terms, err := r.productTerms()
	if err != nil {
		return err
	}
	return r.submit(productPath(sku), "saved", func(form shop.Request) (shop.Answer, error) {
		form.Check = func(tx *db.Tx) error {
			_, found, err := stock.FindProduct(tx.ForUpdate(), sku)
			if found {
				return errs.Invalid("there is a product %q already", sku)
			}
			return err
		}
		return r.PutProduct(r.ctx, form, sku, 0, terms)
	})
}

func (r *request) editProduct() error {
	sku := r.http.Param("sku")
	terms, err := r.productTerms()
	if err != nil {
		return err
	}
	return r.submitSeen(theProduct(sku), productPath(sku), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.PutProduct(r.ctx, form, sku, 0, terms)
	})
}

func (r *request) moveStock() error {
	sku := r.http.Param("sku")
	units, err := r.wholeNumber("quantity", "the units")
	if err != nil {
		return err
	}
	return r.submit(productPath(sku), "moved", func(form shop.Request) (shop.Answer, error) {
		return r.MoveStock(r.ctx, form, sku, api.NewMovement{Quantity: units, Reason: r.field("reason")})
	})
}
