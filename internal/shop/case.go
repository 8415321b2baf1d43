package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/store"
	"orderd/internal/webhook"
)

// ResolveCase takes a case's action and closes it, together.
func (s *Shop) ResolveCase(ctx context.Context, r Request, caseNo string, resolution api.Resolution) (Answer, error) {
	if !resolution.Action.Valid() {
		return Answer{}, errs.Invalid("action must be refund, retry, abandon or dismiss")
	}
	if err := valid.Text("note", resolution.Note, 10_000); err != nil {
		return Answer{}, err
	}
	action := cases.Action(resolution.Action)
	k, err := cases.Get(ctx, s.DB, caseNo)
	if err != nil {
		return Answer{}, err
	}
	subject := store.Order(k.OrderNo)
	if k.OrderNo == "" && (action == cases.Dismiss || k.PayNo == "") {
		return s.resolveAlone(ctx, r, caseNo, action, resolution.Note)
	} else if k.OrderNo == "" {
		subject = store.OrderOfPayment(k.Gateway, k.PayNo)
	}
	repeat, err := k.Admits(action)
	if err != nil {
		return s.unlessRepeat(ctx, r, func(context.Context, idempotent.Claim) (Answer, error) { return Answer{}, err })
	}

	// To abandon a refund, its gateway must be asked first. The refund stays claimed until this commits.
	var claimed payment.Refund
	if action == cases.Abandon && !repeat {
		if claimed, err = s.confirmAbsent(ctx, k.RefundNo); err != nil {
			return Answer{}, err
		}
		defer s.releaseRefund(ctx, claimed)
	}
	return s.unlessRepeat(ctx, r, func(ctx context.Context, _ idempotent.Claim) (Answer, error) {
		return s.change(ctx, r, subject, func(c *order.Change) (reply, error) {
			if claimed.Status == payment.RefundPending && !c.Release(claimed) {
				return reply{}, refundBeingSent()
			}
			if err := r.check(c.Order); err != nil {
				return reply{}, err
			}
			resolved, repeat, err := c.Resolve(caseNo, action, resolution.Note)
			return caseReply(resolved).repeatIf(repeat), err
		})
	})
}

// resolveAlone is for a case that has no order, and moves no money.
func (s *Shop) resolveAlone(ctx context.Context, r Request, caseNo string, action cases.Action, note string) (Answer, error) {
	return s.doInTx(ctx, r, func(tx *db.Tx) (Answer, error) {
		k, _, err := cases.Lock(tx, caseNo)
		if err != nil {
			return Answer{}, err
		}
		if repeat, err := k.Admits(action); repeat || err != nil {
			return caseReply(k).repeatIf(repeat).Answer, err
		}
		if k, err = cases.Resolve(tx, k, string(action), note, r.By.Actor); err != nil || action == cases.Dismiss {
			return caseReply(k).Answer, err
		}
		return caseReply(k).Answer, webhook.RetryDead(tx, k.EndpointID)
	})
}

func caseReply(k cases.Case) reply { return replyWith(http.StatusOK, k.View(), "case:"+k.CaseNo) }
