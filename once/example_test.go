package once_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/glebarez/sqlite"
	"github.com/labstack/echo/v4"
	"gorm.io/gorm"

	"orderd/once"
)

// A booking is sent twice, and then its key is used for another seat.
func ExampleGuard_Handle() {
	db, guard := open()
	defer db.Close()

	mux := http.NewServeMux()
	mux.Handle("POST /bookings", guard.Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
		seat := r.FormValue("seat")
		if _, err := tx.ExecContext(r.Context(), "INSERT INTO bookings (seat) VALUES (?)", seat); err != nil {
			http.Error(w, "not booked", http.StatusInternalServerError) // This rolls back.
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, "booked ", seat)
	}))

	post(mux, "key-1", "seat=12A")
	post(mux, "key-1", "seat=12A")
	post(mux, "key-1", "seat=14C")
	countBookings(db)

	// Output:
	// 201 booked 12A
	// 201 booked 12A (replayed)
	// 422
	// bookings: 1
}

// Echo handles the request, and GORM joins the guard's transaction.
func ExampleGuard_Handle_echoAndGORM() {
	db, guard := open()
	defer db.Close()
	orm, err := gorm.Open(sqlite.Dialector{Conn: db})
	check(err)

	// guarded adapts any Echo handler that writes with GORM.
	guarded := func(handler func(echo.Context, *gorm.DB) error) echo.HandlerFunc {
		return func(c echo.Context) error {
			client := c.Response()
			guard.Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
				c.SetRequest(r)
				c.SetResponse(echo.NewResponse(w, c.Echo()))
				defer c.SetResponse(client)

				joined := orm.WithContext(r.Context())
				joined.Statement.ConnPool = tx
				if err := handler(c, joined); err != nil {
					c.Error(err) // Its status, 400 or above, rolls back.
				}
			}).ServeHTTP(client, c.Request())
			return nil
		}
	}

	type Booking struct{ Seat string }
	e := echo.New()
	e.POST("/bookings", guarded(func(c echo.Context, tx *gorm.DB) error {
		booking := Booking{Seat: c.FormValue("seat")}
		if err := tx.Create(&booking).Error; err != nil {
			return err
		}
		if booking.Seat == "1A" {
			return echo.NewHTTPError(http.StatusForbidden, "that seat is for the crew")
		}
		return c.String(http.StatusCreated, "booked "+booking.Seat)
	}))

	post(e, "key-1", "seat=1A")
	post(e, "key-2", "seat=12A")
	post(e, "key-2", "seat=12A")
	countBookings(db)

	// Output:
	// 403
	// 201 booked 12A
	// 201 booked 12A (replayed)
	// bookings: 1
}

// A queue delivers one of its messages twice.
func ExampleGuard_Do() {
	db, guard := open()
	defer db.Close()

	type message struct{ id, seat string }
	for _, m := range []message{{"m-1", "12A"}, {"m-2", "14C"}, {"m-1", "12A"}} {
		_, replayed, err := guard.Do(context.Background(), "bookings", m.id, func(tx *sql.Tx) ([]byte, error) {
			_, err := tx.Exec("INSERT INTO bookings (seat) VALUES (?)", m.seat)
			return nil, err
		})
		if err != nil {
			log.Print(err)
			continue // Without an acknowledgement, the queue delivers it again.
		}
		fmt.Println("acknowledge", m.id, "replayed:", replayed)
	}
	countBookings(db)

	// Output:
	// acknowledge m-1 replayed: false
	// acknowledge m-2 replayed: false
	// acknowledge m-1 replayed: true
	// bookings: 2
}

// open returns an empty database, and a guard on it.
func open() (*sql.DB, *once.Guard) {
	db, err := sql.Open("sqlite", ":memory:")
	check(err)
	db.SetMaxOpenConns(1) // Each connection would have a memory of its own.
	_, err = db.Exec("CREATE TABLE bookings (seat TEXT)")
	check(err)

	guard, err := once.New(once.Config{
		DB:      db,
		Dialect: once.SQLite,
		Caller:  func(*http.Request) string { return "ada" }, // Yours returns the user who has signed in.
	})
	check(err)
	check(guard.CreateTable(context.Background()))
	return db, guard
}

// post prints the status, and the body of a success.
func post(service http.Handler, key, form string) {
	r := httptest.NewRequest(http.MethodPost, "/bookings", strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Idempotency-Key", key)
	w := httptest.NewRecorder()
	service.ServeHTTP(w, r)
	switch {
	case w.Code >= http.StatusBadRequest:
		fmt.Println(w.Code)
	case w.Header().Get("Idempotent-Replayed") == "true":
		fmt.Println(w.Code, w.Body, "(replayed)")
	default:
		fmt.Println(w.Code, w.Body)
	}
}

func countBookings(db *sql.DB) {
	var count int
	check(db.QueryRow("SELECT COUNT(*) FROM bookings").Scan(&count))
	fmt.Println("bookings:", count)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
