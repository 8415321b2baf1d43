package shop

import (
	"cmp"
	"context"
	"errors"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
	"orderd/internal/store"
)

// CheckPurchase checks a request to buy in a sale, and fills in a customer token's own id.
func CheckPurchase(p api.Purchase, by auth.Caller) (_ api.Purchase, err error) {
	if p.CustomerID, err = customerOf(p.CustomerID, by); err != nil {
		return p, err
	}
	return p, cmp.Or(valid.CustomerID(p.CustomerID), checkEmail(p.Email), checkShipping(p.Shipping))
}

// Buy makes a customer's one order in a sale, from a checked purchase. The gate comes before even the
// cache, so that the crowd which loses costs one Redis call each.
func (s *Shop) Buy(ctx context.Context, r Request, saleID string, p api.Purchase) (answer Answer, err error) {
	buy := func(ctx context.Context, _ idempotent.Claim) (answer Answer, err error) {
		for range purchaseTriesMax {
			if answer, err = s.takeUnit(ctx, r, saleID, p); !errors.Is(err, stock.ErrBuyerChanged) {
				break
			}
		}
		return answer, err
	}
	err = s.Gate.Pass(ctx, saleID, p.CustomerID, func() (err error) {
		answer, err = s.unlessRepeat(ctx, r, buy)
		return err
	})
	return answer, err
}

// purchaseTriesMax bounds the tries of a customer whose own requests keep taking and freeing the unit.
const purchaseTriesMax = 8

func (s *Shop) takeUnit(ctx context.Context, r Request, saleID string, p api.Purchase) (Answer, error) {
	// The sale is read before the buyer. So if a duplicate took the last unit, its order is found.
	sale, err := stock.GetSale(ctx, s.DB, saleID)
	if err != nil {
		return Answer{}, err
	}
	buyer, err := stock.ReadBuyer(s.DB.Read(ctx), saleID, p.CustomerID)
	if err != nil {
		return Answer{}, err
	}
	if buyer.OrderNo != "" {
		return s.heldOrder(ctx, r, buyer)
	}

	buyer.OrderNo = ident.New(order.NumberPrefix)
	draft := order.Order{
		OrderNo:    buyer.OrderNo,
		CustomerID: buyer.CustomerID,
		SaleID:     sale.SaleID,
		Currency:   sale.Currency,
		Email:      p.Email,
		Shipping:   (*order.Shipping)(p.Shipping),
		Items:      []order.Item{{SKU: sale.SKU, Name: sale.Name, UnitAmount: sale.UnitAmount, Quantity: 1}},
	}
	return s.change(ctx, r, store.Subject{}, func(c *order.Change) (reply, error) {
		c.Buyer = &buyer
		c.CapUnpaid = r.By.Role == auth.Customer
		return theNewOrder, cmp.Or(sale.CheckOpen(c.Now), c.Create(draft, 0))
	})
}

// heldOrder answers a repeated purchase with the order that holds the buyer's unit.
func (s *Shop) heldOrder(ctx context.Context, r Request, buyer stock.Buyer) (Answer, error) {
	return s.change(ctx, r, store.Order(buyer.OrderNo), func(c *order.Change) (reply, error) {
		// That order may have ended since the buyer was read, and freed its unit.
		again, err := stock.ReadBuyer(s.DB.Read(ctx), buyer.SaleID, buyer.CustomerID)
		if err == nil && again.OrderNo != buyer.OrderNo {
			err = stock.ErrBuyerChanged
		}
		return theFirstOrder, err
	})
}
