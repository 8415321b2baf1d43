package console

import (
	"cmp"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/money"
	"orderd/internal/stock"
	"orderd/internal/valid"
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
	return r.once(func(tx *db.Tx) (outcome, error) {
		terms, err := r.productTerms()
		if err != nil {
			return outcome{}, err
		}
		p, changed, err := stock.PutProduct(tx, sku, terms, 0)
		if err == nil && (!changed || p.Version > 1) {
			err = errs.Invalid("there is a product %q already", sku)
		}
		return outcome{"product:" + sku, productPath(sku), "saved"}, err
	})
}

func (r *request) editProduct() error {
	seen, err := r.wholeNumber("version", "the version")
	if err := cmp.Or(err, valid.Between("the version", seen, 1, money.Max)); err != nil {
		return err
	}
	sku := r.http.Param("sku")
	var current stock.Product
	err = r.once(func(tx *db.Tx) (outcome, error) {
		terms, err := r.productTerms()
		if err == nil {
			current, _, err = stock.PutProduct(tx, sku, terms, seen)
		}
		return outcome{"product:" + sku, productPath(sku), "saved"}, err
	})
	if errs.CodeOf(err) == errs.VersionConflict {
		return r.stale("this product", compare(r.asSeen(productFacts(current)), productFacts(current)))
	}
	return err
}

func (r *request) moveStock() error {
	sku := r.http.Param("sku")
	return r.once(func(tx *db.Tx) (outcome, error) {
		units, err := r.wholeNumber("quantity", "the units")
		if err == nil {
			_, err = stock.Adjust(tx, sku, api.NewMovement{Quantity: units, Reason: r.field("reason")})
		}
		return outcome{"stock:" + sku, productPath(sku), "moved"}, err
	})
}
