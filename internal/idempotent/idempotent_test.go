package idempotent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
)

type fixture struct {
	*idempotent.Store
	t         *testing.T
	database  *db.DB
	namespace string
	stopRedis func()
}

func start(t *testing.T) *fixture {
	t.Parallel()
	options := db.Options{Dir: t.TempDir(), Migrate: true}
	if testenv.HasMySQL() {
		options.MySQL = testenv.MySQL(t)
	}
	database, err := db.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	redisURL, stopRedis := testenv.OwnRedis(t)

	f := &fixture{t: t, database: database, stopRedis: stopRedis}
	reads := database.Read(t.Context())
	f.Store = &idempotent.Store{
		DB: db.Plain(reads), Dialect: idempotent.Dialect(reads.Name()), Blocked: db.Blocked, Now: database.Now,
		Redis: testenv.Connect(t, redisURL), Namespace: func() string { return f.namespace }, CacheTTL: time.Hour,
	}
	return f
}

func (f *fixture) insert(answer idempotent.Answer, keys ...idempotent.Key) error {
	return f.database.Tx(f.t.Context(), func(tx *db.Tx) error {
		return f.Dialect.Insert(f.t.Context(), tx.Statement.ConnPool, answer.Records(tx.Now, keys...)...)
	})
}

func TestOneTakenKeyRefusesAWholeGroup(t *testing.T) {
	f := start(t)
	var keys []idempotent.Key
	for i := range 600 {
		keys = append(keys, idempotent.Key{Scope: fmt.Sprint("caller ", i%2), Name: fmt.Sprint(i / 2), Hash: "h"})
	}
	require.NoError(t, f.insert(idempotent.Answer{}, keys[599]))
	require.ErrorIs(t, f.insert(idempotent.Answer{}, keys...), idempotent.ErrKeyTaken)
	found, err := f.Dialect.Find(t.Context(), f.DB, keys...)
	require.NoError(t, err)
	require.Len(t, found, 1)

	require.NoError(t, f.insert(idempotent.Answer{Body: []byte("@\x00\xff")}, keys[:599]...))
	found, err = f.Dialect.Find(t.Context(), f.DB, keys...)
	require.NoError(t, err)
	require.Len(t, found, 600)
	require.Equal(t, keys[7], found[keys[7]].Key)
	require.Equal(t, "@\x00\xff", string(found[keys[7]].Response))
}

func TestAKeyThatIsTooLongIsNotCut(t *testing.T) {
	f := start(t)
	long := idempotent.Key{Scope: "s", Name: strings.Repeat("k", idempotent.NameBytesMax+1)}
	require.ErrorContains(t, f.insert(idempotent.Answer{}, long), "too long")
}

func TestTheCacheHoldsTheAnswerAndTheRecordAReference(t *testing.T) {
	f := start(t)
	key := idempotent.Key{Scope: "s", Name: "k", Hash: "h"}
	answer := idempotent.Answer{Status: 201, Body: []byte("whole"), Stored: []byte("reference")}
	claim := f.Claim(t.Context(), key)
	require.True(t, claim.RedisReplied())
	require.NoError(t, f.insert(answer, key))
	_, err := f.Finish(t.Context(), claim, answer, nil)
	require.NoError(t, err)

	cached, err := f.Claim(t.Context(), key).Replay()
	require.NoError(t, err)
	require.Equal(t, "whole", string(cached.Body))
	stored, _, err := f.Recall(t.Context(), key)
	require.NoError(t, err)
	require.Equal(t, "reference", string(stored.Body))

	f.namespace = "restored"
	require.False(t, f.Claim(t.Context(), key).Answered())
	f.stopRedis()
	require.False(t, f.Claim(t.Context(), key).RedisReplied())
}
