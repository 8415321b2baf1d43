package behaviour

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestOldMobileAddressesAreAccepted(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for _, email := range []string{"hana..mori@example.jp", "hana.@example.jp"} {
		assert.Equal(t, email, d.Create(Object{"email": email}).Email)
	}
	for _, email := range []string{"..@example.jp", "hana@example..jp", "hana. .mori@example.jp"} {
		d.Keyed("/api/orders", NewOrder(Object{"email": email})).Refused(errs.InvalidRequest)
	}
}
