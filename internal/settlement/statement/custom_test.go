package statement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

func TestCustom(t *testing.T) {
	require.Equal(t, []statement.Row{
		{Line: 2, Type: statement.Payment, PayNo: "P-1", OrderNo: "A-1", Amount: 123450, Currency: "CNY", Fee: 740, FeeCurrency: "CNY", OccurredAt: at("2026-12-24T09:30:00Z")},
		{Line: 3, Type: statement.Refund, PayNo: "P-1", RefundNo: "R-9", OrderNo: "A-1", Amount: 500, Currency: "CNY", Fee: -3, FeeCurrency: "CNY", OccurredAt: at("2026-12-24T13:00:05Z")},
	}, mustRead(t, "custom", custom))
	require.Empty(t, mustRead(t, "custom", header))
}

const reordered = `occurred_at,fee,currency,order_no,refund_no,pay_no,type,amount
2026-12-24T09:30:00Z,7.40,CNY,A-1,,P-1,payment,1234.50
2026-12-24T13:00:05Z,-0.03,CNY,A-1,R-9,P-1,refund,5.00
`

func TestCustomAsPeopleSaveIt(t *testing.T) {
	german := edit(custom, ",", ";", "1234.50", "1.234,50", ".", ",")
	requireSame(t, "custom", custom, map[string]string{
		"BOM and CRLF":      "\ufeff" + edit(custom, "\n", "\r\n"),
		"CR":                edit(custom, "\n", "\r"),
		"no final newline":  strings.TrimSpace(custom),
		"UTF-16 with tabs":  encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), edit(custom, ",", "\t")),
		"decimal commas":    german,
		"sep line":          "sep=;\n" + german,
		"thousands":         edit(custom, "1234.50", `"1,234.50"`),
		"column order":      reordered,
		"names as words":    edit(custom, "pay_no", " Pay No. ", "occurred_at", "OccurredAt", "type", "TYPE"),
		"keywords":          edit(custom, "payment", "Payment", "CNY", "cny"),
		"extra column":      edit(custom, "_at\n", "_at,note\n", "Z\n", "Z,\"two\nlines, \"\"quoted\"\"\"\n"),
		"titles and notes":  "Statement, \"December\n\nAccount;7\n" + custom + "\nExported by finance\n",
		"empty rows":        edit(custom, "\n", "\n,,,\n \n"),
		"repeated header":   edit(custom, "\nrefund", "\n"+header+"refund"),
		"joined with BOMs":  "\ufeff" + edit(custom, "\nrefund", "\n\ufeff"+header+"refund"),
		"drifting total":    custom + "Total,,,,1239.49999999998,,7.37,\n",
		"units row":         edit(custom, header, header+",,,,¥,,¥,\n"),
		"spaces":            edit(custom, ",", " ,\u00a0"),
		"protected ids":     edit(custom, "P-1", `="P-1"`),
		"negative refund":   edit(custom, "5.00", "-5.00"),
		"plain total":       custom + "Total,,,,1239.50,,7.37,\n",
		"net total":         custom + ",,,,1229.50,CNY,,\n",
		"totals by type":    custom + "Total payments,,,,1234.50,,,\nTotal refunds,,,,-5,,,\n",
		"total under dates": reordered + "Total,7.37,,,,,,1239.5\n",
		"gzip":              gzipped(custom),
		"zip":               zipped("__MACOSX/._a.csv", "\x00", "a.csv", custom),
		"workbook of text":  workbook(false, cells(custom)...),
	})
}

func TestCustomRefusals(t *testing.T) {
	requireRefused(t, "custom", errs.InvalidRequest, map[string]string{
		"the statement is empty":                                           "",
		"this is not a custom statement":                                   "<html>Sign in</html>",
		"line 1: the header lacks currency":                                edit(custom, "currency", "money"),
		"line 1: two columns are named amount":                             edit(custom, "fee", "Amount"),
		"line 1: this is the header of a WeChat":                           wechat,
		"line 1: this is the header of a Stripe":                           stripe,
		`line 3: type "chargeback" is neither`:                             edit(custom, "refund,P", "chargeback,P"),
		"line 2: pay_no is empty":                                          edit(custom, "P-1", ""),
		"line 3: refund_no is empty":                                       edit(custom, "R-9", ""),
		"line 2: amount is empty":                                          edit(custom, "1234.50", ""),
		`line 2: amount "-1" is negative`:                                  edit(custom, "1234.50", "-1"),
		`line 2: currency "RMB" is not`:                                    edit(custom, "CNY", "RMB"),
		`line 2: pay_no "4.2E+27" was rounded`:                             edit(custom, "P-1", "4.2E+27"),
		`line 2: pay_no "4200000001202610000000000000" was`:                edit(custom, "P-1", "4200000001202610000000000000"),
		`line 2: order_no "#REF!" is a spreadsheet's`:                      edit(custom, "A-1", "#REF!"),
		"control character":                                                edit(custom, "P-1", "P\x1b1"),
		"line 2: 9 cells where the header has 8":                           edit(custom, "1234.50", "1,234.50"),
		"line 4: 1 cells where the header has 8":                           custom + "payment;P-2;;A-2;1;CNY;0;2026-12-24 10:00\n",
		"line 4: a quote opens":                                            custom + `payment,"P-`,
		`line 4: amount "1300" is a total, but the rows add up to 1239.50`: custom + "Total,,,,1300,,,\n",
		`line 4: fee "9" is a total`:                                       custom + "Total,,,,1239.50,,9,\n",
		"more than one file":                                               zipped("a.csv", custom, "b.csv", custom),
		"holds no CSV file":                                                zipped("a.pdf", "%PDF"),
		"save it as .xlsx":                                                 "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
	})
}

