package custom

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

// FetchStatement implements payment.Gateway. A day without activity is a header without rows.
func (g *Gateway) FetchStatement(ctx context.Context, day time.Time, w io.Writer) error {
	request, err := g.request(ctx, http.MethodGet, "/statements/"+day.Format(time.DateOnly), nil)
	if err != nil {
		return err
	}
	response, err := g.client.Do(request)
	if err != nil {
		return g.failure("fetch the statement", wire.WithoutURL(err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		_, err = io.Copy(w, http.MaxBytesReader(nil, response.Body, wire.StatementBytesMax))
	case http.StatusNotFound:
		return payment.ErrStatementNotReady
	default:
		err = fmt.Errorf("HTTP %d", response.StatusCode)
	}
	if err != nil {
		return g.failure("fetch the statement", err)
	}
	return nil
}
