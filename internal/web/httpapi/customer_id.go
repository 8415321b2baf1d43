package httpapi

import (
	"github.com/labstack/echo/v4"

	"orderd/internal/platform/errs"
	"orderd/internal/web"
)

// checkCustomerID refuses an id with spaces around it, which would name a customer who never signs in.
func (s *Server) checkCustomerID(c echo.Context, field, id string) error {
	if callerOf(c).CustomerID != "" {
		return nil // A token reaches no id but its own, which was checked when it was minted.
	}
	meant, err := web.MeantCustomerID(ctxOf(c), s.Shop.DB, id)
	if err != nil {
		return err
	}
	if meant != id {
		return errs.Invalid("%s %+.140q begins or ends with a space or an invisible mark; send the id without it", field, id)
	}
	return nil
}
