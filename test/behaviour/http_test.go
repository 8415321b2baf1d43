package behaviour

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/platform/errs"
)

func TestAStarAsksWhetherItExists(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("tea", 100)
	opens := time.Now().UTC()
	for path, terms := range map[string]func(price int) Object{
		"/api/products/cup": func(price int) Object { return Object{"name": "Cup", "unit_amount": price, "currency": "CNY"} },
		"/api/sales/noon": func(price int) Object {
			return Object{"sku": "tea", "unit_amount": price, "quantity": 5, "starts_at": opens, "ends_at": opens.Add(time.Hour)}
		},
	} {
		d.Do("PUT", path, terms(1), "If-Match", "*").Refused(errs.VersionConflict)
		d.Get(path).Refused(errs.NotFound)

		create := func(i int) Reply { return d.Do("PUT", path, terms(i), "If-None-Match", "*", KeyHeader, fmt.Sprint(i)) }
		first := Race(8, create)
		require.Equal(t, map[int]int{200: 1, 412: 7}, Statuses(first))
		for i, reply := range first {
			create(i).Is(reply.Status)
			if reply.Status == 200 {
				require.Equal(t, reply.Body, d.Get(path).Body)
			}
		}
		require.Contains(t, string(d.Do("PUT", path, terms(77), "If-Match", "*").Is(200).Body), `"unit_amount":77`)

		// A star used to be ignored, so a key from then has the hash of a request without one.
		d.Do("PUT", path, terms(88), KeyHeader, "old").Is(200)
		for _, header := range []string{"If-Match", "If-None-Match"} {
			require.True(t, d.Do("PUT", path, terms(88), KeyHeader, "old", header, "*").Is(200).Replayed())
		}
	}
}

func TestEditorsWhoTakeAnyVersionAllGetThrough(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.AddInstance()
	o := d.Create()
	edit := func(orderNo string, i int) Reply {
		return d.Do("PATCH", "/api/orders/"+orderNo, Object{"metadata": Object{"editor": fmt.Sprint(i)}}, "If-Match", "*")
	}
	require.Equal(t, map[int]int{200: 6}, Statuses(Race(6, func(i int) Reply { return edit(o.OrderNo, i) })))
	require.EqualValues(t, 7, d.Order(o.OrderNo).Version)
	edit("missing", 0).Refused(errs.VersionConflict)
	d.Do("PATCH", "/api/orders/missing", Object{"metadata": Object{}}, "If-Match", "1").Refused(errs.NotFound)
}

func TestAVersionThatAProxyRewroteIsUnderstood(t *testing.T) {
	t.Parallel()
	d := Start(t)
	path := "/api/orders/" + d.Create().OrderNo
	edit := func(tag string) Reply {
		return d.Do("PATCH", path, Object{"metadata": Object{"tag": tag}}, "If-Match", tag)
	}
	for _, tag := range []string{`"1-gzip"`, `W/"2-br"`, `"3--gzip"`, `"4-zstd"`} {
		edit(tag).Is(200)
		edit(tag).Refused(errs.VersionConflict)
	}
	for _, tag := range []string{`"-gzip"`, `"5-6"`, `"-5"`, `"*"`} {
		edit(tag).Refused(errs.InvalidRequest)
	}
}

func TestHeadIsGetWithoutTheBody(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	checkout := strings.TrimPrefix(o.CheckoutURL, d.App().URL())
	for _, path := range []string{"/healthz", "/readyz", "/openapi.yaml", "/docs", "/api/orders/" + o.OrderNo, "/api/orders/x", checkout} {
		get, head := d.Get(path), d.Do(http.MethodHead, path, nil)
		require.Empty(t, head.Is(get.Status).Body, path)
		for _, name := range []string{"Content-Type", "ETag"} {
			require.Equal(t, get.Header.Get(name), head.Header.Get(name), path)
		}
	}
	d.As("").Do(http.MethodHead, "/api/orders", nil).Is(401)
	d.Do(http.MethodHead, "/api/orders/"+o.OrderNo+"/cancel", nil).Is(405)
	require.Equal(t, api.OrderStatusINIT, d.Order(o.OrderNo).Status)
}

func TestACompressedBodyIsRefusedByItsEncoding(t *testing.T) {
	t.Parallel()
	d := Start(t)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	require.NoError(t, json.NewEncoder(packer).Encode(NewOrder()))
	require.NoError(t, packer.Close())
	refusal := d.Post("/api/orders", packed.Bytes(), KeyHeader, "k", "Content-Encoding", "gzip").Refused(errs.InvalidRequest)
	require.Contains(t, refusal, `Content-Encoding "gzip"`)
	for _, encoding := range []string{"identity", "UTF-8", "gzip"} {
		d.Post("/api/orders", NewOrder(), KeyHeader, "k", "Content-Encoding", encoding).Is(201)
	}
}

func TestABrowserMaySendTraceAndPreconditionHeaders(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_CORS_ORIGINS": "https://shop.example"})
	preflight := d.As("").Do("OPTIONS", "/api/orders", nil, "Origin", "https://shop.example", "Access-Control-Request-Method", "POST").Is(204)
	allowed := strings.Split(strings.ToLower(preflight.Header.Get("Access-Control-Allow-Headers")), ",")
	require.Subset(t, allowed, []string{"traceparent", "tracestate", "baggage", "if-match", "if-none-match", "idempotency-key"})
}

func TestALongListIsRefusedBeforeItIsDecoded(t *testing.T) {
	t.Parallel()
	d := Start(t)
	list := func(entry string, n int) string { return "[" + strings.Repeat(entry+",", n-1) + entry + "]" }
	object := func(n int) string {
		var members []string
		for i := range n {
			members = append(members, fmt.Sprintf(`"k%d":""`, i))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	const item = `{"name":"Tea","unit_amount":1,"quantity":1}`
	order := func(items, metadata string) string {
		return `{"customer_id":"c-7","currency":"CNY","items":` + items + `,"metadata":` + metadata + `}`
	}
	o := Decode[api.Order](d.Keyed("/api/orders", order(list(item, 500), object(50))).Is(201))
	for body, want := range map[string]string{
		order(list(item, 501), "{}"):         "items has too many entries",
		order(list("{}", 300_000), "{}"):     "items has too many entries",
		order(list(item, 1), object(501)):    "metadata has too many entries",
		`{"items":[` + list("0", 501) + `]}`: "items[0] has too many entries",
		`{"items":` + list("{}", 501)[:1503]: "items has too many entries",
	} {
		require.Contains(t, d.Keyed("/api/orders", body).Refused(errs.InvalidRequest), want)
	}
	refund := d.Keyed("/api/orders/"+o.OrderNo+"/refunds", `{"restock":`+list("{}", 501)+`}`)
	require.Contains(t, refund.Refused(errs.InvalidRequest), "restock has too many entries")

	paid := func(extra string) Reply {
		body := `{"type":"payment.succeeded","pay_no":"P-1","order_no":"` + o.OrderNo + `","amount":500,"currency":"CNY","extra":` + extra + `}`
		return d.Callback(customtest.Sign([]byte(body), customtest.Secret, time.Now()))
	}
	require.Contains(t, paid(object(10_001)).Refused(errs.InvalidRequest), "extra has too many entries")
	paid(list("{}", 10_000)).Is(200)
	require.Equal(t, api.OrderStatusPAID, d.Order(o.OrderNo).Status)
}
