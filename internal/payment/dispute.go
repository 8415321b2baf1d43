package payment

import (
	"cmp"
	"time"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/event"
	"orderd/internal/ident"
	"orderd/internal/money"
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

// recordDispute ends in the same state in whatever order the notices come: a verdict opens the
// dispute if need be, and a win is final, since a lost dispute can still be won on appeal.
func recordDispute(tx *db.Tx, p Payment, n Notice) (Outcome, error) {
	key := db.Key{ident.Derive("dis_", p.Gateway, p.PayNo, n.DisputeNo)}
	d, found, err := disputes.Get(tx, key)
	if err != nil {
		return "", err
	}
	outcome := Repeat
	if !found {
		outcome, d = Fresh, Dispute{
			DisputeID: key[0], Gateway: p.Gateway, PayNo: p.PayNo, DisputeNo: n.DisputeNo, OrderNo: p.OrderNo,
			Status: api.DisputeStatusOpen, Amount: cmp.Or(n.Amount, p.Amount), Currency: p.Currency, OpenedAt: n.OccurredAt,
		}
		detail := "The customer disputes " + money.Display(d.Amount, d.Currency) + ". Answer it at the gateway."
		if err := disputes.Insert(tx, d); err != nil {
			return "", err
		}
		if err := d.enter(tx, api.EventTypeDisputeOpened, +d.Amount); err != nil {
			return "", err
		}
		if err := cases.Open(tx, p.about(CaseDispute, detail), d.DisputeID); err != nil {
			return "", err
		}
	}
	var freed int64
	switch {
	case n.Type == DisputeWon && d.Status != api.DisputeStatusWon:
		d.Status, freed = api.DisputeStatusWon, d.Amount
	case n.Type == DisputeLost && d.Status == api.DisputeStatusOpen:
		d.Status = api.DisputeStatusLost
	default:
		return outcome, nil
	}
	if _, err := disputes.Update(tx, key, func(stored *Dispute) { stored.Status = d.Status }); err != nil {
		return "", err
	}
	if d.Status == api.DisputeStatusWon {
		if _, err := cases.Clear(tx, cases.No(CaseDispute, d.DisputeID), "The dispute was won."); err != nil {
			return "", err
		}
	}
	return Fresh, d.enter(tx, api.EventType(n.Type), -freed)
}

func (d Dispute) enter(tx *db.Tx, what api.EventType, disputed int64) error {
	event.Add(tx, event.Event{Type: what, OrderNo: d.OrderNo, Actor: gatewayActor(d.Gateway), Data: render.JSON(d.View())})
	_, err := payments.Update(tx, db.Key{d.Gateway, d.PayNo}, func(p *Payment) { p.AmountDisputed += disputed })
	return err
}

// View is the dispute as callers see it.
func (d Dispute) View() api.Dispute {
	return api.Dispute{
		Gateway: d.Gateway, PayNo: d.PayNo, DisputeNo: d.DisputeNo, OrderNo: d.OrderNo,
		Status: d.Status, Amount: d.Amount, Currency: d.Currency, OpenedAt: d.OpenedAt,
	}
}
