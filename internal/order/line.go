package order

import (
	"slices"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
)

// Progress is what has become of the units of one line.
type Progress struct {
	Shipped  int64 `json:"shipped,omitzero"`
	Refunded int64 `json:"refunded,omitzero"`
	// Dropped units will never ship, and have returned to stock. That stands even if their refund
	// fails later, since they may have been sold again.
	Dropped int64 `json:"dropped,omitzero"`
}

// Line is an item, and what has become of it.
type Line struct {
	Item
	Progress
	Number int64 // Lines count from 1.
}

// Lines returns the order's lines.
func (o Order) Lines() []Line {
	lines := make([]Line, len(o.Items))
	for i := range lines {
		lines[i] = o.line(i)
	}
	return lines
}

// line lets the status have the last word, because an earlier release ships and refunds whole orders
// without storing any progress.
func (o Order) line(i int) Line {
	l := Line{Item: o.Items[i], Number: int64(i + 1)}
	if i < len(o.Progress) {
		l.Progress = o.Progress[i]
	} else if o.AmountRefunded >= o.AmountPaid && (o.AmountPaid > 0 || o.Status == Refunded) {
		l.Refunded = l.Quantity
	}
	if o.Passed(ActionShip) {
		l.Shipped = l.Quantity - l.Dropped
	}
	if o.Status == Refunded || o.Status == Cancelled {
		l.Dropped = l.Quantity - l.Shipped
	}
	return l
}

// HasShipped reports whether any unit has left, which the status does not say of an order that ships in parts.
func (o Order) HasShipped() bool { return anyShipped(o.Lines()) }

// AllRefunded reports whether every unit has been refunded, whatever is left of the money.
func (o Order) AllRefunded() bool {
	return !slices.ContainsFunc(o.Lines(), func(l Line) bool { return l.Refunded < l.Quantity })
}

// OwesForDropped reports whether some units will never ship, and have not been refunded either.
func (o Order) OwesForDropped() bool {
	return slices.ContainsFunc(o.Lines(), func(l Line) bool { return l.Dropped > l.Refunded })
}

func anyShipped(lines []Line) bool {
	return slices.ContainsFunc(lines, func(l Line) bool { return l.Shipped > 0 })
}

// anyWaiting reports whether some unit has neither shipped nor been dropped.
func anyWaiting(lines []Line) bool {
	return slices.ContainsFunc(lines, func(l Line) bool { return l.Shipped+l.Dropped < l.Quantity })
}

// withProgress gives the order the progress of these lines, and adds that to the columns of its update.
func (o Order) withProgress(lines []Line, set columns) Order {
	o.Progress = make([]Progress, len(lines))
	for i, l := range lines {
		o.Progress[i] = l.Progress
	}
	set["progress"] = string(render.JSON(o.Progress))
	return o
}

// countBySKU adds up some units of each line that has a sku.
func countBySKU(lines []Line, count func(Line) int64) stock.Units {
	units := stock.Units{}
	for _, l := range lines {
		if l.SKU != "" && count(l) > 0 {
			units[l.SKU] += count(l)
		}
	}
	return units
}

// unshippedUnits counts the units with a sku that have not left.
func (o Order) unshippedUnits() stock.Units {
	return countBySKU(o.Lines(), func(l Line) int64 { return l.Quantity - l.Shipped })
}

// checkItemCount refuses an empty list, so that a caller's bug is not taken to mean "everything".
func checkItemCount[Entry any](items []Entry) error {
	if items != nil && (len(items) == 0 || len(items) > itemsMax) {
		return errs.Invalid("items must have 1 to %d entries, or be left out", itemsMax)
	}
	return nil
}

// checkLineUnits checks entry i of a request's items.
func (o Order) checkLineUnits(i int, line, quantity int64) error {
	if line < 1 || line > int64(len(o.Items)) {
		return errs.Invalid("items[%d].line must be between 1 and %d, the order's last line", i, len(o.Items))
	}
	if err := valid.Between("quantity", quantity, 1, stock.UnitsMax); err != nil {
		return errs.Invalid("items[%d].%v", i, err)
	}
	return nil
}
