package wechattest

import (
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/money"
)

const (
	billColumns = "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类," +
		"应结订单金额,代金券金额,微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率," +
		"订单金额,申请退款金额,费率备注"
	summaryColumns = "总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额"
)

func (s *Server) billAddress(r *http.Request, _ fields) reply {
	date := r.FormValue("bill_date")
	bill := s.bill(date)
	if bill == "" || r.FormValue("bill_type") != "ALL" {
		return problem(http.StatusBadRequest, "NO_STATEMENT_EXIST")
	}
	return reply{http.StatusOK, object{
		"hash_type": "SHA1", "hash_value": fmt.Sprintf("%x", sha1.Sum([]byte(bill))), "download_url": s.URL + "/v3/billdownload/file?token=" + date,
	}}
}

func (s *Server) serveBill(w http.ResponseWriter, r *http.Request) {
	if _, ok := authorized(r); !ok {
		s.write(w, problem(http.StatusUnauthorized, "SIGN_ERROR"))
		return
	}
	_, _ = io.WriteString(w, s.bill(r.FormValue("token")))
}

// bill returns "" for a day without rows.
func (s *Server) bill(date string) string {
	day, _ := time.ParseInLocation(time.DateOnly, date, zone)
	books := s.Books()
	payments, refunds := books.Between(day, day.AddDate(0, 0, 1))
	if len(payments)+len(refunds) == 0 {
		return ""
	}
	yuan := func(fen int64) string { return money.Format(fen, "CNY") }
	line := func(cells ...string) string { return "`" + strings.Join(cells, ",`") + "\r\n" }
	head := func(p gatewaytest.Payment, at time.Time, state string) string {
		return strings.Join([]string{
			at.In(zone).Format(time.DateTime), AppID, MerchantID, "0", "", p.PayNo, p.AttemptNo, "oCustomer", "NATIVE", state, "OTHERS", p.Currency,
		}, ",`")
	}
	var (
		bill                  strings.Builder
		taken, returned, fees int64
	)
	bill.WriteString("\uFEFF" + billColumns + "\r\n")
	for _, p := range payments {
		bill.WriteString(line(head(p, p.At, "SUCCESS"), yuan(p.Amount), "0.00", "0", "0", "0.00", "0.00", "", "",
			"乌龙茶", "", yuan(p.Fee)+"000", "0.60%", yuan(p.Amount), "0.00", ""))
		taken, fees = taken+p.Amount, fees+p.Fee
	}
	for _, r := range refunds {
		p, _ := books.Payment(r.PayNo)
		bill.WriteString(line(head(p, r.At, "REFUND"), "0.00", "0.00", r.GatewayRefundNo, r.RefundNo, yuan(r.Amount), "0.00", "ORIGINAL", refundStatuses[r.Status],
			"乌龙茶", "", "0.00000", "0.60%", "0.00", yuan(r.Amount), ""))
		returned += r.Amount
	}
	bill.WriteString(summaryColumns + "\r\n")
	bill.WriteString(line(strconv.Itoa(len(payments)+len(refunds)), yuan(taken), yuan(returned), "0.00", yuan(fees)+"000", yuan(taken), yuan(returned)))
	return bill.String()
}
