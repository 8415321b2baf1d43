package console

import (
	"net/url"
	"strconv"
	"time"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
	"orderd/internal/shop"
	"orderd/internal/web"
)

const uploadTimeout = 10 * time.Minute

func (r *request) showSettlements() error {
	list, err := settlement.List(r.ctx, r.DB, settlement.Day{}, r.page())
	if err != nil {
		return err
	}
	return render(r, "settlements", "Settlements", struct {
		db.List[settlement.Day]
		Gateways  []string
		Yesterday string
	}{list, r.Settlements.Gateways(), r.today().AddDate(0, 0, -1).Format(time.DateOnly)})
}

func (r *request) showSettlement() error {
	report, err := settlement.Get(r.ctx, r.DB, r.http.Param("gateway"), r.http.Param("date"), r.page())
	if err != nil {
		return err
	}
	page := settlementPage{Day: report.Day, List: report.Differences}
	if page.CaseStatus, err = r.caseStatuses(report.Differences.Rows); err != nil {
		return err
	}
	return render(r, "settlement", report.Day.Gateway+", "+report.Day.Date, page)
}

type settlementPage struct {
	db.List[settlement.Difference]
	Day        settlement.Day
	CaseStatus map[string]cases.Status // It is keyed by the case's number.
}

func (r *request) caseStatuses(differences []settlement.Difference) (map[string]cases.Status, error) {
	var numbers []string
	for _, d := range differences {
		numbers = append(numbers, d.CaseNo)
	}
	var found []cases.Case
	if err := r.DB.Read(r.ctx).Select("case_no", "status").Where("case_no IN ?", numbers).Find(&found).Error; err != nil {
		return nil, err
	}
	statuses := map[string]cases.Status{}
	for _, c := range found {
		statuses[c.CaseNo] = c.Status
	}
	return statuses, nil
}

func (r *request) runSettlement() error {
	r.allow(uploadTimeout + settlement.RunTimeout)
	spool, err := settlement.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	form, err := r.http.Request().MultipartReader()
	if err != nil {
		return errs.Invalid("the upload could not be read").Because(err)
	}
	upload, err := web.ReadUpload(form, spool, "csrf", "token", "defaults", "gateway", "date")
	r.typed = upload.Fields
	if err != nil {
		return err
	}

	run := settlement.Request{Gateway: r.field("gateway"), Date: r.field("date"), RefuseAnotherDay: true}
	if upload.FileName != "" { // A browser sends an empty part if no file was chosen.
		run.File = upload.File
		r.typed.Set("file", upload.FileName+" "+strconv.FormatInt(upload.File.Size(), 10))
	}
	return r.submitSlow(home+"/settlements", func(form shop.Request) (string, error) {
		_, err := r.RunSettlement(r.ctx, form, run)
		return home + "/settlements/" + url.PathEscape(run.Gateway) + "/" + url.PathEscape(run.Date) + "?done=settled", err
	})
}

// SettlementDate is the day that the case is about, if it comes from a settlement.
func (c casePage) SettlementDate() string { return settlement.DateOfCase(c.Case) }

// AwaitsPayment reports whether the case is about a payment that a statement lists and orderd still lacks.
func (c casePage) AwaitsPayment() bool {
	return c.Kind == cases.Kind(settlement.MissingHere) && c.Status == cases.StatusOpen && c.RefundNo == "" && len(c.Payments) == 0
}
