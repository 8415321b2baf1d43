//go:build unix

package workload

import (
	"fmt"
	"sync/atomic"

	"orderd/api"
)

// units is a client's own account of the goods in its order. An order has one sku at most.
type units struct {
	sku     string
	ordered int64
	// These count what the client was told had been done. Returned units are in stock again, and lost ones left it twice.
	shipped, dropped, returned, lost atomic.Int64
}

// unitsOut is how many units the story's order must have taken from stock, or from its sale, for good.
func (s *story) unitsOut(final api.Order) int64 {
	// Without a plot, it is the model that vouches for the status.
	if s.plot == "" && (final.Status == api.OrderStatusCANCELLED || final.Status == api.OrderStatusREFUNDED) {
		return 0
	}
	return s.units.ordered + s.units.lost.Load() - s.units.returned.Load()
}

// saleIDs names the sales that buyers have opened.
func (w *Workload) saleIDs() (ids []string) {
	for buyer := int64(0); buyer < w.buyers.Load(); buyer += saleBuyers {
		ids = append(ids, saleOf(buyer))
	}
	return ids
}

func saleOf(buyer int64) string { return fmt.Sprint("sale-", buyer/saleBuyers) }

// compareUnits adds up the clients' accounts, and holds them against each order's movements, each product and each sale.
func (w *Workload) compareUnits(ours books) {
	stock := map[string]int64{
		scarce:     firstScarce + w.restocked.Load(),
		plentiful:  firstPlentiful - saleUnits*int64(len(ours.sales)),
		returnable: firstPlentiful,
	}
	sold := map[string]int64{}  // by sale
	taken := map[string]int64{} // by order
	for _, m := range ours.movements {
		taken[m.OrderNo] -= m.Quantity
	}
	orders := group(ours.orders, func(o api.Order) string { return o.CustomerID })
	for _, s := range w.stories {
		for _, o := range orders[s.name] {
			out := s.unitsOut(o)
			if s.saleID != "" {
				sold[s.saleID] += out
				continue
			}
			stock[s.units.sku] -= out
			if taken[o.OrderNo] != out {
				w.found("%s: order %s took %d from stock, but by its client's account %d", s.plot, o.OrderNo, taken[o.OrderNo], out)
			}
		}
	}
	for _, p := range ours.products {
		if p.Stock != stock[p.SKU] || p.Stock < 0 {
			w.found("the stock of %s is %d, but by the clients' accounts %d", p.SKU, p.Stock, stock[p.SKU])
		}
	}
	for _, sale := range ours.sales {
		if sale.Sold != sold[sale.SaleID] || sale.Sold > saleUnits {
			w.found("%s has sold %d of %d, but by the clients' accounts %d", sale.SaleID, sale.Sold, saleUnits, sold[sale.SaleID])
		}
	}
}
