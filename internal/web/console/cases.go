package console

import (
	"cmp"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/payment"
	"orderd/internal/shop"
)

func casePath(caseNo string) string { return home + "/cases/" + caseNo }

func (r *request) showCases() error {
	status := cmp.Or(cases.Status(r.http.QueryParam("status")), cases.StatusOpen)
	list, err := cases.List(r.ctx, r.DB, cases.Case{Status: status}, r.page())
	if err != nil {
		return err
	}
	return render(r, "cases", "Cases", list)
}

func (r *request) showCase() error {
	c, err := cases.Get(r.ctx, r.DB, r.http.Param("case_no"))
	if err != nil {
		return err
	}
	page := casePage{Case: c, OrderPath: r.pathOf(c.OrderNo)}
	if c.PayNo != "" {
		ofPayment := r.DB.Read(r.ctx).Where("gateway = ? AND pay_no = ?", c.Gateway, c.PayNo).Order("id").Limit(storyRowsMax).Session(&gorm.Session{})
		if err := ofPayment.Find(&page.Payments).Error; err != nil {
			return err
		}
		if err := ofPayment.Find(&page.Refunds).Error; err != nil {
			return err
		}
	}
	return render(r, "case", "Case: "+words(c.Kind), page)
}

type casePage struct {
	cases.Case
	OrderPath string
	Payments  []payment.Payment // the one that the case is about, if it is on record
	Refunds   []payment.Refund  // of that payment
}

// Unapplied is the case's payment, if it paid no order and some of it is left to refund.
func (c casePage) Unapplied() *payment.Payment {
	for _, p := range c.Payments {
		if isHeld(p) {
			return &p
		}
	}
	return nil
}

// isHeld reports whether the shop holds money of a payment that paid no order.
func isHeld(p payment.Payment) bool { return p.Disposition != payment.Applied && p.Refundable() > 0 }

func (r *request) resolveCase() error {
	resolution := api.Resolution{Action: api.CaseAction(r.field("action")), Note: r.field("note")}
	caseNo := r.http.Param("case_no")
	return r.submit(casePath(caseNo), "resolved", func(form shop.Request) (shop.Answer, error) {
		return r.ResolveCase(r.ctx, form, caseNo, resolution)
	})
}

// refundCasePayment refunds the payment of a case, open or not, if it paid no order.
func (r *request) refundCasePayment() error {
	c, err := cases.Get(r.ctx, r.DB, r.http.Param("case_no"))
	if err != nil {
		return err
	}
	p, err := payment.Get(r.ctx, r.DB, c.Gateway, c.PayNo)
	if err != nil {
		return err
	}
	amount, err := r.refundAmount(p.Currency)
	if err != nil {
		return err
	}
	wanted := api.NewPaymentRefund{Amount: &amount, Reason: r.field("reason"), Offline: r.field("offline") != ""}
	return r.submit(casePath(c.CaseNo), "payment-refunded", func(form shop.Request) (shop.Answer, error) {
		return r.RefundPayment(r.ctx, form, p.Gateway, p.PayNo, wanted)
	})
}