func TestOneRoundIDAmongOthersIsKept(t *testing.T) {
	file := edit(custom, "payment,P-1", "payment,4200000000000000000000000000", "P-1", "4200000000000000000000000001")
	require.Len(t, mustRead(t, "custom", file), 2)
}

func TestCustomCutWithinItsLastLine(t *testing.T) {
	for _, file := range []string{custom, reordered} {
		for end := strings.LastIndex(file[:len(file)-1], "\n") + 2; end < len(file)-1; end++ {
			_, err := read("custom", file[:end], statement.Options{})
			assert.ErrorContains(t, err, "line 3: ", "%q", file[:end])
		}
	}
}

func TestAmounts(t *testing.T) {
	for _, c := range []struct {
		delimiter, amount, currency string
		below                       string // an amount in euros on the next line
		want                        int64
		refusal                     string
	}{
		{",", "1000", "JPY", "", 1000, ""},
		{",", "1.234", "KWD", "", 1234, ""},
		{",", "8.20", "USD", "", 820, ""},
		{",", "8.200000000000001", "USD", "", 820, ""},
		{",", "8.200E+00", "USD", "", 820, ""},
		{",", "$1,234,567.8", "USD", "", 123456780, ""},
		{",", "1,23,456.00", "INR", "", 12345600, ""},
		{",", "(8.20)", "USD", "", 820, ""},
		{",", "８．２０ USD", "USD", "", 820, ""},
		{",", "1,234", "USD", "", 123400, ""},
		{",", "1,000", "JPY", "", 1000, ""},
		{",", "1,234", "KWD", "2.50", 1234000, ""},
		{",", "25.000", "USD", "0.150", 2500, ""},
		{";", "1’234.50", "CHF", "", 123450, ""},
		{";", "1\u202f234,50 €", "EUR", "", 123450, ""},
		{";", "1.000", "JPY", "", 1000, ""},
		{";", "1.234", "EUR", "", 123400, ""},
		{";", "1,234", "KWD", "2,50", 1234, ""},
		{";", "1.234", "KWD", "2,50", 1234000, ""},
		{";", "1.234", "KWD", "2.50", 1234, ""},
		{";", "1,234", "KWD", "", 0, "is ambiguous"},
		{";", "1.234", "KWD", "", 0, "is ambiguous"},
		{";", "1.230", "EUR", "", 0, "is ambiguous"},
		{",", "1,234", "KWD", "", 0, "is ambiguous"},
		{",", "1.234", "USD", "", 0, "is ambiguous"},
		{",", "1.234", "USD", "2.50", 0, "has more than the 2 decimals of USD"},
		{",", "10.5", "JPY", "", 0, "has more than the 0 decimals of JPY"},
		{",", "1.23457E+11", "IDR", "", 0, "was rounded"},
		{",", "1.23E+03", "USD", "", 0, "was rounded"},
		{",", "€5", "USD", "", 0, "is not an amount of USD"},
		{",", "5k", "USD", "", 0, "is not an amount of USD"},
		{",", "1,2,3", "USD", "", 0, "is not a number"},
		{",", "NaN", "USD", "", 0, "is not a number"},
		{",", "99999999999999999999", "USD", "", 0, "must be between"},
	} {
		line := func(amount, currency string) string {
			return strings.Join([]string{"refund", "P", "R", "A", `"` + amount + `"`, currency, "", "2026-12-24\n"}, c.delimiter)
		}
		file := strings.ReplaceAll(header, ",", c.delimiter) + line(c.amount, c.currency)
		if c.below != "" {
			file += line(c.below, "EUR")
		}
		rows, err := read("custom", file, statement.Options{})
		if c.refusal != "" {
			assert.ErrorContains(t, err, fmt.Sprintf("line 2: amount %q %s", c.amount, c.refusal))
		} else if assert.NoError(t, err, "%+v", c) {
			assert.Equal(t, c.want, rows[0].Amount, "%+v", c)
		}
	}
}

func TestADecimalMarkThatChangesUnsettlesEarlierAmounts(t *testing.T) {
	_, err := read("custom", edit(custom, ",", ";", "1234.50", "1,234", "5.00", "5,00"), statement.Options{})
	require.ErrorContains(t, err, `line 3: amount "5,00" has another decimal mark`)
}

