package payment

import (
	"slices"

	"orderd/internal/order"
	"orderd/internal/platform/db"
)

// EraseAttempts removes from the orders' attempts what they hold of the payer, and the links that may repeat
// it. It returns the numbers of all their attempts, and whether it had to leave any for later.
func (s *Service) EraseAttempts(tx *db.Tx, orders []order.Order) (attemptNos []string, someLeft bool, err error) {
	checkoutURLs := map[string]string{}
	var orderNos []string
	for _, o := range orders {
		checkoutURLs[o.OrderNo] = s.Orders.CheckoutURL(o)
		orderNos = append(orderNos, o.OrderNo)
	}
	var attempts []Attempt
	err = tx.ForUpdate().Table(db.UsingIndex(tx.DB, "attempts", "ix_attempts_order")).Where("order_no IN ?", orderNos).Find(&attempts).Error
	if err != nil {
		return nil, false, err
	}
	for _, a := range attempts {
		attemptNos = append(attemptNos, a.AttemptNo)
	}

	// An attempt that its gateway has not yet answered may be sent again, and must then be the same request.
	unanswered := func(a Attempt) bool { return a.Status == AttemptPending && a.Checkout == nil }
	for _, a := range attempts {
		if unanswered(a) {
			continue
		}
		erased := Attempt{Serial: a.Serial, ReturnURL: checkoutURLs[a.OrderNo]}
		if a.Checkout != nil {
			erased.Checkout = &Checkout{Ref: a.Checkout.Ref}
		}
		if err := tx.Select("payer_id", "client_ip", "return_url", "checkout").Updates(&erased).Error; err != nil {
			return nil, false, err
		}
	}
	return attemptNos, slices.ContainsFunc(attempts, unanswered), nil
}
