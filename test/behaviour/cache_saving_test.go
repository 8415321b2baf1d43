package behaviour

import (
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/app"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/shop"
)

// statementCounter is a GORM plugin. It does not see BEGIN, COMMIT and ROLLBACK.
type statementCounter struct{ sent, refused atomic.Int64 }

func (*statementCounter) Name() string { return "count statements" }

func (c *statementCounter) Initialize(db *gorm.DB) error {
	count := func(db *gorm.DB) {
		c.sent.Add(1)
		if db.Error != nil {
			c.refused.Add(1)
		}
	}
	on := db.Callback()
	return errors.Join(
		on.Create().After("*").Register(c.Name(), count),
		on.Query().After("*").Register(c.Name(), count),
		on.Update().After("*").Register(c.Name(), count),
		on.Delete().After("*").Register(c.Name(), count),
		on.Row().After("*").Register(c.Name(), count),
		on.Raw().After("*").Register(c.Name(), count),
	)
}

// "scripts/mutants cache" runs this without the cache, and prints the last message as what the cache saves.
func TestGuardRepeatsCostNoSQL(t *testing.T) {
	t.Parallel()
	const repeats = 1000
	d := Start(t)

	// This instance runs no background work, so every statement is a request's.
	settings, err := app.ParseSettings(d.Env())
	require.NoError(t, err)
	quiet, err := app.Open(t.Context(), settings, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(quiet.Close)
	var counter statementCounter
	require.NoError(t, quiet.DB.Use(&counter))

	request := shop.Request{By: auth.Caller{Role: auth.Admin}, Key: idempotent.Key{Scope: "create", Name: "one-key", Hash: "one-content"}}
	wanted := api.NewOrder{CustomerID: "c-7", Currency: "CNY", Items: []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(5000)), Quantity: 2}}}
	create := func() []byte {
		answer, err := quiet.Shop.CreateOrder(t.Context(), request, wanted)
		require.NoError(t, err)
		return answer.Body
	}
	first := create()
	require.Positive(t, counter.sent.Swap(0))
	for range repeats {
		require.Equal(t, first, create())
	}
	require.Equal(t, 1, d.Count("orders"))
	require.Zero(t, counter.sent.Load(), "%d repeats cost %d SQL statements, of which %d were refused and rolled back",
		repeats, counter.sent.Load(), counter.refused.Load())
}
