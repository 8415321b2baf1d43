package shop

import (
	"context"
	"net/http"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/stock"
)

// PutProduct creates a product or sets its terms. A version other than 0 must be the current one.
func (s *Shop) PutProduct(ctx context.Context, r Request, sku string, seen int64, terms api.ProductTerms) (Answer, error) {
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
		if err := stock.CheckProduct(sku, &terms); err != nil {
			return Answer{}, err
		}
		// A stale edit is refused before it waits for the product's lock, and is checked again under it.
		if _, err := productAsSeen(tx.DB, r, sku, seen); err != nil {
			return Answer{}, err
		}
		current, err := productAsSeen(tx.ForUpdate(), r, sku, seen)
		if err != nil {
			return Answer{}, err
		}
		p, changed, err := stock.PutProduct(tx, current, sku, terms)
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

func productAsSeen(q *gorm.DB, r Request, sku string, seen int64) (stock.Product, error) {
	current, exists, err := stock.FindProduct(q, sku)
	if err != nil {
		return current, err
	}
	if err := r.Precondition.check("product", sku, exists); err != nil {
		return current, err
	}
	if seen != 0 && seen != current.Version {
		return current, errs.New(errs.VersionConflict, "product %s is at version %d, not %d", sku, current.Version, seen).By(errs.LayerVersion)
	}
	return current, nil
}

// MoveStock adds or removes units of a product.
func (s *Shop) MoveStock(ctx context.Context, r Request, sku string, change api.NewMovement) (Answer, error) {
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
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
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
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
