package behaviour

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

func voidPath(payNo string) string { return "/api/payments/offline/" + url.PathEscape(payNo) + "/void" }

func (p paidOrder) void() Reply { return p.Post(voidPath(p.payNo), Object{"reason": "It bounced"}) }

// newChequeOrder is an order that one offline payment has paid.
func newChequeOrder(t *testing.T, d *Deployment, fields ...Object) paidOrder {
	p := newUnpaidOrder(t, d, fields...)
	p.payNo = p.recordPart(d.Order(p.orderNo).AmountDue)
	return p
}

func TestABouncedChequeIsVoidedOnceAndTheOrderIsPaidAgain(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newChequeOrder(t, d)
	d.Advance(48 * time.Hour)
	for _, caller := range []*Client{d.Customer("c-7"), keyOf(t, d, auth.Write)} {
		caller.Post(voidPath(p.payNo), nil).Refused(errs.Forbidden)
	}
	voided := Decode[api.Payment](oneFresh(t, Race(8, func(int) Reply { return p.void() })))
	require.Equal(t, []string{p.payNo, "It bounced"}, []string{voided.PayNo, voided.VoidReason})
	require.ElementsMatch(t, []string{"order.updated", "payment.voided"}, p.eventsAfterPaying())
	p.owes(api.OrderStatusINIT, 10_000)
	o := d.Order(p.orderNo)
	require.Nil(t, o.PaidAt)
	require.Zero(t, o.AmountPaid)
	require.True(t, o.ExpiresAt.After(*voided.VoidedAt))
	p.ship().Refused(errs.InvalidTransition)
	p.ask(nil).Refused(errs.InvalidTransition)

	ledger := List[api.LedgerRow](d.Client, "/api/ledger?gateway=offline")
	require.Len(t, ledger, 2)
	require.Equal(t, *voided.VoidedAt, ledger[1].OccurredAt)

	card := d.Pay(o)
	require.True(t, p.void().Is(200).Replayed())
	p.owes(api.OrderStatusPAID, 0)
	require.Equal(t, 2, p.countEvents("order.paid"))
	p.ask(Object{"pay_no": p.payNo, "amount": 1}).Refused(errs.InvalidRequest)
	require.Equal(t, card, Decode[api.Refund](p.ask(nil).Is(201)).PayNo)
	d.Post(voidPath(card), nil).Refused(errs.NotFound)
}

func TestAnOrderThatAVoidReopenedExpiresAndReturnsWhatItTook(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 1)
	grant(d, "c-7", 100).Is(201)
	p := newChequeOrder(t, d, items("cup", 1), Object{"credit_amount": 100})
	p.void().Is(200)
	p.owes(api.OrderStatusINIT, 800)
	awaitExpiry(d)
	d.AwaitStatus(p.orderNo, api.OrderStatusCANCELLED)
	require.Equal(t, []int64{1, 100}, []int64{stockOf(d, "cup"), balanceOf(d, "c-7")})
}

func TestAVoidInEachStatus(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for _, c := range []struct {
		terms             string
		steps             []string
		voided, paidAgain api.OrderStatus
	}{
		{"prepaid", []string{"shipments"}, api.OrderStatusCONFIRMED, api.OrderStatusPAID},
		{"prepaid", []string{"ship"}, api.OrderStatusSHIPPED, api.OrderStatusSHIPPED},
		{"prepaid", []string{"ship", "complete"}, api.OrderStatusSHIPPED, api.OrderStatusSHIPPED},
		{"on_delivery", nil, api.OrderStatusCONFIRMED, api.OrderStatusPAID},
		{"on_delivery", []string{"ship", "complete"}, api.OrderStatusSHIPPED, api.OrderStatusSHIPPED},
		{"authorize", nil, api.OrderStatusINIT, api.OrderStatusPAID},
	} {
		p := newChequeOrder(t, d, Object{"payment_terms": c.terms})
		for _, action := range c.steps {
			if action == "shipments" {
				p.parcel(ofLine(1, 1))
			} else {
				step(d, p.orderNo, action).Is(200)
			}
		}
		p.void().Is(200)
		p.owes(c.voided, 10_000)
		step(d, p.orderNo, "complete").Refused(errs.InvalidTransition)
		if c.terms == "prepaid" && c.voided == api.OrderStatusCONFIRMED {
			p.send(nil).Refused(errs.InvalidTransition)
		}
		d.Pay(d.Order(p.orderNo))
		p.owes(c.paidAgain, 0)
		p.ship().Is(200)
		step(d, p.orderNo, "complete").Is(200)
		require.Equal(t, api.OrderStatusCOMPLETED, p.status())
	}
}

func TestAVoidOfOnePartLeavesTheOthers(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newUnpaidOrder(t, d)
	card := p.payPart(3000)
	p.payNo = p.recordPart(7000)
	p.void().Is(200)
	p.owes(api.OrderStatusINIT, 7000)

	// A part can still bounce after the cancel, and the shop then owes nothing for it.
	p.payNo = p.recordPart(2000)
	step(d, p.orderNo, "cancel").Is(200)
	p.openCase("part_payment")
	p.void().Is(200)
	p.owes(api.OrderStatusCANCELLED, 0)
	p.requireSentBack(card, api.DispositionApplied)
	require.Empty(t, p.openCases())
}

