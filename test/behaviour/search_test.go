package behaviour

import (
	"encoding/csv"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/render"
	"orderd/internal/search"
)

// listed follows a list of orders through all its pages.
func listed(c *Client, query string) (orderNos []string) {
	for cursor := ""; ; {
		page := Decode[api.OrderList](c.Get("/api/orders?" + query + "&cursor=" + cursor).Is(200))
		for _, o := range page.Data {
			orderNos = append(orderNos, o.OrderNo)
		}
		if page.NextCursor == nil {
			return orderNos
		}
		cursor = *page.NextCursor
	}
}

func found(c *Client, text string) []string { return listed(c, "q="+url.QueryEscape(text)) }

func awaitIndexed(d *Deployment) {
	d.Await("the index has caught up", func() bool {
		return d.Count("search_backlog, feed_cursors WHERE last_id = 0 AND name = 'search' AND seq = (SELECT COUNT(*) FROM events)") == 1
	})
}

func TestAnOrderTakesAnEmailAndAFullAddress(t *testing.T) {
	t.Parallel()
	d := Start(t)
	address := Object{"name": "Ada", "address": "1 Tea Street", "line2": "Flat 2", "city": "Leeds", "region": "Yorks", "postal_code": "LS1 4AP", "country": "gb"}
	o := d.Create(Object{"email": "Ada+tea@example.com", "shipping": address})
	want := api.Shipping{Name: "Ada", Address: "1 Tea Street", Line2: "Flat 2", City: "Leeds", Region: "Yorks", PostalCode: "LS1 4AP", Country: "GB"}
	assert.Equal(t, want, *d.Order(o.OrderNo).Shipping)
	assert.Equal(t, "Ada+tea@example.com", d.Order(o.OrderNo).Email)

	path := "/api/orders/" + o.OrderNo
	d.Do("PATCH", path, Object{"email": "ada@example.org"}, "If-Match", "1").Is(200)
	d.Do("PATCH", path, Object{"email": "late@example.org"}, "If-Match", "1").Refused(errs.VersionConflict)
	assert.Equal(t, "ada@example.org", d.Order(o.OrderNo).Email)
	assert.Equal(t, want, *d.Order(o.OrderNo).Shipping)
	d.Do("PATCH", path, Object{"email": ""}, "If-Match", "2", KeyHeader, "k").Is(200)
	d.Do("PATCH", path, Object{"metadata": Object{}}, "If-Match", "2", KeyHeader, "k").Is(422)
	assert.Empty(t, d.Order(o.OrderNo).Email)

	for _, email := range []string{"ada", "ada@", "Ada <ada@example.com>", "a@example.com, b@example.com", "a@example.com\nBcc: b", strings.Repeat("a", 250) + "@b.cd"} {
		assert.Contains(t, d.Keyed("/api/orders", NewOrder(Object{"email": email})).Refused(errs.InvalidRequest), "email")
	}
	for _, country := range []string{"UK", "EU", "ZZ", "GBR", "826", "Britain"} {
		assert.Contains(t, d.Keyed("/api/orders", NewOrder(Object{"shipping": Object{"country": country}})).Refused(errs.InvalidRequest), "country", country)
	}

	d.Stock("cup", 1)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	bought := Decode[api.Order](d.Customer("c-9").Post("/api/sales/s/orders", Object{"email": "小明@例子.中国"}).Is(201))
	assert.Equal(t, "小明@例子.中国", d.Order(bought.OrderNo).Email)
}

