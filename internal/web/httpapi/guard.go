package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/web"
)

const (
	anyone    = "anyone"
	callerKey = "caller"
)

// guards gives each operation the access rule and the query parameters that the spec states.
// One that states no rule is shut to all.
func (s *Server) guards() (map[string][]echo.MiddlewareFunc, error) {
	all, err := operations()
	if err != nil {
		return nil, fmt.Errorf("read the spec: %w", err)
	}
	guards := map[string][]echo.MiddlewareFunc{}
	for _, op := range all {
		guards[op.ID] = []echo.MiddlewareFunc{withDeadline}
		if slices.Contains(op.Callers, anyone) {
			continue // Gateways and load balancers add parameters of their own.
		}
		guards[op.ID] = append(guards[op.ID], s.admit(op))
		if strings.HasPrefix(op.Path, "/api/") {
			guards[op.ID] = append(guards[op.ID], checkQuery(op))
		}
	}
	return guards, nil
}

func withDeadline(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, cancel := web.Context(c)
		defer cancel()
		c.SetRequest(c.Request().WithContext(ctx))
		return next(c)
	}
}

func (s *Server) admit(op operation) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			caller, err := s.identify(c)
			if err != nil {
				return err
			}
			c.Set(callerKey, caller)
			if err := op.checkAccess(caller); err != nil {
				return err
			}
			if c.Request().Method != http.MethodGet {
				if err := s.throttle(c, "writes"); err != nil {
					return err
				}
			}
			return next(c)
		}
	}
}

func (s *Server) identify(c echo.Context) (auth.Caller, error) {
	header := c.Request().Header
	credential := header.Get(echo.HeaderAuthorization)
	caller, err := s.Shop.Auth.Authenticate(ctxOf(c), credential)
	if err == nil {
		return caller.OnBehalfOf(header.Get(auth.HeaderOnBehalfOf))
	}
	// The metrics must be able to say that the database is down, though the keys are kept there.
	if c.Path() == "/metrics" {
		if caller, known := s.Shop.Auth.LastKnown(credential); known {
			return caller, nil
		}
	}
	return caller, err
}

// checkAccess shuts an operation to customer tokens unless the spec gives it an x-scope.
func (op operation) checkAccess(caller auth.Caller) error {
	switch {
	case !slices.Contains(op.Callers, caller.Role):
		return errs.New(errs.Forbidden, "this is for the roles %v, and yours is %s", op.Callers, caller.Role)
	case caller.Role != auth.Customer:
		return nil
	case op.Scope == "":
		return errs.New(errs.Forbidden, "this is shut to customer tokens, as the spec gives it no x-scope")
	case !slices.Contains(caller.TokenScopes, op.Scope):
		return errs.New(errs.Forbidden, "this needs a customer token with %s among its scopes", op.Scope)
	default:
		return nil
	}
}

// throttle counts a customer's request. With Redis down it lets all through, so that the shop stays open.
func (s *Server) throttle(c echo.Context, what string) error {
	caller := callerOf(c)
	if caller.Role != auth.Customer {
		return nil
	}
	if turn, _ := s.CustomerLimit.Take(ctxOf(c), what+" "+caller.CustomerID); turn.Wait > 0 {
		refusal := errs.New(errs.RateLimited, "a customer may have %d %s a minute", s.CustomerLimit.Turns, what)
		refusal.RetryAfter = turn.Wait
		return refusal
	}
	return nil
}

func callerOf(c echo.Context) auth.Caller {
	caller, _ := c.Get(callerKey).(auth.Caller)
	return caller
}

func ctxOf(c echo.Context) context.Context { return c.Request().Context() }
