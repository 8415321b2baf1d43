package api

import (
	"context"
	"io"
	"net/http"
	"strings"
)

// WithRestock makes a cancel return the goods of an order that had shipped:
//
//	order, err := api.OK(orderd.CancelOrderWithResponse(ctx, "A-1001", nil, api.WithRestock))
func WithRestock(_ context.Context, request *http.Request) error {
	const body = `{"restock": true}`
	request.Header.Set("Content-Type", "application/json")
	request.Body = io.NopCloser(strings.NewReader(body))
	request.ContentLength = int64(len(body))
	return nil
}
