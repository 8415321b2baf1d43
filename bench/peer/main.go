// Command peer serves orders in one of the ways that orderd is compared with.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"runtime"
	"time"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
	fiberredis "github.com/gofiber/storage/redis/v3"
	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"gorm.io/gorm"
)

const (
	ordersPath = "/api/orders"
	keyHeader  = "Idempotency-Key"
	answerTTL  = 24 * time.Hour
)

func main() {
	design := flag.String("design", "", "insert, fiber, textbook, once or cached")
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	dsn := flag.String("mysql", "", "DSN of an empty database")
	redisAddr := flag.String("redis", "", "address of Redis")
	pool := flag.Int("pool", 24, "MySQL connections")
	gateway := flag.String("gateway", "", "URL of the payment gateway")
	receiver := flag.String("receiver", "", "URL of the webhook receiver, if there is one")
	secret := flag.String("secret", "", "signs what goes to and comes from those two")
	flag.Parse()
	defer runtime.KeepAlive(make([]byte, 24<<20)) // spaces out garbage collections, as orderd does

	db, err := openDatabase(*dsn, *pool)
	if err != nil {
		log.Fatal(err)
	}
	signer, err := standardwebhooks.NewWebhook(*secret)
	if err != nil {
		log.Fatal(err)
	}
	e := echo.New()
	e.HideBanner = true
	cache := redis.NewClient(&redis.Options{Addr: *redisAddr, PoolSize: 64})
	switch *design {
	case "insert":
		e.POST(ordersPath, unprotected(db))
		err = e.Start(*listen)
	case "textbook":
		textbook{db, cache, partners{*gateway, *receiver, signer}}.route(e)
		err = e.Start(*listen)
	case "fiber":
		err = serveFiber(*listen, db, cache)
	case "once":
		err = serveOnce(*listen, db, nil)
	case "cached":
		err = serveOnce(*listen, db, cache)
	default:
		err = fmt.Errorf("unknown design %q", *design)
	}
	log.Fatal(err)
}

func unprotected(db *gorm.DB) echo.HandlerFunc {
	return func(c echo.Context) error {
		var o order
		if err := c.Bind(&o); err != nil {
			return err
		}
		if err := o.insert(db); err != nil {
			return err
		}
		return c.JSON(http.StatusCreated, o)
	}
}

// serveFiber keeps the middleware's default lock, which is in memory and so costs no round trip.
func serveFiber(listen string, db *gorm.DB, cache *redis.Client) error {
	app := fiber.New()
	app.Use(idempotency.New(idempotency.Config{KeyHeader: keyHeader, Lifetime: answerTTL, Storage: fiberredis.NewFromConnection(cache)}))
	app.Post(ordersPath, func(c fiber.Ctx) error {
		var o order
		if err := c.Bind().JSON(&o); err != nil {
			return err
		}
		if err := o.insert(db); err != nil {
			return err
		}
		return c.Status(fiber.StatusCreated).JSON(o)
	})
	return app.Listen(listen, fiber.ListenConfig{DisableStartupMessage: true})
}
