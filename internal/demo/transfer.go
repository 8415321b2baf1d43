package demo

import (
	"fmt"

	"orderd/api"
)

// transfers has two customers pay each other at once, and sends each transfer twice under its key.
func (s *stage) transfers() (row, error) {
	grant := func(customer string) request {
		return post("/api/customers/"+customer+"/credit/movements", `{"amount": 5000, "currency": "USD"}`, "Idempotency-Key", customer)
	}
	if _, err := setUp[api.CreditMovement](s, grant("X"), grant("Y")); err != nil {
		return row{}, err
	}
	directions := []string{`"from": "X", "to": "Y"`, `"from": "Y", "to": "X"`}
	r := race(fmt.Sprintf("%d credit transfers, both ways, twice each", copies), 2*copies, func(i int) outcome {
		transfer := i / 2
		body := fmt.Sprintf(`{%s, "amount": 100, "currency": "USD"}`, directions[transfer%2])
		return s.send(post("/api/credit-transfers", body, "Idempotency-Key", fmt.Sprint(transfer)))
	})
	return s.count(r, copies, "transfer", "credit_movements WHERE kind = 'transferred' AND amount < 0")
}
