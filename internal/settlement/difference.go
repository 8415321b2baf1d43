package settlement

import (
	"cmp"
	"fmt"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

// Kind is the way in which the two books differ. It is also the kind of the case.
type Kind = api.DifferenceKind

const (
	MissingHere      = api.DifferenceKindMissingHere
	MissingAtGateway = api.DifferenceKindMissingAtGateway
	AmountDiffers    = api.DifferenceKindAmountDiffers
	ListedTwice      = api.DifferenceKindListedTwice
)

// Money is an amount in minor units. The zero Money means that one side has no such row.
type Money struct {
	Amount   int64
	Currency string
}

func (m Money) String() string { return money.Display(m.Amount, m.Currency) }

func (m Money) view() *api.Money {
	if m.Currency == "" {
		return nil
	}
	return &api.Money{Amount: m.Amount, Currency: m.Currency}
}

// Difference is one payment, refund or correction on which the two books disagree.
type Difference struct {
	db.Serial
	SettlementID    int64
	Gateway         string
	Date            string
	Kind            Kind
	Type            statement.Type
	RecordID        int64 // It names the payment or refund, if orderd has it.
	PayNo           string
	RefundNo        string
	GatewayRefundNo string
	DisputeNo       string
	OrderNo         string
	Line            int    // This is the statement's line.
	Here            Money  `gorm:"embedded;embeddedPrefix:here_"`
	Listed          Money  `gorm:"embedded;embeddedPrefix:listed_"`
	Fee             Money  `gorm:"embedded;embeddedPrefix:fee_"`
	OtherDate       string // That day's statement lists it too, or the rows of a wrong statement begin then.
	Healed          bool   // It was missing here, and is on record now.
	Awaited         bool   // It is still missing here.
	CaseNo          string
	// Doubt says why the gateway's query did not confirm the row. Only its case keeps that.
	Doubt string `gorm:"-"`
}

func (Difference) TableName() string { return "settlement_differences" }

// nouns name each type of row in a sentence.
var nouns = map[statement.Type]string{
	statement.Payment:         "payment",
	statement.Refund:          "refund",
	statement.PaymentFailure:  "failed payment",
	statement.RefundFailure:   "failed refund",
	statement.Dispute:         "dispute",
	statement.DisputeReversal: "won dispute",
	statement.Adjustment:      "balance adjustment",
}

// Detail says what is wrong, in a sentence.
func (d Difference) Detail() string {
	listing := fmt.Sprintf("Line %d of the statement of %s lists", d.Line, d.Date)
	switch {
	case d.Type == wholeDay && d.OtherDate != "":
		return fmt.Sprintf("The file given for %s is another day's statement: its rows begin on %s, and none is of %[1]s. "+
			"Nothing was compared, and any earlier results stand. Settle the day again with its own statement.", d.Date, d.OtherDate)
	case d.Type == wholeDay:
		return fmt.Sprintf("The statement given for %s has no rows, but orderd has payments or refunds on that day. "+
			"Check that it is this account's, and settle the day again.", d.Date)
	case d.Healed:
		return fmt.Sprintf("%s a %s of %s that orderd had missed. It is recorded now.", listing, nouns[d.Type], d.Listed)
	case d.Type == statement.PaymentFailure:
		return fmt.Sprintf("%s a failed payment of %s that orderd has as paid.", listing, d.Listed)
	case d.Type == statement.RefundFailure:
		return fmt.Sprintf("%s a failed refund of %s that orderd does not have as failed.", listing, d.Listed)
	case d.Kind == MissingHere:
		return fmt.Sprintf("%s a %s of %s that orderd does not have.", listing, nouns[d.Type], d.Listed)
	case d.Kind == MissingAtGateway:
		return fmt.Sprintf("orderd has a %s of %s that the statement of %s does not list, nor any other so far.", d.Type, d.Here, d.Date)
	case d.Kind == AmountDiffers && d.Here.Amount == 0:
		return fmt.Sprintf("%s a refund of %s that orderd has as failed.", listing, d.Listed)
	case d.Kind == AmountDiffers:
		return fmt.Sprintf("%s a %s of %s that orderd has as %s.", listing, d.Type, d.Listed, d.Here)
	case d.OtherDate != "":
		return fmt.Sprintf("%s a %s that the statement of %s lists too.", listing, d.Type, d.OtherDate)
	default:
		return fmt.Sprintf("%s a %s of %s a second time.", listing, d.Type, d.Listed)
	}
}

// View is the difference as callers see it.
func (d Difference) View() api.Difference {
	return api.Difference{
		Kind:      d.Kind,
		Type:      string(d.Type),
		PayNo:     d.PayNo,
		RefundNo:  d.refundName(),
		DisputeNo: d.DisputeNo,
		OrderNo:   d.OrderNo,
		Line:      d.Line,
		Here:      d.Here.view(),
		AtGateway: d.Listed.view(),
		Detail:    d.Detail(),
		Healed:    d.Healed,
		CaseID:    api.OrNull(d.CaseNo),
	}
}

func (d Difference) refundName() string { return cmp.Or(d.RefundNo, d.GatewayRefundNo) }

// row is as much of the statement's row as finds its record.
func (d Difference) row() statement.Row {
	return statement.Row{Type: d.Type, PayNo: d.PayNo, RefundNo: d.RefundNo, GatewayRefundNo: d.GatewayRefundNo, DisputeNo: d.DisputeNo}
}
