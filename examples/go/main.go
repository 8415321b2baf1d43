// This example creates one order, however many tries that takes:
//
//	ORDERD_URL=http://127.0.0.1:8080 ORDERD_API_KEY=… go run ./examples/go
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"

	"orderd/api"
)

const triesMax = 6

func main() {
	client, err := api.NewClientWithResponses(os.Getenv("ORDERD_URL"),
		api.WithHTTPClient(&http.Client{Timeout: 15 * time.Second}),
		api.WithRequestEditorFn(func(_ context.Context, request *http.Request) error {
			request.Header.Set("Authorization", "Bearer "+os.Getenv("ORDERD_API_KEY"))
			return nil
		}))
	if err != nil {
		log.Fatal(err)
	}
	// One key for one intent. A shop stores it with the cart, so that it outlives a crash too.
	key := rand.Text()
	order, err := createOrder(context.Background(), client, key, api.NewOrder{
		CustomerID: "c-7", Currency: "USD",
		Items: []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(1250)), Quantity: 2}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("order %s is %s; pay at %s\n", order.OrderNo, order.Status, order.CheckoutURL)
}

// createOrder sends the same key and body until the answer is final.
func createOrder(ctx context.Context, client *api.ClientWithResponses, key string, order api.NewOrder) (*api.Order, error) {
	for try := 1; ; try++ {
		pause := 100 * time.Millisecond << try
		answer, err := client.CreateOrderWithResponse(ctx, &api.CreateOrderParams{IdempotencyKey: key}, order)
		switch {
		case err != nil: // the order may or may not exist
		case answer.JSON201 != nil:
			return answer.JSON201, nil
		case answer.JSON200 != nil:
			return answer.JSON200, nil
		default:
			// Retry-After comes with in_progress and rate_limited. Any other 4xx is final.
			err = fmt.Errorf("%s: %s", answer.Status(), answer.Body)
			retryAfter := answer.HTTPResponse.Header.Get("Retry-After")
			if retryAfter == "" && answer.StatusCode() < http.StatusInternalServerError {
				return nil, err
			}
			seconds, _ := strconv.Atoi(retryAfter)
			pause = max(pause, time.Duration(seconds)*time.Second)
		}
		if try == triesMax {
			return nil, fmt.Errorf("no final answer yet; try later with the same key: %w", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
