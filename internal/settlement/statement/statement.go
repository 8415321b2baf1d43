// Package statement reads a gateway's daily statement, as downloaded or as a spreadsheet saved it,
// into rows of exact amounts. What it cannot read with certainty it refuses.
//
// A file is unpacked (unpack.go), its header is matched against the gateway's table (layout.go), and
// one loop reads the rows of every layout (row.go).
package statement

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"orderd/internal/platform/errs"
)

// Limits on the size of a statement, in bytes.
const (
	MaxSize             = 512 << 20 // It bounds the file, and what a ZIP or gzip archive unpacks to.
	MaxWorkbookSize     = 32 << 20  // It bounds an .xlsx file, which is held in memory.
	MaxWorkbookUnpacked = 256 << 20
	MaxLineSize         = 64 << 10
)

const (
	maxLines      = 5_000_000
	maxColumns    = 1000
	maxTitleLines = 100
)

// Type says which way a row's money went.
type Type string

const (
	Payment Type = "payment"
	Refund  Type = "refund"

	// The rest correct an earlier row. Only Stripe lists them.
	PaymentFailure  Type = "payment_failure"
	RefundFailure   Type = "refund_failure"
	Dispute         Type = "dispute"
	DisputeReversal Type = "dispute_reversal"
	Adjustment      Type = "adjustment"
)

// IsCorrection reports whether rows of this type take back or restore the money of an earlier one.
func (t Type) IsCorrection() bool { return t != Payment && t != Refund }

// Row is one payment, refund or correction. A number that the format lacks is empty.
type Row struct {
	Line            int // The row starts here in the file or worksheet, counting from 1.
	Type            Type
	PayNo           string // It is the payment's, on a refund too, and is empty if only Stripe can tell which that is.
	RefundNo        string // This is the merchant's number.
	GatewayRefundNo string
	DisputeNo       string
	OrderNo         string
	AttemptNo       string
	Amount          int64 // It is positive, in ISO 4217 minor units.
	Currency        string
	Fee             int64 // The gateway kept this much. It is negative when a fee was given back.
	FeeCurrency     string
	OccurredAt      time.Time
	Unfinished      bool // The refund is listed although it had not succeeded by then.

	// These find a row in Stripe's own list.
	TransactionID string
	SourceID      string // It names the charge, refund or dispute.
	Gross         int64  // It is signed, and in FeeCurrency.
	ZoneUnknown   bool   // OccurredAt is a time in the account's zone, read as if that were Options.Zone.
}

// Options tell Read what the file itself may not say.
type Options struct {
	// Zone is for times without an offset. It defaults to UTC+8 for Alipay and WeChat Pay, else UTC.
	Zone *time.Location
	// Day is the day being settled. It decides a date such as 03/04/2026 when nothing in the file
	// does and only one reading is near it. It does not filter rows.
	Day time.Time
	// Progress is told how many bytes of the file have been read.
	Progress func(done, total int64)
}

// Read passes each row of a statement to yield, in the file's order. The format is
// "custom", "stripe", "alipay" or "wechat".
//
// Totals are checked last, so after an error the caller must discard the rows it was given.
// A refusal is an *errs.Error; an error from file or yield is passed on.
func Read(format string, file io.ReaderAt, size int64, options Options, yield func(Row) error) error {
	layout := layouts[format]
	switch {
	case layout == nil:
		return errs.Invalid("%.40q is not a statement format: use custom, stripe, alipay or wechat", format)
	case size <= 0:
		return errs.Invalid("the statement is empty")
	case size > MaxSize:
		return tooLarge("the statement is", MaxSize)
	}
	options.Zone = cmp.Or(options.Zone, layout.zone)
	input := &input{file: file, size: size, progress: options.Progress}
	err := read(layout, input, options, yield)
	if input.failure != nil {
		return fmt.Errorf("read the statement: %w", input.failure)
	}
	return err
}

func read(layout *layout, input *input, options Options, yield func(Row) error) error {
	defer input.close()
	parts, err := unpack(input, layout.encoding)
	if err != nil {
		return err
	}
	h, err := findHeader(parts, layout)
	if err != nil {
		return err
	}
	t := &table{layout: layout, options: options, input: input, header: h, sums: map[group]*sum{}}
	input.counting = true
	if err := t.readRows(yield); err != nil {
		return err
	}
	input.advance(input.size)
	return nil
}

func tooLarge(what string, limit int64) error {
	return errs.New(errs.TooLarge, "%s more than the limit of %d MiB", what, limit>>20)
}
