package token_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/errs"
	"orderd/internal/token"
)

// A form is shown once and submitted four times. Its token admits one content, from one user.
func Example() {
	ctx := context.Background()
	server, err := miniredis.Run() // Your service has a real Redis.
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	tokens := &token.Store{Redis: client, Namespace: "bookings"}

	// When the page is shown, put a token into a hidden field.
	issued, err := tokens.Issue(ctx, "booking", "ada", 10*time.Minute)
	if err != nil {
		log.Fatal(err)
	}

	// When the form comes back, spend the token before doing anything else.
	submit := func(user, content string) {
		form := token.Form{
			BizType: "booking",
			Caller:  user,
			Token:   issued,
			Hash:    fmt.Sprintf("%x", sha256.Sum256([]byte(content))),
		}
		if err := tokens.Spend(ctx, form); err != nil {
			fmt.Println(user, content, "->", errs.CodeOf(err))
			return
		}
		// The same content passes again. Write under form.Key() with package idempotent, which
		// gives that repeat the first answer.
		fmt.Println(user, content, "-> passes")
	}
	submit("ada", "seats=2")
	submit("ada", "seats=2")
	submit("ada", "seats=3")
	submit("bob", "seats=2")

	// Output:
	// ada seats=2 -> passes
	// ada seats=2 -> passes
	// ada seats=3 -> token_used
	// bob seats=2 -> token_invalid
}
