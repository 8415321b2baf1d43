package main

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// order is one row, with fewer columns and indexes than orderd's.
type order struct {
	ID         int64             `json:"-"`
	OrderNo    string            `json:"order_no" gorm:"type:varbinary(64);uniqueIndex"`
	CustomerID string            `json:"customer_id" gorm:"type:varbinary(512);index:ix_customer"`
	Email      string            `json:"email" gorm:"type:varchar(254)"`
	Status     string            `json:"status" gorm:"type:varbinary(16);index:ix_expiry"`
	Currency   string            `json:"currency" gorm:"type:varbinary(3)"`
	Items      []item            `json:"items" gorm:"type:text;serializer:json"`
	Shipping   map[string]string `json:"shipping" gorm:"type:text;serializer:json"`
	Amount     int64             `json:"amount"`
	CreatedAt  time.Time         `json:"created_at" gorm:"index:ix_customer"`
	ExpiresAt  time.Time         `json:"expires_at" gorm:"index:ix_expiry"`
}

type item struct {
	Name       string `json:"name"`
	UnitAmount int64  `json:"unit_amount"`
	Quantity   int64  `json:"quantity"`
}

// insert gives the order a number that starts with the time, so that it appends to its index.
func (o *order) insert(db *gorm.DB) error {
	o.OrderNo, o.Status, o.CreatedAt = uuid.Must(uuid.NewV7()).String(), "INIT", time.Now().UTC()
	o.ExpiresAt = o.CreatedAt.Add(30 * time.Minute)
	for _, item := range o.Items {
		o.Amount += item.UnitAmount * item.Quantity
	}
	return db.Create(o).Error
}

// openDatabase makes an insert one round trip: no prepared statement, and no BEGIN or COMMIT.
func openDatabase(dsn string, pool int) (*gorm.DB, error) {
	db, err := gorm.Open(mysql.Open(dsn+"?interpolateParams=true&parseTime=true"),
		&gorm.Config{SkipDefaultTransaction: true, Logger: logger.Discard})
	if err != nil {
		return nil, err
	}
	conns, err := db.DB()
	if err != nil {
		return nil, err
	}
	conns.SetMaxOpenConns(pool)
	conns.SetMaxIdleConns(pool)
	return db, db.Migrator().CreateTable(&order{}, &dedupe{}, &attempt{}, &payment{})
}