func TestOrdersAreFoundByWhatACustomerRemembers(t *testing.T) {
	t.Parallel()
	d := Start(t)
	long := strings.Repeat("x", 70)
	for _, o := range [][4]string{
		{"Web-1", "Ada King-Lovelace", "Ada.L@Example.com", "+44 (0)20 7946 0018"},
		{"Web_2", "王小明", "", "138 0013 8000"},
		{"Web-3", "Zoë O’Müller", "100%_tea@example.com", "(555) 010-0199"},
		{"Z4", "Ада 欧阳 娜娜", long + "a@example.com", ""},
		{"Z5", "", long + "b@example.com", ""},
	} {
		d.Create(Object{"order_no": o[0], "email": o[2], "shipping": Object{"name": o[1], "phone": o[3]}})
	}
	for text, want := range map[string]string{
		"web": "Web-3 Web_2 Web-1", "WEB-1": "Web-1", "web_": "Web_2", "eb": "", "%": "", "_": "", "W%": "", "Web%1": "", `\`: "", "'": "",
		"ada": "Web-1", "LOVEL": "Web-1", " ada  king ": "Web-1", "King-Lovelace Ada": "Web-1", "velace": "", "ada zoe": "",
		"王": "Web_2", "王小明": "Web_2", "小明": "Web_2", "王 小明": "Web_2", "明王": "", "欧阳娜": "Z4", "АДА": "Z4",
		"zoe": "Web-3", "MÜLLER": "Web-3", "o'muller": "Web-3", "ada.l@ex": "Web-1", "100%_": "Web-3", "100_": "", "example.com": "",
		"13800138000": "Web_2", "138-0013": "Web_2", "+86 138 0013 8000": "Web_2", "１３８": "Web_2", "5550100199": "Web-3",
		"020 7946": "Web-1", "+44 20 7946 0018": "Web-1", "+1 555 010 0199": "Web-3", "+1 5": "",
		"\u200B": "", "\u0301": "",
		long: "Z5 Z4", long + "a": "Z4",
	} {
		assert.Equal(t, want, strings.Join(found(d.Client, text), " "), "q=%s", text)
	}
	assert.Equal(t, []string{"Web-1"}, listed(d.Client, "email=ada.l@EXAMPLE.com"))
	assert.Equal(t, []string{"Z5"}, listed(d.Client, "email="+long+"b@example.com"))
	assert.Empty(t, listed(d.Client, "email=ada.l@example"))
	assert.Empty(t, listed(d.Client, "email=ada.l@example.com&q=zoe"))
	d.Get("/api/orders?q=" + strings.Repeat("a", 256)).Refused(errs.InvalidRequest)
	d.Get("/api/orders?q=%FF").Refused(errs.InvalidRequest)

	theirs := d.Create(Object{"customer_id": "c-8", "shipping": Object{"name": "Ada Byron"}})
	assert.Equal(t, []string{theirs.OrderNo}, found(d.Customer("c-8"), "ada"))
	assert.Empty(t, listed(d.Customer("c-8"), "q=ada&customer_id=c-7"))
	assert.Empty(t, listed(d.Customer("c-8"), "email=ada.l@example.com"))
}

func TestTheIndexFollowsEditsAndShipping(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	o := d.Create(Object{"email": "old@example.com", "shipping": Object{"name": "Ada Byron"}})
	awaitIndexed(d)
	d.Do("PATCH", "/api/orders/"+o.OrderNo, Object{"email": "new@example.com", "shipping": Object{"name": "Ada Lovelace"}}, "If-Match", "1").Is(200)
	d.Pay(o)
	d.Post("/api/orders/"+o.OrderNo+"/ship", Object{"tracking_no": "SF123456"}).Is(200)
	awaitIndexed(d)
	for _, text := range []string{"ada", "lovelace", "new@", "sf123", strings.ToLower(o.OrderNo), o.OrderNo[:8], o.OrderNo[:13], o.OrderNo[:20]} {
		assert.Equal(t, []string{o.OrderNo}, found(d.Client, text), text)
	}
	assert.Empty(t, found(d.Client, "byron"))
	assert.Empty(t, listed(d.Client, "email=old@example.com"))
}

// The orders are stored as an upgrade finds them, some close together and some spread over many blocks of the index.
func TestSearchAndExportAgreeWithAScanOfOldOrders(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_TIME_ZONE": "UTC"})
	d.Damaged = true // These orders have no events.
	type stored struct {
		orderNo, customer, status, name, phone string
		amount                                 int64
		at                                     time.Time
	}
	random := rand.New(rand.NewPCG(15, 9))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	var all []stored
	var rows []string
	var times []any
	for i := range 2500 {
		o := stored{
			orderNo:  fmt.Sprintf("%s-%d", pick("N", "N", "N", "N", "N", "N", "N", "5"), i),
			customer: pick("guest", "guest", "guest", fmt.Sprint("c-", i%20)),
			status:   pick("COMPLETED", "COMPLETED", "COMPLETED", "CANCELLED"),
			name:     pick("Ann Smith", "Bo Smith", "Cy Smithers", "Di Jones", fmt.Sprint("Ed Rare", i)),
			phone:    pick("51 00", "61 00"),
			amount:   random.Int64N(1000),
			at:       start.Add(time.Duration(i) * time.Hour),
		}
		all = append(all, o)
		rows = append(rows, fmt.Sprintf(`(%d, '%s', '%s', '%s', 1, 'CNY', '[]', %d, '{"name":"%s","phone":"%s"}', '', '', ?, ?, ?)`,
			1+i+i/600*600*50+max(0, i-2300)*2000, o.orderNo, o.customer, o.status, o.amount, o.name, o.phone))
		times = append(times, o.at, o.at, o.at)
	}
	slices.Reverse(all)
	d.Exec(`INSERT INTO orders (id, order_no, customer_id, status, version, currency, items, amount, shipping, content_hash, checkout_token,
		created_at, updated_at, expires_at) VALUES `+strings.Join(rows, ","), times...)
	d.Exec("UPDATE search_backlog SET last_id = (SELECT MAX(id) FROM orders)")
	awaitIndexed(d)

	scan := func(keep func(stored) bool) (orderNos []string) {
		for _, o := range all {
			if keep(o) {
				orderNos = append(orderNos, o.orderNo)
			}
		}
		require.NotEmpty(t, orderNos)
		return orderNos
	}
	smith := func(o stored) bool { return strings.Contains(o.name, "Smith") }
	from, to := start.AddDate(0, 0, 25), start.AddDate(0, 0, 80)
	dates := "&created_from=" + from.Format(time.DateOnly) + "&created_to=" + to.Format(time.DateOnly)
	for query, keep := range map[string]func(stored) bool{
		"q=smith":                   smith,
		"q=smith+bo":                func(o stored) bool { return o.name == "Bo Smith" },
		"q=n-+ann+51":               func(o stored) bool { return o.orderNo[0] == 'N' && o.name == "Ann Smith" && o.phone[0] == '5' },
		"q=2025-02-01":              func(o stored) bool { return o.at.Format(time.DateOnly) == "2025-02-01" },
		"q=n":                       func(o stored) bool { return o.orderNo[0] == 'N' },
		"q=rare1":                   func(o stored) bool { return strings.Contains(o.name, "Rare1") },
		"q=5-":                      func(o stored) bool { return o.orderNo[0] == '5' || o.phone[0] == '5' },
		"q=smith&status=COMPLETED":  func(o stored) bool { return smith(o) && o.status == "COMPLETED" },
		"q=smith&status=CANCELLED":  func(o stored) bool { return smith(o) && o.status == "CANCELLED" },
		"q=smith&customer_id=guest": func(o stored) bool { return smith(o) && o.customer == "guest" },
		"q=smith&customer_id=c-3":   func(o stored) bool { return smith(o) && o.customer == "c-3" },
		"q=smith" + dates:           func(o stored) bool { return smith(o) && !o.at.Before(from) && o.at.Before(to) },
		"status=COMPLETED":          func(o stored) bool { return o.status == "COMPLETED" },
	} {
		var exported []string
		for _, row := range export(t, d.Client, query) {
			exported = append(exported, strings.TrimSuffix(row["order_no"], "\t"))
		}
		assert.Equal(t, scan(keep), exported, query)
	}
	assert.Equal(t, scan(func(o stored) bool { return strings.Contains(o.name, "Rare1") }), listed(d.Client, "q=rare1&limit=40"))

	amounts := search.Query{Amounts: &search.Amounts{Currency: "CNY", Least: search.TotalOf(255, "CNY"), Most: search.TotalOf(512, "CNY")}}
	page, err := search.List(t.Context(), d.DB(), amounts, db.Page{Limit: new(1000)})
	require.NoError(t, err)
	var inRange []string
	for _, o := range page.Rows {
		inRange = append(inRange, o.OrderNo)
	}
	assert.Equal(t, scan(func(o stored) bool { return o.amount >= 255 && o.amount <= 512 }), inRange)
}

func TestLongNamesAreIndexedInBoundedBatches(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Damaged = true // These orders have no events.
	const orders = 700
	var rows []string
	for i := range orders {
		name := make([]rune, 255)
		for place := range name {
			name[place] = '一' + rune(i*29+place*place)%20000
		}
		rows = append(rows, fmt.Sprintf(`('L%d', 'c', 'COMPLETED', 1, 'CNY', '[]', 1, '{"name":"%s"}', '', '', ?, ?, ?)`, i, string(name)))
	}
	d.Exec(`INSERT INTO orders (order_no, customer_id, status, version, currency, items, amount, shipping, content_hash, checkout_token,
		created_at, updated_at, expires_at) VALUES `+strings.Join(rows, ","), slices.Repeat([]any{time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}, 3*orders)...)

	// With no instance at work, each round of the indexer can be seen.
	idle, err := app.Open(t.Context(), d.App().Settings, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer idle.Close()
	d.Stop()
	require.NoError(t, idle.DB.Tx(t.Context(), func(tx *db.Tx) error {
		return tx.Exec("UPDATE search_backlog SET last_id = (SELECT MAX(id) FROM orders)").Error
	}))
	var terms int64
	require.ErrorIs(t, search.Backlog(idle.DB).Do(t.Context()), job.ErrMore)
	require.NoError(t, idle.DB.Read(t.Context()).Table("search_terms").Count(&terms).Error)
	assert.Positive(t, terms)
	assert.LessOrEqual(t, terms, int64(20_000))

	d.AddInstance()
	awaitIndexed(d)
	assert.Less(t, d.Count("search_terms"), orders*35)
	assert.Len(t, listed(d.Client, "q=l&limit=100"), orders)
}

func TestStalledDownloadsLeaveRoomForOtherRequests(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_MAX_IN_FLIGHT": "4"})
	d.Damaged = true // The order is made larger than a connection's buffers.
	d.Create()
	awaitIndexed(d)
	d.Exec("UPDATE orders SET items = ?", `[{"quantity":1,"name":"`+strings.Repeat("x", 8<<20)+`"}]`)
	const path, empty = "/api/orders?format=csv", "/api/orders?format=csv&status=PAID"

	token := Decode[api.Token](d.Post("/api/customer-tokens", Object{"customer_id": "c-7"})).Token
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.App().URL()+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	stalled, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer stalled.Body.Close()
	require.Equal(t, 200, stalled.StatusCode)

	customer := d.As(token)
	customer.Get(empty).Refused(errs.Unavailable)
	customer.Get("/api/orders?status=PAID").Is(200)
	d.Get(empty).Is(200)
	assert.Contains(t, customer.Do(http.MethodHead, empty, nil).Is(200).Header.Get("Content-Type"), "text/csv")
	customer.Do(http.MethodHead, path+"&q=%FF", nil).Is(400)

	require.NoError(t, stalled.Body.Close())
	d.Await("the download's place is free", func() bool { return customer.Get(empty).Status == 200 })
}

// export returns the rows of a CSV file, by the names of their columns.
func export(t *testing.T, c *Client, query string) (rows []map[string]string) {
	text, hasMark := strings.CutPrefix(string(c.Get("/api/orders?format=csv&"+query).Is(200).Body), "\uFEFF")
	require.True(t, hasMark)
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestAnExportKeepsUsersTextAsText(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Create(Object{
		"order_no": "0012", "customer_id": "@c", "email": "-a@example.com", "metadata": Object{"=k": "v"},
		"shipping": Object{"name": `=HYPERLINK("x")`, "phone": "+86 138", "address": "1, \"茶\" St\n=2", "postal_code": "01234"},
	})
	d.Create(Object{"customer_id": "c-8", "currency": "JPY"})

	rows := export(t, d.Client, "")
	require.Len(t, rows, 2)
	assert.Equal(t, "10000", rows[0]["amount"])
	assert.Subset(t, rows[1], map[string]string{
		"order_no": "0012\t", "customer_id": "'@c", "email": "'-a@example.com", "name": `'=HYPERLINK("x")`, "phone": "'+86 138",
		"address": "1, \"茶\" St\n'=2", "postal_code": "01234\t", "amount": "100.00", "items": "2 × Oolong", "metadata": "'=k: v",
	})
	assert.Equal(t, rows[:1], export(t, d.Customer("c-8"), ""))
	assert.Empty(t, export(t, d.Customer("c-8"), "customer_id=@c"))
	d.Get("/api/orders?format=xlsx").Refused(errs.InvalidRequest)
	d.Get("/api/orders?format=csv&q=%FF").Refused(errs.InvalidRequest)
}

func TestNoLineOfACellStartsAFormula(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"x\r\n=1+1": "x\r\n'=1+1", "x\n\n=1+1": "x\n\n'=1+1", "x;\n=1+1": "x;\n'=1+1", "\n=1": "'\n'=1", "x\n \n @a": "x\n \n' @a",
	} {
		assert.Equal(t, want, render.TextCell(text))
	}
}
