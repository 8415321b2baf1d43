// This example creates one order, however many tries that takes:
//
//	ORDERD_URL=http://127.0.0.1:8080 ORDERD_API_KEY=… go run ./examples/go
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"orderd/api"
)

func main() {
	orderd, err := api.Connect(api.Config{BaseURL: os.Getenv("ORDERD_URL"), Bearer: os.Getenv("ORDERD_API_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	order, err := api.Created(orderd.CreateOrderWithResponse(context.Background(), nil, api.NewOrder{
		CustomerID: "c-7",
		Currency:   "USD",
		Items:      []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(1250)), Quantity: 2}},
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("order %s is %s; pay at %s\n", order.OrderNo, order.Status, order.CheckoutURL)
}
