package settlement

import (
	"context"
	"encoding/csv"
	"io"
	"time"

	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/render"
)

const exportBatch = 1000

// The byte-order mark is what makes Excel read UTF-8.
var ledgerHeader = []string{
	"\uFEFFtype", "occurred_at", "gateway", "order_no", "pay_no", "refund_no", "dispute_no", "status",
	"amount", "currency", "fee", "fee_currency", "settled_on", "reason", "signed_amount", "actor",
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
			lines = append(lines, row.line(f.Signed))
		}
		if err := out.WriteAll(lines); err != nil {
			return err
		}
		if len(rows) < exportBatch {
			return nil
		}
	}
}

func (r LedgerRow) line(signed bool) []string {
	amount := r.Amount
	if signed {
		amount = r.Signed()
	}
	var fee string
	if r.Fee.Currency != "" {
		fee = money.Format(r.Fee.Amount, r.Fee.Currency)
	}
	return []string{
		string(r.Type), r.OccurredAt.Format(time.RFC3339Nano), r.Gateway,
		render.TextCell(r.OrderNo), render.TextCell(r.PayNo), render.TextCell(r.RefundNo), render.TextCell(r.DisputeNo), r.Status,
		money.Format(amount, r.Currency), r.Currency, fee, r.Fee.Currency, r.SettledOn, render.TextCell(r.Reason),
		money.Format(r.Signed(), r.Currency), render.TextCell(r.Actor),
	}
}
