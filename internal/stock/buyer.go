package stock

import (
	"cmp"
	"errors"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const topicUnitFreed db.Topic = "sale.freed"

// ErrBuyerChanged means that the customer has taken or freed a unit of the sale since they were read.
var ErrBuyerChanged = errors.New("the customer's place in the sale has changed")

// Buyer is a customer who holds a unit of a sale, or once did. The unique index uk_sale_customer
// allows each customer one row in a sale.
type Buyer struct {
	db.Serial
	SaleID     string
	CustomerID string
	OrderNo    string // It is empty while the customer holds no unit.
}

func (Buyer) TableName() string { return "sale_buyers" }

// ReadBuyer returns a customer's place in a sale. One who has never bought has a row without an id.
func ReadBuyer(q *gorm.DB, saleID, customerID string) (Buyer, error) {
	b := Buyer{SaleID: saleID, CustomerID: customerID}
	err := q.Where("sale_id = ? AND customer_id = ?", saleID, customerID).Find(&b).Error
	return b, err
}

// CheckOpen refuses a purchase from a sale that had nothing to sell when it was read.
func (s Sale) CheckOpen(now time.Time) error {
	if s.Closed || now.Before(s.StartsAt) || !now.Before(s.EndsAt) {
		return errClosed(s.SaleID)
	}
	if s.Sold >= s.Quantity {
		return errSoldOut(s.SaleID)
	}
	return nil
}

// TakeUnits gives each buyer a unit for their order. It is the last word on a purchase, and fails with
// ErrBuyerChanged, errs.SoldOut or errs.SaleClosed.
func TakeUnits(tx *db.Tx, buyers []Buyer) error {
	var newcomers []Buyer
	for _, b := range buyers {
		if b.ID == 0 {
			newcomers = append(newcomers, b)
			continue
		}
		// This customer gave a unit back, and now buys again.
		result := tx.Exec("UPDATE sale_buyers SET order_no = ? WHERE id = ? AND order_no = ''", b.OrderNo, b.ID)
		if result.Error != nil || result.RowsAffected == 0 {
			return cmp.Or(result.Error, ErrBuyerChanged)
		}
	}
	err := db.InsertAll(tx, newcomers)
	if db.IsDuplicate(err) {
		return ErrBuyerChanged
	}
	if err != nil {
		return err
	}
	return countSold(tx, buyers)
}

func countSold(tx *db.Tx, buyers []Buyer) error {
	sold := map[string]int64{}
	for _, b := range buyers {
		sold[b.SaleID]++
	}
	for saleID, units := range sold {
		result := tx.Exec(`UPDATE sales SET sold = sold + ?, revision = revision + 1
			WHERE sale_id = ? AND sold + ? <= quantity AND NOT closed`, units, saleID, units)
		if result.Error != nil {
			return result.Error
		}
		if result.RowsAffected == 0 {
			return whyNotSold(tx, saleID)
		}
	}
	return nil
}

func whyNotSold(tx *db.Tx, saleID string) error {
	s, err := db.One[Sale](tx.DB, "sale", "sale_id", saleID)
	if err != nil {
		return err
	}
	if s.Closed {
		return errClosed(saleID)
	}
	return errSoldOut(saleID)
}

// FreeUnits frees buyers and their units. After a sale's end its unit goes to the product.
func FreeUnits(tx *db.Tx, buyers []Buyer) error {
	for _, b := range buyers {
		if err := freeUnit(tx, b); err != nil {
			return err
		}
	}
	return nil
}

func freeUnit(tx *db.Tx, b Buyer) error {
	s, _, err := LockSale(tx, b.SaleID)
	if err != nil {
		return err
	}
	s.Sold--
	if err := saveSale(tx, &s, "sold"); err != nil {
		return err
	}
	err = tx.Exec("UPDATE sale_buyers SET order_no = '' WHERE sale_id = ? AND customer_id = ?", b.SaleID, b.CustomerID).Error
	if err != nil {
		return err
	}
	tx.Signal(topicUnitFreed, db.Subject{b.SaleID, b.CustomerID})
	if !s.Closed {
		return nil
	}
	_, err = moveOne(tx, Movement{SKU: s.SKU, Quantity: 1, Reason: "unsold", OrderNo: b.OrderNo, SaleID: s.SaleID})
	return err
}

func errClosed(saleID string) error { return errs.New(errs.SaleClosed, "sale %s is not open", saleID) }

func errSoldOut(saleID string) error { return errs.New(errs.SoldOut, "sale %s is sold out", saleID) }
