package settlement

import (
	"context"
	"slices"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/payment"
	"orderd/internal/statement"
)

// comparisonsMax allows for payments to be healed, then the refunds that only those show to be ours.
const comparisonsMax = 3

// compareAndHeal records what the gateway's own statement lists and orderd missed. It then compares
// again, so that what counts as healed is what the books really hold. A person's file heals nothing.
func (r *run) compareAndHeal(ctx context.Context) (c *comparison, healed []statement.Row, err error) {
	tried := map[name]bool{}
	for round := 1; ; round++ {
		if c, err = r.compare(ctx); err != nil {
			return nil, nil, err
		}
		rows := slices.DeleteFunc(c.healable(), func(row statement.Row) bool { return tried[namesOf(row)[0]] })
		if len(rows) == 0 || round == comparisonsMax {
			return c, slices.DeleteFunc(healed, func(row statement.Row) bool {
				_, stillMissing := c.missingTwice[namesOf(row)[0]]
				return stillMissing
			}), nil
		}
		for i, row := range rows {
			tried[namesOf(row)[0]] = true
			if err := r.record(ctx, row); err != nil {
				return nil, nil, err
			}
			r.progress(StageHeal, int64(i), int64(len(rows)))
		}
		healed = append(healed, rows...)
	}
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
		Type: payment.PaymentSucceeded, Gateway: r.Gateway, PayNo: row.PayNo, AttemptNo: row.AttemptNo, OrderNo: row.OrderNo,
		RefundNo: row.RefundNo, GatewayRefundNo: row.GatewayRefundNo, Amount: row.Amount, Currency: row.Currency, OccurredAt: row.OccurredAt,
	}
	if row.Type == statement.Refund {
		n.Type = payment.RefundDone
	}
	err := r.claim.tx(ctx, func(tx *db.Tx) error {
		_, err := r.Payments.Record(tx, n)
		return err
	})
	if errs.Definite(err) {
		return nil // such as a payment that names no order: it stays missing, and gets a case
	}
	return err
}
