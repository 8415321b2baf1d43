package library_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
	"orderd/once"
)

// consume reports whether a message was a repeat.
func consume(t *testing.T, guard *once.Guard, scope, id string) (replayed bool) {
	answer, replayed, err := guard.Do(t.Context(), scope, id, func(tx *sql.Tx) ([]byte, error) {
		_, err := insertBooking(tx)
		return []byte("@" + id), err
	})
	assert.NoError(t, err)
	assert.Equal(t, "@"+id, string(answer))
	return replayed
}

func TestEachMessageIsConsumedOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		guard := newGuard(t, db, once.Config{})
		ids := []string{"a", "A", "a ", "á", "a\x00", "a\x00b", "\xff", "\xfe", `\x61`, "1", "01", "'?$1", strings.Repeat("a", 255)}
		race(4*len(ids), func(i int) bool { return consume(t, guard, "mail", ids[i%len(ids)]) })
		require.Equal(t, len(ids), db.count(t, "bookings"))
		require.True(t, consume(t, guard, "mail", "a"))
		require.False(t, consume(t, guard, "Mail", "a"))

		soldOut := errors.New("sold out")
		_, _, err := guard.Do(t.Context(), "mail", "new", func(tx *sql.Tx) ([]byte, error) {
			_, err := insertBooking(tx)
			return nil, errors.Join(err, soldOut)
		})
		require.ErrorIs(t, err, soldOut)
		_, _, err = guard.Do(t.Context(), "mail", "new", func(*sql.Tx) ([]byte, error) { return make([]byte, 1<<20+1), nil })
		require.ErrorIs(t, err, once.ErrAnswerTooLarge)
		for _, id := range []string{"", strings.Repeat("a", 256)} {
			_, _, err = guard.Do(t.Context(), "mail", id, nil)
			require.ErrorContains(t, err, "1 to 255 bytes")
		}
		require.Equal(t, len(ids)+1, db.count(t, "bookings"))

		for _, size := range []int{0, 1 << 20} {
			for _, repeat := range []bool{false, true} {
				answer, replayed, err := guard.Do(t.Context(), "size", fmt.Sprint(size), func(*sql.Tx) ([]byte, error) { return make([]byte, size), nil })
				require.NoError(t, err)
				require.Equal(t, repeat, replayed)
				require.Len(t, answer, size)
			}
		}
	})
}

func connect(t *testing.T, redisURL string) *redis.Client {
	options, err := redis.ParseURL(redisURL)
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestRedisOnlyMakesRepeatsCheap(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		redisURL, stopRedis := testenv.OwnRedis(t)
		config := once.Config{Redis: connect(t, redisURL), Namespace: "one"}
		closing := db.reopened(t, db.dsn)
		cached, guard := newGuard(t, closing, config), newGuard(t, db, config)
		require.False(t, consume(t, guard, "mail", "a"))
		require.NoError(t, config.Redis.FlushAll(t.Context()).Err())
		require.True(t, consume(t, guard, "mail", "a"))

		// That repeat has filled the cache again, which then answers without the database.
		require.NoError(t, closing.Close())
		require.Eventually(t, func() bool {
			_, replayed, _ := cached.Do(t.Context(), "mail", "a", nil)
			if !replayed {
				consume(t, guard, "mail", "a") // On a busy machine the guard may have taken Redis for silent.
			}
			return replayed
		}, time.Minute, 10*time.Millisecond)

		config.Namespace = "two"
		require.False(t, consume(t, newGuard(t, newDatabase(t, once.SQLite), config), "mail", "a"))

		stopRedis()
		require.True(t, consume(t, guard, "mail", "a"))
		require.False(t, consume(t, guard, "mail", "b"))
		require.Equal(t, 2, db.count(t, "bookings"))
	})
}

func TestPurgeForgetsOnlyOldKeys(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		guard := newGuard(t, db, once.Config{})
		old := "INSERT INTO idempotent_record (biz_type, biz_key, request_hash, effect, status, etag, response, created_at) VALUES "
		for i := range 300 {
			old += fmt.Sprintf("('do mail', 'old %d', '', '', 200, '', '@old %[1]d', '2020-01-01 00:00:00'),", i)
		}
		db.exec(t, strings.TrimSuffix(old, ","))
		require.True(t, consume(t, guard, "mail", "old 7"))
		require.False(t, consume(t, guard, "mail", "young"))

		_, err := guard.Purge(t.Context(), 0)
		require.Error(t, err)
		purged, err := guard.Purge(t.Context(), time.Hour)
		require.NoError(t, err)
		require.Equal(t, 300, purged)
		require.False(t, consume(t, guard, "mail", "old 7"))
		require.True(t, consume(t, guard, "mail", "young"))
	})
}

func TestPurgeEmptiesTheCacheToo(t *testing.T) {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	guard := newGuard(t, newDatabase(t, once.SQLite), once.Config{Redis: connect(t, redisURL), Namespace: "one"})
	require.False(t, consume(t, guard, "mail", "a"))
	_, err := guard.Purge(t.Context(), time.Nanosecond)
	require.NoError(t, err)
	require.False(t, consume(t, guard, "mail", "a"))
}

func TestInstancesCanCreateTheTableAtOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		guard, err := once.New(once.Config{DB: db.shared(t).DB, Dialect: db.dialect, Caller: (*http.Request).UserAgent})
		require.NoError(t, err)
		_, _, err = guard.Do(t.Context(), "mail", "a", nil)
		require.ErrorContains(t, err, "idempotent_record")
		require.NoError(t, errors.Join(race(8, func(int) error { return guard.CreateTable(context.Background()) })...))
		require.False(t, consume(t, guard, "mail", "a"))
	})
}

func TestAnUnsafeConfigurationIsRefused(t *testing.T) {
	t.Parallel()
	db, caller := newDatabase(t, once.SQLite).DB, (*http.Request).UserAgent
	for field, config := range map[string]once.Config{
		"DB":             {Dialect: once.SQLite, Caller: caller},
		"Dialect":        {DB: db, Caller: caller},
		"Caller":         {DB: db, Dialect: once.SQLite},
		"Namespace":      {DB: db, Dialect: once.SQLite, Caller: caller, Redis: connect(t, testenv.RedisURL(t))},
		"AnswerBytesMax": {DB: db, Dialect: once.SQLite, Caller: caller, AnswerBytesMax: 16 << 20},
	} {
		_, err := once.New(config)
		assert.ErrorContains(t, err, field)
	}
	_, err := once.New(once.Config{DB: db, Dialect: once.SQLite, Caller: caller, Redis: (*redis.Client)(nil)})
	assert.NoError(t, err)
}
