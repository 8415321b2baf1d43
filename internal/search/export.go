package search

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/render"
)

const (
	// ExportTimeout bounds one download.
	ExportTimeout = time.Hour

	ordersPerExportPage = 500
)

// The byte-order mark is what makes Excel read UTF-8.
var exportHeader = []string{
	"\uFEFForder_no", "created_at", "status", "customer_id", "email",
	"name", "phone", "address", "line2", "city", "region", "postal_code", "country",
	"currency", "amount", "shipping_amount", "tax_amount", "discount_amount", "credit_amount", "amount_paid", "amount_refunded",
	"payment_terms", "paid_at", "carrier", "tracking_no", "items", "metadata", "shipped_at", "signed_amount",
}

// WriteCSV streams the orders that a query selects, newest first, with amounts in major units. It holds one
// page at a time. It writes nothing before the first is read; after a later error, w has only a part.
func WriteCSV(ctx context.Context, d *db.DB, query Query, w io.Writer) error {
	out := csv.NewWriter(w)
	out.UseCRLF = true
	page := db.Page{Limit: new(ordersPerExportPage)}
	zone := cmp.Or(query.Zone, time.UTC)
	lines := [][]string{exportHeader}
	if query.ByLine {
		lines[0] = lineHeader
	}
	for {
		list, err := List(ctx, d, query, page)
		if err != nil {
			return err
		}
		if query.ByLine {
			if err := addRefunds(d.Read(ctx), list.Rows); err != nil {
				return err
			}
		}
		for _, o := range list.Rows {
			if query.WithoutMetadata {
				o.Metadata = nil
			}
			if query.ByLine {
				lines = append(lines, lineRows(o, zone)...)
			} else {
				lines = append(lines, orderRow(o, zone))
			}
		}
		if err := out.WriteAll(lines); err != nil {
			return err
		}
		if list.Next == "" {
			return nil
		}
		page.Cursor = list.Next
		lines = lines[:0]
	}
}

func timeCell(at *time.Time, zone *time.Location) string {
	if at == nil {
		return ""
	}
	return at.In(zone).Format(time.RFC3339Nano)
}

func orderRow(o order.Order, zone *time.Location) []string {
	text := render.TextCell
	amount := func(minor int64) string { return money.Format(minor, o.Currency) }
	to := api.OrZero(o.Shipping)
	tax, discount := o.TaxAndDiscount()
	var items, metadata []string
	for _, item := range o.Items {
		items = append(items, fmt.Sprintf("%d × %s", item.Quantity, item.Name))
	}
	for _, key := range slices.Sorted(maps.Keys(o.Metadata)) {
		metadata = append(metadata, key+": "+o.Metadata[key])
	}
	return []string{
		text(o.OrderNo), timeCell(&o.CreatedAt, zone), string(o.Status), text(o.CustomerID), text(o.Email),
		text(to.Name), text(to.Phone), text(to.Address), text(to.Line2), text(to.City), text(to.Region), text(to.PostalCode), to.Country,
		o.Currency, amount(o.Amount), amount(o.ShippingAmount), amount(tax), amount(discount),
		amount(o.CreditAmount), amount(o.AmountPaid), amount(o.AmountRefunded),
		string(o.PaymentTerms), timeCell(o.PaidAt, zone), text(o.Carrier), text(o.TrackingNo),
		text(strings.Join(items, " | ")), text(strings.Join(metadata, " | ")),
		timeCell(o.ShippedAt, zone), amount(o.AmountPaid - o.AmountRefunded),
	}
}
