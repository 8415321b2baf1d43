package order

import (
	"slices"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/platform/errs"
	"orderd/internal/stock"
)

// Goods are what a refund is for. They are stored with it, and never change.
type Goods struct {
	Items    []ReturnedItem `json:"items,omitempty"`
	Shipping bool           `json:"shipping,omitzero"`
	// CameBack counts the shipped units that this refund put in stock, by line or by sku.
	CameBack stock.Units `json:"came_back,omitempty"`
}

// ReturnedItem is some units of one line, in a refund.
type ReturnedItem struct {
	Line     int64 `json:"line"`
	Quantity int64 `json:"quantity"`
	Share    int64 `json:"share"`
	// Unshipped of the units had not left. The others had.
	Unshipped int64 `json:"unshipped,omitzero"`
	// Restocked of those others are back in stock. This refund put Arrived of them there, and a refund
	// that has failed did the rest.
	Restocked int64 `json:"restocked,omitzero"`
	Arrived   int64 `json:"arrived,omitzero"`
	Restock   bool  `json:"restock,omitzero"` // The request asked for that.
}

// Named reports whether the refund is for units or the shipping, and not for a bare amount.
func (g Goods) Named() bool { return len(g.Items) > 0 || g.Shipping }

// Unshipped counts the units that had not left.
func (g Goods) Unshipped() (units int64) {
	for _, item := range g.Items {
		units += item.Unshipped
	}
	return units
}

// Wanted is a request for the same units. It restocks nothing: what came back is in stock already.
func (g Goods) Wanted() (items []api.NewRefundItem) {
	for _, item := range g.Items {
		items = append(items, api.NewRefundItem{Line: item.Line, Quantity: item.Quantity})
	}
	return items
}

// Are reports whether these are the goods that a request names.
func (g Goods) Are(wanted []api.NewRefundItem, shipping bool) bool {
	same := func(a ReturnedItem, b api.NewRefundItem) bool { return a.Line == b.Line && a.Quantity == b.Quantity }
	return g.Shipping == shipping && slices.EqualFunc(g.Items, wanted, same)
}

// View is the items as callers see them, or nil if there are none.
func (g Goods) View() *[]api.RefundItem {
	if len(g.Items) == 0 {
		return nil
	}
	items := make([]api.RefundItem, len(g.Items))
	for i, item := range g.Items {
		items[i] = item.View()
	}
	return &items
}

// View is the item as callers see it.
func (item ReturnedItem) View() api.RefundItem {
	return api.RefundItem{
		Line:              item.Line,
		Quantity:          item.Quantity,
		Restock:           item.Restock,
		Share:             item.Share,
		QuantityUnshipped: item.Unshipped,
		QuantityRestocked: item.Restocked,
	}
}

// Return is a refund, as far as its order's goods are concerned. One that is pending has neither flag.
type Return struct {
	Goods
	Succeeded, Failed bool
	// KeptCredit is the store credit that it gave before it failed, which the customer keeps.
	KeptCredit int64
}

// Returns are all the refunds of an order, oldest first. What is left of a line is always counted from them,
// so a refund that fails frees its units just by failing.
type Returns []Return

// tally is what the returns come to for one line.
type tally struct {
	// These count the refunds that are pending or have succeeded.
	claimed, unshipped, restocked, shares int64
	// These count the refunds that have succeeded.
	refunded, dropped int64
	// This counts failed refunds too, since their goods stay in stock.
	arrived int64
}

func (t tally) plus(item ReturnedItem, of Return) tally {
	t.arrived += item.Arrived
	if of.Failed {
		return t
	}
	t.claimed += item.Quantity
	t.unshipped += item.Unshipped
	t.restocked += item.Restocked
	t.shares += item.Share
	if of.Succeeded {
		t.refunded += item.Quantity
		t.dropped += item.Unshipped
	}
	return t
}

