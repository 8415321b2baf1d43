package shop

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
)

// PutProduct creates a product or sets its terms. A version other than 0 must be the current one.
func (s *Shop) PutProduct(ctx context.Context, r Request, sku string, seen int64, terms api.ProductTerms) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		if err := stock.CheckProduct(sku, &terms); err != nil {
			return Answer{}, err
		}
		current, exists, err := stock.FindProduct(tx.DB, sku)
		if err != nil {
			return Answer{}, err
		}
		if err := r.Precondition.check("product", sku, exists); err != nil {
			return Answer{}, err
		}
		if seen != 0 && seen != current.Version {
			return Answer{}, errs.New(errs.VersionConflict, "product %s is at version %d, not %d", sku, current.Version, seen).By(errs.LayerVersion)
		}
		p, changed, err := stock.PutProduct(tx, current, sku, terms)
		if errors.Is(err, stock.ErrStale) {
			return Answer{}, order.ErrStale // It is read again, as an order would be.
		}
		if err == nil && changed {
			err = event.Add(tx, event.Event{Type: event.ProductUpdated, Actor: r.By.Actor, Data: render.JSON(p.View())})
		}

		// A PUT that changes nothing is a repeat by its nature, so no layer is named.
		answer := newAnswer(http.StatusOK, p.View(), "product:"+sku)
		answer.ETag = ETag(p.Version)
		answer.Replayed = !changed
		return answer, err
	})
}

// MoveStock adds or removes units of a product.
func (s *Shop) MoveStock(ctx context.Context, r Request, sku string, change api.NewMovement) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		m, err := stock.Adjust(tx, sku, change)
		if err != nil {
			return Answer{}, err
		}
		err = event.Add(tx, event.Event{Type: event.StockMoved, Actor: r.By.Actor, Data: render.JSON(m.View())})
		return newAnswer(http.StatusCreated, m.View(), "stock:"+sku), err
	})
}

// PutSale creates a flash sale or changes its terms.
func (s *Shop) PutSale(ctx context.Context, r Request, saleID string, terms api.SaleTerms) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		if err := stock.CheckSale(saleID, terms); err != nil {
			return Answer{}, err
		}
		current, exists, err := stock.LockSale(tx, saleID)
		if err != nil {
			return Answer{}, err
		}
		if err := r.Precondition.check("sale", saleID, exists); err != nil {
			return Answer{}, err
		}
		sale, changed, err := stock.PutSale(tx, current, saleID, terms)
		answer := newAnswer(http.StatusOK, sale.View(), "sale:"+saleID)
		answer.Replayed = !changed
		return answer, err
	})
}

// CheckPurchase checks a request to buy in a sale, and fills in a customer token's own id.
func CheckPurchase(p api.Purchase, by auth.Caller) (_ api.Purchase, err error) {
	if p.CustomerID, err = customerOf(p.CustomerID, by); err != nil {
		return p, err
	}
	return p, cmp.Or(valid.CustomerID(p.CustomerID), order.CheckEmail(p.Email), order.CheckShipping(p.Shipping))
}

// Buy makes a customer's one order in a sale, from a checked purchase. The gate comes before even the
// cache, so that the crowd which loses costs one Redis call each.
func (s *Shop) Buy(ctx context.Context, r Request, saleID string, p api.Purchase) (Answer, error) {
	buy := func(ctx context.Context, claim idempotent.Claim) (answer Answer, err error) {
		ctx, cancel := claim.Bound(ctx)
		defer cancel()
		err = order.RetryIfStale(func() (err error) {
			answer, err = s.takeUnit(ctx, r, saleID, p)
			return err
		})
		return answer, err
	}

	var answer Answer
	err := s.Gate.Pass(ctx, saleID, p.CustomerID, func() (err error) {
		answer, err = s.unlessRepeat(ctx, r, buy)
		return err
	})
	return answer, err
}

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

	o, write, err := s.Orders.CreateInSale(sale, buyer, p, r.By.Actor, s.DB.Now())
	if err != nil {
		return Answer{}, err
	}
	answer, err := s.commitOrder(ctx, r, o, write)
	if errors.Is(err, stock.ErrHoldsUnit) {
		return Answer{}, order.ErrStale // The next reading finds the order that won.
	}
	return answer, err
}

// heldOrder answers a repeated purchase with the order that holds the buyer's unit.
func (s *Shop) heldOrder(ctx context.Context, r Request, buyer stock.Buyer) (Answer, error) {
	first, err := order.Get(ctx, s.DB, buyer.OrderNo)
	if err != nil {
		return Answer{}, err
	}
	again, err := stock.ReadBuyer(s.DB.Read(ctx), buyer.SaleID, buyer.CustomerID)
	if err != nil {
		return Answer{}, err
	}
	if again.OrderNo != buyer.OrderNo {
		return Answer{}, order.ErrStale // That order has ended meanwhile, and freed its unit.
	}
	return s.store(ctx, r, s.repeatAnswer(first, errs.LayerUniqueIndex))
}
