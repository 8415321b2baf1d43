package console

import (
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/shop"
	"orderd/internal/webhook"
)

// failing is the tab of all that has not arrived when it should have.
const failing webhook.Status = "failing"

type webhooksPage struct {
	db.List[webhook.Delivery]
	Statuses  []webhook.Status
	Receivers []receiverRow
	Endpoints map[string]webhook.Endpoint // The keys are endpoint ids, as in Served.
	Served    map[string]bool
}

// receiverRow is a receiver without its URL and secrets, so that no template can show those.
type receiverRow struct {
	webhook.Standing
	EndpointID  string
	Name        string
	Origin      string
	Types       event.Types
	Stopped     bool
	RotationEnd *time.Time
}

func (r *request) showWebhooks() (err error) {
	page := webhooksPage{Statuses: []webhook.Status{failing, webhook.Delivered, webhook.Dead}, Served: map[string]bool{}}
	if page.List, err = r.deliveries(webhook.Status(r.http.QueryParam("status"))); err != nil {
		return err
	}
	if page.Endpoints, err = webhook.Endpoints(r.DB.Read(r.ctx)); err != nil {
		return err
	}
	receivers, err := r.Webhooks.Receivers(r.DB.Read(r.ctx))
	if err != nil {
		return err
	}
	for _, receiver := range receivers {
		standing, err := webhook.StandingOf(r.ctx, r.DB, receiver)
		if err != nil {
			return err
		}
		page.Served[receiver.EndpointID] = true
		page.Receivers = append(page.Receivers, receiverRow{
			Standing:    standing,
			EndpointID:  receiver.EndpointID,
			Name:        receiver.Name,
			Origin:      receiver.Origin(),
			Types:       receiver.Types,
			Stopped:     receiver.Endpoint.Stopped,
			RotationEnd: receiver.RotationEnd(r.DB.Now()),
		})
	}
	return render(r, "webhooks", "Webhooks", page)
}

func (r *request) deliveries(tab webhook.Status) (db.List[webhook.Delivery], error) {
	switch tab {
	case "":
		return r.Webhooks.History(r.ctx, r.page())
	case webhook.Delivered:
		list, err := r.Webhooks.History(r.ctx, r.page())
		list.Rows = slices.DeleteFunc(list.Rows, func(d webhook.Delivery) bool { return d.Status != webhook.Delivered })
		return list, err
	case failing:
		return webhook.Undelivered(r.ctx, r.DB, r.page(), webhook.Pending, webhook.Dead)
	default:
		return webhook.Undelivered(r.ctx, r.DB, r.page(), tab)
	}
}

func (r *request) resendEvent() error {
	return r.submit(home+"/webhooks", "resent", func(form shop.Request) (shop.Answer, error) {
		return r.ResendEvent(r.ctx, form, r.field("event"), r.field("receiver"))
	})
}

func (r *request) sendTestEvent() error {
	return r.submit(home+"/webhooks", "tested", func(form shop.Request) (shop.Answer, error) {
		return r.SendTestEvent(r.ctx, form, r.field("receiver"))
	})
}
