package stock

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// UnitsMax bounds one quantity, so that sums of them cannot overflow.
const UnitsMax = 1e15

// Units counts units by sku.
type Units map[string]int64

// SKUs returns the skus in order.
func (u Units) SKUs() []string { return slices.Sorted(maps.Keys(u)) }

// Movement is one change of a product's stock. Movements are only ever added.
type Movement struct {
	db.Serial
	SKU       string
	Quantity  int64
	Stock     int64 // This is the product's stock after the movement.
	Reason    string
	OrderNo   string
	SaleID    string
	CreatedAt time.Time
}

func (Movement) TableName() string { return "stock_movements" }

// MoveAll is the only way that stock changes. The movements of one product add up to one update, whose
// condition keeps the stock from going below zero. It fills in each movement's Stock.
func MoveAll(tx *db.Tx, movements []Movement) error {
	if len(movements) == 0 {
		return nil
	}
	// Units that return count first, so that no movement shows a stock below zero.
	slices.SortStableFunc(movements, func(a, b Movement) int { return cmp.Compare(min(b.Quantity, 0), min(a.Quantity, 0)) })
	sums := Units{}
	for _, m := range movements {
		sums[m.SKU] += m.Quantity
	}
	for _, sku := range sums.SKUs() {
		result := tx.Exec("UPDATE products SET stock = stock + ? WHERE sku = ? AND stock + ? >= 0", sums[sku], sku, sums[sku])
		if result.Error != nil {
			return result.Error
		}
		if result.RowsAffected == 0 {
			return whyNotMoved(tx, sku, -sums[sku])
		}
	}

	var moved []Product
	if err := tx.Select("sku", "stock").Where("sku IN ?", sums.SKUs()).Find(&moved).Error; err != nil {
		return err
	}
	products := catalogueOf(moved)
	toCome := sums
	for i, m := range movements {
		toCome[m.SKU] -= m.Quantity
		movements[i].Stock = products[m.SKU].Stock - toCome[m.SKU]
	}
	return tx.Create(&movements).Error
}

func whyNotMoved(tx *db.Tx, sku string, wanted int64) error {
	p, err := db.One[Product](tx.DB, "product", "sku", sku)
	if err != nil {
		return err
	}
	return errOutOfStock(p, wanted)
}

func moveOne(tx *db.Tx, m Movement) (Movement, error) {
	m.CreatedAt = tx.Now
	movements := []Movement{m}
	err := MoveAll(tx, movements)
	return movements[0], err
}

// Adjust adds or removes units on the shop's word.
func Adjust(tx *db.Tx, sku string, change api.NewMovement) (Movement, error) {
	if change.Quantity == 0 {
		return Movement{}, errs.Invalid("quantity is required, and cannot be 0")
	}
	err := cmp.Or(
		valid.Between("quantity", change.Quantity, -UnitsMax, UnitsMax),
		valid.Text("reason", change.Reason, 1000),
	)
	if err != nil {
		return Movement{}, err
	}
	m, err := moveOne(tx, Movement{SKU: sku, Quantity: change.Quantity, Reason: change.Reason})
	if err != nil {
		return m, err
	}
	if m.Stock > UnitsMax {
		return m, errs.Invalid("quantity would take the stock of %s above 10^15", sku)
	}
	return m, nil
}

// Movements adds these units to stock for an order, or takes those that are negative.
func (u Units) Movements(orderNo, reason string, now time.Time) (movements []Movement) {
	for _, sku := range u.SKUs() {
		if u[sku] != 0 {
			movements = append(movements, Movement{SKU: sku, Quantity: u[sku], Reason: reason, OrderNo: orderNo, CreatedAt: now})
		}
	}
	return movements
}

// View is the movement as callers see it.
func (m Movement) View() api.Movement {
	return api.Movement{
		SKU:       m.SKU,
		Quantity:  m.Quantity,
		Stock:     m.Stock,
		Reason:    m.Reason,
		OrderNo:   m.OrderNo,
		SaleID:    m.SaleID,
		CreatedAt: m.CreatedAt,
	}
}

// ListMovements returns a page of a product's movements.
func ListMovements(ctx context.Context, d *db.DB, sku string, page db.Page) (db.List[Movement], error) {
	if _, err := GetProduct(ctx, d, sku); err != nil {
		return db.List[Movement]{}, err
	}
	return db.Newest[Movement](d.Read(ctx).Where("sku = ?", sku), page)
}
