package behaviour

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

// The first release reads only plain JSON, in events and in stored answers.
const (
	plainEvents  = "events WHERE HEX(SUBSTR(data, 1, 1)) = '7B'"
	plainAnswers = "idempotent_record WHERE HEX(SUBSTR(response, 1, 1)) = '7B'"
)

// startWithOwnRedis allows replayFromRecord to flush it.
func startWithOwnRedis(t *testing.T) *Deployment {
	redisURL, _ := testenv.OwnRedis(t)
	return Start(t, Env{"ORDERD_REDIS": redisURL})
}

func TestANewDatabaseKeepsAnOrdersJSONOnceAndPacked(t *testing.T) {
	t.Parallel()
	d := startWithOwnRedis(t)
	create := func() Reply {
		return d.Post("/api/orders", NewOrder(Object{"order_no": "A"}), "Idempotency-Key", "k").Is(201)
	}
	first := create()
	require.Zero(t, d.Count(plainEvents))
	require.Zero(t, d.Count(plainAnswers))

	// The answer is still the first version's, whatever has become of the order.
	d.Post("/api/orders/A/cancel", nil).Is(200)
	again := replayFromRecord(d, create)
	require.Equal(t, string(first.Body), string(again.Body))
	require.JSONEq(t, string(first.Body), string(List[api.Event](d.Client, "/api/events")[0].Data))
}

func TestAnUpgradedDatabaseStaysPlainUntilItIsSwitched(t *testing.T) {
	t.Parallel()
	d := startWithOwnRedis(t)
	restart := func() {
		d.Stop()
		d.AddInstance()
	}
	create := func(n int) func() Reply {
		return func() Reply { return d.Post("/api/orders", NewOrder(), "Idempotency-Key", fmt.Sprint(n)).Is(201) }
	}
	d.Exec("DELETE FROM meta WHERE name = 'format'")
	restart()
	plain := create(1)()
	require.NoError(t, d.DB().SwitchToCompact(t.Context()))
	restart()
	compact := create(2)()

	require.Equal(t, 1, d.Count(plainEvents))
	require.Equal(t, 1, d.Count(plainAnswers))
	require.Equal(t, plain.Body, replayFromRecord(d, create(1)).Body)
	require.Equal(t, compact.Body, replayFromRecord(d, create(2)).Body)
	require.Len(t, List[api.Event](d.Client, "/api/events"), 2)
}

// replayFromRecord empties the cache first.
func replayFromRecord(d *Deployment, send func() Reply) (again Reply) {
	d.Await("the record answers", func() bool {
		d.App().Redis.FlushAll(context.Background())
		again = send()
		return again.Layer() == errs.LayerRecord
	})
	return again
}
