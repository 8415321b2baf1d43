//go:build unix

// Package crash puts the built binary through one trouble at a time: it is killed at the worst moments,
// and its servers fail over, lock up or refuse it.
package crash

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for a dead instance's leases to end, so they all wait together.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// deploy gives a test a Redis that outlives its instances, and MySQL if the run has one.
func deploy(t *testing.T) *rig.Deployment {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	env := rig.Env{"ORDERD_REDIS": redisURL, "ORDERD_MYSQL_POOL": "4"}
	if testenv.HasMySQL() {
		env["ORDERD_MYSQL"] = testenv.MySQL(t)
	}
	return rig.Deploy(t, env)
}

func restart(t *testing.T, i *rig.Instance) {
	t.Helper()
	i.Kill()
	require.NoError(t, i.Start())
}

// inBackground sends a request once, and delivers what came of it.
func inBackground(t *testing.T, i *rig.Instance, r rig.Request) <-chan rig.Answer {
	answer := make(chan rig.Answer, 1)
	go func() { answer <- i.Send(t.Context(), r) }()
	return answer
}

const orderPath = "/api/orders/A-1"

var startAttempt = rig.Post(orderPath+"/attempts", api.NewAttempt{Gateway: "custom"})

func createOrder(t *testing.T, d *rig.Deployment) api.Order {
	return rig.Must[api.Order](t, d, rig.Post("/api/orders", api.NewOrder{
		OrderNo: new("A-1"), CustomerID: "c-1", Currency: rig.Currency,
		Items: []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(10000)), Quantity: 1}},
	}))
}

// finish sees that the receiver gets every event, and that the invariants hold.
func finish(t *testing.T, d *rig.Deployment, wantEvents ...api.EventType) (events []api.Event) {
	t.Helper()
	rig.Await(t, "the feed has every event", func() bool {
		events = rig.List[api.Event](t, d, "/api/events")
		return len(events) >= len(wantEvents)
	})
	var types []api.EventType
	for _, e := range events {
		types = append(types, e.Type)
		rig.Await(t, "the receiver has "+e.ID, func() bool { return d.Receiver.Times(e.ID) > 0 })
	}
	require.ElementsMatch(t, wantEvents, types)
	d.Check()
	return events
}
