package auth

import (
	"time"

	"github.com/golang-jwt/jwt/v5"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

const (
	customerPrefix   = "odc_"
	customerTokenTTL = time.Hour
)

// CustomerTokenExpiry is when a token that is minted now expires.
func (s *Service) CustomerTokenExpiry() time.Time {
	return s.db.Now().Add(customerTokenTTL).Truncate(time.Second)
}

// CustomerToken mints a token that acts as one customer. It is signed, not stored, so checking it
// needs neither the database nor Redis. The same arguments give the same token.
func (s *Service) CustomerToken(customerID string, expiresAt time.Time) (string, error) {
	claims := jwt.RegisteredClaims{Subject: customerID, ExpiresAt: jwt.NewNumericDate(expiresAt)}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.customerKey())
	return customerPrefix + signed, err
}

func (s *Service) customer(signed string) (Caller, error) {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return s.customerKey(), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired(),
		jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.db.Now))
	if err != nil || claims.Subject == "" {
		return Caller{}, errs.New(errs.Unauthorized, "the customer token is invalid or has expired")
	}
	return Caller{Role: Customer, Actor: "customer:" + claims.Subject, CustomerID: claims.Subject}, nil
}

func (s *Service) customerKey() []byte { return ident.Hash(s.db.Secret, "customer tokens") }
