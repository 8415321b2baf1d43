package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/schollz/progressbar/v3"

	"orderd/internal/money"
	"orderd/internal/settlement"
)

// progressBar draws one stage of a run at a time.
type progressBar struct {
	stage settlement.Stage
	bar   *progressbar.ProgressBar
}

func (p *progressBar) show(stage settlement.Stage, done, total int64) {
	if total == 0 {
		total = -1 // This draws a spinner.
	}
	if stage != p.stage {
		p.clear()
		p.stage, p.bar = stage, progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription(string(stage)), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set64(done) // A bar that cannot be drawn is no reason to stop.
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

func printReport(w io.Writer, r settlement.Report) error {
	day, out := r.Day, tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(format string, values ...any) { _, _ = fmt.Fprintf(out, format+"\n", values...) } // Flush reports errors
	verdict := "balanced"
	if day.Differences == 1 {
		verdict = "1 difference"
	} else if day.Differences > 1 {
		verdict = fmt.Sprintf("%d differences", day.Differences)
	}
	line("%s, %s: %s\n", day.Gateway, day.Date, verdict)
	line("Matched\t%d", day.Matched)
	if day.Carried > 0 {
		line("Carried\t%d\tnot listed, but a statement still to come may list them", day.Carried)
	}
	if day.ForeignRows > 0 {
		line("Foreign\t%d\tof other systems on this account", day.ForeignRows)
	}
	if day.Differences > 0 {
		line("Open cases\t%d", day.OpenCases)
	}
	if len(day.Totals) > 0 {
		line("\nCurrency\tPayments\tRefunds\tFees\tNet")
	}
	for _, t := range day.Totals {
		major := func(minor int64) string { return money.Format(minor, t.Currency) }
		line("%s\t%s (%d)\t%s (%d)\t%s\t%s", t.Currency, major(t.Payments), t.PaymentCount, major(t.Refunds), t.RefundCount, major(t.Fees), major(t.Net))
	}
	if day.Differences > 0 {
		line("\nDifference\tPayment\tRefund\tOrder\tDetail")
	}
	for _, d := range r.First(differencesShown).View().Differences {
		line("%s\t%s\t%s\t%s\t%s", d.Kind, printable(d.PayNo), printable(d.RefundNo), printable(d.OrderNo), d.Detail)
	}
	if day.Differences > differencesShown {
		line("… and %d more; --json prints them all.", day.Differences-differencesShown)
	}
	if !day.Final && !r.HasWrongStatement() {
		line("\nThe day is not over, so it will be settled again.")
	}
	return out.Flush()
}

// printable quotes a number that a terminal would obey, or would show as another.
func printable(number string) string {
	if number == "" {
		return "-"
	}
	if strings.ContainsFunc(number, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(number)
	}
	return number
}
