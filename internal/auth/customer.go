package auth

import (
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

const (
	customerPrefix   = "odc_"
	customerTokenTTL = time.Hour
)

// TokenScopes say what a customer token may do. The spec's x-scope names the one that an operation needs.
type TokenScopes []api.TokenScope

var allScopes = TokenScopes{api.TokenScopeOrder, api.TokenScopePay, api.TokenScopeRead}

// ParseScopes checks the scopes of a request for a token. Left out, they are all three.
func ParseScopes(wanted *[]api.TokenScope) (TokenScopes, error) {
	if wanted == nil {
		return allScopes, nil
	}
	if len(*wanted) == 0 {
		return nil, errs.Invalid("scopes must name at least one of read, pay and order; leave it out for all three")
	}
	for i, scope := range *wanted {
		if !scope.Valid() {
			return nil, errs.Invalid("scopes[%d] must be read, pay or order", i)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(*wanted))), nil
}

type customerClaims struct {
	jwt.RegisteredClaims
	// Scopes is left out of a token that has them all.
	Scopes TokenScopes `json:"scopes,omitempty"`
}

// CustomerTokenExpiry is when a token that is minted now expires.
func (s *Service) CustomerTokenExpiry() time.Time {
	return s.db.Now().Add(customerTokenTTL).Truncate(time.Second)
}

// CustomerToken mints a token that acts as one customer. It is signed, not stored, so checking it
// needs neither the database nor Redis. The same arguments give the same token.
func (s *Service) CustomerToken(customerID string, scopes TokenScopes, expiresAt time.Time) (string, error) {
	var claims customerClaims
	claims.Subject = customerID
	claims.ExpiresAt = jwt.NewNumericDate(expiresAt)
	if !slices.Equal(scopes, allScopes) {
		claims.Scopes = scopes
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.customerKey(claims))
	return customerPrefix + signed, err
}

func (s *Service) customer(signed string) (Caller, error) {
	var claims customerClaims
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return s.customerKey(claims), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired(),
		jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.db.Now))
	if err != nil {
		return Caller{}, errs.New(errs.Unauthorized, "the customer token is invalid or has expired")
	}
	caller := Caller{
		Role:        Customer,
		Actor:       "customer:" + claims.Subject,
		CustomerID:  claims.Subject,
		TokenScopes: claims.Scopes,
	}
	if len(claims.Scopes) == 0 {
		caller.TokenScopes = allScopes
	}
	return caller, nil
}

// Validate is called by the parser. A token of no customer would list the orders of all.
func (c customerClaims) Validate() error {
	if c.Subject == "" {
		return jwt.ErrTokenInvalidSubject
	}
	return nil
}

// customerKey gives narrowed tokens a key of their own. A release that knows no scopes then refuses
// them, where it would otherwise take them for full ones.
func (s *Service) customerKey(claims customerClaims) []byte {
	if len(claims.Scopes) > 0 {
		return ident.Hash(s.db.Secret, "scoped customer tokens")
	}
	return ident.Hash(s.db.Secret, "customer tokens")
}
