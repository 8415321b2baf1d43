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

// request is one visit to a page, or one sending of a form.
type request struct {
	*Console
	http     echo.Context
	ctx      context.Context
	done     context.CancelFunc
	operator auth.Operator
	session  string

	form     string            // This is the name of the form whose address was asked for.
	closed   bool              // That form's token cannot be spent.
	newToken string            // It was issued by this request.
	typed    url.Values        // These are the fields that were sent.
	defaults map[string]string // These are the fields that the page has drawn, before any typing.
	hasFacts bool              // The form that was drawn relies on facts.

	refusal *errs.Error
	changes []change // A stale form missed these.
	warning string   // It says why the form is not on the page.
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
		err := r.handleIfSameOrigin(handle)
		if err != nil && !ec.Response().Committed {
			r.refusal = refusalOf(err)
			r.closed = true
			_ = render(r, "error", http.StatusText(r.refusal.Code.Status()), ec.Response().Header().Get(echo.HeaderXRequestID))
		}
		return err
	}
}

func (r *request) handleIfSameOrigin(handle handler) error {
	if err := sameOrigin.Check(r.http.Request()); err != nil {
		return errs.New(errs.Forbidden, "this form was sent from another site")
	}
	return handle(r)
}

// refusalOf is web.Refusal, in words for someone at a browser.
func refusalOf(err error) *errs.Error {
	if errs.CodeOf(err) == errs.Internal && db.Transient(err) {
		return errs.New(errs.Unavailable, "the database is not answering; try again in a moment")
	}
	return web.Refusal(err)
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
func (r *request) days() (from, to time.Time, err error) { return r.daysOf("") }

// daysOf is days for the parameters whose names start with a prefix.
func (r *request) daysOf(prefix string) (from, to time.Time, err error) {
	if from, err = r.day(prefix + "from"); err != nil {
		return from, to, err
	}
	if to, err = r.day(prefix + "to"); err != nil {
		return from, to, err
	}
	if to.IsZero() {
		return from, to, nil
	}
	if to.Before(from) {
		return from, to, errs.Invalid("the To date is before the From date")
	}
	return from, to.AddDate(0, 0, 1), nil
}

// day reads a date in the query as its midnight in the shop's zone. It is zero if there is none.
func (r *request) day(name string) (time.Time, error) {
	typed := r.http.QueryParam(name)
	if typed == "" {
		return time.Time{}, nil
	}
	refusal := errs.Invalid("the %s date must be like 2026-12-24", name)
	midnight, err := time.ParseInLocation(time.DateOnly, typed, r.Zone)
	if err != nil {
		return time.Time{}, refusal
	}
	if midnight.Year() < 1970 || midnight.Year() > 9998 {
		return time.Time{}, refusal
	}
	return midnight, nil
}

// allow is for a file on its way up or down, which may outlast the usual limits.
func (r *request) allow(span time.Duration) {
	r.done()
	r.ctx, r.done = web.LongContext(r.http, span)
}
