package custom

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
)

// FetchStatement implements gateway.Gateway. A day without activity is a header without rows.
func (g *Gateway) FetchStatement(ctx context.Context, day time.Time, w io.Writer) error {
	request, err := g.request(ctx, http.MethodGet, "/statements/"+day.Format(time.DateOnly), nil)
	if err != nil {
		return err
	}
	err = wire.Download(g.client, request, w)
	switch {
	case errors.Is(err, wire.StatusError(http.StatusNotFound)):
		return gateway.ErrStatementNotReady
	case err != nil:
		return g.failure("fetch the statement", err)
	}
	return nil
}
