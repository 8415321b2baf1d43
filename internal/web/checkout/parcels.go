package checkout

import (
	"context"
	"fmt"

	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/web"
)

// parcel is a shipment, as its customer sees it.
type parcel struct {
	Title      string
	Contents   []string
	Carrier    string
	TrackingNo string
}

func readParcels(ctx context.Context, d *db.DB, o order.Order, t *text) (parcels []parcel, err error) {
	shipments, err := order.ReadShipments(d.Read(ctx), o)
	if err != nil {
		return nil, err
	}
	for i, s := range shipments {
		p := parcel{Title: fmt.Sprintf(t.Parcel, i+1), Carrier: s.Carrier, TrackingNo: s.TrackingNo}
		for _, item := range s.Items {
			p.Contents = append(p.Contents, web.Number(item.Quantity)+" × "+o.Items[item.Line-1].Name)
		}
		parcels = append(parcels, p)
	}
	return parcels, nil
}

// MoreToShip reports whether the customer can expect another parcel.
func (p *page) MoreToShip() bool { return p.Order.Can(order.ActionShip) }
