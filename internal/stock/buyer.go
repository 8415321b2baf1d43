package stock

import (
	"orderd/internal/db"
	"orderd/internal/errs"
)

const topicUnitFreed db.Topic = "sale.freed"

// buyer is a customer who holds a unit of a sale, or once did.
type buyer struct {
	db.Serial
	SaleID     string
	CustomerID string
	OrderNo    string // empty once the unit is given back
}

func (buyer) TableName() string { return "sale_buyers" }

var buyers = &db.Table[buyer]{
	Index: "uk_sale_customer", Columns: []string{"sale_id", "customer_id"}, Rank: db.RankSale, Guard: "order_no",
	Key: func(b buyer) db.Key { return db.Key{b.SaleID, b.CustomerID} },
}

// TakeUnit is the last word on a purchase. It gives the customer a unit for orderNo, unless they
// hold one already, and returns the number of the order that has their unit.
func TakeUnit(tx *db.Tx, saleID, customerID, orderNo string) (s Sale, holder string, err error) {
	if s, err = sales.Need(tx, "sale", db.Key{saleID}); err != nil {
		return s, "", err
	}
	key := db.Key{saleID, customerID}
	b, known, err := buyers.Get(tx, key)
	switch {
	case err != nil || b.OrderNo != "":
		return s, b.OrderNo, err
	case s.Closed || tx.Now.Before(s.StartsAt) || !tx.Now.Before(s.EndsAt):
		return s, "", errClosed(saleID)
	case s.Sold >= s.Quantity:
		return s, "", errSoldOut(saleID)
	case known:
		_, err = buyers.Update(tx, key, func(b *buyer) { b.OrderNo = orderNo })
	default:
		err = buyers.Insert(tx, buyer{SaleID: saleID, CustomerID: customerID, OrderNo: orderNo})
	}
	if err != nil {
		return s, "", err
	}
	s, err = changeSale(tx, saleID, func(s *Sale) { s.Sold++ })
	return s, orderNo, err
}

// FreeUnit frees a buyer and their unit. After the sale's end the unit goes to the product.
func FreeUnit(tx *db.Tx, saleID, customerID, orderNo string) error {
	s, err := changeSale(tx, saleID, func(s *Sale) { s.Sold-- })
	if err != nil {
		return err
	}
	key := db.Key{saleID, customerID}
	if _, err = buyers.Update(tx, key, func(b *buyer) { b.OrderNo = "" }); err == nil && s.Closed {
		_, err = move(tx, Movement{SKU: s.SKU, Quantity: 1, Reason: "unsold", OrderNo: orderNo, SaleID: saleID})
	}
	tx.Signal(topicUnitFreed, key)
	return err
}

func errClosed(saleID string) error { return errs.New(errs.SaleClosed, "sale %s is not open", saleID) }

func errSoldOut(saleID string) error { return errs.New(errs.SoldOut, "sale %s is sold out", saleID) }
