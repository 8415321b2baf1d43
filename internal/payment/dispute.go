package payment

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/event"
	"orderd/internal/ident"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/render"
)

// Dispute is a customer's claim, through their bank, to have a payment back.
type Dispute struct {
	db.Serial
	DisputeID string
	Gateway   string
	PayNo     string
	DisputeNo string
	OrderNo   string
	Status    api.DisputeStatus
	Amount    int64
	Currency  string
	OpenedAt  time.Time
}

var disputes = &db.Table[Dispute]{
	Index: "uk_dispute_id", Columns: []string{"dispute_id"}, Rank: db.RankRefund,
	Key: func(d Dispute) db.Key { return db.Key{d.DisputeID} },
}

// recordDispute enters a notice on a payment that the caller holds. The dispute ends the same in
// whatever order its notices come: a verdict opens it if need be, and a win is final, since a lost
// dispute can still be won on appeal.
func (s *Service) recordDispute(tx *db.Tx, p Payment, n Notice) (Outcome, error) {
	disputeID := ident.Derive("dis_", p.Gateway, p.PayNo, n.DisputeNo)
	d, found, err := disputes.Get(tx, db.Key{disputeID})
	if err != nil {
		return "", err
	}
	if !found {
		if d, err = openDispute(tx, p, n, disputeID); err != nil {
			return "", err
		}
	}
	switch {
	case n.Type == DisputeWon && d.Status != api.DisputeStatusWon:
		return Fresh, s.winDispute(tx, d)
	case n.Type == DisputeLost && d.Status == api.DisputeStatusOpen:
		return Fresh, s.loseDispute(tx, d, cmp.Or(n.Amount, d.Amount))
	case n.Type == DisputeLost && d.Status == api.DisputeStatusLost:
		return s.repeatLoss(tx, p, d, n.Amount)
	case found:
		return Repeat, nil
	default:
		return Fresh, nil
	}
}

func openDispute(tx *db.Tx, p Payment, n Notice, disputeID string) (Dispute, error) {
	d := Dispute{
		DisputeID: disputeID,
		Gateway:   p.Gateway,
		PayNo:     p.PayNo,
		DisputeNo: n.DisputeNo,
		OrderNo:   p.OrderNo,
		Status:    api.DisputeStatusOpen,
		Amount:    cmp.Or(n.Amount, p.Amount),
		Currency:  p.Currency,
		OpenedAt:  n.OccurredAt,
	}
	if err := disputes.Insert(tx, d); err != nil {
		return d, err
	}
	if _, err := d.enter(tx, api.EventTypeDisputeOpened, +d.Amount); err != nil {
		return d, err
	}
	detail := "The customer disputes " + money.Display(d.Amount, d.Currency) + ". Answer it at the gateway."
	return d, cases.Open(tx, p.about(CaseDispute, detail), d.DisputeID)
}

// loseDispute replaces the amount that was claimed with the one that was lost.
func (s *Service) loseDispute(tx *db.Tx, claimed Dispute, amount int64) error {
	d, err := disputes.Update(tx, db.Key{claimed.DisputeID}, func(d *Dispute) {
		d.Status = api.DisputeStatusLost
		d.Amount = amount
	})
	if err != nil {
		return err
	}
	p, err := d.enter(tx, api.EventTypeDisputeLost, d.Amount-claimed.Amount)
	if err != nil {
		return err
	}
	detail := "The dispute was lost, and " + money.Display(d.Amount, d.Currency) + " went back to the customer."
	if err := cases.Amend(tx, cases.No(CaseDispute, d.DisputeID), detail); err != nil {
		return err
	}
	return s.updateOrder(tx, p, gatewayActor(p.Gateway))
}

// repeatLoss acknowledges a loss that is on record. Its first amount stands.
func (s *Service) repeatLoss(tx *db.Tx, p Payment, d Dispute, amount int64) (Outcome, error) {
	if amount == 0 {
		return Repeat, nil
	}
	if amount == d.Amount {
		// An earlier release may have recorded the loss, and left the order as it was.
		return Repeat, s.updateOrder(tx, p, gatewayActor(p.Gateway))
	}
	detail := fmt.Sprintf("The dispute is on record as lost for %s. The gateway has since reported it as lost for %s.",
		money.Display(d.Amount, d.Currency), money.Display(amount, d.Currency))
	return contradict(tx, p, detail, d.DisputeID, strconv.FormatInt(amount, 10))
}

// winDispute frees the disputed amount. If the order has ended meanwhile, the shop now holds money
// for goods that it will not send, so a person is told.
func (s *Service) winDispute(tx *db.Tx, d Dispute) error {
	d, err := disputes.Update(tx, db.Key{d.DisputeID}, func(d *Dispute) { d.Status = api.DisputeStatusWon })
	if err != nil {
		return err
	}
	if _, err := cases.Clear(tx, cases.No(CaseDispute, d.DisputeID), "The dispute was won."); err != nil {
		return err
	}
	p, err := d.enter(tx, api.EventTypeDisputeWon, -d.Amount)
	if err != nil {
		return err
	}
	if p.Disposition != Applied || p.Refundable() == 0 {
		return nil
	}
	o, err := order.Lock(tx, p.OrderNo)
	if err != nil {
		return err
	}
	if o.Status != order.Refunded {
		return nil
	}
	detail := "A dispute of " + money.Display(d.Amount, d.Currency) + " was won after the order had ended unshipped. " +
		"The shop has that money again: refund it, or send the goods under a new order."
	c := p.about(CaseDisputeReversed, detail)
	if s.canCall(p.Gateway) {
		c.Actions = []api.CaseAction{api.CaseActionRefund}
	}
	return cases.Open(tx, c, d.DisputeID)
}

// disputesOf returns the disputes of a payment that the caller holds.
func disputesOf(tx *db.Tx, p Payment) (all []Dispute, err error) {
	err = tx.SQL().Where("order_no = ? AND gateway = ? AND pay_no = ?", p.OrderNo, p.Gateway, p.PayNo).Find(&all).Error
	return all, err
}

// amountLost sums the lost disputes of a payment that the caller holds.
func amountLost(tx *db.Tx, p Payment) (lost int64, err error) {
	if p.AmountDisputed == 0 {
		return 0, nil
	}
	all, err := disputesOf(tx, p)
	for _, d := range all {
		if d.Status == api.DisputeStatusLost {
			lost += d.Amount
		}
	}
	return lost, err
}

// enter announces a step of the dispute, and adds its change to the payment's disputed amount.
func (d Dispute) enter(tx *db.Tx, what api.EventType, change int64) (Payment, error) {
	event.Add(tx, event.Event{Type: what, OrderNo: d.OrderNo, Actor: gatewayActor(d.Gateway), Data: render.JSON(d.View())})
	return payments.Update(tx, db.Key{d.Gateway, d.PayNo}, func(p *Payment) { p.AmountDisputed += change })
}

// View is the dispute as callers see it.
func (d Dispute) View() api.Dispute {
	return api.Dispute{
		Gateway: d.Gateway, PayNo: d.PayNo, DisputeNo: d.DisputeNo, OrderNo: d.OrderNo,
		Status: d.Status, Amount: d.Amount, Currency: d.Currency, OpenedAt: d.OpenedAt,
	}
}
