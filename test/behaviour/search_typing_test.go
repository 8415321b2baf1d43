package behaviour

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func expectFound(t *testing.T, d *Deployment, searches map[string]string) {
	t.Helper()
	awaitIndexed(d)
	for text, want := range searches {
		assert.Equal(t, want, strings.Join(found(d.Client, text), " "), "q=%s", text)
	}
}

func TestNamesAreFoundAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for i, name := range []string{
		"Łucja", "Søren", "Đặng", "Nora Jane Whitlock", "Ines Vale-Marsh", "Odile Brandt", "Pat O’Dwyer", "Kim ODwyer",
		"Ada Miller", "Piet van der Berg", "مُحَمَّد أحمد", "ヤマダ タロウ", "Jo\u00ADhann\u200E Weiß",
	} {
		d.Create(Object{"order_no": fmt.Sprint("X", i), "shipping": Object{"name": name}})
	}
	expectFound(t, d, map[string]string{
		"lucja": "X0", "soren": "X1", "dang": "X2", "ŁUCJA": "X0",
		"nora whitlock": "X3", "whit nor": "X3", "nora marsh": "", "x3 jane": "X3",
		"vale marsh": "X4", "marsh ines": "X4", "valemarsh": "X4", "Vale–Marsh, Ines": "X4",
		"Brandt, Odile": "X5", "Brandt,Odile": "X5", "odile - brandt": "X5",
		"odwyer": "X7 X6", "o dwyer": "X7 X6", "O'Dwyer": "X7 X6", "dwyer": "X6",
		"adam": "", "vanderberg": "X9", "berg, van der": "X9",
		"احمد محمد": "X10", "やまだ": "X11", "ﾀﾛｳ": "X11", "weiss johann": "X12",
	})
}

func TestNumbersAreFoundAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for i, phone := range []string{"٠٥٠ ١٢٣ ٤٥٦٧", "0711234567", "\u202A+7 912 345‑67‑89\u202C", "0044 (0)161 496 0000"} {
		d.Create(Object{"order_no": fmt.Sprint("X", i), "shipping": Object{"name": "Sam", "phone": phone}})
	}
	d.Create(Object{"order_no": "W77123", "payment_terms": "on_delivery"})
	d.Post("/api/orders/W77123/ship", Object{"tracking_no": "1Z 999-AA1 ０１"}).Is(200)
	d.Keyed("/api/orders/W77123/payments", Object{"amount": 10000, "reference": "Tr_3NxAb"}).Is(201)
	payNo := d.Pay(d.Create(Object{"order_no": "Y"}))
	d.Callback(d.Provider.Callback(Object{
		"type": "dispute.opened", "pay_no": payNo, "order_no": "Y", "dispute_no": "dp_9Qz", "amount": 10000, "currency": "CNY",
	})).Is(200)

	expectFound(t, d, map[string]string{
		"0501234567": "X0", "٠٥٠١٢٣": "X0", "+971 50 123 4567": "X0", "۰۷۱۱۲۳۴۵۶۷": "X1", "sam 071 123": "X1",
		"8 (912) 345-67-89": "X2", "79123456789": "X2", "0161 496 0000": "X3", "+44 161 496": "X3",
		"#W77123": "W77123", "# w77123": "W77123", "1z999aa101": "W77123", "1Z99 9AA1": "W77123",
		"TR_3NXAB": "W77123", "tr_3nxab": "W77123", "tr_3": "", strings.ToLower(payNo): "Y", "DP_9QZ": "Y",
	})
}

func TestAnAmountOrADateFindsThatTotalOrDayAndNoPhone(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_TIME_ZONE": "Asia/Kathmandu"})
	zone := time.FixedZone("", 5*3600+45*60)
	midnight := time.Date(time.Now().Year()+1, 12, 24, 0, 0, 0, 0, zone)
	create := func(orderNo, currency string, amount int, phone string) {
		d.Create(Object{
			"order_no": orderNo, "currency": currency, "shipping": Object{"name": "Sam", "phone": phone},
			"items": []Object{{"name": "Tea", "unit_amount": amount, "quantity": 1}},
		})
	}
	d.Advance(time.Until(midnight.Add(-10 * time.Minute)))
	create("stranger", "USD", 100, "4999 123456")
	create("caller", "USD", 125000, midnight.Format("20060102")+"77")
	d.Advance(10 * time.Minute)
	create("dollars", "USD", 4999, "")
	create("euros", "EUR", 4999, "")
	create("yen", "JPY", 4999, "")

	const thatDay = "yen euros dollars"
	expectFound(t, d, map[string]string{
		"49.99": "euros dollars", "49,99": "euros dollars", "$49.99": "euros dollars", "49.99 eur": "euros", "sam 49.99": "euros dollars",
		"4999": "stranger", "¥4999": "yen", "4,999 JPY": "yen", "1,250.00": "caller", "1.250,00 €": "caller", "49.98": "",
		midnight.Format(time.DateOnly): thatDay, midnight.Format("2.1.2006"): thatDay, midnight.Format("1/2/2006"): thatDay,
		midnight.Format("2 Jan 2006"): thatDay, midnight.Format("January 2, 2006") + " 49.99": "euros dollars",
		midnight.AddDate(0, 0, -1).Format(time.DateOnly): "caller stranger",
	})
}

func TestASearchIsRefusedWhileOlderOrdersAreIndexed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create(Object{"email": "ada@example.com", "shipping": Object{"name": "Ada"}})
	awaitIndexed(d)

	// The indexer cannot take an order in while its table is missing.
	d.Exec("ALTER TABLE search_terms RENAME TO search_terms_away")
	d.Exec("DELETE FROM search_terms_away")
	d.Exec("UPDATE search_backlog SET last_id = (SELECT MAX(id) FROM orders)")
	for _, query := range []string{"q=ada", "email=ada@example.com", "q=ada&format=csv"} {
		assert.Contains(t, d.Get("/api/orders?"+query).Refused(errs.Unavailable), "still being indexed")
	}
	// These need no index.
	for _, query := range []string{"limit=10", "q=ada&customer_id=c-7"} {
		assert.Equal(t, []string{o.OrderNo}, listed(d.Client, query))
	}

	d.Exec("ALTER TABLE search_terms_away RENAME TO search_terms")
	expectFound(t, d, map[string]string{"ada": o.OrderNo})
}
