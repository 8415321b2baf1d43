package order

import (
	"cmp"
	"crypto/rand"
	"time"

	"orderd/api"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
	"orderd/internal/stock"
)

// NumberPrefix starts the numbers that orderd chooses.
const NumberPrefix = "ord_"

// Create decides a new order from the products that its draft names. The write inserts it with its
// event, reserves its stock and takes its store credit.
func (s Service) Create(d Draft, products stock.Catalogue, actor string, now time.Time) (Order, db.Write, error) {
	r := d.request
	o := Order{
		OrderNo:        cmp.Or(api.OrZero(r.OrderNo), ident.New(NumberPrefix)),
		CustomerID:     r.CustomerID,
		Currency:       r.Currency,
		Email:          r.Email,
		Shipping:       (*Shipping)(r.Shipping),
		Metadata:       r.Metadata,
		ShippingAmount: api.OrZero(r.ShippingAmount),
		TaxAmount:      api.OrZero(r.TaxAmount),
		DiscountAmount: api.OrZero(r.DiscountAmount),
		PaymentTerms:   Terms(r.PaymentTerms),
		CreditAmount:   r.CreditAmount,
		ReturnURL:      r.ReturnURL,
		ContentHash:    d.contentHash(),
	}
	var err error
	if o.Items, err = priceItems(r, products); err != nil {
		return o, nil, err
	}
	if o.Amount, err = o.Total(); err != nil {
		return o, nil, err
	}
	if o.CreditAmount > o.Amount {
		return o, nil, errs.Invalid("credit_amount is more than the order's total of %d", o.Amount)
	}
	if err := products.CheckStock(o.units()); err != nil {
		return o, nil, err
	}

	ttl := time.Duration(api.OrZero(r.ExpiresIn)) * time.Second
	o, write, err := s.open(o, ttl, actor, now)
	write = append(write, stock.Reserve(o.OrderNo, o.units(), now))
	return o, append(write, o.moveCredit(credit.Spent, -o.CreditAmount, actor)...), err
}

// CreateInSale decides a customer's order for one unit of a sale.
func (s Service) CreateInSale(sale stock.Sale, buyer stock.Buyer, p api.Purchase, actor string, now time.Time) (Order, db.Write, error) {
	if err := sale.CheckOpen(now); err != nil {
		return Order{}, nil, err
	}
	o := Order{
		OrderNo:    ident.New(NumberPrefix),
		CustomerID: buyer.CustomerID,
		SaleID:     sale.SaleID,
		Currency:   sale.Currency,
		Amount:     sale.UnitAmount,
		Email:      p.Email,
		Shipping:   (*Shipping)(p.Shipping),
		Items:      []Item{{SKU: sale.SKU, Name: sale.Name, UnitAmount: sale.UnitAmount, Quantity: 1}},
	}
	o, write, err := s.open(o, 0, actor, now)
	return o, append(stock.TakeUnit(buyer, o.OrderNo), write...), err
}

// open makes the first version of an order. One that leaves nothing to pay is paid at once, and one that
// is paid on delivery is confirmed.
func (s Service) open(o Order, ttl time.Duration, actor string, now time.Time) (Order, db.Write, error) {
	o.Status = Init
	o.Version = 1
	o.PaymentTerms = cmp.Or(o.PaymentTerms, Prepaid)
	o.CheckoutToken = rand.Text()
	o.CreatedAt = now
	o.UpdatedAt = now
	o.ExpiresAt = db.Stamp(now.Add(cmp.Or(ttl, s.DefaultTTL)))

	o, announce := s.announce(o, event.OrderCreated, actor)
	write := db.Write{db.NewStep("insert orders", insert, o), announce}
	switch {
	case o.AmountDue() == 0:
		o, pay, err := s.Pay(o, 0, now, actor, now)
		return o, append(write, pay...), err
	case o.PaymentTerms == OnDelivery:
		o, confirm, err := s.move(o, ActionConfirm, columns{}, actor, now)
		return o, append(write, confirm...), err
	default:
		return o, write, nil
	}
}

// announce returns the step that adds the event of an order's version.
func (s Service) announce(o Order, what event.Type, actor string) (Order, db.Step) {
	o.rendered = render.JSON(s.View(o))
	return o, event.Step(event.Event{
		Type:         what,
		OrderNo:      o.OrderNo,
		OrderVersion: o.Version,
		Actor:        actor,
		Data:         o.rendered,
		CreatedAt:    o.UpdatedAt,
	})
}

// priceItems fills in the names and prices that a request leaves to its products.
func priceItems(r api.NewOrder, products stock.Catalogue) ([]Item, error) {
	items := make([]Item, len(r.Items))
	for i, wanted := range r.Items {
		p, found := products[wanted.SKU]
		if wanted.SKU != "" && !found {
			return nil, errs.Invalid("items[%d].sku: there is no product %q", i, wanted.SKU)
		}
		if wanted.UnitAmount == nil && p.Currency != r.Currency {
			return nil, errs.Invalid("currency is %s, but %s is priced in %s", r.Currency, p.SKU, p.Currency)
		}
		items[i] = Item{
			SKU:        wanted.SKU,
			Name:       cmp.Or(wanted.Name, p.Name),
			UnitAmount: *cmp.Or(wanted.UnitAmount, &p.UnitAmount),
			Quantity:   wanted.Quantity,
			Reference:  wanted.Reference,
		}
	}
	return items, nil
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
