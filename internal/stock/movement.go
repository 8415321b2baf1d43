package stock

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/valid"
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
	Stock     int64 // after it
	Reason    string
	OrderNo   string
	SaleID    string
	CreatedAt time.Time
}

func (Movement) TableName() string { return "stock_movements" }

// move is the only way that stock changes.
func move(tx *db.Tx, m Movement) (Movement, error) {
	p, err := products.Need(tx, "product", db.Key{m.SKU})
	if err != nil {
		return m, err
	}
	m.Stock, m.CreatedAt = p.Stock+m.Quantity, tx.Now
	if m.Stock < 0 {
		return m, errs.New(errs.OutOfStock, "%s has %d in stock, and %d are wanted", m.SKU, p.Stock, -m.Quantity)
	}
	db.Append(tx, m)
	_, err = products.Update(tx, db.Key{m.SKU}, func(p *Product) { p.Stock = m.Stock })
	return m, err
}

// Adjust adds or removes units on the shop's word.
func Adjust(tx *db.Tx, sku string, change api.NewMovement) (Movement, error) {
	if change.Quantity == 0 {
		return Movement{}, errs.Invalid("quantity is required, and cannot be 0")
	}
	if err := cmp.Or(valid.Between("quantity", change.Quantity, -UnitsMax, UnitsMax), valid.Text("reason", change.Reason, 1000)); err != nil {
		return Movement{}, err
	}
	m, err := move(tx, Movement{SKU: sku, Quantity: change.Quantity, Reason: change.Reason})
	if err == nil && m.Stock > UnitsMax {
		return m, errs.Invalid("quantity would take the stock of %s above 10^15", sku)
	}
	return m, err
}

// Reserve takes an order's units. After an error the transaction must not commit.
func Reserve(tx *db.Tx, orderNo string, units Units) error {
	return moveAll(tx, orderNo, units, -1, "ordered")
}

// Return puts units of an order back. The caller holds the order, and has asked Unreturned.
func Return(tx *db.Tx, orderNo string, units Units, reason string) error {
	return moveAll(tx, orderNo, units, +1, reason)
}

func moveAll(tx *db.Tx, orderNo string, units Units, sign int64, reason string) error {
	skus := units.SKUs()
	if _, err := LockProducts(tx, skus); err != nil {
		return err
	}
	for _, sku := range skus {
		if _, err := move(tx, Movement{SKU: sku, Quantity: sign * units[sku], Reason: reason, OrderNo: orderNo}); err != nil {
			return err
		}
	}
	return nil
}

// Unreturned is what is left of an order's units after all that came back. The caller holds the
// order, so nothing more can come back meanwhile.
func Unreturned(tx *db.Tx, orderNo string, ordered Units) (Units, error) {
	if len(ordered) == 0 {
		return nil, nil
	}
	var returned []Movement
	err := tx.SQL().Where("order_no = ? AND quantity > 0", orderNo).Find(&returned).Error
	left := maps.Clone(ordered)
	for _, m := range returned {
		left[m.SKU] -= m.Quantity
	}
	maps.DeleteFunc(left, func(_ string, units int64) bool { return units <= 0 })
	return left, err
}

// View is the movement as callers see it.
func (m Movement) View() api.Movement {
	return api.Movement{
		SKU: m.SKU, Quantity: m.Quantity, Stock: m.Stock, Reason: m.Reason, OrderNo: m.OrderNo, SaleID: m.SaleID, CreatedAt: m.CreatedAt,
	}
}

// ListMovements returns a page of a product's movements.
func ListMovements(ctx context.Context, d *db.DB, sku string, page db.Page) (db.List[Movement], error) {
	if _, err := GetProduct(ctx, d, sku); err != nil {
		return db.List[Movement]{}, err
	}
	return db.Newest[Movement](d.Read(ctx).Where("sku = ?", sku), page)
}
