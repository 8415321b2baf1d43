package app

import (
	"orderd/internal/web"
	"orderd/internal/web/checkout"
	"orderd/internal/web/console"
)

// routePages adds what people see: the console and the checkout page.
func (i *Instance) routePages() {
	c := &console.Console{
		Shop:    i.Shop,
		Metrics: i.Metrics,
		Log:     i.Log,
		Health:  i.Health,
		Zone:    i.Settlement.Schedule.Zone,
	}
	if i.Sandbox != nil {
		c.OnThrowaway = onThrowawaySite
	}
	c.Mount(i.router)
	page := &checkout.Checkout{
		Shop:   i.Shop,
		Redis:  i.Redis,
		Seller: checkout.Seller{Name: i.Settings.ShopName, SupportURL: i.Settings.SupportURL},
	}
	page.Mount(i.router)
	web.MountStatic(i.router)
}
