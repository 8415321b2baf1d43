package sql

import (
	"context"
	"log/slog"

	"gorm.io/gorm"
)

// Migration is a step that SQL alone cannot take. It serves both engines, which db.Name() tells apart.
// No transaction is around it: it commits in batches, logs its progress, and runs again after a crash.
type Migration func(ctx context.Context, db *gorm.DB, log *slog.Logger) error

// InGo holds such steps by their number, which no SQL file has.
var InGo = map[int64]Migration{}
