package behaviour

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

// afterPurge posts under one key, once orderd has forgotten every key. The deployment has a Redis of its own.
func afterPurge(d *Deployment, path string, body Object) Reply {
	d.Exec("DELETE FROM idempotent_record")
	d.App().Redis.FlushAll(context.Background())
	return d.Post(path, body, KeyHeader, "k")
}

func TestAPurgedRefundKeyIsRefusedWithAnyOtherRequest(t *testing.T) {
	t.Parallel()
	d := startWithOwnRedis(t)
	p := newUnpaidOrder(t, d)
	older := p.payPart(6000)
	p.payPart(4000)
	path := "/api/orders/" + p.orderNo + "/refunds"
	first := Decode[api.Refund](afterPurge(d, path, Object{"amount": 3000}).Is(201))
	for _, other := range []Object{{"to_credit": true}, {"offline": true}, {"pay_no": older}} {
		other["amount"] = 3000
		afterPurge(d, path, other).Refused(errs.KeyReused)
	}

	// By now only the older payment could cover the amount.
	again := afterPurge(d, path, Object{"amount": 3000}).Is(201)
	require.Equal(t, []any{true, first.RefundNo}, []any{again.Replayed(), Decode[api.Refund](again).RefundNo})
}

func TestAPurgedKeyPaysNoSecondPart(t *testing.T) {
	t.Parallel()
	d := startWithOwnRedis(t)
	p := newUnpaidOrder(t, d)
	path, part := "/api/orders/"+p.orderNo+"/payments", Object{"amount": 3000, "partial": true}
	p.payNo = Decode[api.Payment](afterPurge(d, path, part).Is(201)).PayNo
	require.True(t, afterPurge(d, path, part).Is(201).Replayed())
	afterPurge(d, path, Object{"amount": 2000, "partial": true}).Refused(errs.KeyReused)
	p.owes(api.OrderStatusINIT, 7000)
	p.void().Is(200)
	require.True(t, afterPurge(d, path, part).Is(201).Replayed())
	p.owes(api.OrderStatusINIT, 10_000)
}

func TestAPurgedKeyReplacesNothingMore(t *testing.T) {
	t.Parallel()
	d := startWithOwnRedis(t)
	p := newPaidOrderOf(t, d, priced(100, 9))
	body := Object{"replaces": p.parcel(ofLine(1, 5)).ID, "items": ofLine(1, 1)["items"]}
	afterPurge(d, p.shipmentsPath(), body).Is(201)
	require.True(t, afterPurge(d, p.shipmentsPath(), body).Is(201).Replayed())
	afterPurge(d, p.shipmentsPath(), ofLine(1, 1)).Refused(errs.KeyReused)
	body["lost"] = true
	afterPurge(d, p.shipmentsPath(), body).Refused(errs.KeyReused)
}

func TestAPurgedKeyDropsNothingMore(t *testing.T) {
	t.Parallel()
	d := startWithOwnRedis(t)
	p := paidOrder{d, t, d.Create(priced(1000, 5)).OrderNo, ""}
	path := "/api/orders/" + p.orderNo + "/drops"
	require.False(t, afterPurge(d, path, ofLine(1, 1)).Is(200).Replayed())
	d.Keyed(path, ofLine(1, 1)).Is(200)
	require.True(t, afterPurge(d, path, ofLine(1, 1)).Is(200).Replayed())
	afterPurge(d, path, ofLine(1, 2)).Refused(errs.KeyReused)
	p.owes(api.OrderStatusINIT, 3000)
}
