package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v3"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/errs"
	"orderd/internal/reply"
)

const (
	anyone    = "anyone"
	callerKey = "caller"
)

type operation struct {
	ID      string      `yaml:"operationId"`
	Callers []auth.Role `yaml:"x-callers"`
}

var operations = sync.OnceValues(func() ([]operation, error) {
	var spec struct {
		Paths map[string]map[string]yaml.Node
	}
	if err := yaml.Unmarshal(api.Spec, &spec); err != nil {
		return nil, err
	}
	var all []operation
	for _, path := range spec.Paths {
		delete(path, "parameters")
		for _, node := range path {
			var op operation
			if err := node.Decode(&op); err != nil {
				return nil, err
			}
			all = append(all, op)
		}
	}
	return all, nil
})

// guards gives each operation the access rule that the spec states. One that states none is shut to all.
func (s *Server) guards() (map[string][]echo.MiddlewareFunc, error) {
	all, err := operations()
	if err != nil {
		return nil, fmt.Errorf("read the spec: %w", err)
	}
	guards := map[string][]echo.MiddlewareFunc{}
	for _, op := range all {
		guards[op.ID] = []echo.MiddlewareFunc{withDeadline}
		if !slices.Contains(op.Callers, anyone) {
			guards[op.ID] = append(guards[op.ID], s.admit(op.Callers))
		}
	}
	return guards, nil
}

func withDeadline(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, cancel := reply.Context(c)
		defer cancel()
		c.SetRequest(c.Request().WithContext(ctx))
		return next(c)
	}
}

func (s *Server) admit(roles []auth.Role) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			caller, err := s.Auth.Authenticate(ctxOf(c), c.Request().Header.Get(echo.HeaderAuthorization))
			if err != nil {
				return err
			}
			c.Set(callerKey, caller)
			if !slices.Contains(roles, caller.Role) {
				return errs.New(errs.Forbidden, "this is for the roles %v, and yours is %s", roles, caller.Role)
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
