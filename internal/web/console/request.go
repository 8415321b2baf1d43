package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/auth"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/web"
)

const formBytesMax = 1 << 20

// request is one visit to a page, or one sending of a form.
type request struct {
	*Console
	http     echo.Context
	ctx      context.Context
	done     context.CancelFunc
	operator auth.Operator
	session  string

	form       string     // the name of the form that was sent
	typed      url.Values // and its fields
	token      string     // for the forms of the page that answers
	tokenAsked bool
	refusal    *errs.Error
	changes    []change // what a stale edit missed
}

type handler func(*request) error

var sameOrigin = http.NewCrossOriginProtection()

// serve shows an error as a page, and returns it for the log.
func (c *Console) serve(handle handler) echo.HandlerFunc {
	return func(ec echo.Context) error {
		r := &request{Console: c, http: ec}
		r.ctx, r.done = web.Context(ec)
		defer func() { r.done() }()
		ec.Response().Header().Set(echo.HeaderReferrerPolicy, "same-origin")
		var err error = errs.New(errs.Forbidden, "this form was sent from another site")
		if sameOrigin.Check(ec.Request()) == nil {
			err = handle(r)
		}
		if err != nil && !ec.Response().Committed {
			r.refusal = web.Refusal(err)
			_ = render(r, "error", http.StatusText(r.refusal.Code.Status()), ec.Response().Header().Get(echo.HeaderXRequestID))
		}
		return err
	}
}

func (c *Console) serveOperator(least auth.Role, handle handler) echo.HandlerFunc {
	return c.serve(func(r *request) error {
		switch err := r.resume(); {
		case errs.CodeOf(err) == errs.Unauthorized:
			return r.askToSignIn()
		case err != nil:
			return err
		case !r.may(least):
			return errs.New(errs.Forbidden, "this needs the %s role, and yours is %s", least, r.operator.Role)
		}
		return handle(r)
	})
}

var roles = []auth.Role{auth.Read, auth.Write, auth.Admin}

func (r *request) may(least auth.Role) bool {
	return slices.Index(roles, r.operator.Role) >= slices.Index(roles, least)
}

func (r *request) actor() string { return r.operator.Caller().Actor }

func (r *request) page() db.Page { return db.Page{Cursor: r.http.QueryParam("cursor")} }

func (r *request) redirect(path string) error { return r.http.Redirect(http.StatusSeeOther, path) }

func (r *request) today() time.Time {
	year, month, day := r.DB.Now().In(r.Zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, r.Zone)
}

// days reads the query's from and to, which are dates and both included, as a half-open range.
func (r *request) days() (from, to time.Time, err error) {
	for name, bound := range map[string]*time.Time{"from": &from, "to": &to} {
		if typed := r.http.QueryParam(name); typed != "" {
			if *bound, err = time.ParseInLocation(time.DateOnly, typed, r.Zone); err != nil || bound.Year() < 1970 || bound.Year() > 9998 {
				return from, to, errs.Invalid("the %s date must be like 2026-12-24", name)
			}
		}
	}
	if !to.IsZero() {
		to = to.AddDate(0, 0, 1)
	}
	return from, to, nil
}

// allow is for a file on its way up or down, which may outlast the usual limits.
func (r *request) allow(span time.Duration) {
	r.done()
	r.ctx, r.done = web.LongContext(r.http, span)
}
