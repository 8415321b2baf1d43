package console

import (
	"slices"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
)

// storyRowsMax bounds each kind of row on an order's page.
const storyRowsMax = 200

func orderPath(orderNo string) string { return home + "/orders/" + orderNo }

// story is all that is known of one order.
type story struct {
	order.Order
	CheckoutURL    string
	Payments       []payment.Payment
	Refunds        []payment.Refund
	Attempts       []payment.Attempt
	OpenCases      []cases.Case
	Held           []heldPayment
	Refundable     int64
	ParcelIsOut    bool
	EndedByDispute bool
	Goods          goods
	Facts          []fact
	Timeline       []moment
	Cut            bool // The timeline lacks its oldest part.
}

func (r *request) showOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.http.Param("order_no"))
	if err != nil {
		return err
	}
	s := story{Order: o, CheckoutURL: r.Orders.CheckoutURL(o)}
	if s.Payments, err = rowsOf[payment.Payment](r, o); err != nil {
		return err
	}
	if s.Refunds, err = rowsOf[payment.Refund](r, o); err != nil {
		return err
	}
	if s.Attempts, err = rowsOf[payment.Attempt](r, o); err != nil {
		return err
	}
	allCases, err := rowsOf[cases.Case](r, o)
	if err != nil {
		return err
	}
	events, err := rowsOf[event.Event](r, o)
	if err != nil {
		return err
	}
	notes, err := rowsOf[order.Note](r, o)
	if err != nil {
		return err
	}
	funds, err := payment.ReadFunds(r.DB.Read(r.ctx), o)
	if err != nil {
		return err
	}
	if s.ParcelIsOut, err = r.parcelIsOut(o); err != nil {
		return err
	}

	s.Refundable = funds.Refundable()
	s.Facts = orderFormFacts(r.Orders.View(o), funds)
	var ofGoods []fact
	if s.Goods, ofGoods, err = r.readGoods(o); err != nil {
		return err
	}
	s.Facts = append(s.Facts, ofGoods...)
	s.Held = heldPayments(s.Payments, allCases)
	s.OpenCases = slices.DeleteFunc(allCases, func(c cases.Case) bool { return c.Status != cases.StatusOpen })
	s.Cut = len(events) == storyRowsMax || len(notes) == storyRowsMax
	if s.Timeline, err = timeline(s, events, notes); err != nil {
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
func rowsOf[Row any](r *request, o order.Order) (rows []Row, err error) {
	err = r.DB.Read(r.ctx).Where("order_no = ?", o.OrderNo).Order("id DESC").Limit(storyRowsMax).Find(&rows).Error
	slices.Reverse(rows)
	return rows, err
}

// Can reports whether the state machine has that move from here.
func (s story) Can(action order.Action) bool {
	_, err := s.Next(action)
	return err == nil
}

// To is the shipping address, empty if there is none.
func (s story) To() order.Shipping { return api.OrZero(s.Shipping) }

// SKUs names the goods that a refund can return to stock.
func (s story) SKUs() (skus []string) {
	for _, item := range s.Items {
		if item.SKU != "" && !slices.Contains(skus, item.SKU) {
			skus = append(skus, item.SKU)
		}
	}
	return skus
}
