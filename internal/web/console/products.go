package console

import (
	"cmp"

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
	p, productErr := stock.GetProduct(r.ctx, r.DB, r.http.Param("sku"))
	movements, listErr := stock.ListMovements(r.ctx, r.DB, p.SKU, r.page())
	if err := cmp.Or(productErr, listErr); err != nil {
		return err
	}
	return render(r, "product", p.Name, struct {
		stock.Product
		db.List[stock.Movement]
		Facts []fact
	}{p, movements, productFacts(p)})
}

func productFacts(p stock.Product) []fact {
	return []fact{{"Name", "name", tidy(p.Name)}, {"Price", "price", money.Format(p.UnitAmount, p.Currency)}, {"Currency", "currency", p.Currency}}
}

func (r *request) productTerms() (api.ProductTerms, error) {
	terms := api.ProductTerms{Name: r.field("name"), Currency: r.field("currency")}
	if err := valid.Currency(&terms.Currency); err != nil {
		return terms, err
	}
	price, err := web.ParseAmount(r.field("price"), terms.Currency)
	terms.UnitAmount = &price
	return terms, err
}

func (r *request) createProduct() error {
	sku := r.field("sku")
	terms, err := r.productTerms()
	if err != nil {
		return err
	}
	return r.submit(productPath(sku), "saved", func(form shop.Request) (shop.Answer, error) {
		form.Check = func(tx *db.Tx) error {
			_, found, err := stock.LockProduct(tx, sku)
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
	seen, err := r.wholeNumber("version", "the version")
	if err != nil {
		return err
	}
	if err := valid.Between("the version", seen, 1, money.Max); err != nil {
		return err
	}
	terms, err := r.productTerms()
	if err != nil {
		return err
	}
	err = r.submit(productPath(sku), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.PutProduct(r.ctx, form, sku, seen, terms)
	})
	if errs.CodeOf(err) != errs.VersionConflict {
		return err
	}
	current, err := stock.GetProduct(r.ctx, r.DB, sku)
	if err != nil {
		return err
	}
	return r.stale("this product", compare(r.asSeen(productFacts(current)), productFacts(current)))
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
