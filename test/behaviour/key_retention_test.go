package behaviour

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "orderd/internal/app/apptest"
)

func TestKeysLastForEverUnlessARetentionIsSet(t *testing.T) {
	t.Parallel()
	for retention, grants := range map[string]int{"": 1, "720h": 2} {
		d := Start(t, Env{"ORDERD_KEY_RETENTION": retention, "ORDERD_REDIS": "", "ORDERD_MYSQL": ""})
		gift := func() {
			d.Post(creditPath("c-7")+"/movements", Object{"amount": 500, "currency": "CNY"}, KeyHeader, "gift").Is(201)
		}
		gift()
		d.Stop() // The embedded Redis goes with its instance, and the cached answer with it.
		d.Advance(400 * 24 * time.Hour)
		d.AddInstance()
		require.NoError(t, d.App().Shop.PurgeKeys(t.Context(), d.App().Settings.KeyRetention, time.Hour))
		gift()
		require.Equal(t, grants, d.Count("credit_movements"), "with a retention of %q", retention)
	}
}
