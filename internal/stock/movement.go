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

// HotRow is the product, which every order for it updates.
func (m Movement) HotRow() db.HotRow { return db.HotRow{Table: "products", Column: "sku", Key: m.SKU} }

// move is the only way that stock changes. The movements of one product add up to one update, whose
// condition keeps the stock from going below zero. It fills in each movement's Stock.
func move(tx *db.Tx, movements []Movement) error {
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
	err := move(tx, movements)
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

// Reserve is the step that takes an order's units, or fails with errs.OutOfStock.
func Reserve(orderNo string, units Units, now time.Time) db.Step {
	return db.NewStep("reserve stock", move, movementsOf(orderNo, units, -1, "ordered", now)...)
}

// Return is the step that puts units of an order back.
func Return(orderNo string, units Units, reason string, now time.Time) db.Step {
	return db.NewStep("return stock", move, movementsOf(orderNo, units, +1, reason, now)...)
}

func movementsOf(orderNo string, units Units, sign int64, reason string, now time.Time) []Movement {
	var movements []Movement
	for _, sku := range units.SKUs() {
		movements = append(movements, Movement{SKU: sku, Quantity: sign * units[sku], Reason: reason, OrderNo: orderNo, CreatedAt: now})
	}
	return movements
}

// Unreturned is what is left of an order's units after all that came back. The caller has locked the
// order, so nothing more can come back meanwhile.
func Unreturned(tx *db.Tx, orderNo string, ordered Units) (Units, error) {
	if len(ordered) == 0 {
		return nil, nil
	}
	var returned []Movement
	if err := tx.Where("order_no = ? AND quantity > 0", orderNo).Find(&returned).Error; err != nil {
		return nil, err
	}
	left := maps.Clone(ordered)
	for _, m := range returned {
		left[m.SKU] -= m.Quantity
	}
	maps.DeleteFunc(left, func(_ string, units int64) bool { return units <= 0 })
	return left, nil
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
