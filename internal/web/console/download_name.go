package console

import (
	"strings"
	"time"

	"orderd/internal/search"
)

// downloadName names a CSV file by what it holds and its days, such as ledger_2026-11-01_to_2026-11-30.csv.
// The end is exclusive. Without one, the file runs up to today.
func (r *request) downloadName(what string, from, end time.Time) string {
	parts := []string{what}
	if !from.IsZero() {
		parts = append(parts, from.Format(time.DateOnly))
	}
	last := r.today()
	if !end.IsZero() {
		last = end.AddDate(0, 0, -1)
	}
	return strings.Join(append(parts, "to", last.Format(time.DateOnly)), "_") + ".csv"
}

func (r *request) nameOfOrders(q search.Query) string {
	what := "orders"
	if q.ByLine {
		what = "order-lines"
	}
	if q.ByPayment() {
		return r.downloadName(what+"_paid", q.PaidFrom, q.PaidTo)
	}
	return r.downloadName(what, q.From, q.To)
}
