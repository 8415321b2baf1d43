package console

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/web"
)

// onOrder is a form that changes the order in its address.
func (r *request) onOrder(notice string, change func(tx *db.Tx, orderNo string) error) error {
	orderNo := r.http.Param("order_no")
	return r.once(func(tx *db.Tx) (outcome, error) {
		return outcome{"order:" + orderNo, orderPath(orderNo), notice}, change(tx, orderNo)
	})
}

func (r *request) syncOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.http.Param("order_no"))
	if err != nil {
		return err
	}
	return r.onceOutside(orderPath(o.OrderNo), func() (string, error) {
		_, err := r.Payments.Sync(r.ctx, o.OrderNo)
		return orderPath(o.OrderNo) + "?done=synced", err
	})
}

func (r *request) shipOrder() error {
	return r.onOrder("shipped", func(tx *db.Tx, orderNo string) error {
		_, _, err := r.Ship(tx, orderNo, api.Shipment{Carrier: r.field("carrier"), TrackingNo: r.field("tracking_no")}, r.operator.Caller())
		return err
	})
}

func (r *request) completeOrder() error {
	return r.onOrder("completed", func(tx *db.Tx, orderNo string) error {
		_, _, err := r.Complete(tx, orderNo, r.operator.Caller())
		return err
	})
}

func (r *request) cancelOrder() error {
	return r.onOrder("cancelled", func(tx *db.Tx, orderNo string) error {
		_, _, err := r.Cancel(tx, orderNo, r.operator.Caller())
		return err
	})
}

func (r *request) addNote() error {
	return r.onOrder("noted", func(tx *db.Tx, orderNo string) error {
		_, err := order.AddNote(tx, orderNo, r.field("text"), r.actor())
		return err
	})
}

func (r *request) refundOrder() error {
	return r.once(func(tx *db.Tx) (outcome, error) {
		o, err := order.Lock(tx, r.http.Param("order_no"))
		if err != nil {
			return outcome{}, err
		}
		wanted, err := r.refundRequest(o)
		if err != nil {
			return outcome{}, err
		}
		refund, _, err := r.Payments.RefundOrder(tx, o.OrderNo, wanted, r.field("token"), r.actor())
		return outcome{"refund:" + refund.RefundNo, orderPath(o.OrderNo), "refunded"}, err
	})
}

// refundRequest insists on an amount, where the API would take none for "all that is left".
func (r *request) refundRequest(o order.Order) (api.NewRefund, error) {
	wanted := api.NewRefund{Reason: r.field("reason"), Offline: r.field("offline") != ""}
	if o.Amount > 0 {
		amount, err := r.refundAmount(o.Currency)
		if err != nil {
			return wanted, err
		}
		wanted.Amount = &amount
	}
	for _, name := range slices.Sorted(maps.Keys(r.typed)) {
		if sku, ok := strings.CutPrefix(name, "restock:"); ok && r.field(name) != "" && r.field(name) != "0" {
			units, err := r.wholeNumber(name, "the units returned to stock")
			if err != nil {
				return wanted, err
			}
			wanted.Restock = append(wanted.Restock, api.Units{SKU: sku, Quantity: units})
		}
	}
	return wanted, nil
}

func (r *request) refundAmount(currency string) (int64, error) {
	amount, err := web.ParseAmount(r.field("amount"), currency)
	if err != nil {
		return 0, err
	}
	if amount == 0 {
		return 0, errs.Invalid("the amount must be more than 0")
	}
	return amount, nil
}

func (r *request) editOrder() error {
	seen, err := r.wholeNumber("version", "the version")
	if err != nil {
		return err
	}
	edit := api.OrderEdit{Shipping: &api.Shipping{Name: r.field("name"), Phone: r.field("phone"), Address: r.field("address")}}
	var current order.Order
	err = r.onOrder("saved", func(tx *db.Tx, orderNo string) (err error) {
		if current, err = order.Lock(tx, orderNo); err == nil {
			_, err = r.Orders.Edit(tx, current, seen, edit, r.actor())
		}
		return err
	})
	if errs.CodeOf(err) != errs.VersionConflict {
		return err
	}
	var versions []event.Event
	if err := r.DB.Read(r.ctx).Where("order_no = ? AND order_version = ?", current.OrderNo, seen).Find(&versions).Error; err != nil {
		return err
	}
	var then api.Order
	if len(versions) != 1 || json.Unmarshal(versions[0].Data, &then) != nil {
		return err
	}
	return r.stale("this order", compare(orderFacts(then), orderFacts(r.Orders.View(current))))
}
