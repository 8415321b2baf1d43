package payment

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
)

// DisputeStatus says how far a dispute has come.
type DisputeStatus string

const (
	StatusDisputeOpen DisputeStatus = "open"
	StatusDisputeWon  DisputeStatus = "won"
	StatusDisputeLost DisputeStatus = "lost"
)

// Dispute is a customer's claim, through their bank, to have a payment back.
type Dispute struct {
	db.Serial
	DisputeID string
	Gateway   string
	PayNo     string
	DisputeNo string
	OrderNo   string
	Status    DisputeStatus
	Amount    int64
	Currency  string
	OpenedAt  time.Time
}

// recordDispute enters a notice on a payment that the caller has locked. The dispute ends the same in
// whatever order its notices come: a verdict opens it if need be, and a win is final, since a lost
// dispute can still be won on appeal.
func (s *Service) recordDispute(tx *db.Tx, p *Payment, n Notice) (Outcome, error) {
	disputeID := ident.Derive("dis_", p.Gateway, p.PayNo, n.DisputeNo)
	d, found, err := db.Find[Dispute](tx.Where("dispute_id = ?", disputeID))
	if err != nil {
		return Outcome{}, err
	}
	if !found {
		if d, err = openDispute(tx, p, n, disputeID); err != nil {
			return Outcome{}, err
		}
	}
	switch {
	case n.Type == DisputeWon && d.Status != StatusDisputeWon:
		return Fresh, s.winDispute(tx, p, d)
	case n.Type == DisputeLost && d.Status == StatusDisputeOpen:
		return Fresh, s.loseDispute(tx, p, d, cmp.Or(n.Amount, d.Amount))
	case n.Type == DisputeLost && d.Status == StatusDisputeLost:
		return repeatStoppedBy(errs.LayerState), s.repeatLoss(tx, *p, d, n.Amount)
	case found:
		return repeatStoppedBy(errs.LayerState), nil
	default:
		return Fresh, nil
	}
}

func openDispute(tx *db.Tx, p *Payment, n Notice, disputeID string) (Dispute, error) {
	d := Dispute{
		DisputeID: disputeID,
		Gateway:   p.Gateway,
		PayNo:     p.PayNo,
		DisputeNo: n.DisputeNo,
		OrderNo:   p.OrderNo,
		Status:    StatusDisputeOpen,
		Amount:    cmp.Or(n.Amount, p.Amount),
		Currency:  p.Currency,
		OpenedAt:  n.OccurredAt,
	}
	if err := tx.Create(&d).Error; err != nil {
		return d, err
	}
	if err := d.enter(tx, p, event.DisputeOpened, +d.Amount); err != nil {
		return d, err
	}
	detail := "The customer disputes " + money.Display(d.Amount, d.Currency) + ". Answer it at the gateway."
	overlap, err := overlapWithCredit(tx, *p)
	if err != nil {
		return d, err
	}
	if overlap != "" {
		detail += " " + overlap
	}
	return d, cases.Open(tx, p.newCase(CaseDispute, detail), d.DisputeID)
}

// loseDispute replaces the amount that was claimed with the one that was lost.
func (s *Service) loseDispute(tx *db.Tx, p *Payment, d Dispute, amount int64) error {
	claimed := d.Amount
	d.Status = StatusDisputeLost
	d.Amount = amount
	if err := tx.Select("status", "amount").Updates(&d).Error; err != nil {
		return err
	}
	if err := d.enter(tx, p, event.DisputeLost, d.Amount-claimed); err != nil {
		return err
	}
	detail := "The dispute was lost, and " + money.Display(d.Amount, d.Currency) + " went back to the customer."
	if err := cases.Amend(tx, cases.No(CaseDispute, d.DisputeID), detail); err != nil {
		return err
	}
	overlap, err := overlapWithCredit(tx, *p)
	if err != nil {
		return err
	}
	if overlap != "" {
		// This is a case of its own, since the dispute's may have been dismissed.
		if err := cases.Open(tx, p.newCase(CaseRefundOverlap, detail+" "+overlap), d.DisputeID); err != nil {
			return err
		}
	}
	return s.updateOrder(tx, *p, gatewayActor(p.Gateway))
}

// overlapWithCredit describes how a payment's disputes claim money that has gone back as store credit,
// which the gateway cannot know of. It returns "" if they do not.
func overlapWithCredit(tx *db.Tx, p Payment) (string, error) {
	if p.Disposition != Applied {
		return "", nil
	}
	f, err := lockFunds(tx, p.OrderNo)
	if err != nil {
		return "", err
	}
	toCredit := f.credited + f.creditPending
	total := f.Promised() + f.Disputed()
	if toCredit == 0 || total <= f.order.AmountPaid {
		return "", nil
	}
	return fmt.Sprintf("Refunds and disputes come to %s of the %s that was paid. "+
		"%s of them is store credit, which can be removed unless it has been spent.",
		money.Display(total, p.Currency), money.Display(f.order.AmountPaid, p.Currency), money.Display(toCredit, p.Currency)), nil
}