func dated(times ...string) string {
	file := header
	for _, time := range times {
		file += `payment,P,,A,1,USD,0,"` + time + "\"\n"
	}
	return file
}

func TestTimes(t *testing.T) {
	options := statement.Options{Zone: time.FixedZone("", 3600)}
	for want, spellings := range map[string][]string{
		"2026-12-24T13:30:00Z": {
			"2026-12-24 14:30:00", "2026-12-24T14:30", "2026/12/24 14:30", "2026-12-24 13:30:00 UTC", "2026-12-24 13:30:00Z",
			"2026-12-24T19:00:00+0530", "2026-12-24 08:30:00-05", "2026-12-24 21:30:00 +0800 CST", "2026-12-24 21:30 GMT+8",
			"24.12.2026 14:30", "24.12.26, 14:30", "24/12/2026 14:30", "12/24/2026 2:30:00 PM", "12/24/26 2:30\u202fpm",
			"24-Dec-26 14:30", "December 24th, 2026 at 2:30 PM", "Thu, 24 Dec 2026 13:30:00 GMT", "2026年12月24日 下午2:30",
			"20261224143000", "20261224T133000Z", "1798119000", "1798119000000", "46380.6041666667",
		},
		"2026-12-23T23:00:00Z":           {"2026-12-24", "20261224", "24 Dec 2026", "12/24/2026 12:00 AM", "46380"},
		"2026-12-24T23:59:59.9995Z":      {"2026-12-24T23:59:59.9995Z", "24.12.2026 23:59:59,9995 UTC"},
		"2026-12-24T23:59:59.999999999Z": {"2026-12-24T23:59:59.9999999999Z", "24 Dec 2026 23:59:59.9999999999 UTC"},
		"2026-12-24T22:59:59.99999Z":     {"46380.999999999993"},
	} {
		for _, spelling := range spellings {
			if rows, err := read("custom", dated(spelling), options); assert.NoError(t, err) {
				assert.Equal(t, at(want), rows[0].OccurredAt, spelling)
			}
		}
	}
	for _, spelling := range []string{"2026-02-30", "2026-12-24 24:00", "30:00.0", "########", "2026-12-24 09:30 CST", "12/24/2026 13:00 PM"} {
		_, err := read("custom", dated(spelling), options)
		assert.ErrorContains(t, err, fmt.Sprintf("line 2: occurred_at %q is not a date", spelling))
	}
}

func TestDayAndMonthOrder(t *testing.T) {
	march, april := at("2026-03-04T00:00:00Z"), at("2026-04-03T00:00:00Z")
	for _, c := range []struct {
		file      string
		day, want time.Time
		refusal   string
	}{
		{file: dated("03/04/2026"), day: march, want: march},
		{file: dated("03/04/2026"), day: april.AddDate(0, 0, 1), want: april},
		{file: dated("03/04/26"), day: april, want: april},
		{file: dated("03/04/2026", "13/04/2026"), day: march, want: april},
		{file: dated("03.04.2026"), want: april},
		{file: dated("04/04/2026"), want: april.AddDate(0, 0, 1)},
		{file: dated("03/04/2026"), day: at("2026-03-20T00:00:00Z"), refusal: `line 2: occurred_at "03/04/2026" is ambiguous: it may be 2026-04-03 or 2026-03-04`},
		{file: dated("13/04/2026", "04/13/2026"), refusal: `line 3: occurred_at "04/13/2026" has its day and month in another order`},
	} {
		rows, err := read("custom", c.file, statement.Options{Day: c.day})
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal)
		} else if assert.NoError(t, err) {
			assert.Equal(t, c.want, rows[0].OccurredAt, c.file)
		}
	}
}

func TestWorkbookCells(t *testing.T) {
	book := func(date1904 bool, payNo any) string {
		return workbook(date1904, []any{"December"}, nil, cells(header)[0],
			[]any{"payment", payNo, nil, 1001, raw("8.1999999999999993"), "USD", raw("7.0000000000000007E-2"), at("2026-12-24T23:59:59.9995Z")},
			[]any{"refund", "P-2", "R-1", nil, -1.234, "KWD", nil, at("2026-12-24T09:30:01Z")},
			[]any{"Total", nil, nil, nil, raw("6.9659999999999993")})
	}
	requireSame(t, "custom", header+"payment,12345678,,1001,8.20,USD,0.07,2026-12-24T23:59:59.9995Z\nrefund,P-2,R-1,,1.234,KWD,,2026-12-24T09:30:01Z\n",
		map[string]string{"1900": book(false, 12345678), "1904": book(true, raw("1.2345678E7"))})
	requireRefused(t, "custom", errs.InvalidRequest, map[string]string{
		`line 4: pay_no "4.2000000012026101E+27" was rounded`: book(false, raw("4.2000000012026101E+27")),
	})
}

func TestZeroInTheAccountingFormat(t *testing.T) {
	requireSame(t, "custom", edit(custom, "7.40", "0"), map[string]string{
		"sign first": edit(custom, "7.40", " ¥-   "),
		"sign last":  edit(custom, "7.40", " -   ￥ "),
	})
}
