package sandbox

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// A callback is read as the sandbox wrote it, and is refused once any bit of it has changed.
func FuzzCallback(f *testing.F) {
	const unused = "http://127.0.0.1:1" // Reading a callback makes no call.
	p := gt.Must(New(&db.DB{Secret: "a secret"}, unused, unused, gt.LoopbackClient(), slog.New(slog.DiscardHandler)))
	f.Add("sbx_1", "A-1001", int64(2500), "usd", uint32(1_800_000_000), uint16(0))
	f.Add(`"<\u0000>`, "乌龙茶", money.Max, "KWD", uint32(0), uint16(333))
	f.Add("", "", int64(-1), "ABC", uint32(1), uint16(7))
	f.Fuzz(func(t *testing.T, payNo, orderNo string, amount int64, currency string, seconds uint32, bit uint16) {
		if !utf8.ValidString(payNo) || !utf8.ValidString(orderNo) {
			return
		}
		paidAt := time.Unix(int64(seconds), 0).UTC()
		body := gt.Must(json.Marshal(message{
			Type: payment.PaymentSucceeded, PayNo: payNo, OrderNo: orderNo, Amount: amount, Currency: currency, OccurredAt: &paidAt,
		}))
		header := http.Header{}
		p.keys.Sign(header, "msg_1", time.Now(), body)

		notices, err := p.Gateway().ReadCallback(t.Context(), header, body)
		_, unknownCurrency := money.Currency(currency)
		if payNo == "" || amount < 1 || amount > money.Max || unknownCurrency != nil {
			require.Equal(t, errs.InvalidRequest, errs.CodeOf(err))
		} else {
			require.NoError(t, err)
			require.Equal(t, []payment.Notice{{
				Type: payment.PaymentSucceeded, Gateway: Name, PayNo: payNo, OrderNo: orderNo,
				Amount: amount, Currency: strings.ToUpper(currency), OccurredAt: paidAt,
			}}, notices)
		}

		body[int(bit/8)%len(body)] ^= 1 << (bit % 8)
		_, err = p.Gateway().ReadCallback(t.Context(), header, body)
		require.Equal(t, errs.SignatureInvalid, errs.CodeOf(err))
	})
}
