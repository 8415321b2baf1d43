package console

// Taking units back has two steps. The first form only loads the page again, with the share worked out.
// The second refunds the amount that the operator then saw, or typed in its place.

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// returnDraft is a return that has been chosen, and not yet made.
type returnDraft struct {
	order.Goods
	Chosen  url.Values // These are the fields of the first form. There are none until it is sent.
	Share   int64
	Problem string
	Facts   []fact
}

// draftReturn works out what the first form chose, or what a refused second one repeats of that.
func (r *request) draftReturn(o order.Order, returns order.Returns) returnDraft {
	chosen := r.http.QueryParams()
	if r.form == "return" {
		chosen = r.typed
	}
	if !chosen.Has("return") {
		return returnDraft{}
	}
	draft := returnDraft{Chosen: chosen}
	wanted, err := returnRequest(o, chosen)
	if err == nil {
		draft.Goods, err = o.TakeBack(wanted.Items, wanted.IncludeShipping, returns)
	}
	if err != nil {
		draft.Problem = sentence(refusalOf(err).Detail)
		return draft
	}
	draft.Share = o.ShareOf(draft.Goods)
	draft.Facts = []fact{{Label: "Share in " + o.Currency, Field: "amount", Value: money.Format(draft.Share, o.Currency)}}
	return draft
}

func returnRequest(o order.Order, chosen url.Values) (api.NewRefund, error) {
	wanted := api.NewRefund{IncludeShipping: chosen.Get("shipping") != ""}
	units, err := typedUnits(o, chosen)
	if err != nil {
		return wanted, err
	}
	for _, u := range units {
		restock := chosen.Get("restock:"+strconv.FormatInt(u.Line, 10)) != ""
		wanted.Items = append(wanted.Items, api.NewRefundItem{Line: u.Line, Quantity: u.Quantity, Restock: restock})
	}
	if wanted.Items == nil && !wanted.IncludeShipping {
		return wanted, errs.Invalid("choose at least one unit to take back")
	}
	return wanted, nil
}

func (r *request) returnUnits() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	wanted, err := returnRequest(o, r.typed)
	if err != nil {
		return err
	}
	amount, err := web.ParseAmount(r.field("amount"), o.Currency)
	if err != nil {
		return err
	}
	wanted.Amount = &amount
	wanted.Reason = r.field("reason")
	wanted.Offline = r.field("offline") != ""
	wanted.ToCredit = r.field("to_credit") != ""
	return r.submitSeen(r.theReturn(), orderPath(o.OrderNo), "refunded", func(form shop.Request) (shop.Answer, error) {
		return r.RefundOrder(r.ctx, form, o.OrderNo, wanted)
	})
}

// theReturn is the order, together with the share that the form's units have of it.
func (r *request) theReturn() subject {
	of := r.theOrder()
	lock := func(tx *db.Tx) ([]fact, error) {
		facts, err := of.lock(tx)
		if err != nil {
			return nil, err
		}
		o, err := order.Read(tx.DB, r.orderNo())
		if err != nil {
			return nil, err
		}
		returns, err := payment.ReadReturns(tx.DB, o)
		if err != nil {
			return nil, err
		}
		return append(facts, r.draftReturn(o, returns).Facts...), nil
	}
	return subject{name: of.name, lock: lock}
}

// ReturnFacts are those of theReturn, as the page shows them.
func (s story) ReturnFacts() []fact { return slices.Concat(s.Facts, s.Goods.Return.Facts) }

// Describe says which units an item of a return is, and where they go.
func (s story) Describe(item order.ReturnedItem) string {
	return describeReturned(s.Order, item.View())
}

func describeReturned(o order.Order, item api.RefundItem) string {
	text := describeUnits(o, []order.LineUnits{{Line: item.Line, Quantity: item.Quantity}})
	if item.QuantityUnshipped > 0 {
		text += fmt.Sprintf(" (%s not shipped)", web.Number(item.QuantityUnshipped))
	}
	if item.QuantityRestocked > 0 {
		text += fmt.Sprintf(" (%s back in stock)", web.Number(item.QuantityRestocked))
	}
	return text
}

// returnMoment is refundMoment, with what a refund of items is for.
func returnMoment(o order.Order, r api.Refund) moment {
	m := refundMoment(r)
	var parts []string
	for _, item := range api.OrZero(r.Items) {
		parts = append(parts, describeReturned(o, item))
	}
	if r.IncludeShipping {
		parts = append(parts, "the shipping")
	}
	if len(parts) > 0 && r.Status == api.RefundStatusPending {
		m.Title += " for " + strings.Join(parts, ", ")
	}
	return m
}
