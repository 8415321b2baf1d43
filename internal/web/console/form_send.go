package console

import (
	"crypto/subtle"
	"maps"
	"strings"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/shop"
	"orderd/internal/web"
)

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
	separator := "?"
	if strings.Contains(page, "?") {
		separator = "&"
	}
	content := r.query()
	maps.Copy(content, r.typed)
	content.Del("csrf")
	form := r.tokenForm()
	form.Hash = ident.Derive("", r.http.Request().URL.Path, content.Encode())

	answer, err := do(shop.Request{By: r.operator.Caller(), Redirect: page + separator + "done=" + notice, Form: &form})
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
	if next, err = work(shop.Request{By: r.operator.Caller()}); err != nil {
		_ = r.issueToken() // The next try needs one. Without it the form is closed, which is safe.
		return err
	}
	return r.redirect(next)
}
