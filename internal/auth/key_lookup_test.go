package auth_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/auth"
	"orderd/internal/platform/db/dbtest"
)

func TestKeysAreRememberedWithoutBeingUsed(t *testing.T) {
	d := dbtest.Open(t, dbtest.Options(t))
	service := auth.New(d)
	_, secret, err := auth.CreateKey(t.Context(), d, "prometheus", auth.Metrics)
	require.NoError(t, err)
	known := func() bool {
		require.NoError(t, service.RememberKeys(t.Context()))
		_, known := service.LastKnown("Bearer " + secret)
		return known
	}

	require.True(t, known())
	require.NoError(t, auth.RevokeKey(t.Context(), d, "prometheus"))
	require.False(t, known())
	_, err = service.Authenticate(t.Context(), "Bearer "+secret)
	require.Error(t, err)
}
