package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/http"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"orderd/once"
)

// serveOnce puts package once around the same insert as the other designs have. The cache may be nil.
func serveOnce(listen string, db *gorm.DB, cache redis.UniversalClient) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	guard, err := once.New(once.Config{
		DB:        pool,
		Dialect:   once.MySQL,
		Caller:    func(*http.Request) string { return "shop" },
		Redis:     cache,
		Namespace: "bench",
	})
	if err != nil {
		return err
	}
	if err := guard.CreateTable(context.Background()); err != nil {
		return err
	}
	http.Handle("POST "+ordersPath, guard.Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
		var o order
		if err := json.NewDecoder(r.Body).Decode(&o); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		// As in the textbook design, the insert does not watch the request's context.
		joined := db.WithContext(context.Background())
		joined.Statement.ConnPool = tx
		if err := o.insert(joined); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(o) // An error here makes the guard roll back.
	}))
	return http.ListenAndServe(listen, nil)
}
