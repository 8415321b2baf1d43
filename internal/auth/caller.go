// Package auth knows who is calling: API keys, customer tokens, and the console's operators with their sessions.
package auth

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"golang.org/x/sync/singleflight"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// Role says what a caller may do. The spec's x-callers lists the roles of each operation.
type Role string

const (
	Read     Role = "read"
	Write    Role = "write"
	Admin    Role = "admin"
	Customer Role = "customer"

	// These two are for keys alone.
	Fulfil  Role = "fulfil"
	Metrics Role = "metrics"
)

// Caller is an authenticated party.
type Caller struct {
	Role Role
	// Actor is how events and refunds name the caller.
	Actor string
	// CustomerID is set for a customer token, which sees that customer's orders alone.
	CustomerID string
	// TokenScopes are set for a customer token.
	TokenScopes TokenScopes
}

// Scope is whose idempotency keys and form tokens these are: the shop's, or one customer's.
func (c Caller) Scope() string {
	if c.Role == Customer {
		return c.Actor
	}
	return "shop"
}

// SeesMetadata reports whether the caller may read orders' metadata, which is the shop's own.
func (c Caller) SeesMetadata() bool {
	return c.Role != Customer || slices.Contains(c.TokenScopes, api.TokenScopeMetadata)
}

// HeaderOnBehalfOf carries the argument of OnBehalfOf.
const HeaderOnBehalfOf = "Orderd-On-Behalf-Of"

// OnBehalfOf names the person behind a key, on the word of whoever holds it.
func (c Caller) OnBehalfOf(person string) (Caller, error) {
	switch {
	case person == "":
		return c, nil
	case c.Role == Customer:
		return c, errs.New(errs.Forbidden, "a customer token cannot send %s", HeaderOnBehalfOf)
	case strings.ContainsFunc(person, unicode.IsControl):
		return c, errs.Invalid("%s must not contain control characters", HeaderOnBehalfOf)
	}
	if err := valid.Text(HeaderOnBehalfOf, person, 128); err != nil {
		return c, err
	}
	c.Actor += " for " + person
	return c, nil
}

// Service checks bearer credentials.
type Service struct {
	db         *db.DB
	configured map[string]bool // It holds the hashes of the admin keys given as a setting.
	known      sync.Map        // It finds a knownKey by its hash.
	lookups    singleflight.Group

	generations atomic.Pointer[generations]
}

// New accepts the keys in the database, and adminKeys, which are not stored.
func New(d *db.DB, adminKeys ...string) *Service {
	s := &Service{db: d, configured: map[string]bool{}}
	for _, key := range adminKeys {
		s.configured[hashOf(key)] = true
	}
	return s
}

// Authenticate takes the value of an Authorization header.
func (s *Service) Authenticate(ctx context.Context, header string) (Caller, error) {
	credential := bearerOf(header)
	if credential == "" {
		return Caller{}, errs.New(errs.Unauthorized, "send an API key or a customer token as Authorization: Bearer …")
	}
	hash := hashOf(credential)
	if s.configured[hash] {
		return Caller{Role: Admin, Actor: "key:admin"}, nil
	}
	if signed, ok := strings.CutPrefix(credential, customerPrefix); ok {
		return s.customer(ctx, signed)
	}
	return s.key(ctx, hash)
}

// bearerOf returns "" for a header of another scheme.
func bearerOf(header string) string {
	scheme, credential, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}
