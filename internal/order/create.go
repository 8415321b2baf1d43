package order

import (
	"cmp"
	"crypto/rand"
	"time"

	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/platform/errs"
)

// NumberPrefix starts the numbers that orderd chooses.
const NumberPrefix = "ord_"

// Create makes the first version of an order from a draft, which has what its request says. It takes the
// order's units and its store credit, and any payment that arrived before it. Without a life, the order
// waits for its payment as long as the shop's orders do.
func (c *Change) Create(draft Order, life time.Duration) error {
	if c.Exists() {
		return ErrNumberTaken
	}
	if err := draft.checkParts(); err != nil {
		return err
	}
	draft.Amount, _ = draft.Total() // checkParts has refused what has none.
	if draft.CreditAmount > draft.Amount {
		return errs.Invalid("credit_amount is more than the order's total of %d", draft.Amount)
	}
	draft.Payments, draft.Refunds, draft.Disputes, draft.Cases = c.Payments, c.Refunds, c.Disputes, c.Cases

	c.Order = draft
	c.Status = Init
	c.PaymentTerms = cmp.Or(c.PaymentTerms, Prepaid)
	c.CheckoutToken = rand.Text()
	c.CreatedAt = c.Now
	c.ExpiresAt = c.Now.Add(cmp.Or(life, c.policy.OrderLife)).Truncate(time.Microsecond)
	c.moveCredit(credit.Movement{Kind: credit.Spent, Amount: -c.CreditAmount, Actor: c.Actor})
	c.nextVersion(event.OrderCreated)

	if c.AmountDue() == 0 {
		c.pay(c.Now)
	} else if c.PaymentTerms == OnDelivery {
		if err := c.move(ActionConfirm); err != nil {
			return err
		}
	}
	return c.AdoptPayments()
}
