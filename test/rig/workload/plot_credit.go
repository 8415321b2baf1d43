//go:build unix

package workload

import (
	"fmt"
	"time"

	"orderd/api"
	"orderd/test/rig"
)

// sharedWallets are few, so that transfers between them meet.
const sharedWallets = 3

func sharedWallet(n int) string { return fmt.Sprint("wallet-", n%sharedWallets) }

// spendCredit races an order and a transfer for a balance that covers only one of them.
func (s *story) spendCredit() {
	const granted, spent = 100, 70
	s.grant(s.name, granted)
	draft := s.draft()
	draft.CreditAmount = spent
	order := func() replies {
		all := s.writeOnce(rig.Post("/api/orders", draft).Keyed(s.newKey()), "insufficient_credit")
		s.created(draft, all)
		return all
	}
	transfer := func() replies {
		time.Sleep(time.Millisecond << s.roll(10)) // It is the quicker write, and would otherwise nearly always win.
		return s.transfer(s.name, sharedWallet(s.roll(sharedWallets)), spent)
	}
	if s.onlyOne("an order and a transfer", order, transfer) != 0 {
		return
	}
	if s.oneIn(3) {
		s.mover(cancelled)()
		s.mustEndAs(api.OrderStatusCANCELLED)
		return
	}
	s.payAndWait()
	s.count("store credit refunded")
	refund := func(toCredit bool) func() replies {
		return func() replies {
			_, all := s.askRefund(api.NewRefund{Amount: &s.order.Amount, ToCredit: toCredit}, "refund_exceeds_payment")
			return all
		}
	}
	if s.onlyOne("a split refund and one to credit", refund(false), refund(true)) == 1 {
		s.keptCredit = spent - s.order.Amount
	}
	s.mustEndRefunded(s.order.Amount)
}

// transferBothWays would deadlock if each transfer locked its own sender first.
func (s *story) transferBothWays() {
	n := s.roll(sharedWallets)
	a, b := sharedWallet(n), sharedWallet(n+1)
	s.grant(a, 10)
	there, back := int64(1+s.roll(2000)), int64(1+s.roll(2000))
	together(func() { s.transfer(a, b, there) }, func() { s.transfer(b, a, back) })
}

func (s *story) grant(customerID string, amount int64) {
	grant := api.NewCreditMovement{Amount: amount, Currency: rig.Currency, Reason: s.newKey()}
	all := s.writeOnce(rig.Post("/api/customers/"+customerID+"/credit/movements", grant).Keyed(grant.Reason))
	s.promise(creditEffect(customerID, grant.Reason, amount), all)
}

func (s *story) transfer(from, to string, amount int64) replies {
	transfer := api.NewCreditTransfer{From: from, To: to, Amount: amount, Currency: rig.Currency, Reason: s.newKey()}
	all := s.writeOnce(rig.Post("/api/credit-transfers", transfer).Keyed(transfer.Reason), "insufficient_credit")
	s.promise(creditEffect(from, transfer.Reason, -amount), all)
	s.promise(creditEffect(to, transfer.Reason, amount), all)
	return all
}

// compareCredit works out each balance from the grants and transfers, which compareEffects has held
// against their clients, and from the clients' accounts of their orders.
func (w *Workload) compareCredit(ours books) {
	want := map[string]int64{}
	var transferred int64
	for _, m := range dataOf[api.CreditMovement](ours, "credit.moved") {
		if m.Balance < 0 {
			w.found("%s's credit was overspent: it stood at %d", m.CustomerID, m.Balance)
		}
		if m.OrderNo == "" {
			want[m.CustomerID] += m.Amount
		}
		if m.TransferID != "" {
			transferred += m.Amount
		}
	}
	if transferred != 0 {
		w.found("transfers made %d out of nothing", transferred)
	}
	for _, s := range w.stories {
		if s.keptCredit != 0 {
			want[s.name] -= s.keptCredit
		}
	}
	for customerID, balance := range want {
		stored := rig.Must[api.CreditBalanceList](w.t, w.d, rig.Get("/api/customers/"+customerID+"/credit")).Data
		if len(stored) != 1 || stored[0].Balance != balance {
			w.found("%s should have %d in credit, but has %+v", customerID, balance, stored)
		}
	}
}