// repeatLoss acknowledges a loss that is on record. Its first amount stands.
func (s *Service) repeatLoss(tx *db.Tx, p Payment, d Dispute, amount int64) error {
	if amount == 0 {
		return nil
	}
	if amount == d.Amount {
		// An earlier release may have recorded the loss, and left the order as it was.
		return s.updateOrder(tx, p, gatewayActor(p.Gateway))
	}
	detail := fmt.Sprintf("The dispute is on record as lost for %s. The gateway has since reported it as lost for %s.",
		money.Display(d.Amount, d.Currency), money.Display(amount, d.Currency))
	return contradict(tx, p, detail, d.DisputeID, strconv.FormatInt(amount, 10))
}

// winDispute frees the disputed amount. If the order has ended meanwhile, the shop now holds money
// for goods that it will not send, so a person is told.
func (s *Service) winDispute(tx *db.Tx, p *Payment, d Dispute) error {
	d.Status = StatusDisputeWon
	if err := tx.Select("status").Updates(&d).Error; err != nil {
		return err
	}
	for _, kind := range []cases.Kind{CaseDispute, CaseRefundOverlap} {
		if _, err := cases.Clear(tx, cases.No(kind, d.DisputeID), "The dispute was won."); err != nil {
			return err
		}
	}
	if err := d.enter(tx, p, event.DisputeWon, -d.Amount); err != nil {
		return err
	}
	if p.Refundable() == 0 {
		return nil
	}
	if p.Disposition != Applied {
		// Its automatic refund, if it had one, left the disputed part out.
		return s.openUnappliedCase(tx, *p, "A dispute of "+money.Display(d.Amount, d.Currency)+" was won, on a payment that paid no order.")
	}
	f, err := lockFunds(tx, p.OrderNo)
	if err != nil {
		return err
	}
	if !f.order.OwesForDropped() || f.Refundable() == 0 {
		return nil
	}
	detail := "A dispute of " + money.Display(d.Amount, d.Currency) + " was won after the order had ended unshipped. " +
		"The shop has that money again: refund it, or send the goods under a new order."
	if f.order.HasShipped() {
		// Only a part of the money may be owed, so the case offers no refund of all of it.
		detail = "A dispute of " + money.Display(d.Amount, d.Currency) + " was won after the rest of the order had returned to stock. " +
			"The shop has that money again: refund the units that did not ship, or send them under a new order."
		return cases.Open(tx, p.newCase(CaseDisputeReversed, detail), d.DisputeID)
	}
	c := p.newCase(CaseDisputeReversed, detail)
	if s.canCall(p.Gateway) {
		c.Actions = []cases.Action{cases.Refund}
	}
	return cases.Open(tx, c, d.DisputeID)
}

// disputesOf returns the disputes of a payment that the caller has locked.
func disputesOf(tx *db.Tx, p Payment) (all []Dispute, err error) {
	err = tx.Where("order_no = ? AND gateway = ? AND pay_no = ?", p.OrderNo, p.Gateway, p.PayNo).Find(&all).Error
	return all, err
}

// amountLost sums the lost disputes of a payment that the caller has locked.
func amountLost(tx *db.Tx, p Payment) (lost int64, err error) {
	if p.AmountDisputed == 0 {
		return 0, nil
	}
	all, err := disputesOf(tx, p)
	for _, d := range all {
		if d.Status == StatusDisputeLost {
			lost += d.Amount
		}
	}
	return lost, err
}

// enter announces a step of the dispute, and adds its change to the payment's disputed amount.
func (d Dispute) enter(tx *db.Tx, p *Payment, what event.Type, change int64) error {
	p.AmountDisputed += change
	if err := p.saveTotals(tx); err != nil {
		return err
	}
	return event.Add(tx, event.Event{Type: what, OrderNo: d.OrderNo, Actor: gatewayActor(d.Gateway), Data: render.JSON(d.View())})
}

// View is the dispute as callers see it.
func (d Dispute) View() api.Dispute {
	return api.Dispute{
		Gateway:   d.Gateway,
		PayNo:     d.PayNo,
		DisputeNo: d.DisputeNo,
		OrderNo:   d.OrderNo,
		Status:    api.DisputeStatus(d.Status),
		Amount:    d.Amount,
		Currency:  d.Currency,
		OpenedAt:  d.OpenedAt,
	}
}
