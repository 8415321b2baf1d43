package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"orderd/internal/cases"
	"orderd/internal/credit"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/valid"
	"orderd/internal/search"
	"orderd/internal/stock"
	"orderd/internal/web"
)

const hitsPerKindMax = 20

type hit struct{ Kind, Number, About, Path string }

type searchPage struct {
	Hits    []hit // These have the text as their whole number, or are products with such a name.
	Orders  foundOrders
	Refused bool // Orders could not be searched.
}

// showSearch looks for text in every index that could hold it, and goes straight to a lone match.
func (r *request) showSearch() (err error) {
	var page searchPage
	quoted := strings.TrimSpace(r.http.QueryParam("q"))
	if page.Refused = r.refuseFilter(valid.Text("the search", quoted, 255)); page.Refused || quoted == "" {
		return render(r, "search", "Search", page)
	}
	if page.Hits, err = r.search(quoted); err != nil {
		return err
	}
	page.Orders, err = r.findOrders(search.Query{Text: quoted, Zone: r.Zone})
	if page.Refused = r.refuseFilter(err); err != nil && !page.Refused {
		return err
	}
	if path := page.lonePath(); path != "" {
		return r.redirect(path)
	}
	return render(r, "search", "Search", page)
}

// lonePath is the page that everything found leads to, if there is one.
func (p searchPage) lonePath() string {
	if len(p.Hits) == 0 && (p.Refused || p.Orders.Lagging) {
		return "" // There may be more.
	}
	var paths []string
	for _, h := range p.Hits {
		paths = append(paths, h.Path)
	}
	// Whoever types an order's whole number means that order, and not those whose numbers go on.
	if !slices.ContainsFunc(p.Hits, func(h hit) bool { return h.Kind == "Order" }) {
		for _, o := range p.Orders.Rows {
			if slices.ContainsFunc(p.Orders.Reasons[o.ID], namesNobody) {
				return ""
			}
			paths = append(paths, orderPath(o.OrderNo))
		}
	}
	if paths = slices.Compact(paths); len(paths) != 1 {
		return ""
	}
	return paths[0]
}

// namesNobody is true of a total or a day. An order that only happens to be alone with it is listed, not opened.
func namesNobody(reason search.Reason) bool {
	return reason.Field == search.ByTotal || reason.Field == search.ByDay
}

func (r *request) search(quoted string) ([]hit, error) {
	s := searcher{request: r, spellings: spellings(quoted)}
	find(&s, "order_no", func(o order.Order) hit {
		about := web.Money(o.Amount, o.Currency) + ", " + words(o.Status)
		if refunds := refundBadge(o).Text; refunds != "" {
			about += ", " + strings.ToLower(refunds)
		}
		return hit{"Order", o.OrderNo, about, orderPath(o.OrderNo)}
	})
	find(&s, "attempt_no", func(a payment.Attempt) hit {
		return hit{"Attempt", a.AttemptNo, string(a.Status) + " on " + a.Gateway, orderPath(a.OrderNo)}
	})
	find(&s, "pay_no", func(p payment.Payment) hit {
		return hit{"Payment", p.PayNo, web.Money(p.Amount, p.Currency) + " on " + p.Gateway + ", " + words(p.Disposition), s.pathOf(p.OrderNo)}
	})
	find(&s, "refund_no", func(f payment.Refund) hit {
		return hit{"Refund", f.RefundNo, web.Money(f.Amount, f.Currency) + ", " + string(f.Status), s.pathOf(f.OrderNo)}
	})
	aboutDispute := func(d payment.Dispute) hit {
		about := web.Money(d.Amount, d.Currency) + ", " + string(d.Status)
		return hit{"Dispute", cmp.Or(d.DisputeNo, d.DisputeID), about, s.pathOf(d.OrderNo)}
	}
	find(&s, "dispute_no", aboutDispute)
	find(&s, "dispute_id", aboutDispute)
	aboutCase := func(c cases.Case) hit { return hit{"Case", c.CaseNo, c.Detail, casePath(c.CaseNo)} }
	find(&s, "case_no", aboutCase)
	if !slices.ContainsFunc(s.hits, func(h hit) bool { return h.Path != "" }) {
		find(&s, "pay_no", aboutCase) // No order accounts for this money.
		find(&s, "order_no", aboutCase)
	}
	aboutProduct := func(p stock.Product) hit { return hit{"Product", p.SKU, p.Name, productPath(p.SKU)} }
	find(&s, "sku", aboutProduct)
	if s.err != nil {
		return nil, s.err
	}
	if len(s.hits) == 0 { // A whole number is no product's name.
		products, err := search.Products(r.ctx, r.DB, quoted, hitsPerKindMax)
		if err != nil {
			return nil, err
		}
		for _, p := range products {
			s.hits = append(s.hits, aboutProduct(p))
		}
	}
	own, err := order.List(r.ctx, r.DB, order.Filter{CustomerID: quoted}, db.Page{Limit: new(1)})
	if err != nil {
		return nil, err
	}
	if len(own.Rows) > 0 {
		s.hits = append(s.hits, hit{"Customer", quoted, "Their orders", home + "/orders?customer=" + url.QueryEscape(quoted)})
	}
	accounts, err := credit.Accounts(r.ctx, r.DB, quoted)
	if err != nil {
		return nil, err
	}
	if len(accounts) > 0 {
		s.hits = append(s.hits, hit{"Customer", quoted, "Their store credit", creditPath(quoted)})
	}
	return s.hits, nil
}

// spellings allows for a number that was read out, or copied with its "#". orderd's own have a
// small prefix and capitals after it.
func spellings(quoted string) []string {
	bare := strings.TrimPrefix(quoted, "#")
	all := []string{quoted, strings.ToUpper(bare), strings.ToLower(bare), cmp.Or(bare, quoted)}
	if prefix, rest, ok := strings.Cut(bare, "_"); ok {
		all = append(all, strings.ToLower(prefix)+"_"+strings.ToUpper(rest))
	}
	return slices.DeleteFunc(all, func(spelling string) bool { return spelling == "" })
}

type searcher struct {
	*request
	spellings []string
	hits      []hit
	err       error
}

// find adds the rows that have the number in a column. After an error it does nothing.
func find[Row any](s *searcher, column string, describe func(Row) hit) {
	if s.err != nil {
		return
	}
	var rows []Row
	s.err = s.DB.Read(s.ctx).Where(column+" IN ?", s.spellings).Limit(hitsPerKindMax).Find(&rows).Error
	for _, row := range rows {
		s.hits = append(s.hits, describe(row))
	}
}

// pathOf is empty for money that names an order which does not exist.
func (r *request) pathOf(orderNo string) string {
	if _, err := order.Get(r.ctx, r.DB, orderNo); err != nil {
		return ""
	}
	return orderPath(orderNo)
}
