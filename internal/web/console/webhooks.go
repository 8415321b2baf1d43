package console

import (
	"cmp"

	"orderd/internal/platform/db"
	"orderd/internal/shop"
	"orderd/internal/webhook"
)

func (r *request) showWebhooks() error {
	list, listErr := webhook.ListDeliveries(r.ctx, r.DB, webhook.Delivery{Status: webhook.Status(r.http.QueryParam("status"))}, r.page())
	endpoints, endpointsErr := webhook.ListEndpoints(r.ctx, r.DB)
	if err := cmp.Or(listErr, endpointsErr); err != nil {
		return err
	}
	labels := map[string]string{}
	for _, e := range endpoints {
		labels[e.EndpointID] = e.Label
	}
	served := map[string]bool{}
	for _, id := range r.Webhooks.Served() {
		served[id] = true
	}
	return render(r, "webhooks", "Webhooks", struct {
		db.List[webhook.Delivery]
		Labels   map[string]string
		Served   map[string]bool
		Statuses []webhook.Status
	}{list, labels, served, []webhook.Status{webhook.Pending, webhook.Delivered, webhook.Dead}})
}

func (r *request) resendEvent() error {
	return r.submit(home+"/webhooks", "resent", func(form shop.Request) (shop.Answer, error) {
		return r.ResendEvent(r.ctx, form, r.field("event"))
	})
}
