package httpapi

import (
	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/shop"
)

func (s *Server) CreateShipment(c echo.Context, orderNo string, _ api.CreateShipmentParams) error {
	body, request, err := readWrite[api.NewParcel](c, "shipment.create", keyRequired)
	if err != nil {
		return err
	}
	answer, err := s.Shop.CreateShipment(ctxOf(c), request, orderNo, body)
	return s.respond(c, answer, err)
}

func (s *Server) ListShipments(c echo.Context, orderNo string, params api.ListShipmentsParams) error {
	o, err := s.Shop.LoadOrder(ctxOf(c), callerOf(c), orderNo)
	if err != nil {
		return err
	}
	list, err := db.NewestOf(o.Shipments, db.Page{Limit: params.Limit, Cursor: params.Cursor})
	return showList(c, shop.ShipmentView, list, err)
}

func (s *Server) EditShipment(c echo.Context, orderNo, id string, _ api.EditShipmentParams) error {
	body, request, err := readWrite[api.ParcelEdit](c, "shipment.edit", keyOptional)
	if err != nil {
		return err
	}
	answer, err := s.Shop.EditShipment(ctxOf(c), request, orderNo, id, body)
	return s.respond(c, answer, err)
}
