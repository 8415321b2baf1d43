package settlement

import (
	"context"
	"slices"

	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// comparisonsMax allows for payments to be healed, then the refunds that only those show to be ours.
const comparisonsMax = 3

// compareAndHeal records the rows that orderd missed, if it fetched the statement itself and the gateway
// confirms them. It then compares again, so that what counts as healed is what the books really hold.
func (r *run) compareAndHeal(ctx context.Context) (c *comparison, healed []statement.Row, err error) {
	confirm := newConfirmer(r.Payments, r.Providers[r.Gateway])
	r.doubts = map[name]string{}
	tried := func(row statement.Row) bool {
		_, asked := r.doubts[namesOf(row)[0]]
		return asked
	}
	for round := 1; ; round++ {
		c, err = r.compare(ctx)
		if err != nil {
			return nil, nil, err
		}
		rows := slices.DeleteFunc(c.healable(), tried)
		if len(rows) == 0 || round == comparisonsMax {
			return c, slices.DeleteFunc(healed, c.stillMissing), nil
		}
		for i, row := range rows {
			r.progress(StageHeal, int64(i), int64(len(rows)))
			doubt := confirm.doubt(ctx, row)
			r.doubts[namesOf(row)[0]] = doubt
			if doubt != "" {
				continue
			}
			if err := r.record(ctx, row); err != nil {
				return nil, nil, err
			}
			healed = append(healed, row)
		}
	}
}

func (c *comparison) stillMissing(row statement.Row) bool {
	_, missing := c.missingTwice[namesOf(row)[0]]
	return missing
}

// healable returns the missing rows that are safe to record, refunds first: the core keeps those until
// their payment comes, and then does not give back again what the gateway has given back already.
//
// A row is left to a person if its order has an unlisted payment, or its payment a refund that is
// unlisted or differs. It may be that very record under another number, and recording it would
// count the money twice, or refund an order's only payment as a duplicate.
func (c *comparison) healable() (rows []statement.Row) {
	if !c.fetched {
		return nil
	}
	doubtfulOrders, doubtfulRefunds := map[string]bool{}, map[string]bool{}
	for _, d := range slices.Concat(c.differences, c.carried) {
		if d.Type == statement.Payment && d.Kind == MissingAtGateway {
			doubtfulOrders[d.OrderNo] = true
		} else if d.Type == statement.Refund && d.Kind != ListedTwice {
			doubtfulRefunds[d.PayNo] = true
		}
	}
	for _, row := range c.missing {
		if row.Type == statement.Refund && !row.Unfinished && !doubtfulRefunds[row.PayNo] {
			rows = append(rows, row)
		}
	}
	for _, row := range c.missing {
		if row.Type == statement.Payment && !doubtfulOrders[row.OrderNo] {
			rows = append(rows, row)
		}
	}
	return rows
}

func (r *run) record(ctx context.Context, row statement.Row) error {
	n := payment.Notice{
		Type:            payment.PaymentSucceeded,
		Gateway:         r.Gateway,
		PayNo:           row.PayNo,
		AttemptNo:       row.AttemptNo,
		OrderNo:         row.OrderNo,
		RefundNo:        row.RefundNo,
		GatewayRefundNo: row.GatewayRefundNo,
		Amount:          row.Amount,
		Currency:        row.Currency,
		OccurredAt:      row.OccurredAt,
	}
	if row.Type == statement.Refund {
		n.Type = payment.RefundDone
	}
	// A fact is safe to record at any time, so this needs no claim.
	_, err := r.Payments.Record(ctx, n)
	if errs.Definite(err) {
		return nil // A row that is refused, such as a payment that names no order, stays missing and gets a case.
	}
	return err
}
