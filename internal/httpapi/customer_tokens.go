package httpapi

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/api"
	"orderd/internal/render"
	"orderd/internal/valid"
)

// CreateCustomerToken keeps only the expiry under a key, because the token is a secret. Signing
// the same customer and expiry again gives a repeat the same token.
func (s *Server) CreateCustomerToken(c echo.Context) error {
	body, err := decode[api.NewCustomerToken](c)
	if err != nil {
		return err
	}
	if err := valid.CustomerID(body.CustomerID); err != nil {
		return err
	}
	request, err := keyed(c, "customer-token.create", keyOptional, body)
	if err != nil {
		return err
	}
	a, err := s.Records.DoOutside(ctxOf(c), request, func() (answer, error) {
		expiry := s.Auth.CustomerTokenExpiry().Format(time.RFC3339)
		return answer{Status: http.StatusCreated, Body: []byte(expiry)}, nil
	})
	if err != nil {
		return err
	}
	expiresAt, err := time.Parse(time.RFC3339, string(a.Body))
	if err != nil {
		return err
	}
	signed, err := s.Auth.CustomerToken(body.CustomerID, expiresAt)
	if err != nil {
		return err
	}
	a.Body = render.JSON(api.Token{Token: signed, ExpiresAt: expiresAt})
	return s.send(c, a, nil)
}
