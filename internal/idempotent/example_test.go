package idempotent_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/kv"
)

// book is a keyed write. However often it is called with one key, it makes one booking.
func book(ctx context.Context, database *db.DB, store *idempotent.Store, keyName, seat string) (idempotent.Answer, error) {
	key := idempotent.Key{
		Scope: "book ada", // Name the operation and the caller, so that nobody gets another's answer.
		Name:  keyName,
		Hash:  fmt.Sprintf("%x", sha256.Sum256([]byte(seat))),
	}

	// The cache answers a repeat that Redis knows.
	claim := store.Claim(ctx, key)
	if claim.Answered() {
		return claim.Replay()
	}

	// The record and the effect commit together, so a taken key leaves no booking behind.
	answer := idempotent.Answer{Status: http.StatusCreated, Body: []byte("booked " + seat)}
	err := database.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.Apply(db.Write{idempotent.Record(answer, tx.Now, key)}); err != nil {
			return err
		}
		return tx.Exec("INSERT INTO bookings (seat) VALUES (?)", seat).Error
	})

	// Finish caches a success, and turns a taken key into the first answer.
	return store.Finish(ctx, claim, answer, err)
}

// One request is retried, first with Redis and then without it.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "bookings-")
	check(err)
	defer os.RemoveAll(dir)
	database, err := db.Open(ctx, db.Options{Dir: dir, Migrate: true}) // This makes idempotent_record.
	check(err)
	defer database.Close()
	check(database.Tx(ctx, func(tx *db.Tx) error { return tx.Exec("CREATE TABLE bookings (seat TEXT)").Error }))
	redis, err := kv.StartEmbedded()
	check(err)
	client, err := kv.Open(redis.URL, slog.New(slog.DiscardHandler))
	check(err)
	defer client.Close()
	store := idempotent.New(database, client, 24*time.Hour, nil)

	send := func(keyName, seat string) {
		answer, err := book(ctx, database, store, keyName, seat)
		switch {
		case err != nil:
			fmt.Println("refused:", errs.CodeOf(err))
		case answer.Replayed:
			fmt.Printf("%s, replayed by the %s\n", answer.Body, answer.Layer)
		default:
			fmt.Printf("%s\n", answer.Body)
		}
	}
	send("key-1", "12A")
	send("key-1", "12A")
	redis.Close()
	send("key-1", "12A")
	send("key-1", "14C")

	var bookings int64
	check(database.Read(ctx).Table("bookings").Count(&bookings).Error)
	fmt.Println("bookings:", bookings)

	// Output:
	// booked 12A
	// booked 12A, replayed by the cache
	// booked 12A, replayed by the record
	// refused: idempotency_key_reused
	// bookings: 1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
