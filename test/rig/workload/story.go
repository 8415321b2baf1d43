//go:build unix

package workload

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"

	"github.com/anishathalye/porcupine"

	"orderd/api"
	"orderd/test/rig"
)

// story is one customer's try at one order, and all that they were told of it.
type story struct {
	*Workload
	name string // also the customer_id, so that a doubled order is seen

	order   api.Order // as it was created; zero if it was refused
	inDoubt bool      // it was refused, but a try that had no answer may still make it
	expires bool
	// plot is empty for a story that the model of an order explains. Any other has endings instead.
	plot string

	// This is the client's own account of its order, from what it asked for and was told.
	saleID string
	units  units
	// The provider's books have the rest of the money.
	keptOffline, keptCredit int64

	mu       sync.Mutex
	dice     *rand.Rand
	keys     int
	history  []porcupine.Operation
	receipts []receipt
	refunds  []api.Refund
	endings  []func(final api.Order)
}

func (s *story) roll(sides int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dice.IntN(sides)
}

func (s *story) oneIn(n int) bool { return s.roll(n) == 0 }

func (s *story) newKey() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys++
	return fmt.Sprint(s.name, "/", s.keys)
}

func together(steps ...func()) {
	var all sync.WaitGroup
	for _, step := range steps {
		all.Go(step)
	}
	all.Wait()
}

func (s *story) tell() {
	if s.oneIn(20) {
		s.restock()
	}
	plot := s.roll(10)
	s.expires = plot == 0
	if plot == 1 {
		s.payBeforeCreating()
	} else {
		s.create()
	}
	if s.order.OrderNo == "" {
		return
	}
	cancel, ship, complete := s.mover(cancelled), s.mover(shipped), s.mover(completed)
	switch plot {
	case 0, 1:
		if s.oneIn(2) {
			s.pay()
		}
	case 2, 3:
		together(s.edit, s.edit, cancel)
	case 4, 5:
		together(s.pay, cancel)
	case 6:
		together(s.pay, s.payOutside, s.edit)
	default:
		together(s.pay, s.edit, ship)
	}
	if s.read().PaidAt != nil && plot > 5 {
		together(s.refund, s.refund, ship)
		together(complete, cancel)
		s.read()
	}
}

func (s *story) restock() {
	const units = 2
	all := s.writeOnce(rig.Post("/api/products/"+scarce+"/movements", api.NewMovement{Quantity: units}).Keyed(s.newKey()))
	s.restocked.Add(units)
	if after := rig.Decode[api.Movement](all[0].Answer).Stock; after < units {
		s.found("stock was oversold: it stood at %d", after-units)
	}
}

func (s *story) draft() api.NewOrder {
	draft := api.NewOrder{CustomerID: s.name, Currency: rig.Currency, Items: []api.NewItem{
		{Name: "Oolong", UnitAmount: new(int64(100 + s.roll(9900))), Quantity: 1},
	}}
	if s.expires {
		draft.ExpiresIn = new(int64(1 + s.roll(2)))
	}
	return draft
}

func (s *story) create() {
	draft := s.draft()
	if s.oneIn(4) {
		draft.Items = append(draft.Items, api.NewItem{SKU: scarce, Quantity: 1})
	}
	switch way := s.roll(8); {
	case way < 2 && !s.expires:
		s.buy()
	case way < 4:
		draft.OrderNo = &s.name
		s.created(draft, s.write(rig.Post("/api/orders", draft), "out_of_stock"))
	case way < 5:
		token := rig.Decode[api.Token](s.race(rig.Get("/api/order/token"), 1)[0].Answer).Token
		s.created(draft, s.writeOnce(rig.Post("/api/order/create", draft).With("Idempotent-Token", token), "out_of_stock", "token_invalid"))
	default:
		s.created(draft, s.writeOnce(rig.Post("/api/orders", draft).Keyed(s.newKey()), "out_of_stock"))
	}
}

