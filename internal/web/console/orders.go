package console

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/stock"
)

// storyRowsMax bounds each kind of row on an order's page.
const storyRowsMax = 200

func orderPath(orderNo string) string { return home + "/orders/" + orderNo }

// story is all that is known of one order.
type story struct {
	order.Order
	CheckoutURL    string
	OpenCases      []cases.Case
	Held           []heldPayment
	EndedByDispute bool
	Return         returnDraft
	Facts          []fact
	Timeline       []moment
	Cut            bool // The timeline lacks its oldest part.

	movements []stock.Movement
}

func (r *request) showOrder() error {
	o, err := r.LoadOrder(r.ctx, r.operator.Caller(), r.orderNo())
	if err != nil {
		return err
	}
	s := story{
		Order:       o,
		CheckoutURL: r.CheckoutURL(o),
		OpenCases:   slices.DeleteFunc(slices.Clone(o.Cases), func(c cases.Case) bool { return c.Status != cases.StatusOpen }),
		Held:        heldPayments(o.Payments, o.Cases),
		Return:      r.draftReturn(o),
		Facts:       r.orderFormFacts(o),
	}
	events, err := rowsOf[event.Event](r.DB.Read(r.ctx), o.OrderNo)
	if err != nil {
		return err
	}
	notes, err := rowsOf[order.Note](r.DB.Read(r.ctx), o.OrderNo)
	if err != nil {
		return err
	}
	if err := r.DB.Read(r.ctx).Where("order_no = ?", o.OrderNo).Order("id").Find(&s.movements).Error; err != nil {
		return err
	}

	s.Cut = events.Next != "" || notes.Next != ""
	if s.Timeline, err = timeline(s, events.Rows, notes.Rows); err != nil {
		return err
	}
	s.EndedByDispute = slices.ContainsFunc(s.Timeline, func(m moment) bool { return m.Title == endedByDispute })
	return render(r, "order", "Order "+o.OrderNo, s)
}

// heldPayment is money that was not applied, and the case on whose page it can be refunded.
type heldPayment struct {
	payment.Payment
	CaseNo string
}

func heldPayments(payments []payment.Payment, all []cases.Case) (held []heldPayment) {
	for _, p := range payments {
		i := slices.IndexFunc(all, func(c cases.Case) bool { return c.Gateway == p.Gateway && c.PayNo == p.PayNo })
		if i >= 0 && isHeld(p) {
			held = append(held, heldPayment{p, all[i].CaseNo})
		}
	}
	return held
}

// rowsOf reads an order's latest rows in one table, oldest first.
func rowsOf[Row db.Listed](q *gorm.DB, orderNo string) (db.List[Row], error) {
	list, err := db.Cut[Row](q.Where("order_no = ?", orderNo).Order("id DESC"), storyRowsMax)
	slices.Reverse(list.Rows)
	return list, err
}

// To is the shipping address, empty if there is none.
func (s story) To() order.Shipping { return api.OrZero(s.Shipping) }

// Destination is the shipping address on one line.
func (s story) Destination() string {
	to := s.To()
	parts := []string{to.Name, to.Address, to.Line2, to.City, to.Region, to.PostalCode, to.Country}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// SKUs names the goods that a refund can return to stock.
func (s story) SKUs() (skus []string) {
	for _, item := range s.Items {
		if item.SKU != "" && !slices.Contains(skus, item.SKU) {
			skus = append(skus, item.SKU)
		}
	}
	return skus
}
