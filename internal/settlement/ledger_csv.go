package settlement

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"time"

	"orderd/internal/money"
	"orderd/internal/platform/db"
)

const exportBatch = 1000

// The byte-order mark is what makes Excel read UTF-8.
var ledgerHeader = []string{
	"\uFEFFtype", "occurred_at", "gateway", "order_no", "pay_no", "refund_no", "dispute_no", "status",
	"amount", "currency", "fee", "fee_currency", "settled_on", "reason",
}

// WriteLedgerCSV streams the ledger, oldest first, with amounts in major units. It writes nothing
// before its first rows are read; after a later error, what w received is not the whole ledger.
func WriteLedgerCSV(ctx context.Context, d *db.DB, f LedgerFilter, w io.Writer) error {
	m, err := newMerge(d.Read(ctx), f, place{}, exportBatch)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	for lines := [][]string{ledgerHeader}; ; lines = lines[:0] {
		rows, err := m.take(exportBatch)
		if err != nil {
			return err
		}
		for _, row := range rows {
			lines = append(lines, row.line())
		}
		if err := out.WriteAll(lines); err != nil {
			return err
		}
		if len(rows) < exportBatch {
			return nil
		}
	}
}

func (r LedgerRow) line() []string {
	var fee string
	if r.SettledOn != "" {
		fee = money.Format(r.Fee.Amount, r.Fee.Currency)
	}
	return []string{
		string(r.Type), r.OccurredAt.Format(time.RFC3339Nano), r.Gateway,
		textCell(r.OrderNo), textCell(r.PayNo), textCell(r.RefundNo), textCell(r.DisputeNo), r.Status,
		money.Format(r.Amount, r.Currency), r.Currency, fee, r.Fee.Currency, r.SettledOn, textCell(r.Reason),
	}
}

var (
	// Where lists are separated by semicolons, Excel starts a cell after one, or on a new line.
	formulaStart = regexp.MustCompile(`(^|[;\r\n])([\s"]*[=+\-@＝＋－＠])|^([\t\r])`)
	numberLike   = regexp.MustCompile(`^[0-9][0-9Ee.,:/+\- ]*$`)
	// Excel shows a whole number of up to 11 digits as it is.
	plainNumber = regexp.MustCompile(`^[1-9][0-9]{0,10}$`)
)

// textCell keeps a spreadsheet from running text as a formula, by an apostrophe before it, and from
// rounding it as a number or reading it as a date, by a tab after it.
func textCell(text string) string {
	if numberLike.MatchString(text) && !plainNumber.MatchString(text) {
		return text + "\t"
	}
	return formulaStart.ReplaceAllString(text, "$1'$2$3")
}