// buy joins the crowd at a sale that has fewer units than buyers.
func (s *story) buy() {
	s.saleID = saleOf(s.buyers.Add(1) - 1)
	if s.race(rig.Get("/api/sales/"+s.saleID), 1, "not_found")[0].Status == http.StatusNotFound {
		s.write(rig.OpenSale(s.saleID, plentiful, saleUnits))
	}
	// Without the key, a try that arrives after a cancel would rightly buy again.
	purchase := rig.Post("/api/sales/"+s.saleID+"/orders", api.Purchase{CustomerID: s.name}).Keyed(s.newKey())
	unit := api.NewItem{SKU: plentiful, UnitAmount: new(rig.SalePrice), Quantity: 1}
	s.created(api.NewOrder{Items: []api.NewItem{unit}}, s.write(purchase, "sold_out"))
}

// created opens the client's account of an order, and takes in the answers to its creation.
func (s *story) created(draft api.NewOrder, all replies) {
	price := -api.OrZero(draft.DiscountAmount)
	for _, item := range draft.Items {
		price += item.Quantity * *cmp.Or(item.UnitAmount, new(rig.Price))
		if item.SKU != "" {
			s.units.sku, s.units.ordered = item.SKU, item.Quantity
		}
	}
	first, ok := all.success()
	if !ok {
		s.inDoubt = all.doubtful()
		return
	}
	s.order = rig.Decode[api.Order](first.Answer)
	if s.order.Amount != price {
		s.found("order %s costs %d, but by its client's account %d", s.order.OrderNo, s.order.Amount, price)
	}
	for _, r := range all {
		if !r.OK() {
			continue
		}
		if o := rig.Decode[api.Order](r.Answer); o.OrderNo != s.order.OrderNo || !o.CreatedAt.Equal(s.order.CreatedAt) {
			s.found("one intent made two orders: %s and %s", first.Body, r.Body)
		}
		s.note(step{kind: looked}, r)
	}
	if s.expires {
		s.notePending(step{kind: cancelled}, first.sent)
	}
}

func (s *story) read() api.Order {
	r := s.race(rig.Get(orderPath(s.order)), 1)[0]
	s.note(step{kind: looked}, r)
	return rig.Decode[api.Order](r.Answer)
}

func (s *story) edit() {
	edit := step{kind: edited, version: s.read().Version, label: s.newKey()}
	request := rig.Write(http.MethodPatch, orderPath(s.order), api.OrderEdit{Metadata: &api.Metadata{"label": edit.label}})
	s.noteOnce(edit, s.writeOnce(request.With("If-Match", strconv.FormatInt(edit.version, 10)).Keyed(edit.label), "version_conflict"))
}

// mover returns a transition without a key, which leaves the state machine to stop its repeats.
func (s *story) mover(move kind) func() {
	return func() {
		for _, r := range s.write(rig.Post(orderPath(s.order)+"/"+string(move), struct{}{}), "invalid_transition") {
			s.note(step{kind: move}, r)
			if r.Doubtful {
				s.notePending(step{kind: move}, r.sent)
			}
		}
	}
}

// refund asks for so much that two refunds may reach the total, fall short of it, or exceed it.
func (s *story) refund() {
	half := s.order.Amount / 2
	amount := []int64{half, s.order.Amount - half, s.order.Amount, half / 2}[s.roll(4)]
	refund, all := s.askRefund(api.NewRefund{Amount: &amount}, "refund_exceeds_payment")
	s.noteOnce(step{kind: reserved, amount: amount}, all)
	first, ok := all.success()
	if !ok {
		return
	}
	s.notePending(step{kind: returned, amount: amount}, first.sent)
	if s.oneIn(3) {
		s.reportRefund(refund)
	}
}

// askRefund returns the refund if it was made. Its reason is its key, so that a doubled refund is seen.
func (s *story) askRefund(wanted api.NewRefund, refusals ...api.ProblemCode) (refund api.Refund, all replies) {
	wanted.Reason = s.newKey()
	all = s.writeOnce(rig.Post(orderPath(s.order)+"/refunds", wanted).Keyed(wanted.Reason), refusals...)
	s.promise(refundEffect(s.order.OrderNo, wanted.Reason), all)
	if first, ok := all.success(); ok {
		refund = rig.Decode[api.Refund](first.Answer)
		if wanted.Amount != nil && refund.Amount != *wanted.Amount {
			s.found("refund %s is of %d, but its client asked for %d", refund.RefundNo, refund.Amount, *wanted.Amount)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refunds = append(s.refunds, refund)
	}
	return refund, all
}
