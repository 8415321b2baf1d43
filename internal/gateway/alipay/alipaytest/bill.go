package alipaytest

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"

	"orderd/internal/gateway/gatewaytest"
)

const billColumns = "支付宝交易号,商户订单号,业务类型,商品名称,创建时间,完成时间,门店编号,门店名称,操作员,终端号,对方账户," +
	"订单金额（元）,商家实收（元）,支付宝红包（元）,集分宝（元）,支付宝优惠（元）,商家优惠（元）,券核销金额（元）,券名称," +
	"商家红包消费金额（元）,卡消费金额（元）,退款批次号/请求号,服务费（元）,分润（元）,备注"

func (s *Server) billAddress(c call) object {
	day, err := time.ParseInLocation(time.DateOnly, c.text("bill_date"), zone)
	if err != nil {
		return failed("INVAILID_ARGUMENTS") // Alipay spells it so.
	}
	if c.text("bill_type") != "trade" {
		return failed("INVAILID_ARGUMENTS")
	}
	if payments, refunds := s.billedBooks().Between(day, day.AddDate(0, 0, 1)); len(payments)+len(refunds) == 0 {
		return success(object{"bill_file_code": "EMPTY_DATA_WITH_BILL_FILE"})
	}
	if c.text("secure") != "true" {
		s.plainLinks++
	}
	query := url.Values{"bizDates": {c.text("bill_date")}, "token": {"signed-token"}}
	return success(object{"bill_download_url": s.URL + "/downloadBillFile.resource?" + query.Encode()})
}

func (s *Server) billedBooks() gatewaytest.Books {
	books := s.Books()
	s.alterBill(&books)
	return books
}

// serveBill writes a ZIP whose files, and their names, are in GBK.
func (s *Server) serveBill(w http.ResponseWriter, r *http.Request) {
	day, err := time.ParseInLocation(time.DateOnly, r.FormValue("bizDates"), zone)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	gbk := func(text string) string { return gatewaytest.Must(simplifiedchinese.GBK.NewEncoder().String(text)) }
	archive := zip.NewWriter(w)
	prefix := SellerID + "0156_" + day.Format("20060102")
	for _, file := range [][2]string{{"_业务明细(汇总).csv", "#支付宝业务汇总查询\r\n"}, {"_业务明细.csv", s.billDetail(day)}} {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: gbk(prefix + file[0]), NonUTF8: true, Method: zip.Deflate})
		if err != nil {
			return
		}
		_, _ = io.WriteString(entry, gbk(file[1]))
	}
	_ = archive.Close()
}

func (s *Server) billDetail(day time.Time) string {
	const long, dashes = "2006年01月02日 15:04:05", "-----------------------------------------"
	books := s.billedBooks()
	end := day.AddDate(0, 0, 1)
	lines := []string{
		"#支付宝业务明细查询", "#账号：[" + SellerID + "0156]",
		"#起始日期：[" + day.Format(long) + "]   终止日期：[" + end.Format(long) + "]",
		"#" + dashes + "业务明细列表" + dashes, billColumns,
	}
	row := func(p gatewaytest.Payment, kind string, at time.Time, amount, fee int64, refundNo string) {
		lines = append(lines, fmt.Sprintf("%s\t,%s\t,%s\t,乌龙茶,%s,%s,\t,\t,\t,\t,*顾客(138****00)\t,%s,%[6]s,0.00,0.00,0.00,0.00,0.00,\t,0.00\t,0.00,%s\t,%s,0.00,",
			p.PayNo, p.AttemptNo, kind, clock(p.At), clock(at), yuan(amount), refundNo, yuan(fee)))
	}
	var taken, returned int64
	payments, refunds := books.Between(day, end)
	for _, p := range payments {
		row(p, "交易", p.At, p.Amount, -p.Fee, "")
		taken += p.Amount
	}
	for _, r := range refunds {
		p, _ := books.Payment(r.PayNo)
		row(p, "退款", r.At, -r.Amount, 0, r.RefundNo)
		returned -= r.Amount
	}
	return strings.Join(append(lines,
		"#"+dashes+"业务明细列表结束"+dashes,
		fmt.Sprintf("#交易合计：%d笔，商家实收共%s元，商家优惠共0.00元", len(payments), yuan(taken)),
		fmt.Sprintf("#退款合计：%d笔，商家实收退款共%s元，商家优惠退款共0.00元", len(refunds), yuan(returned)),
		"#导出时间：["+end.Add(5*time.Hour).Format(long)+"]", "",
	), "\r\n")
}
