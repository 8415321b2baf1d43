package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"
)

const (
	doing    = "doing"
	doingTTL = 15 * time.Second
)

type dedupe struct {
	ID        int64
	BizKey    string `gorm:"type:varbinary(255);uniqueIndex"`
	CreatedAt time.Time
}

// textbook is SET NX, then a transaction of dedupe row and order, then SET.
type textbook struct {
	db       *gorm.DB
	cache    *redis.Client
	partners partners
}

func (t textbook) route(e *echo.Echo) {
	e.POST(ordersPath, t.create)
	e.POST(ordersPath+"/:order_no/attempts", t.startAttempt)
	e.POST("/api/callbacks/custom", t.takeCallback)
	e.POST(ordersPath+"/:order_no/ship", t.ship)
}

func (t textbook) create(c echo.Context) error {
	ctx, key := c.Request().Context(), c.Request().Header.Get(keyHeader)
	var o order
	if err := c.Bind(&o); err != nil {
		return err
	}
	switch before, err := t.cache.SetArgs(ctx, key, doing, redis.SetArgs{Mode: "NX", Get: true, TTL: doingTTL}).Bytes(); {
	case errors.Is(err, redis.Nil):
	case err != nil:
		return err
	case string(before) == doing:
		return c.JSON(http.StatusConflict, echo.Map{"code": "in_progress"})
	default:
		return c.JSONBlob(http.StatusCreated, before)
	}
	err := t.db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(&dedupe{BizKey: key}).Error; err != nil {
			return err
		}
		return o.insert(tx)
	})
	if err != nil {
		return errors.Join(err, t.cache.Del(ctx, key).Err())
	}
	t.partners.announce("order.created", o)
	answer, err := json.Marshal(o)
	if err != nil {
		return err
	}
	if err := t.cache.Set(ctx, key, answer, answerTTL).Err(); err != nil {
		return err
	}
	return c.JSONBlob(http.StatusCreated, answer)
}
