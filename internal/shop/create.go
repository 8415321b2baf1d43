package shop

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/stock"
	"orderd/internal/store"
)

var theNewOrder = reply{Answer: Answer{Status: http.StatusCreated}, showsOrder: true}

// CreateOrder makes an order. However often it is called with one token, one key or one order number,
// there is one. It takes the path of do.go with an order that does not exist yet.
func (s *Shop) CreateOrder(ctx context.Context, r Request, wanted api.NewOrder) (Answer, error) {
	if err := checkOrder(&wanted, r.By); err != nil {
		return Answer{}, err
	}
	return s.unlessRepeat(ctx, r, func(ctx context.Context, _ idempotent.Claim) (Answer, error) {
		answer, err := s.insertOrder(ctx, r, wanted)

		// The unique index. A taken number refuses the insert, and the caller gets the order that has it.
		// That goes before any other refusal: the first order may have taken the last unit.
		if wanted.OrderNo != nil && (errors.Is(err, order.ErrNumberTaken) || errs.Definite(err)) {
			return s.firstOrder(ctx, r, wanted, err)
		}
		return answer, err
	})
}

func (s *Shop) insertOrder(ctx context.Context, r Request, wanted api.NewOrder) (Answer, error) {
	var skus []string
	for _, item := range wanted.Items {
		if item.SKU != "" {
			skus = append(skus, item.SKU)
		}
	}
	products, err := s.Store.Products(ctx, skus)
	if err != nil {
		return Answer{}, err
	}
	draft, err := draftOf(wanted, products)
	if err != nil {
		return Answer{}, err
	}
	return s.change(ctx, r, store.OrderToBe(api.OrZero(wanted.OrderNo)), func(c *order.Change) (reply, error) {
		c.CapUnpaid = r.By.Role == auth.Customer
		if err := c.Create(draft, time.Duration(api.OrZero(wanted.ExpiresIn))*time.Second); err != nil {
			return reply{}, err
		}
		return theNewOrder, products.CheckStock(c.Units())
	})
}

// firstOrder answers a refused create with the order that has its number, if there is one.
func (s *Shop) firstOrder(ctx context.Context, r Request, wanted api.NewOrder, refusal error) (Answer, error) {
	return s.change(ctx, r, store.Order(*wanted.OrderNo), func(c *order.Change) (reply, error) {
		if !c.Exists() {
			return reply{}, refusal
		}
		return theFirstOrder, c.CheckRepeat(contentHash(wanted))
	})
}

var theFirstOrder = reply{Answer: asRepeat(theOrder.Answer, errs.LayerUniqueIndex), showsOrder: true}

// draftOf turns a checked request into an order, with the names and prices that it leaves to its products.
func draftOf(r api.NewOrder, products stock.Catalogue) (order.Order, error) {
	draft := order.Order{
		OrderNo:        cmp.Or(api.OrZero(r.OrderNo), ident.New(order.NumberPrefix)),
		CustomerID:     r.CustomerID,
		Currency:       r.Currency,
		Email:          r.Email,
		Shipping:       (*order.Shipping)(r.Shipping),
		Metadata:       r.Metadata,
		ShippingAmount: api.OrZero(r.ShippingAmount),
		TaxIncluded:    r.TaxIncluded,
		PaymentTerms:   order.Terms(r.PaymentTerms),
		CreditAmount:   r.CreditAmount,
		ReturnURL:      r.ReturnURL,
		ContentHash:    contentHash(r),

		ShippingTaxAmount:      r.ShippingTaxAmount,
		ShippingDiscountAmount: r.ShippingDiscountAmount,
	}
	for i, wanted := range r.Items {
		p, found := products[wanted.SKU]
		if wanted.SKU != "" && !found {
			return draft, errs.Invalid("items[%d].sku: there is no product %q", i, wanted.SKU)
		}
		if wanted.UnitAmount == nil && p.Currency != r.Currency {
			return draft, errs.Invalid("currency is %s, but %s is priced in %s", r.Currency, p.SKU, p.Currency)
		}
		draft.Items = append(draft.Items, order.Item{
			SKU:        wanted.SKU,
			Name:       cmp.Or(wanted.Name, p.Name),
			UnitAmount: *cmp.Or(wanted.UnitAmount, &p.UnitAmount),
			Quantity:   wanted.Quantity,
			Reference:  wanted.Reference,

			TaxAmount:      wanted.TaxAmount,
			DiscountAmount: wanted.DiscountAmount,
			TaxRate:        wanted.TaxRate,
		})
	}
	tax, discount := draft.SumOfParts()
	draft.TaxAmount = *cmp.Or(r.TaxAmount, &tax)
	draft.DiscountAmount = *cmp.Or(r.DiscountAmount, &discount)
	return draft, nil
}
