package console

// A form has an address of its own, and its one-shot token is part of that address:
//
//	/console/orders/A-1/refund          gives out a token, and redirects to
//	/console/orders/A-1/refund?token=…  which shows the order with this one form, while the token is unspent.
//
// A browser's history keeps only the second. So Back and a reload always meet the same token, and only
// following a link can start a new form. No page has two forms, so sending one discards no other.
//
// A page's template holds the fields of its form "refund" in {{define "form refund"}}. If that comes
// out empty, the form does not apply any more, and is not shown.

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/token"
	"orderd/internal/web"
)

const (
	formType = "console"
	// FormTTL is how long a form lasts: as long as the session that could send it.
	FormTTL      = auth.SessionTTL
	formBytesMax = 1 << 20
)

// opening answers a visit to a form's address.
func opening(name string, show handler) handler {
	return func(r *request) error {
		r.form = name
		if r.token() == "" {
			if err := r.issueToken(); err != nil {
				r.refusal = r.closeForm(err)
				return show(r)
			}
			return r.redirect(r.formAddress())
		}
		if err := r.Tokens.CheckUnspent(r.ctx, r.tokenForm()); err != nil {
			r.warning = r.closeForm(err).Detail
		}
		return show(r)
	}
}

// submission runs a form's action. After a refusal it shows the form again, under the same token.
func submission(name string, act, show handler) handler {
	return func(r *request) error {
		r.form = name
		refusal := r.readFields()
		if refusal == nil {
			refusal = act(r)
		}
		if refusal == nil {
			return nil
		}
		r.explain(refusal)
		if err := show(r); err != nil {
			return err
		}
		return refusal // It is for the log.
	}
}

// explain sets the message above a refused form, and closes a form that could never be sent again.
func (r *request) explain(refusal error) {
	r.refusal = refusalOf(refusal)
	web.ReportLayer(r.http, r.Metrics, r.refusal.Layer)
	if !errs.Definite(refusal) {
		return // The outcome is unknown. Sent again under its token, the form still acts once.
	}
	if code := r.refusal.Code; code == errs.TokenUsed || code == errs.TokenInvalid {
		r.refusal = r.closeForm(refusal)
	} else if err := r.Tokens.CheckUnspent(r.ctx, r.tokenForm()); errs.Definite(err) {
		r.refusal = r.closeForm(err)
	}
}

// closeForm keeps the form off its page, and puts the trouble with its token in an operator's words.
func (r *request) closeForm(why error) *errs.Error {
	r.closed = true
	switch code := errs.CodeOf(why); code {
	case errs.TokenUsed:
		return errs.New(code, "this form was sent before, and cannot be sent again; the page shows how things stand now")
	case errs.TokenInvalid:
		return errs.New(code, "this form has expired, or is another operator's; check how things stand before you open a new one")
	default:
		return errs.New(errs.Unavailable, "forms need Redis, which is not answering; try again in a moment")
	}
}

func (r *request) issueToken() (err error) {
	r.newToken, err = r.Tokens.Issue(r.ctx, formType, r.actor(), FormTTL)
	return err
}

func (r *request) token() string {
	return cmp.Or(r.newToken, r.field("token"), r.http.QueryParam("token"))
}

func (r *request) tokenForm() token.Form {
	return token.Form{BizType: formType, Caller: r.actor(), Token: r.token()}
}

// query is that of the request's address, less the token.
func (r *request) query() url.Values {
	query := r.http.Request().URL.Query()
	query.Del("token")
	return query
}

func (r *request) formAddress() string { return r.formAddressWith(r.query()) }

// formAddressWith is the address of the same form, under the same token, with another query.
func (r *request) formAddressWith(query url.Values) string {
	query.Set("token", r.token())
	return r.http.Request().URL.EscapedPath() + "?" + query.Encode()
}

// pagePath is the path of the page that is shown, without its form.
func (r *request) pagePath() string {
	address := r.http.Request().URL.EscapedPath()
	if r.form == "" {
		return address
	}
	if page := path.Dir(address); path.Dir(page) != home {
		return page
	}
	return frame{r: r}.section().Path // A form that makes a thing is under the singular of its section.
}

// readFields leaves a multipart body to the action that expects one.
func (r *request) readFields() error {
	sent := r.http.Request()
	if !strings.HasPrefix(sent.Header.Get("Content-Type"), "multipart/") {
		sent.Body = http.MaxBytesReader(r.http.Response(), sent.Body, formBytesMax)
	}
	err := sent.ParseForm()
	r.typed = sent.PostForm
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errs.New(errs.TooLarge, "the form is larger than %s bytes", web.Number(int64(formBytesMax)))
	}
	if err != nil {
		return errs.Invalid("the form could not be read")
	}
	return nil
}

func (r *request) field(name string) string { return tidy(r.typed.Get(name)) }

// tidy undoes what browsers and fingers add to text.
func tidy(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

func (r *request) wholeNumber(name, label string) (int64, error) {
	n, err := strconv.ParseInt(r.field(name), 10, 64)
	if err != nil {
		return 0, errs.Invalid("%s must be a whole number", label)
	}
	return n, nil
}
