package release

import (
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
)

// checkSearchAndErasure finds an order that the release stored, and erases it from what the release wrote.
func (u upgrade) checkSearchAndErasure() {
	u.Await("the stored orders are searchable", func() bool { return u.Count("search_backlog WHERE last_id = 0") == 1 })
	found := apptest.List[api.Order](u.Client, "/api/orders?q=COMPLETE")
	require.Len(u.t, found, 1)
	require.Contains(u.t, u.Traces("Tea Street"), "events")

	// The recorded customer has orders that are still open, so this one is given to another.
	u.Exec("UPDATE orders SET customer_id = 'leaving' WHERE order_no = ?", found[0].OrderNo)
	u.Post("/api/customers/leaving/erase", nil).Is(http.StatusOK)
	for _, write := range u.released.Writes {
		got := write.Request.send(u.t, u.App().URL())
		assert.Equal(u.t, write.Answer.Status, got.Status, write.Request)
		assert.Contains(u.t, []string{"record", "cache"}, got.header.Get("Idempotency-Layer"), write.Request)
	}
	for _, text := range []string{"Tea Street", "555 0100", "gift wrap"} {
		assert.Empty(u.t, u.Traces(text), text)
	}
}
