package settlement_test

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

// withoutColumns returns a report as saved without some of its columns.
func withoutColumns(report string, names ...string) string {
	lines := gt.Must(csv.NewReader(strings.NewReader(report)).ReadAll())
	for _, name := range names {
		position := slices.Index(lines[0], name)
		for i := range lines {
			lines[i] = slices.Delete(lines[i], position, position+1)
		}
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(lines)
	return out.String()
}

// withDefaultColumns leaves what Stripe's itemized report has unless more is asked for.
func withDefaultColumns(report string) string {
	return withoutColumns(report, "source_id", "customer_facing_amount", "customer_facing_currency",
		"payment_intent_id", "refund_id", "payment_metadata[attempt_no]", "refund_metadata[refund_no]")
}

func TestAStripeReportIsMatchedWhicheverColumnsItHas(t *testing.T) {
	s := startStripeShop(t)
	_, payNo := s.paid()
	s.deliver(gt.Must(s.stripe.RefundInDashboard(payNo, 500)))
	s.deliver(s.stripe.Dispute(payNo, "needs_response"))
	whole := s.download(0)

	s.stripe.Inject(gt.OpStatement, gt.Outage, 1)
	withMetadata := withoutColumns(strings.ReplaceAll(whole, ",dispute,", ",fee,"), "payment_intent_id")
	require.EqualValues(t, 2, reportOf(s.upload(0, withMetadata)).Matched, "orderd's own records are enough")
	require.Contains(t, s.upload(0, withDefaultColumns(whole)).Refused(errs.GatewayError), "save the report with that column")

	for _, report := range []string{
		withDefaultColumns(whole),
		withoutColumns(whole, "balance_transaction_id", "payment_intent_id", "refund_id", "payment_metadata[attempt_no]"),
		withoutColumns(whole, "source_id", "refund_id", "refund_metadata[refund_no]"),
	} {
		got := reportOf(s.upload(0, report))
		require.Equal(t, []any{api.SettlementStatusBalanced, int64(2)}, []any{got.Status, got.Matched}, report)
	}
	edited := strings.Replace(withDefaultColumns(whole), "100.00,0.60,99.40", "90.00,0.60,89.40", 1)
	require.Equal(t, api.DifferenceKindAmountDiffers, reportOf(s.upload(0, edited)).Differences[0].Kind)
	alien := strings.Replace(withDefaultColumns(whole), "txn_charge", "txn_alien", 1)
	require.Contains(t, s.upload(0, alien).Refused(errs.InvalidRequest), "is the report this account's?")

	missed, _, err := s.stripe.Pay(s.open().AttemptNo)
	require.NoError(t, err)
	got := reportOf(s.upload(0, withDefaultColumns(s.download(0))))
	require.Len(t, got.Differences, 1)
	require.Equal(t, []any{api.DifferenceKindMissingHere, missed}, []any{got.Differences[0].Kind, got.Differences[0].PayNo})
}

// inZone returns a report as an account in another zone downloads it.
func inZone(report string, offset time.Duration) string {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d [\d:]{8}`).ReplaceAllStringFunc(strings.Replace(report, "created_utc", "created", 1), func(utc string) string {
		return gt.Must(time.Parse(time.DateTime, utc)).Add(offset).Format(time.DateTime)
	})
}

func TestAReportInTheAccountsZoneIsDatedByStripe(t *testing.T) {
	s := startStripeShop(t)
	for _, hour := range []time.Duration{12, 23, 36} {
		s.goTo(hour * time.Hour)
		s.paid()
	}
	header, second, _ := strings.Cut(s.download(1), "\n")
	both := inZone(withDefaultColumns(s.download(0)+second), 2*time.Hour)
	for day, matched := range []int64{2, 1} {
		got := reportOf(s.upload(day, both))
		require.Equal(t, []any{api.SettlementStatusBalanced, matched}, []any{got.Status, got.Matched})
	}

	noon := strings.SplitAfter(s.download(0), "\n")[2] // The list has the newest first.
	accountsDay := inZone(header+"\n"+noon, 2*time.Hour)
	require.Contains(t, s.upload(0, accountsDay).Refused(errs.InvalidRequest), "created_utc")
	s.stripe.Inject(gt.OpStatement, gt.Outage, 1)
	require.Contains(t, s.upload(0, both).Refused(errs.InvalidRequest), "created_utc")
}
