package settlement

import (
	"maps"
	"slices"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// totalMax keeps each sum, and the net of three of them, far from overflow.
const totalMax = 1e18

// totals add up a statement, by currency.
type totals map[string]*api.SettlementTotal

func (t totals) in(currency string) *api.SettlementTotal {
	if t[currency] == nil {
		t[currency] = &api.SettlementTotal{Currency: currency}
	}
	return t[currency]
}

// sharesOf returns what a row adds to the payments and to the refunds. Disputes are in no total.
func sharesOf(row statement.Row) (payments, refunds int64) {
	switch row.Type {
	case statement.Payment:
		return row.Amount, 0
	case statement.PaymentFailure:
		return -row.Amount, 0
	case statement.Refund:
		return 0, row.Amount
	case statement.RefundFailure:
		return 0, -row.Amount
	default:
		return 0, 0
	}
}

func (t totals) add(row statement.Row) error {
	total := t.in(row.Currency)
	payments, refunds := sharesOf(row)
	if payments == 0 && refunds == 0 {
		return nil
	}
	total.Payments += payments
	total.Refunds += refunds
	if payments > 0 {
		total.PaymentCount++
	}
	if refunds > 0 {
		total.RefundCount++
	}
	var fees int64
	if row.Fee != 0 { // Stripe takes its fee in the account's currency, not the payment's
		t.in(row.FeeCurrency).Fees += row.Fee
		fees = t.in(row.FeeCurrency).Fees
	}
	if max(total.Payments, -total.Payments, total.Refunds, -total.Refunds, fees, -fees) > totalMax {
		return errs.Invalid("line %d: the statement adds up to more than 10^18 minor units", row.Line)
	}
	return nil
}

func (t totals) list() (list []api.SettlementTotal) {
	for _, currency := range slices.Sorted(maps.Keys(t)) {
		total := *t[currency]
		total.Net = total.Payments - total.Refunds - total.Fees
		list = append(list, total)
	}
	return list
}
