package behaviour

import (
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/app"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
)

// longOrder has 500 lines with long names, which makes some 300 KB of JSON.
func longOrder(orderNo string) Object {
	var lines []Object
	for i := range 500 {
		lines = append(lines, Object{"name": fmt.Sprint(i, strings.Repeat("茶", 190)), "unit_amount": 1, "quantity": 1})
	}
	return Object{"order_no": orderNo, "email": "ada@example.com", "items": lines}
}

func TestAPageEndsAtItsBudgetOfBytes(t *testing.T) {
	t.Parallel()
	const orders = 20
	d := Start(t)
	for i := range orders {
		d.Create(longOrder(fmt.Sprint("L", i)))
	}
	awaitIndexed(d)
	for _, path := range []string{"/api/events?limit=1000", "/api/orders?limit=1000", "/api/orders?limit=1000&email=ada@example.com"} {
		var seen int
		for cursor := ""; seen < orders; {
			reply := d.Get(path + "&cursor=" + cursor).Is(200)
			require.Less(t, len(reply.Body), db.PageBytesMax*5/4, path)
			page := Decode[struct {
				Data       []struct{}
				NextCursor *string `json:"next_cursor"`
			}](reply)
			require.NotEmpty(t, page.Data)
			seen, cursor = seen+len(page.Data), api.OrZero(page.NextCursor)
			require.True(t, cursor != "" || seen == orders, "%s ended after %d", path, seen)
		}
		require.Equal(t, orders, seen, path)
	}
}

// transactionSet is a GORM plugin that collects the transactions in which a query ran.
type transactionSet map[*sql.Tx]bool

func (transactionSet) Name() string { return "collect transactions" }

func (set transactionSet) Initialize(pool *gorm.DB) error {
	return pool.Callback().Query().After("*").Register(set.Name(), func(q *gorm.DB) {
		if tx, within := q.Statement.ConnPool.(*sql.Tx); within {
			set[tx] = true
		}
	})
}

func TestAnErasureWritesManyOrdersAndNotesTogether(t *testing.T) {
	t.Parallel()
	const orders, notes = 150, 400
	d := Start(t, noPolling)
	for first := 0; first < orders; first += 25 {
		Race(25, func(int) Reply {
			return d.Post("/api/orders/"+d.Create(Object{"email": "many@example.com"}).OrderNo+"/cancel", nil).Is(200)
		})
	}
	noted := cancelled(d, Object{"customer_id": "noted"})
	for first := 0; first < notes; first += 25 {
		Race(25, func(int) Reply {
			return d.Keyed("/api/orders/"+noted.OrderNo+"/notes", Object{"text": "Rang twice."}).Is(201)
		})
	}
	d.Audit()

	// This instance runs no background work, so every statement is the erasure's.
	settings := gatewaytest.Must(app.ParseSettings(d.Env()))
	d.Stop()
	quiet := gatewaytest.Must(app.Open(t.Context(), settings, slog.New(slog.DiscardHandler)))
	defer quiet.Close()
	var counter statementCounter
	require.NoError(t, quiet.DB.Use(&counter))
	eraser := quiet.Shop.Erasure()

	_, _, err := eraser.EraseCustomer(t.Context(), "noted", "test")
	require.NoError(t, err)
	t.Logf("statements for an order with %d notes: %d", notes, counter.sent.Load())
	require.Less(t, counter.sent.Load(), int64(notes/10))

	// Besides the request's own transactions, each job takes three at most: its claim, its work and its end.
	transactions := transactionSet{}
	require.NoError(t, quiet.DB.Use(transactions))
	_, _, err = eraser.EraseCustomer(t.Context(), "c-7", "test")
	require.NoError(t, err)
	d.AddInstance()
	commits := len(transactions) + 3*d.Count("jobs WHERE queue = 'erasures'")
	t.Logf("commits for %d orders, at most: %d", orders, commits)
	require.NotEmpty(t, transactions)
	require.Less(t, commits, orders)
	awaitErasureJobs(d)
	require.Empty(t, d.Traces("many@example.com"))
	require.Empty(t, d.Traces("Rang twice."))
}
