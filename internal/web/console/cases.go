package console

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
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
	if page.Payments, err = rowsOfCase[payment.Payment](r.DB.Read(r.ctx), c); err != nil {
		return err
	}
	if page.Refunds, err = rowsOfCase[payment.Refund](r.DB.Read(r.ctx), c); err != nil {
		return err
	}
	if page.OrderErased, err = r.isErased(c.OrderNo); err != nil {
		return err
	}
	page.Facts = caseFacts(c, page.Payments)
	return render(r, "case", "Case: "+words(c.Kind), page)
}

func (r *request) isErased(orderNo string) (bool, error) {
	o, found, err := db.Find[order.Order](r.DB.Read(r.ctx).Where("order_no = ?", orderNo))
	return found && o.IsErased(), err
}

// rowsOfCase reads the rows of one table that belong to a case's payment.
func rowsOfCase[Row any](q *gorm.DB, c cases.Case) (rows []Row, err error) {
	if c.PayNo == "" {
		return nil, nil
	}
	err = q.Where("gateway = ? AND pay_no = ?", c.Gateway, c.PayNo).Order("id").Limit(storyRowsMax).Find(&rows).Error
	return rows, err
}

// caseFacts include the case's text, which a later settlement or a verdict can rewrite.
func caseFacts(c cases.Case, payments []payment.Payment) []fact {
	facts := []fact{
		{Label: "Status", Value: words(c.Status)},
		{Label: "Text", Value: c.Detail},
		{Label: "Action", Value: words(c.Resolution)},
		{Label: "Resolved by", Value: c.Actor},
	}
	for _, p := range payments {
		facts = append(facts, fact{Label: "Left to refund", Value: web.Money(p.Refundable(), p.Currency)})
	}
	return facts
}

// theCase is the subject of a case's forms. A case is loaded with its order or its payment, unless it has neither.
func theCase(c cases.Case) subject {
	guard := func(form *shop.Request, check func([]fact) error) {
		form.CheckOrder = func(o order.Order) error {
			payments := slices.DeleteFunc(slices.Clone(o.Payments), func(p payment.Payment) bool { return !p.Is(c.Gateway, c.PayNo) })
			return check(caseFacts(*o.Case(c.CaseNo), payments))
		}
		form.Check = func(tx *db.Tx) error {
			current, _, err := cases.Lock(tx, c.CaseNo)
			if err != nil {
				return err
			}
			payments, err := rowsOfCase[payment.Payment](tx.DB, current)
			if err != nil {
				return err
			}
			return check(caseFacts(current, payments))
		}
	}
	return subject{name: "this case", guard: guard}
}

type casePage struct {
	cases.Case
	Facts       []fact
	OrderPath   string
	OrderErased bool
	Payments    []payment.Payment // This is the one that the case is about, if it is on record.
	Refunds     []payment.Refund  // These are that payment's.
}

// Unapplied is the case's payment, if it paid no order.
func (c casePage) Unapplied() *payment.Payment {
	for _, p := range c.Payments {
		if p.Disposition != payment.Applied {
			return &p
		}
	}
	return nil
}

// isHeld reports whether the shop holds money of a payment that paid no order.
func isHeld(p payment.Payment) bool { return p.Disposition != payment.Applied && p.Refundable() > 0 }

func (r *request) resolveCase() error {
	resolution := api.Resolution{Action: api.CaseAction(r.field("action")), Note: r.field("note")}
	c, err := cases.Get(r.ctx, r.DB, r.http.Param("case_no"))
	if err != nil {
		return err
	}
	erased, err := r.isErased(c.OrderNo)
	if err != nil {
		return err
	}
	if erased && resolution.Note != "" {
		return errs.Invalid("this case's order has been erased, so no note can be kept; resolve it without one")
	}
	return r.submitSeen(theCase(c), casePath(c.CaseNo), "resolved", func(form shop.Request) (shop.Answer, error) {
		return r.ResolveCase(r.ctx, form, c.CaseNo, resolution)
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
	return r.submitSeen(theCase(c), casePath(c.CaseNo), "payment-refunded", func(form shop.Request) (shop.Answer, error) {
		return r.RefundPayment(r.ctx, form, p.Gateway, p.PayNo, wanted)
	})
}
