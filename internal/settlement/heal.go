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
			notices, doubt := confirm.confirm(ctx, row)
			r.doubts[namesOf(row)[0]] = doubt
			if doubt != "" {
				continue
			}
			if err := r.record(ctx, notices); err != nil {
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

// canBeRecorded reports whether any notice says what the row does.
func canBeRecorded(row statement.Row) bool {
	return row.Type != statement.PaymentFailure && row.Type != statement.Adjustment
}

// healable returns the missing rows that are safe to record, payments last: the core keeps the rest until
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
		safeRefund := row.Type == statement.Refund && !row.Unfinished && !doubtfulRefunds[row.PayNo]
		if safeRefund || row.Type.IsCorrection() && canBeRecorded(row) {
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

// record needs no claim, since a fact is safe to record at any time.
func (r *run) record(ctx context.Context, notices []payment.Notice) error {
	for _, n := range notices {
		// A row that is refused, such as a payment that names no order, stays missing and gets a case.
		if _, err := r.Payments.EnterNotice(ctx, n); err != nil && !errs.Definite(err) {
			return err
		}
	}
	return nil
}
