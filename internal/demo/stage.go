package demo

import (
	"context"

	"orderd/internal/app"
)

// stage is an instance under fire.
type stage struct {
	*app.Throwaway
	ctx context.Context
}
