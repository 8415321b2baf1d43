package behaviour

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "orderd/internal/app/apptest"
	"orderd/internal/platform/db"
)

// In JSON, each of these characters takes six bytes.
func TestAPagesBudgetCountsEscapes(t *testing.T) {
	t.Parallel()
	d := Start(t)
	lines := slices.Repeat([]Object{{"name": strings.Repeat("<", 190), "unit_amount": 1, "quantity": 1}}, 500)
	for i := range 10 {
		d.Create(Object{"order_no": fmt.Sprint("E", i), "items": lines})
	}
	require.Less(t, len(d.Get("/api/orders").Is(200).Body), db.PageBytesMax*5/4)
}
