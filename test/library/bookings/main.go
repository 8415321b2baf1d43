// Command bookings is somebody else's service. The tests copy it out of the checkout and build it there.
// It takes POST /bookings behind package once, or behind Fiber's middleware.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
	fiberredis "github.com/gofiber/storage/redis/v3"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"orderd/once"
)

var (
	design   = flag.String("design", "once", "once or fiber")
	dialect  = flag.String("dialect", "", "mysql, postgres or sqlite")
	dsn      = flag.String("dsn", "", "a database that has the table bookings")
	redisURL = flag.String("redis", "", "the URL of Redis")
	dieAfter = flag.String("die-after", "", "the step of a request after which the process kills itself")
	workTime = flag.Duration("work", 0, "how long the handler takes")
)

func main() {
	flag.Parse()
	db := sql.OpenDB(steppedConnector{})
	options, err := redis.ParseURL(*redisURL)
	check(err)
	cache := redis.NewClient(options)
	cache.AddHook(steppedRedis{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)

	if *design == "fiber" {
		check(serveFiber(listener, db, cache))
	} else {
		check(serveOnce(listener, db, cache))
	}
}

func serveOnce(listener net.Listener, db *sql.DB, cache *redis.Client) error {
	guard, err := once.New(once.Config{
		DB:        db,
		Dialect:   once.Dialect(*dialect),
		Caller:    func(*http.Request) string { return "ada" },
		Redis:     cache,
		Namespace: "bookings",
	})
	check(err)
	check(guard.CreateTable(context.Background()))
	http.Handle("POST /bookings", guard.Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
		id, err := book(tx, r.FormValue("seat"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, id)
	}))
	ready(listener)
	return http.Serve(listener, nil)
}

// serveFiber has the middleware's defaults, except that its answers are in Redis, which outlives a crash.
func serveFiber(listener net.Listener, db *sql.DB, cache *redis.Client) error {
	app := fiber.New()
	app.Use(idempotency.New(idempotency.Config{KeyHeader: "Idempotency-Key", Storage: fiberredis.NewFromConnection(cache)}))
	app.Post("/bookings", func(c fiber.Ctx) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // It does nothing after the commit.
		id, err := book(tx, c.FormValue("seat"))
		if err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return err
		}
		return c.Status(http.StatusCreated).SendString(id)
	})
	ready(listener)
	return app.Listener(listener, fiber.ListenConfig{DisableStartupMessage: true})
}

// book has no guard of its own: each call makes a booking.
func book(tx *sql.Tx, seat string) (id string, err error) {
	time.Sleep(*workTime)
	insert := "INSERT INTO bookings (id, seat) VALUES (?, ?)"
	if *dialect == "postgres" {
		insert = "INSERT INTO bookings (id, seat) VALUES ($1, $2)"
	}
	id = uuid.NewString()
	_, err = tx.Exec(insert, id, seat)
	return id, err
}

func ready(listener net.Listener) {
	fmt.Println("http://" + listener.Addr().String())
	serving.Store(true)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
