package behaviour

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

// These select the rows that hold plain JSON.
const (
	plainEvents  = "events WHERE HEX(SUBSTR(payload, 1, 1)) = '7B'"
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

// replayFromRecord empties the cache first.
func replayFromRecord(d *Deployment, send func() Reply) (again Reply) {
	d.Await("the record answers", func() bool {
		d.App().Redis.FlushAll(context.Background())
		again = send()
		return again.Layer() == errs.LayerRecord
	})
	return again
}
