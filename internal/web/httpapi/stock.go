package httpapi

import (
	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/shop"
	"orderd/internal/stock"
)

func (s *Server) ListProducts(c echo.Context, params api.ListProductsParams) error {
	list, err := stock.ListProducts(ctxOf(c), s.Shop.DB, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, stock.Product.View, list, err)
}

func (s *Server) GetProduct(c echo.Context, sku string) error {
	p, err := stock.GetProduct(ctxOf(c), s.Shop.DB, sku)
	if err != nil {
		return err
	}
	return showVersion(c, p.View(), p.Version)
}

func (s *Server) PutProduct(c echo.Context, sku string, params api.PutProductParams) error {
	terms, err := decodeVersioned[api.ProductTerms](c, params.IfMatch)
	if err != nil {
		return err
	}
	request, err := identify(c, "product.put", keyOptional, terms)
	if err != nil {
		return err
	}
	answer, err := s.Shop.PutProduct(ctxOf(c), request, sku, terms.Version, terms.Body)
	return s.respond(c, answer, err)
}

func (s *Server) MoveStock(c echo.Context, sku string, _ api.MoveStockParams) error {
	body, request, err := readWrite[api.NewMovement](c, "stock.move", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.MoveStock(ctxOf(c), request, sku, body)
	return s.respond(c, answer, err)
}

func (s *Server) ListMovements(c echo.Context, sku string, params api.ListMovementsParams) error {
	list, err := stock.ListMovements(ctxOf(c), s.Shop.DB, sku, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, stock.Movement.View, list, err)
}

func (s *Server) GetSale(c echo.Context, saleID string) error {
	sale, err := stock.GetSale(ctxOf(c), s.Shop.DB, saleID)
	if err != nil {
		return err
	}
	return show(c, sale.View())
}

func (s *Server) PutSale(c echo.Context, saleID string, _ api.PutSaleParams) error {
	body, request, err := readWrite[api.SaleTerms](c, "sale.put", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.PutSale(ctxOf(c), request, saleID, body)
	return s.respond(c, answer, err)
}

func (s *Server) BuyInSale(c echo.Context, saleID string, _ api.BuyInSaleParams) error {
	purchase, err := decode[api.Purchase](c)
	if err != nil {
		return err
	}
	if err := s.checkCustomerID(c, "customer_id", purchase.CustomerID); err != nil {
		return err
	}
	if purchase, err = shop.CheckPurchase(purchase, callerOf(c)); err != nil {
		return err
	}
	request, err := identify(c, "sale.buy", keyOptional, purchase)
	if err != nil {
		return err
	}
	answer, err := s.Shop.Buy(ctxOf(c), request, saleID, purchase)
	return s.respond(c, answer, err)
}
