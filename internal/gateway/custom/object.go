package custom

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderd/internal/money"
)

// object reads a provider's JSON field by field, so that fields nobody asks for may hold anything.
// It keeps the first thing that was wrong. A field that is absent or null reads as the zero value.
type object struct {
	fields map[string]jsontext.Value
	err    error
}

// parseObject refuses repeated names and broken UTF-8, by which two numbers could read as one.
func parseObject(body []byte) *object {
	o := &object{}
	const problem = "is not a JSON object in UTF-8 that names each field once"
	if err := json.Unmarshal(body, &o.fields); err != nil {
		o.refuse("the body", problem)
	}
	if o.fields == nil { // The body was null.
		o.refuse("the body", problem)
	}
	return o
}

func (o *object) refuse(name, problem string) {
	if o.err == nil {
		o.err = fmt.Errorf("%s %s", name, problem)
	}
}

func (o *object) has(name string) bool {
	value := string(o.fields[name])
	return value != "" && value != "null" && value != `""`
}

func (o *object) require(names ...string) {
	for _, name := range names {
		if !o.has(name) {
			o.refuse(name, "is required")
		}
	}
}

func (o *object) text(name string) (text string) {
	if !o.has(name) {
		return ""
	}
	if err := json.Unmarshal(o.fields[name], &text); err != nil {
		o.refuse(name, "must be a string")
	}
	return text
}

// optionalText reads a field that only people look at. If it is not a string it reads as empty, because
// that is no reason to refuse a payment.
func (o *object) optionalText(name string) (text string) {
	_ = json.Unmarshal(o.fields[name], &text)
	return text
}

func (o *object) amount() int64 {
	if !o.has("amount") {
		return 0
	}
	// What is not a whole number parses as 0 or as the limit of an int64, so the range check covers it.
	amount, _ := strconv.ParseInt(string(o.fields["amount"]), 10, 64)
	if amount < 1 || amount > money.Max {
		o.refuse("amount", "must be a whole number of minor units from 1 to 10^15, without quotes or a decimal point")
	}
	return amount
}

func (o *object) currency() string {
	if !o.has("currency") {
		return ""
	}
	code, err := money.Currency(o.text("currency"))
	if err != nil {
		o.refuse("currency", err.Error())
	}
	return code
}

func (o *object) occurredAt() time.Time { return o.time("occurred_at") }

func (o *object) time(name string) time.Time {
	if !o.has(name) {
		return time.Time{}
	}
	at, err := time.Parse(time.RFC3339, o.text(name))
	if err != nil {
		o.refuse(name, "must be an RFC 3339 time such as 2026-12-24T09:30:00Z")
	}
	return at.UTC()
}
