package main

import (
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// The rest of an order's life in the textbook design: a transaction for each request.

type attempt struct {
	ID        int64     `json:"-"`
	AttemptNo string    `json:"attempt_no" gorm:"type:varbinary(64);uniqueIndex"`
	OrderNo   string    `json:"order_no" gorm:"type:varbinary(64);index"`
	Amount    int64     `json:"amount"`
	Currency  string    `json:"currency" gorm:"type:varbinary(3)"`
	PayURL    string    `json:"pay_url" gorm:"-"`
	CreatedAt time.Time `json:"created_at"`
}

type payment struct {
	ID        int64     `json:"-"`
	PayNo     string    `json:"pay_no" gorm:"type:varbinary(64);uniqueIndex"`
	OrderNo   string    `json:"order_no" gorm:"type:varbinary(64);index"`
	AttemptNo string    `json:"attempt_no" gorm:"type:varbinary(64)"`
	Amount    int64     `json:"amount"`
	CreatedAt time.Time `json:"-"`
}

var errWrongStatus = echo.NewHTTPError(http.StatusConflict, "the order's status does not allow this")

func lockUnpaid(tx *gorm.DB, orderNo string) (o order, err error) {
	if err := tx.Clauses(clause.Locking{Strength: "UPDATE"}).Take(&o, "order_no = ?", orderNo).Error; err != nil {
		return o, err
	}
	if o.Status != "INIT" {
		return o, errWrongStatus
	}
	return o, nil
}

// startAttempt commits the attempt and then calls the gateway. It does not store the answer.
func (t textbook) startAttempt(c echo.Context) error {
	a := attempt{AttemptNo: uuid.Must(uuid.NewV7()).String(), OrderNo: c.Param("order_no")}
	err := t.db.Transaction(func(tx *gorm.DB) error {
		o, err := lockUnpaid(tx, a.OrderNo)
		if err != nil {
			return err
		}
		a.Amount, a.Currency = o.Amount, o.Currency
		return tx.Create(&a).Error
	})
	if err != nil {
		return err
	}
	if a.PayURL, err = t.partners.openAttempt(a); err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, a)
}

func (t textbook) takeCallback(c echo.Context) error {
	body, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return err
	}
	if err := t.partners.signer.Verify(body, c.Request().Header); err != nil {
		return err
	}
	var p payment
	if err := json.Unmarshal(body, &p); err != nil {
		return err
	}
	var o order
	err = t.db.Transaction(func(tx *gorm.DB) (err error) {
		if o, err = lockUnpaid(tx, p.OrderNo); err != nil {
			return err
		}
		if p.Amount != o.Amount {
			return echo.NewHTTPError(http.StatusConflict, "the amount is not the order's")
		}
		if err := tx.Create(&p).Error; err != nil {
			return err
		}
		return tx.Model(&o).Update("status", "PAID").Error
	})
	if err != nil {
		return err
	}
	t.partners.announce("order.paid", o)
	return c.NoContent(http.StatusOK)
}

// ship does not read the order, so its answer and its event hold only the number and the status.
func (t textbook) ship(c echo.Context) error {
	o := order{OrderNo: c.Param("order_no"), Status: "SHIPPED"}
	err := t.db.Transaction(func(tx *gorm.DB) error {
		result := tx.Model(&order{}).Where("order_no = ? AND status = 'PAID'", o.OrderNo).Update("status", o.Status)
		if result.Error == nil && result.RowsAffected == 0 {
			return errWrongStatus
		}
		return result.Error
	})
	if err != nil {
		return err
	}
	t.partners.announce("order.shipped", o)
	return c.JSON(http.StatusOK, o)
}
