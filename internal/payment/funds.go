package payment

import (
	"gorm.io/gorm"

	"orderd/internal/credit"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// An order is paid by a payment, by store credit or by both, and its refunds can go to either. A
// payment's totals count only what its gateway moves, so they cannot cap an order's refunds alone.

// Funds is what was paid for an order, and how much of it has gone back by all means together.
type Funds struct {
	order order.Order
	// payment is the applied one. If there is none, it has no id and an amount of 0.
	payment Payment
	// credited has gone to store credit, and creditPending will when its refunds succeed.
	credited, creditPending int64
}

// ReadFunds reads an order's funds. They hold still only while the order is locked.
func ReadFunds(q *gorm.DB, o order.Order) (Funds, error) {
	p, found, err := findApplied(q, o)
	if err != nil {
		return Funds{}, err
	}
	if !found {
		p = Payment{OrderNo: o.OrderNo, Currency: o.Currency, Disposition: Applied}
	}
	f := Funds{order: o, payment: p}

	var toCredit []Refund
	if err := q.Where("order_no = ? AND credit_amount > 0", o.OrderNo).Find(&toCredit).Error; err != nil {
		return f, err
	}
	for _, r := range toCredit {
		f.credited += r.Credited()
		if r.Status == RefundPending {
			f.creditPending += r.CreditAmount
		}
	}
	return f, nil
}

// lockFunds locks an order, which holds its payment and its refunds still too, and reads its funds.
func lockFunds(tx *db.Tx, orderNo string) (Funds, error) {
	o, err := order.Lock(tx, orderNo)
	if err != nil {
		return Funds{}, err
	}
	return ReadFunds(tx.DB, o)
}

// Refundable is what can still be given back, to the payment and to credit together.
func (f Funds) Refundable() int64 {
	return max(0, f.order.AmountPaid-f.Promised()-f.Disputed())
}

// Promised is the refunds that have succeeded or still may.
func (f Funds) Promised() int64 {
	return f.payment.AmountReserved + f.payment.AmountExternal + f.credited + f.creditPending
}

// Disputed is the open and lost disputes.
func (f Funds) Disputed() int64 { return f.payment.AmountDisputed }

// refunded is what has reached the customer.
func (f Funds) refunded() int64 { return f.payment.AmountRefunded + f.credited }

// creditPart is how much of a refund goes to credit. The payment is refunded first.
func (f Funds) creditPart(amount int64, allToCredit bool) int64 {
	if allToCredit {
		return amount
	}
	return max(0, amount-f.payment.Refundable())
}

func (f Funds) checkRefundable(amount int64) error {
	if amount == 0 || amount > f.Refundable() {
		return errs.New(errs.RefundExceedsPayment, "%s of the payment is left to refund", money.Display(f.Refundable(), f.order.Currency))
	}
	return nil
}

// giveCredit adds the credit part of a refund that has just succeeded to its customer's balance.
func giveCredit(tx *db.Tx, r Refund) error {
	if r.CreditAmount == 0 {
		return nil
	}
	o, err := order.Read(tx.DB, r.OrderNo)
	if err != nil {
		return err
	}
	_, err = credit.Move(tx, credit.Movement{
		CustomerID: o.CustomerID,
		Currency:   r.Currency,
		Kind:       credit.Refunded,
		Amount:     r.CreditAmount,
		Reason:     r.Reason,
		OrderNo:    r.OrderNo,
		RefundNo:   r.RefundNo,
		Actor:      r.Actor,
	})
	return err
}
