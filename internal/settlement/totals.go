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

func (t totals) add(row statement.Row) error {
	total := t.in(row.Currency)
	if row.Type == statement.Payment {
		total.PaymentCount++
		total.Payments += row.Amount
	} else {
		total.RefundCount++
		total.Refunds += row.Amount
	}
	var fees int64
	if row.Fee != 0 { // Stripe takes its fee in the account's currency, not the payment's
		t.in(row.FeeCurrency).Fees += row.Fee
		fees = t.in(row.FeeCurrency).Fees
	}
	if max(total.Payments, total.Refunds, fees, -fees) > totalMax {
		return errs.Invalid("line %d: the statement adds up to more than 10^18 minor units", row.Line)
	}
	return nil
}

// addForeign notes that a row, which add is given too, belongs to another system.
func (t totals) addForeign(row statement.Row) {
	if row.Type == statement.Refund {
		row.Amount = -row.Amount
	}
	t.in(row.Currency).Foreign += row.Amount
}

func (t totals) list() (list []api.SettlementTotal) {
	for _, currency := range slices.Sorted(maps.Keys(t)) {
		total := *t[currency]
		total.Net = total.Payments - total.Refunds - total.Fees
		list = append(list, total)
	}
	return list
}
