package console

import (
	"cmp"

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
	var about db.List[payment.Payment]
	if c.PayNo != "" {
		if about, err = payment.List(r.ctx, r.DB, payment.Payment{Gateway: c.Gateway, PayNo: c.PayNo}, db.Page{}); err != nil {
			return err
		}
	}
	return render(r, "case", "Case: "+words(c.Kind), struct {
		cases.Case
		OrderPath string
		Payments  []payment.Payment
	}{c, r.pathOf(c.OrderNo), about.Rows})
}

func (r *request) resolveCase() error {
	resolution := api.Resolution{Action: api.CaseAction(r.field("action")), Note: r.field("note")}
	return r.once(func(tx *db.Tx) (outcome, error) {
		c, _, err := r.Resolve(tx, r.http.Param("case_no"), resolution, r.operator.Caller())
		return outcome{"case:" + c.CaseNo, casePath(c.CaseNo), "resolved"}, err
	})
}
