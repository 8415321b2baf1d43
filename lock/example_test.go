package lock_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"orderd/lock"
)

// Two hosts start one job. The second skips it while the first is at work, and gets its turn afterwards.
func Example() {
	ctx := context.Background()
	server, err := miniredis.Run() // Your service has a real Redis.
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()

	runReport := func(host string, work func()) {
		request := lock.Request{Names: []string{"nightly-report"}}
		err := lock.New(client).Do(ctx, request, func(ctx context.Context, _ lock.Grant) error {
			// Real work watches ctx, which is cancelled if the lease is lost.
			fmt.Println(host, "runs the report")
			work()
			return ctx.Err()
		})
		switch {
		case errors.Is(err, lock.ErrBusy):
			fmt.Println(host, "skips it")
		case err != nil:
			fmt.Println(host, "failed:", err)
		}
	}

	runReport("A", func() {
		runReport("B", func() {})
	})
	// A lock remembers nothing, so the job can run again.
	runReport("B", func() {})

	// Output:
	// A runs the report
	// B skips it
	// B runs the report
}
