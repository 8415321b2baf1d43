package auth

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// defaultScopes are sorted, as ParseScopes returns any others.
var defaultScopes = TokenScopes{api.TokenScopePay, api.TokenScopeRead}

// ParseScopes checks the scopes of a request for a token.
func ParseScopes(wanted *[]api.TokenScope) (TokenScopes, error) {
	if wanted == nil {
		return defaultScopes, nil
	}
	if len(*wanted) == 0 {
		return nil, errs.Invalid("scopes must name at least one scope; leave it out for read and pay")
	}
	for i, scope := range *wanted {
		if !scope.Valid() {
			return nil, errs.Invalid("scopes[%d] must be read, pay, order or metadata", i)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(*wanted))), nil
}

// Validity says until when a token works: until it expires, or its customer's generation passes its own.
type Validity struct {
	ExpiresAt  time.Time
	Generation int64
}

// Bytes is the validity as a key's record keeps it: the expiry, then a space and the generation.
func (v Validity) Bytes() []byte {
	return fmt.Appendf(nil, "%s %d", v.ExpiresAt.Format(time.RFC3339), v.Generation)
}

// ParseValidity reads what Bytes wrote. A record without a generation is of the first.
func ParseValidity(stored []byte) (v Validity, err error) {
	expiry, generation, _ := strings.Cut(string(stored), " ")
	if v.ExpiresAt, err = time.Parse(time.RFC3339, expiry); err != nil {
		return v, err
	}
	v.Generation, err = strconv.ParseInt(cmp.Or(generation, "0"), 10, 64)
	return v, err
}

type customerClaims struct {
	jwt.RegisteredClaims
	// Scopes is left out of a token that has the default ones.
	Scopes     TokenScopes `json:"scopes,omitempty"`
	Generation int64       `json:"gen,omitempty"`
}

// NewValidity is that of a token which is minted now.
func (s *Service) NewValidity(ctx context.Context, customerID string) (Validity, error) {
	v := Validity{ExpiresAt: s.db.Now().Add(customerTokenTTL).Truncate(time.Second)}
	err := s.db.Read(ctx).Raw("SELECT generation FROM token_generations WHERE customer_id = ?", customerID).Scan(&v.Generation).Error
	return v, err
}

// CustomerToken mints a token that acts as one customer. It is signed, not stored. The same arguments
// give the same token.
func (s *Service) CustomerToken(customerID string, scopes TokenScopes, v Validity) (string, error) {
	claims := customerClaims{Generation: v.Generation}
	claims.Subject = customerID
	claims.ExpiresAt = jwt.NewNumericDate(v.ExpiresAt)
	if !slices.Equal(scopes, defaultScopes) {
		claims.Scopes = scopes
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.customerKey())
	return customerPrefix + signed, err
}

func (s *Service) customer(ctx context.Context, signed string) (Caller, error) {
	var claims customerClaims
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return s.customerKey(), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired(),
		jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.db.Now))
	if err != nil {
		return Caller{}, errs.New(errs.Unauthorized, "the customer token is invalid or has expired")
	}
	generations, err := s.recentGenerations(ctx)
	if err != nil {
		return Caller{}, err
	}
	if claims.Generation < generations[claims.Subject] {
		return Caller{}, errs.New(errs.Unauthorized, "the customer token ended when its customer was erased")
	}

	caller := Caller{
		Role:        Customer,
		Actor:       "customer:" + claims.Subject,
		CustomerID:  claims.Subject,
		TokenScopes: claims.Scopes,
	}
	if len(claims.Scopes) == 0 {
		caller.TokenScopes = defaultScopes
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

func (s *Service) customerKey() []byte { return ident.Hash(s.db.Secret, "customer tokens") }
