package checkout

import (
	"fmt"
	"slices"

	"orderd/internal/order"
	"orderd/internal/web"
)

// parcel is a shipment, as its customer sees it.
type parcel struct {
	Title      string
	Contents   []string
	Carrier    string
	TrackingNo string
}

func parcelsOf(r order.Order, t *text) (parcels []parcel) {
	for i, s := range r.Shipments {
		p := parcel{Title: fmt.Sprintf(t.Parcel, i+1), Carrier: s.Carrier, TrackingNo: s.TrackingNo}
		isReplaced := func(earlier order.Shipment) bool { return earlier.ShipmentNo == s.Replaces }
		if replaced := slices.IndexFunc(r.Shipments, isReplaced); replaced >= 0 {
			p.Title = fmt.Sprintf(t.ParcelAgain, i+1, replaced+1)
		}
		for _, item := range s.Items {
			p.Contents = append(p.Contents, web.Number(item.Quantity)+" × "+r.Items[item.Line-1].Name)
		}
		parcels = append(parcels, p)
	}
	return parcels
}

// ParcelsHeading says whether the parcels have arrived, also where the page's heading is about money.
func (p *page) ParcelsHeading() string {
	if p.Order.Status == order.Completed {
		return p.Text.ParcelsDelivered
	}
	return p.Text.Parcels
}

// MoreToShip reports whether the customer can expect another parcel.
func (p *page) MoreToShip() bool { return p.Order.Can(order.ActionShip) }
