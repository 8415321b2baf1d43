package behaviour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestADisputeOfMoneyThatWasRefundedOpensAnOverlap(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for _, offline := range []bool{true, false} {
		p := newPaidOrder(t, d)
		awaitRefund(d, p.refund(Object{"offline": offline}), api.RefundStatusSucceeded)
		p.dispute("D-"+p.payNo, "opened", 10_000).Is(200)
		require.Contains(t, strings.ToLower(p.openCase("dispute").Detail), "refund")
		require.Empty(t, p.casesOf("refund_overlap"))
		p.dispute("D-"+p.payNo, "lost", 10_000).Is(200)
		p.openCase("refund_overlap")
	}
}

func TestMoneyThatGoesBackThreeWaysOverlapsInAnyOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	ways := map[rune]func(paidOrder){
		'l': func(p paidOrder) { p.dispute("D-"+p.payNo, "lost", 5000).Is(200) },
		'c': func(p paidOrder) { p.refund(Object{"amount": 5000, "to_credit": true}) },
		'd': func(p paidOrder) {
			callback, err := d.Provider.RefundInDashboard(p.payNo, 5000)
			require.NoError(t, err)
			d.Callback(callback).Is(200)
		},
	}
	for _, sequence := range []string{"lcd", "cld", "cdl", "dcl"} {
		p := newPaidOrder(t, d)
		for _, way := range sequence {
			require.Empty(t, p.casesOf("refund_overlap"), sequence)
			ways[way](p)
		}
		p.openCase("refund_overlap")
	}

	// The shop's own refund is the one that orderd can still prevent.
	p := newPaidOrder(t, d)
	ways['l'](p)
	ways['d'](p)
	p.ask(Object{"amount": 5000, "to_credit": true}).Refused(errs.RefundExceedsPayment)
}
