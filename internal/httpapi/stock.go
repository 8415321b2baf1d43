package httpapi

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/order"
	"orderd/internal/shop"
	"orderd/internal/stock"
)

func (s *Server) ListProducts(c echo.Context, params api.ListProductsParams) error {
	list, err := stock.ListProducts(ctxOf(c), s.DB, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, stock.Product.View, list, err)
}

func (s *Server) GetProduct(c echo.Context, sku string) error {
	p, err := stock.GetProduct(ctxOf(c), s.DB, sku)
	return s.send(c, withVersion(made(http.StatusOK, p.View(), "", true, ""), p.Version), err)
}

func (s *Server) PutProduct(c echo.Context, sku string, params api.PutProductParams) error {
	terms, err := decodeVersioned[api.ProductTerms](c, params.IfMatch)
	if err != nil {
		return err
	}
	return write(s, c, "product.put", keyOptional, terms, func(tx *db.Tx) (answer, error) {
		p, changed, err := stock.PutProduct(tx, sku, terms.Body, terms.Version)
		return withVersion(made(http.StatusOK, p.View(), "product:"+sku, changed, errs.LayerUniqueIndex), p.Version), err
	})
}

func (s *Server) MoveStock(c echo.Context, sku string, _ api.MoveStockParams) error {
	body, err := decode[api.NewMovement](c)
	if err != nil {
		return err
	}
	return write(s, c, "stock.move", keyRequired, body, func(tx *db.Tx) (answer, error) {
		m, err := stock.Adjust(tx, sku, body)
		return made(http.StatusCreated, m.View(), "stock:"+sku, true, ""), err
	})
}

func (s *Server) ListMovements(c echo.Context, sku string, params api.ListMovementsParams) error {
	list, err := stock.ListMovements(ctxOf(c), s.DB, sku, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, stock.Movement.View, list, err)
}

func (s *Server) GetSale(c echo.Context, saleID string) error {
	sale, err := stock.GetSale(ctxOf(c), s.DB, saleID)
	if err != nil {
		return err
	}
	return show(c, sale.View())
}

func (s *Server) PutSale(c echo.Context, saleID string, _ api.PutSaleParams) error {
	terms, err := decode[api.SaleTerms](c)
	if err != nil {
		return err
	}
	return write(s, c, "sale.put", keyOptional, terms, func(tx *db.Tx) (answer, error) {
		sale, changed, err := stock.PutSale(tx, saleID, terms)
		return made(http.StatusOK, sale.View(), "sale:"+saleID, changed, errs.LayerUniqueIndex), err
	})
}

func (s *Server) BuyInSale(c echo.Context, saleID string, _ api.BuyInSaleParams) error {
	purchase, err := decode[api.Purchase](c)
	if err != nil {
		return err
	}
	caller := callerOf(c)
	if purchase, err = shop.Purchase(purchase, caller); err != nil {
		return err
	}
	request, err := keyed(c, "sale.buy", keyOptional, purchase)
	if err != nil {
		return err
	}
	buy := s.orderEffect(http.StatusCreated, errs.LayerUniqueIndex, func(tx *db.Tx) (order.Order, bool, error) {
		return s.Buy(tx, saleID, purchase, caller)
	})
	var a answer
	err = s.Gate.Pass(ctxOf(c), saleID, purchase.CustomerID, func() (err error) {
		a, err = s.Records.Do(ctxOf(c), request, buy)
		return err
	})
	return s.send(c, a, err)
}
