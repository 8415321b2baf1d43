package console

import (
	"cmp"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/payment"
)

func casePath(caseNo string) string { return home + "/cases/" + caseNo }

func (r *request) showCases() error {
	status := cmp.Or(api.CaseStatus(r.http.QueryParam("status")), api.CaseStatusOpen)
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
	if err := r.checkCSRF(); err != nil { // before a gateway is asked
		return err
	}
	caseNo := r.http.Param("case_no")
	absence, err := r.PrepareResolution(r.ctx, caseNo, resolution)
	if err != nil {
		return err
	}
	defer r.Payments.Release(r.ctx, absence)
	return r.once(func(tx *db.Tx) (outcome, error) {
		_, _, err := r.Resolve(tx, caseNo, resolution, absence, r.operator.Caller())
		return outcome{"case:" + caseNo, casePath(caseNo), "resolved"}, err
	})
}

// refundCasePayment refunds the payment of a case, open or not, if it paid no order.
func (r *request) refundCasePayment() error {
	c, err := cases.Get(r.ctx, r.DB, r.http.Param("case_no"))
	if err != nil {
		return err
	}
	p, err := db.One[payment.Payment](r.DB.Read(r.ctx).Where("gateway = ?", c.Gateway), "payment", "pay_no", c.PayNo)
	if err != nil {
		return err
	}
	amount, err := r.refundAmount(p.Currency)
	if err != nil {
		return err
	}
	wanted := api.NewPaymentRefund{Amount: &amount, Reason: r.field("reason"), Offline: r.field("offline") != ""}
	return r.once(func(tx *db.Tx) (outcome, error) {
		refund, _, err := r.Payments.RefundUnapplied(tx, p.Gateway, p.PayNo, wanted, r.field("token"), r.actor())
		return outcome{"refund:" + refund.RefundNo, casePath(c.CaseNo), "payment-refunded"}, err
	})
}
