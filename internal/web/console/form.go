package console

import (
	"crypto/subtle"
	"errors"
	"maps"
	"net/http"
	"path"
	"strconv"
	"strings"

	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/shop"
	"orderd/internal/token"
	"orderd/internal/web"
)

const (
	formType = "console"
	// FormTTL is how long a form lasts: as long as the session that could send it.
	FormTTL = auth.SessionTTL
)

// submission runs a form's action, and after a refusal shows its page again.
func submission(name string, act, show handler) handler {
	return func(r *request) error {
		r.form = name
		if err := r.readFields(); err != nil {
			return r.showRefused(show, err)
		}
		if err := act(r); err != nil {
			return r.showRefused(show, err)
		}
		return nil
	}
}

// showRefused shows a form's page with the reason for its refusal, which it returns for the log.
func (r *request) showRefused(show handler, refusal error) error {
	r.refusal = refusalOf(refusal)
	web.ReportLayer(r.http, r.Metrics, r.refusal.Layer)
	switch r.refusal.Code {
	case errs.TokenInvalid:
		r.refusal = errs.New(errs.TokenInvalid, "this form had expired, so nothing was done; what you typed is still here, so check it and send it again")
	case errs.TokenUsed:
		r.refusal = errs.New(errs.TokenUsed, "a form of this page was sent before, and this one was not acted on; check what the first one did before you send it again")
	case errs.Forbidden:
		// Its token may be another operator's, so the page gets a new one.
	default:
		// The outcome may be unknown. With the same token, sending it again cannot act twice.
		r.token = r.field("token")
	}
	if err := show(r); err != nil {
		return err
	}
	return refusal
}

// backToFormPage answers a visit to a form's own address. A refused form is shown there, so a bookmark
// or a new sign-in can lead to it.
func (r *request) backToFormPage() error {
	page := path.Dir(r.http.Request().URL.EscapedPath())
	if path.Dir(page) == home { // A form that makes a thing is under the singular of its section.
		page = frame{r: r}.section().Path
	}
	return r.redirect(page)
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

func (r *request) csrf() string { return ident.Derive("", "csrf", r.session) }

func (r *request) checkCSRF() error {
	if subtle.ConstantTimeCompare([]byte(r.field("csrf")), []byte(r.csrf())) != 1 {
		return errs.New(errs.Forbidden, "this form is not from your current session, so nothing was done; check it and send it again")
	}
	return nil
}

// write is a call to the shop.
type write func(shop.Request) (shop.Answer, error)

// send makes a write under the form's token, and returns the address that follows it. The notice is a
// key of notices.
func (r *request) send(page, notice string, do write) (next string, repeat bool, err error) {
	if err := r.checkCSRF(); err != nil {
		return "", false, err
	}
	if r.field("token") == "" { // Its page was made while Redis was down.
		return "", false, errs.New(errs.Unavailable, "forms need Redis, which was not answering, so nothing was done; send it again")
	}
	separator := "?"
	if strings.Contains(page, "?") {
		separator = "&"
	}
	content := maps.Clone(r.typed)
	content.Del("csrf")
	answer, err := do(shop.Request{
		By:       r.operator.Caller(),
		Redirect: page + separator + "done=" + notice,
		Form: &token.Form{
			BizType: formType,
			Caller:  r.actor(),
			Token:   r.field("token"),
			Hash:    ident.Derive("", r.http.Request().URL.Path, content.Encode()),
		},
	})
	if err != nil {
		return "", false, err
	}
	web.ReportLayer(r.http, r.Metrics, answer.Layer)
	if answer.Replayed {
		return string(answer.Body) + "&repeat=1", true, nil
	}
	return string(answer.Body), false, nil
}

// submit sends a form, and then sends the operator to a page that shows the notice.
func (r *request) submit(page, notice string, do write) error {
	next, _, err := r.send(page, notice, do)
	if err != nil {
		return err
	}
	return r.redirect(next)
}

// submitSlow is for a form whose work takes a while, and does no harm if it is done again. The token
// is spent first, so a repeat is sent to page without waiting for the work.
func (r *request) submitSlow(page string, work func(shop.Request) (next string, err error)) error {
	next, repeat, err := r.send(page, "", func(form shop.Request) (shop.Answer, error) { return r.SpendForm(r.ctx, form) })
	if err != nil {
		return err
	}
	if repeat {
		return r.redirect(next)
	}
	r.typed.Del("token") // If the work fails, the next try needs a new one.
	if next, err = work(shop.Request{By: r.operator.Caller()}); err != nil {
		return err
	}
	return r.redirect(next)
}
