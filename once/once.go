// Package once gives a request or a message one effect, however often it is repeated, raced or cut off
// by a crash. Its key is inserted in the same transaction as the effect, so both commit or neither does.
//
// [Guard.Handle] wraps an HTTP handler, and [Guard.Do] wraps anything else, such as a queue's consumer.
// They work on MySQL, PostgreSQL and SQLite, through any driver of database/sql. Redis is optional, and
// only makes repeats cheap.
//
//	guard, err := once.New(once.Config{DB: db, Dialect: once.Postgres, Caller: userID})
//	err = guard.CreateTable(ctx)
//
//	http.Handle("POST /bookings", guard.Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
//		// Write through tx, and answer as usual.
//	}))
//
//	answer, replayed, err := guard.Do(ctx, "mail", messageID, func(tx *sql.Tx) ([]byte, error) {
//		// Write through tx.
//	})
//
// With GORM, join the transaction like this. The example of Handle also shows Echo.
//
//	joined := orm.WithContext(ctx)
//	joined.Statement.ConnPool = tx
//
// Only what is written through the transaction happens once. To send mail or call another service, insert
// a row that says so, and have a worker act on it.
package once

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/idempotent"
)

const (
	defaultBytesMax = 1 << 20
	// answerBytesCeiling is within MySQL's MEDIUMBLOB.
	answerBytesCeiling = 15 << 20
	cacheTTL           = 24 * time.Hour
	draftURL           = "https://datatracker.ietf.org/doc/draft-ietf-httpapi-idempotency-key-header/"
)

var (
	// ErrInProgress means that an earlier call with the key was still running after 5 seconds. Try again.
	ErrInProgress = errors.New("once: the first call with this key is still running")
	// ErrAnswerTooLarge means that the work was rolled back, because its answer was past Config.AnswerBytesMax.
	ErrAnswerTooLarge = errors.New("once: the answer is too large to store")
)

// Config needs DB, Dialect and Caller. The rest is optional.
type Config struct {
	DB      *sql.DB
	Dialect Dialect
	// Caller names who sent a request, such as the id of the user who has signed in. Each caller has keys
	// of their own, so nobody gets another's answer. Only a hash of the name is stored. "" refuses the request.
	Caller func(r *http.Request) string

	// Redis, version 7 or later, answers repeats for a day without any SQL. It may fail or be flushed at any time.
	Redis redis.UniversalClient
	// Namespace is required with Redis. It names the database whose answers are cached, so another database,
	// or this one restored from a backup, needs another name.
	Namespace string

	// BodyBytesMax limits a request's body. Zero means 1 MiB.
	BodyBytesMax int
	// AnswerBytesMax limits an answer, with its headers. Zero means 1 MiB, and the most is 15 MiB.
	AnswerBytesMax int
	// Isolation is that of the transactions. Zero means the database's default.
	Isolation sql.IsolationLevel
	// DocsURL is the page that tells your clients about keys. Refusals link to it, or else to the IETF's draft.
	DocsURL string
	// Log gets the cause of each 5xx that the guard sends, and Redis's outages. Nil means slog's default.
	Log *slog.Logger
}

// Guard runs work once for each key. It is safe for concurrent use, and any number of processes can
// guard one database.
type Guard struct {
	config Config
	store  idempotent.Store
	turns  turns
}

// New checks the configuration. It does not connect.
func New(c Config) (*Guard, error) {
	if client, isPlain := c.Redis.(*redis.Client); isPlain && client == nil {
		c.Redis = nil
	}
	c.BodyBytesMax = cmp.Or(c.BodyBytesMax, defaultBytesMax)
	c.AnswerBytesMax = cmp.Or(c.AnswerBytesMax, defaultBytesMax)
	c.DocsURL = cmp.Or(c.DocsURL, draftURL)
	c.Log = cmp.Or(c.Log, slog.Default())
	if err := c.check(); err != nil {
		return nil, err
	}

	g := &Guard{config: c, store: idempotent.Store{
		DB:        c.DB,
		Dialect:   idempotent.Dialect(c.Dialect),
		Now:       func() time.Time { return time.Now().UTC().Truncate(time.Microsecond) },
		Blocked:   func(error) bool { return false }, // The guard times its own wait.
		Namespace: func() string { return c.Namespace },
		CacheTTL:  cacheTTL,
	}}
	if c.Redis != nil {
		g.store.Redis = newPipeline(c.Redis, c.Log)
	}
	return g, nil
}

func (c Config) check() error {
	switch {
	case c.DB == nil:
		return errors.New("once: Config.DB is required")
	case c.Dialect.Schema() == "":
		return errors.New("once: Config.Dialect must be once.MySQL, once.Postgres or once.SQLite")
	case c.Caller == nil:
		return errors.New("once: Config.Caller is required, so that one caller never gets another's answer")
	case c.Redis != nil && c.Namespace == "":
		return errors.New("once: Config.Redis needs a Namespace, so that databases that share it keep their answers apart")
	case c.BodyBytesMax < 0:
		return errors.New("once: Config.BodyBytesMax cannot be negative")
	case c.AnswerBytesMax < 0 || c.AnswerBytesMax > answerBytesCeiling:
		return fmt.Errorf("once: Config.AnswerBytesMax must be between 0 and %d", answerBytesCeiling)
	default:
		return nil
	}
}

// Do runs work in a transaction, unless it has committed before under this scope and key. Then it
// returns that first answer, and replayed is true. The scope names the consumer, and the key the message.
// Each may have up to 255 bytes of any kind.
//
// If work returns an error or panics, all is rolled back and the key stays free. After any error it is
// safe to call Do again. Do ends the transaction itself, so work neither commits nor rolls back.
func (g *Guard) Do(ctx context.Context, scope, key string, work func(tx *sql.Tx) ([]byte, error)) (answer []byte, replayed bool, err error) {
	if key == "" || len(key) > idempotent.NameBytesMax || len(scope) > idempotent.NameBytesMax {
		return nil, false, fmt.Errorf("once: a key must have 1 to %d bytes, and a scope no more", idempotent.NameBytesMax)
	}
	result, err := g.run(ctx, idempotent.Key{Scope: "do " + scope, Name: key}, func(tx *sql.Tx) (idempotent.Answer, error) {
		body, err := work(tx)
		return idempotent.Answer{Status: http.StatusOK, Body: body}, err
	})
	return result.Body, result.Replayed, err
}
