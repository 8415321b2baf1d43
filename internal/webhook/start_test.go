package webhook_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/internal/platform/db/dbtest"
	"orderd/internal/webhook"
)

var errReadOnly = errors.New("the server is read-only")

// readOnly is a GORM plugin that refuses every insert, as a primary does during a switchover.
type readOnly struct{}

func (readOnly) Name() string { return "read-only" }

func (p readOnly) Initialize(pool *gorm.DB) error {
	return pool.Callback().Create().Before("*").Register(p.Name(), func(q *gorm.DB) { _ = q.AddError(errReadOnly) })
}

func TestAStartWithKnownURLsNeedsNoWritableServer(t *testing.T) {
	d := dbtest.Open(t, dbtest.Options(t))
	start := func(urls ...string) error {
		_, err := webhook.New(t.Context(), d, webhook.Settings{URLs: urls})
		return err
	}
	require.NoError(t, start("http://127.0.0.1/known"))
	require.NoError(t, d.Use(readOnly{}))
	require.NoError(t, start("http://127.0.0.1/known"))
	require.ErrorIs(t, start("http://127.0.0.1/known", "http://127.0.0.1/new"), errReadOnly)
}