func TestAPaymentThatWasRefundedCannotBeVoided(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for _, toCredit := range []bool{false, true} {
		p := newChequeOrder(t, d)
		p.refund(Object{"amount": 100, "to_credit": toCredit})
		require.Contains(t, p.void().Refused(errs.InvalidTransition), "refund")
		p.owes(api.OrderStatusPAID, 0)
	}
	for range 6 {
		p := newChequeOrder(t, d)
		statuses := Statuses(Race(2, func(who int) Reply {
			if who == 0 {
				return p.void()
			}
			return p.ask(nil)
		}))
		require.Equal(t, []int{1, 1}, []int{statuses[200] + statuses[201], statuses[409]})
	}
}

func TestAVoidedReferencePaysAgainUnderANewNumber(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	transfer := Object{"amount": 10_000, "reference": "BANK 7/2026"}
	wrong := newUnpaidOrder(t, d)
	enter := func() Reply { return d.Post("/api/orders/"+wrong.orderNo+"/payments", transfer, KeyHeader, "first") }
	wrong.payNo = Decode[api.Payment](enter().Is(201)).PayNo
	seen := []string{wrong.payNo}
	wrong.void().Is(200)

	for range 2 {
		orders := []paidOrder{newUnpaidOrder(t, d), newUnpaidOrder(t, d), newUnpaidOrder(t, d)}
		replies := Race(3, func(i int) Reply { return orders[i].record(transfer) })
		require.Equal(t, map[int]int{201: 1, 409: 2}, Statuses(replies))
		for i, reply := range replies {
			if reply.Status == 201 {
				right := orders[i]
				right.payNo = Decode[api.Payment](reply).PayNo
				require.NotContains(t, seen, right.payNo)
				seen = append(seen, right.payNo)
				require.True(t, wrong.void().Is(200).Replayed())
				right.owes(api.OrderStatusPAID, 0)
				right.void().Is(200)
			}
		}
	}
	require.True(t, enter().Is(201).Replayed())
	wrong.owes(api.OrderStatusINIT, 10_000)
}

func TestAReferenceIsTheSameHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	first, second := newUnpaidOrder(t, d), newUnpaidOrder(t, d)
	first.record(Object{"amount": 1000, "partial": true, "reference": "RF18 Ü539"}).Is(201)
	for _, typed := range []string{"rf18 ü539", "RF18Ü539", " RF18  Ü539 ", "RF18\u00a0Ü539", "\u200eRF18 Ü\u200b539", "\tRF18 Ü539\n"} {
		for _, p := range []paidOrder{first, second} {
			again := p.record(Object{"amount": 1000, "partial": true, "reference": typed})
			require.Contains(t, again.Refused(errs.InvalidTransition), first.orderNo, "%q", typed)
		}
	}
	second.record(Object{"amount": 1000, "partial": true, "reference": "RF18 Ü540"}).Is(201)
	first.owes(api.OrderStatusINIT, 9000)
}

func TestAnyReferenceCanBeVoided(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for _, reference := range []string{"50% down", "a%2Fb", "12/2026/void", "a+b?c#d", "汇款 7"} {
		p := newUnpaidOrder(t, d)
		p.payNo = Decode[api.Payment](p.record(Object{"amount": 10_000, "reference": reference}).Is(201)).PayNo
		p.void().Is(200)
	}
}

func TestAfterAVoidOnlyTheVoidedAmountIsOwed(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	cardAndCheque := func() (card, cheque paidOrder) {
		card = newUnpaidOrder(t, d)
		cheque = card
		card.payNo = card.payPart(3000)
		cheque.payNo = cheque.recordPart(7000)
		return card, cheque
	}

	// The customer's goodwill is not asked for again, nor given twice if its refund fails.
	card, cheque := cardAndCheque()
	refundNo := card.refund(Object{"pay_no": card.payNo, "amount": 1000})
	cheque.void().Is(200)
	card.owes(api.OrderStatusINIT, 7000)
	card.end(refundNo, payment.RefundFailed)
	card.owes(api.OrderStatusINIT, 7000)
	resolve(d, card.openCase("refund_failed"), "retry").Is(200)
	card.owes(api.OrderStatusINIT, 7000)

	card, cheque = cardAndCheque()
	card.dispute("D-1", "lost", 3000).Is(200)
	cheque.void().Is(200)
	card.dispute("D-1", "won", 3000).Is(200)
	card.owes(api.OrderStatusINIT, 7000)
	card.drop(ofLine(1, 1)).Is(200)
	card.owes(api.OrderStatusINIT, 2000)
	card.recordPart(2000)
}

func TestTheGoClientDropsAUnitAndVoidsAPart(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 2)
	p := newUnpaidOrder(t, d, items("cup", 2))
	client, err := api.Connect(api.Config{BaseURL: d.App().URL(), Bearer: AdminKey})
	require.NoError(t, err)

	missing := api.NewDrop{Items: []api.NewDropItem{{Line: 1, Quantity: 1, Restock: new(false)}}}
	_, err = api.OK(client.DropUnitsWithResponse(t.Context(), p.orderNo, nil, missing))
	require.NoError(t, err)
	require.Zero(t, stockOf(d, "cup"))
	part, err := api.Created(client.RecordPaymentWithResponse(t.Context(), p.orderNo, nil, api.NewPayment{Amount: 100, Partial: true, Reference: "7/26#1"}))
	require.NoError(t, err)
	p.owes(api.OrderStatusINIT, 800)
	_, err = api.OK(client.VoidPaymentWithResponse(t.Context(), part.PayNo, nil, api.NewVoid{}))
	require.NoError(t, err)
	p.owes(api.OrderStatusINIT, 900)
}
