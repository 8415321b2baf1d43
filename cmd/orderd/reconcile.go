package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"orderd/internal/app"
	"orderd/internal/money"
	"orderd/internal/render"
	"orderd/internal/sandbox"
	"orderd/internal/settlement"
)

// differencesShown keeps the readable report readable.
const differencesShown = 200

type reconcileCommand struct {
	Gateway  string       `required:"" env:"-" help:"custom, stripe, alipay, wechat or sandbox."`
	Date     string       `required:"" env:"-" placeholder:"YYYY-MM-DD" help:"A day in the gateway's own time zone."`
	File     *string      `env:"-" help:"The statement; - is standard input. Without it the gateway is asked, and missed payments are recorded."`
	JSON     bool         `env:"-" help:"Print the report as JSON."`
	Settings app.Settings `embed:""`
}

// Run exits with 1 if there are differences.
func (c reconcileCommand) Run(ctx context.Context) error {
	request := settlement.Request{Gateway: c.Gateway, Date: c.Date, Actor: "command:reconcile"}
	if c.File != nil {
		spool, err := spoolFile(*c.File)
		if err != nil {
			return err
		}
		defer spool.Close()
		request.File = spool.File()
	}
	c.Settings.Migrate = false // a mistyped folder must not pass for a shop without payments
	a, err := app.Open(ctx, c.Settings, newLog(max(c.Settings.LogLevel, slog.LevelWarn)))
	if err != nil {
		return err
	}
	defer a.Close()
	if a.Sandbox != nil {
		stop, err := serveSandbox(a)
		if err != nil {
			return err
		}
		defer stop()
	}

	var bar progressBar
	if term.IsTerminal(int(os.Stderr.Fd())) {
		request.Progress = bar.show
	}
	report, err := a.Settlement.Run(ctx, request)
	bar.clear()
	if err != nil {
		return err
	}
	if c.JSON {
		_, err = fmt.Printf("%s\n", render.JSON(report.View()))
	} else {
		err = printReport(os.Stdout, report)
	}
	if err == nil && report.Day.Status != settlement.Balanced {
		return exitStatus(1)
	}
	return err
}

// spoolFile copies the statement, which may be a pipe, or change while it is being read.
func spoolFile(path string) (_ *settlement.Spool, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	spool, err := settlement.NewSpool()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(spool, file); err != nil {
		_ = spool.Close()
		return nil, err
	}
	return spool, nil
}

// serveSandbox gives this command a sandbox of its own on the same books, so that no server need be up.
func serveSandbox(a *app.App) (stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	provider, err := sandbox.New(a.DB, a.Settings.PublicURL, "http://"+listener.Addr().String(), http.DefaultClient, a.Log)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	a.Payments.Gateways[sandbox.Name] = provider.Gateway()
	server := &http.Server{Handler: provider.Handler(), ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }() // ends with stop
	return func() { _ = server.Close() }, nil
}

// progressBar draws one stage of a run at a time.
type progressBar struct {
	stage settlement.Stage
	bar   *progressbar.ProgressBar
}

func (p *progressBar) show(stage settlement.Stage, done, total int64) {
	if total == 0 {
		total = -1 // a spinner
	}
	if stage != p.stage {
		p.clear()
		p.stage, p.bar = stage, progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription(string(stage)), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn is no reason to stop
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
	if !day.Final {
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
