package behaviour

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/platform/errs"
)

const onBehalfOf = "Orderd-On-Behalf-Of"

func TestThePersonBehindAKeyIsPartOfTheActor(t *testing.T) {
	t.Parallel()
	d := Start(t)
	create := func(c *Client, person string) Reply {
		return c.Post("/api/orders", NewOrder(), KeyHeader, "k", onBehalfOf, person)
	}
	for _, unfit := range []string{strings.Repeat("a", 129), "caf\xe9", "ada\tlovelace"} {
		require.Contains(t, create(d.Client, unfit).Refused(errs.InvalidRequest), onBehalfOf)
	}
	d.Customer("c-7").Do(http.MethodGet, "/api/orders", nil, onBehalfOf, "Ada").Refused(errs.Forbidden)

	create(d.Client, "李 Ada").Is(http.StatusCreated)
	require.True(t, create(d.Client, "Grace").Is(http.StatusCreated).Replayed())
	require.Equal(t, "key:admin for 李 Ada", feed(d, "").Data[0].Actor)
}

func TestPricesAndStockChangedByHandLeaveEvents(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("sofa", 3)
	d.Create(items("sofa", 1))
	for range 2 {
		terms := Object{"name": "A sofa", "unit_amount": 1, "currency": "CNY"}
		d.Do(http.MethodPut, "/api/products/sofa", terms, onBehalfOf, "Ada").Is(http.StatusOK)
		keyOf(t, d, auth.Fulfil).Post("/api/products/sofa/movements", Object{"quantity": -1}, KeyHeader, "broken").Is(http.StatusCreated)
	}
	d.Keyed("/api/products/sofa/movements", Object{"quantity": -9}).Refused(errs.OutOfStock)

	prices := List[api.ProductUpdatedEvent](d.Client, "/api/events?type=product.updated")
	require.Len(t, prices, 2)
	require.EqualValues(t, 1, prices[1].Data.UnitAmount)
	require.Equal(t, "key:admin for Ada", prices[1].Actor)
	moves := List[api.StockMovedEvent](d.Client, "/api/events?type=stock.moved")
	require.Len(t, moves, 2)
	require.Equal(t, []int64{-1, 1}, []int64{moves[1].Data.Quantity, moves[1].Data.Stock})
}

func TestAKeyKnowsWhenItWasLastUsed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	reader := keyOf(t, d, auth.Read)
	require.Equal(t, 1, d.Count("api_keys WHERE last_used_at IS NULL"))
	for range 2 {
		since := d.DB().Now()
		d.Await("the use is noted", func() bool {
			reader.Get("/api/orders").Is(http.StatusOK)
			return d.Count("api_keys WHERE last_used_at >= ?", since) == 1
		})
		d.Advance(time.Hour)
	}
}

func TestTheFeedsTypeMayEndInAStar(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("sofa", 1)
	d.Pay(d.Create())
	require.Len(t, List[api.Event](d.Client, "/api/events?type=order.*"), 2)
	require.Len(t, List[api.Event](d.Client, "/api/events?type=*"), 4)
	require.Contains(t, d.Get("/api/events?type=orders.*").Refused(errs.InvalidRequest), "order.paid")
}
