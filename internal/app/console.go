package app

import (
	"orderd/internal/checkout"
	"orderd/internal/console"
	"orderd/internal/web"
)

// routePages adds what people see: the console and the checkout page.
func (i *Instance) routePages() {
	c := &console.Console{
		Shop: i.Shop, Tokens: i.Tokens, Webhooks: i.Webhooks, Settlements: i.Settlement, Locker: i.Locker, Metrics: i.Metrics,
		Log: i.Log, Health: i.Health, Zone: i.Settlement.Schedule.Zone, Client: i.client,
	}
	if i.Sandbox != nil {
		c.SandboxURL = i.URL()
	}
	c.Mount(i.router)
	(&checkout.Checkout{Payments: i.Payments, Redis: i.Redis}).Mount(i.router)
	web.MountStatic(i.router)
}
