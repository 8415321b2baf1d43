package behaviour

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
)

// This does not run in parallel: the writers take turns, and all must be done within a request's time.
func TestTwoHundredMixedWritersOnOneOrderAllSucceed(t *testing.T) {
	d := startTwo(t)
	d.Stock("cup", 100)
	p := newUnpaidOrder(t, d, items("cup", 100), onDelivery)
	p.payNo = p.payPart(10_000)
	path := "/api/orders/" + p.orderNo
	writers := []func(name string) Reply{
		func(string) Reply { return p.send(ofLine(1, 1)) },
		func(string) Reply { return p.drop(ofLine(1, 1)) },
		func(string) Reply { return p.record(Object{"amount": 100, "partial": true}) },
		func(string) Reply { return p.ask(Object{"amount": 10, "pay_no": p.payNo, "offline": true}) },
		func(name string) Reply { return p.dispute(name, "lost", 1) },
		func(name string) Reply { return d.Keyed(path+"/notes", Object{"text": name}) },
		func(name string) Reply {
			return d.Do("PATCH", path, Object{"metadata": Object{"by": name}}, "If-Match", "*")
		},
		func(string) Reply { return p.drop(oneUnit(1, "restock", false)) },
	}
	for _, reply := range Race(200, func(i int) Reply { return writers[i%len(writers)]("W-" + strconv.Itoa(i)) }) {
		require.Less(t, reply.Status, 300, "%s", reply.Body)
	}
	p.owes(api.OrderStatusCONFIRMED, 50*900-10_000-25*(100-10-1))
	p.shows(api.OrderStatusCONFIRMED, 25, 0, 25)
	require.Equal(t, 25, d.Count("order_notes"))
}
