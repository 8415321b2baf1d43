package checkout

import "orderd/internal/web"

// text is all that the page says, in one language.
type text struct {
	Tag, OtherTag, OtherName string

	Title, Order, Due, TimeLeft, Help string
	DaysLeft, HoursLeft               string // Each takes two numbers.

	Summary, Shipping, Tax, Discount, Total string
	TaxIncluded, PaidSoFar                  string

	Parcels, ParcelsDelivered, Carrier, TrackingNo, MoreToShip string
	Parcel, UnitsRefunded, UnitsRemoved                        string // Each takes a number.
	ParcelAgain                                                string // It takes two numbers.

	Unapplied, Charged, StillHeld     string
	Refunded, Refunding, RefundFailed string
	RefundedOffline, ShopPaysBack     string
	Disputed, ChargedBack             string

	PayWith, ScanWith, PayOnline, ScanToPay      string
	ScanPrompt, Phone, QRCode, OpenHere, Waiting string
	NotPaidYet, NoWays, OpenElsewhere            string
	CouldNotStart, LastFailed                    string
	WayRefused, LastFailedBesideAnother          string

	Continue, BackToShop, Returning, Refresh string

	Hold     holdText
	Delivery deliveryText
	Credit   creditText

	Gateways, Scanners map[string]string
	States             map[state]stateText
}

type stateText struct{ Heading, Detail string }

// Says is the heading and the sentence of a page that does not lead with the amount due.
func (t *text) Says(s state) stateText { return t.States[s] }

type line struct{ Label, Amount string }

// Lines says what has become of a charge.
func (t *text) Lines(f funds) (lines []line) {
	add := func(label string, amount int64) {
		if amount > 0 {
			lines = append(lines, line{Label: label, Amount: web.Money(amount, f.Currency)})
		}
	}
	add(t.Refunded, f.Refunded-f.Credited-f.Offline)
	add(t.RefundedOffline, f.Offline)
	add(t.Credit.RefundedTo, f.Credited)
	add(t.Refunding, f.Refunding)
	add(t.RefundFailed, f.RefundFailed)
	add(t.Disputed, f.Disputed)
	add(t.ChargedBack, f.ChargedBack)
	return lines
}
