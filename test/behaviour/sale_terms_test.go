package behaviour

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestASaleFollowsItsProductAndKeepsItsStart(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 10)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 5)).Is(200)
	putProduct := func(name, currency string) Reply {
		return d.Do("PUT", "/api/products/cup", Object{"name": name, "unit_amount": 900, "currency": currency})
	}

	putProduct("Blue cup", "CNY").Is(200)
	putProduct("Green cup", "JPY").Refused(errs.InvalidRequest)
	o := Decode[api.Order](buy(d, "a").Is(201))
	require.Equal(t, "Blue cup", o.Items[0].Name)
	require.Equal(t, "CNY", o.Currency)

	later := saleOf("cup", 5)
	later["starts_at"] = saleStart.Add(50 * time.Minute)
	d.Do("PUT", "/api/sales/s", later).Refused(errs.InvalidRequest)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 6)).Is(200)

	d.Advance(2 * time.Hour)
	putProduct("Green cup", "JPY").Is(200)
}
