package checkout

import "slices"

// Says is the page's heading and sentence. Of a refund that no gateway carried, orderd knows only that
// the shop has recorded it, so the page does not say that the money has arrived.
func (p page) Says() stateText {
	says := p.Text.Says(p.State)
	isOffline := func(f funds) bool { return f.Offline > 0 }
	ofOrder := (p.State == partlyRefunded || p.State == refunded || p.State == sentBack) && isOffline(p.Account.Applied)
	ofStrayPayment := p.State == sentBack && slices.ContainsFunc(p.Account.Unapplied, isOffline)
	if ofOrder || ofStrayPayment {
		says.Detail = p.Text.ShopPaysBack
	}
	return says
}
