package console

import (
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/shop"
	"orderd/internal/webhook"
)

type webhooksPage struct {
	db.List[webhook.Delivery]
	Statuses  []webhook.Status
	Receivers []receiverRow
	Endpoints map[string]webhook.Endpoint // The keys are endpoint ids, as in Served.
	Served    map[string]bool
}

// receiverRow is a receiver without its URL and secrets, so that no template can show those.
type receiverRow struct {
	EndpointID  string
	Name        string
	Origin      string
	Types       event.Types
	RotationEnd *time.Time
}

func (r *request) showWebhooks() error {
	filter := webhook.Delivery{Status: webhook.Status(r.http.QueryParam("status"))}
	deliveries, err := webhook.ListDeliveries(r.ctx, r.DB, filter, r.page())
	if err != nil {
		return err
	}
	endpoints, err := webhook.ListEndpoints(r.ctx, r.DB)
	if err != nil {
		return err
	}
	receivers, err := r.Webhooks.Receivers(r.DB.Read(r.ctx))
	if err != nil {
		return err
	}

	page := webhooksPage{
		List:      deliveries,
		Statuses:  []webhook.Status{webhook.Pending, webhook.Delivered, webhook.Dead},
		Endpoints: map[string]webhook.Endpoint{},
		Served:    map[string]bool{},
	}
	for _, endpoint := range endpoints {
		page.Endpoints[endpoint.EndpointID] = endpoint
	}
	for _, receiver := range receivers {
		page.Served[receiver.EndpointID] = true
		page.Receivers = append(page.Receivers, receiverRow{
			EndpointID:  receiver.EndpointID,
			Name:        receiver.Name,
			Origin:      receiver.Origin(),
			Types:       receiver.Types,
			RotationEnd: receiver.RotationEnd(r.DB.Now()),
		})
	}
	return render(r, "webhooks", "Webhooks", page)
}

func (r *request) resendEvent() error {
	return r.submit(home+"/webhooks", "resent", func(form shop.Request) (shop.Answer, error) {
		return r.ResendEvent(r.ctx, form, r.field("event"))
	})
}

func (r *request) sendTestEvent() error {
	return r.submit(home+"/webhooks", "tested", func(form shop.Request) (shop.Answer, error) {
		return r.SendTestEvent(r.ctx, form, r.field("receiver"))
	})
}