// tally adds the returns up by line.
func (returns Returns) tally() map[int64]tally {
	tallies := map[int64]tally{}
	for _, r := range returns {
		for _, item := range r.Items {
			tallies[item.Line] = tallies[item.Line].plus(item, r)
		}
	}
	return tallies
}

// HaveShipping reports whether the shipping is refunded, or being refunded.
func (returns Returns) HaveShipping() bool {
	return slices.ContainsFunc(returns, func(r Return) bool { return r.Shipping && !r.Failed })
}

// KeptCredit is the credit that a line's latest refund left with the customer, if that refund failed.
func (returns Returns) KeptCredit(line int64) int64 {
	for _, r := range slices.Backward(returns) {
		if slices.ContainsFunc(r.Items, func(item ReturnedItem) bool { return item.Line == line }) {
			return r.KeptCredit
		}
	}
	return 0
}

// LeftToRefund returns the units that no refund has, unless it has failed.
func (o Order) LeftToRefund(returns Returns) (left []LineUnits) {
	tallies := returns.tally()
	for _, l := range o.Lines() {
		if units := l.Quantity - tallies[l.Number].claimed; units > 0 {
			left = append(left, LineUnits{Line: l.Number, Quantity: units})
		}
	}
	return left
}

// TakeBack decides which goods a new refund is for. It changes nothing.
func (o Order) TakeBack(wanted []api.NewRefundItem, shipping bool, earlier Returns) (Goods, error) {
	if err := checkItemCount(wanted); err != nil {
		return Goods{}, err
	}
	if shipping && wanted == nil && o.ShippingShare() == 0 {
		return Goods{}, errs.Invalid("include_shipping: nothing was charged for this order's shipping")
	}
	if shipping && earlier.HaveShipping() && o.ShippingShare() > 0 {
		return Goods{}, errs.New(errs.ExceedsOrder, "the shipping of %s has a refund already", money.Display(o.ShippingShare(), o.Currency))
	}

	goods := Goods{Shipping: shipping}
	tallies := earlier.tally()
	for i, w := range wanted {
		if err := o.checkLineUnits(i, w.Line, w.Quantity); err != nil {
			return Goods{}, err
		}
		item, err := o.takeBackUnits(w, tallies[w.Line])
		if err != nil {
			return Goods{}, err
		}
		goods.Items = append(goods.Items, item)
		tallies[w.Line] = tallies[w.Line].plus(item, Return{}) // A line may be named again.
	}
	return goods, nil
}

func (o Order) takeBackUnits(wanted api.NewRefundItem, earlier tally) (ReturnedItem, error) {
	l := o.line(int(wanted.Line - 1))
	if left := l.Quantity - earlier.claimed; wanted.Quantity > left {
		return ReturnedItem{}, errs.New(errs.ExceedsOrder, "line %d has %d left to refund, not %d", l.Number, left, wanted.Quantity)
	}
	item := ReturnedItem{Line: l.Number, Quantity: wanted.Quantity, Restock: wanted.Restock}

	// The earlier shares are subtracted as they were, so the line still adds up if one of them has failed.
	item.Share = max(0, o.shareOfFirst(l.Number, earlier.claimed+item.Quantity)-earlier.shares)

	// Units that have not shipped go first. Next come those that a failed refund left in stock.
	item.Unshipped = min(item.Quantity, max(0, l.Quantity-l.Shipped-earlier.unshipped))
	shipped := item.Quantity - item.Unshipped
	item.Restocked = min(shipped, earlier.arrived-earlier.restocked)
	if wanted.Restock && l.SKU != "" {
		item.Arrived = shipped - item.Restocked
		item.Restocked = shipped
	}
	return item, nil
}

// ShareOf is the part of the order's total that some goods stand for.
func (o Order) ShareOf(goods Goods) (share int64) {
	for _, item := range goods.Items {
		share += item.Share
	}
	if goods.Shipping {
		share += o.ShippingShare()
	}
	return share
}
