package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/metrics"
	"orderd/internal/web"
	"orderd/internal/web/console/tally"
)

const overviewDays = 30

type overview struct {
	First           string          // This is the date of the first day shown.
	Currencies      []currencyTotal // The busiest comes first.
	Shown           currencyTotal
	Today           currencyTotal
	Orders, Takings chart
	Layers          []layerTotal
	Stopped         int64
	Health          metrics.Health
	Latest          []order.Order
	Behind          bool
}

type currencyTotal struct {
	Currency      string
	Created, Paid tally.Sum
}

type layerTotal struct {
	Layer   errs.Layer
	Stopped int64
}

// Most is the length of the longest bar.
func (o overview) Most() int64 {
	return max(1, slices.MaxFunc(o.Layers, func(a, b layerTotal) int { return cmp.Compare(a.Stopped, b.Stopped) }).Stopped)
}

func (r *request) showOverview() error {
	first := r.today().AddDate(0, 0, 1-overviewDays)
	totals, err := tally.Totals(r.ctx, r.DB, first, first.AddDate(0, 0, overviewDays))
	if err != nil {
		return err
	}
	o := overview{First: first.Format(time.DateOnly), Currencies: currencyTotals(totals)}
	for _, layer := range errs.Layers {
		o.Layers = append(o.Layers, layerTotal{layer, totals[tally.Stopped(layer)].Number})
		o.Stopped += totals[tally.Stopped(layer)].Number
	}
	if len(o.Currencies) > 0 {
		asked := slices.IndexFunc(o.Currencies, func(t currencyTotal) bool { return t.Currency == r.http.QueryParam("currency") })
		o.Shown = o.Currencies[max(0, asked)]
		currency := o.Shown.Currency
		created, err := tally.Daily(r.ctx, r.DB, tally.Created(currency), first, overviewDays)
		if err != nil {
			return err
		}
		paid, err := tally.Daily(r.ctx, r.DB, tally.Paid(currency), first, overviewDays)
		if err != nil {
			return err
		}
		o.Today = currencyTotal{currency, created[overviewDays-1], paid[overviewDays-1]}
		o.Orders = drawChart("Orders per day", first, created, 0, func(s tally.Sum) (int64, string) { return s.Number, web.Number(s.Number) })
		o.Takings = drawChart("Takings per day", first, paid, money.Digits(currency), func(s tally.Sum) (int64, string) {
			return s.Amount, web.Money(s.Amount, currency)
		})
	}
	latest, err := order.List(r.ctx, r.DB, order.Filter{}, db.Page{Limit: new(6)})
	if err != nil {
		return err
	}
	o.Latest = latest.Rows
	if o.Health, err = r.Health(r.ctx); err != nil {
		return err
	}
	if o.Behind, err = tally.Behind(r.ctx, r.DB); err != nil {
		return err
	}
	return render(r, "overview", "Overview", o)
}

func currencyTotals(totals map[tally.Series]tally.Sum) (all []currencyTotal) {
	for series := range totals {
		_, currency, _ := strings.Cut(string(series), " ")
		if series == tally.Created(currency) || series == tally.Paid(currency) {
			all = append(all, currencyTotal{currency, totals[tally.Created(currency)], totals[tally.Paid(currency)]})
		}
	}
	slices.SortFunc(all, func(a, b currencyTotal) int {
		return cmp.Or(cmp.Compare(b.Created.Number, a.Created.Number), cmp.Compare(a.Currency, b.Currency))
	})
	return slices.Compact(all)
}
