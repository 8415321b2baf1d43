package order

import (
	"cmp"
	"crypto/rand"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/ident"
	"orderd/internal/money"
	"orderd/internal/stock"
)

const numberPrefix = "ord_"

// Create makes the order and reserves its stock. If its number is taken by the same content, it
// returns that order as it is now.
func (b Book) Create(tx *db.Tx, d Draft, actor string) (o Order, created bool, err error) {
	r := d.request
	if d.Numbered() {
		if known, found, err := Find(tx, *r.OrderNo); err != nil || found {
			return known, false, cmp.Or(err, d.matches(known))
		}
	}
	o = Order{
		OrderNo: api.OrZero(r.OrderNo), CustomerID: r.CustomerID, Currency: r.Currency, Shipping: r.Shipping, Metadata: r.Metadata,
		ShippingAmount: api.OrZero(r.ShippingAmount), TaxAmount: api.OrZero(r.TaxAmount), DiscountAmount: api.OrZero(r.DiscountAmount),
	}
	var inStock bool
	if o.Items, inStock, err = priceItems(tx, r); err != nil {
		return o, false, err
	}
	if o.Amount, err = o.Total(); err != nil {
		return o, false, err
	}
	if !d.Numbered() {
		o.OrderNo = ident.New(numberPrefix)
	} else if !inStock {
		// A twin may have taken the last units while this request waited for the product.
		if twin, err := db.One[Order](tx.SQL(), "order", "order_no", o.OrderNo); errs.CodeOf(err) != errs.NotFound {
			return twin, false, cmp.Or(err, d.matches(twin))
		}
	}
	if err := stock.Reserve(tx, o.OrderNo, o.units()); err != nil {
		return o, false, err
	}
	o.ContentHash = d.contentHash()
	o, err = b.insert(tx, o, time.Duration(api.OrZero(r.ExpiresIn))*time.Second, actor)
	return o, true, err
}

// CreateInSale makes a customer's order for one unit of a sale, or returns their live one.
func (b Book) CreateInSale(tx *db.Tx, saleID string, p api.Purchase, actor string) (o Order, created bool, err error) {
	orderNo := ident.New(numberPrefix)
	sale, holder, err := stock.TakeUnit(tx, saleID, p.CustomerID, orderNo)
	if err != nil {
		return o, false, err
	}
	if holder != orderNo {
		// Without a lock: a cancel takes the order first and the sale second.
		o, err = db.One[Order](tx.SQL(), "order", "order_no", holder)
		return o, false, err
	}
	o, err = b.insert(tx, Order{
		OrderNo: orderNo, CustomerID: p.CustomerID, SaleID: saleID, Currency: sale.Currency, Amount: sale.UnitAmount, Shipping: p.Shipping,
		Items: []api.Item{{SKU: sale.SKU, Name: sale.Name, UnitAmount: sale.UnitAmount, Quantity: 1}},
	}, 0, actor)
	return o, true, err
}

func (b Book) insert(tx *db.Tx, o Order, ttl time.Duration, actor string) (Order, error) {
	o.Status, o.Version, o.CheckoutToken = Init, 1, rand.Text()
	o.CreatedAt, o.UpdatedAt, o.ExpiresAt = tx.Now, tx.Now, db.Stamp(tx.Now.Add(cmp.Or(ttl, b.DefaultTTL)))
	if err := table.Insert(tx, o); err != nil {
		return o, err
	}
	if o = b.announce(tx, o, api.EventTypeOrderCreated, actor); o.Amount == 0 {
		return b.Pay(tx, o, tx.Now, actor)
	}
	return o, nil
}

func (d Draft) matches(o Order) error {
	if o.ContentHash != d.contentHash() {
		return errs.New(errs.OrderNoTaken, "order %s exists with other content", o.OrderNo).By(errs.LayerUniqueIndex)
	}
	return nil
}

// priceItems fills in what the request leaves to its products, and says whether they have enough.
func priceItems(tx *db.Tx, r api.NewOrder) (items []api.Item, inStock bool, err error) {
	for _, item := range r.Items {
		items = append(items, api.Item{
			SKU: item.SKU, Name: item.Name, UnitAmount: api.OrZero(item.UnitAmount), Quantity: item.Quantity, Reference: item.Reference,
		})
	}
	units := Order{Items: items}.units()
	products, err := stock.LockProducts(tx, units.SKUs())
	if err != nil {
		return nil, false, err
	}
	inStock = true
	for i, item := range r.Items {
		if item.SKU == "" {
			continue
		}
		p, found := products[item.SKU]
		if !found {
			return nil, false, errs.Invalid("items[%d].sku: there is no product %q", i, item.SKU)
		}
		if item.UnitAmount == nil {
			if p.Currency != r.Currency {
				return nil, false, errs.Invalid("currency is %s, but %s is priced in %s", r.Currency, p.SKU, p.Currency)
			}
			items[i].UnitAmount = p.UnitAmount
		}
		items[i].Name = cmp.Or(item.Name, p.Name)
		inStock = inStock && units[p.SKU] <= p.Stock
	}
	return items, inStock, nil
}

// Total is the items, plus shipping and tax, minus the discount.
func (o Order) Total() (int64, error) {
	terms := []int64{o.ShippingAmount, o.TaxAmount}
	for i, item := range o.Items {
		line, err := money.Times(item.UnitAmount, item.Quantity)
		if err != nil {
			return 0, errs.Invalid("the total of items[%d], unit_amount times quantity, %v", i, err)
		}
		terms = append(terms, line)
	}
	total, err := money.Sum(terms...)
	if err != nil {
		return 0, errs.Invalid("the order's total amount %v", err)
	}
	if o.DiscountAmount > total {
		return 0, errs.Invalid("discount_amount is more than the order's total of %d", total)
	}
	return total - o.DiscountAmount, nil
}
