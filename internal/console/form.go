package console

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"orderd/internal/auth"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/idempotent"
	"orderd/internal/ident"
	"orderd/internal/reply"
	"orderd/internal/token"
	"orderd/internal/web"
)

const (
	formType = "console"
	// FormTTL is how long a form lasts: as long as the session that could send it.
	FormTTL = auth.SessionTTL
)

// outcome is what a form did.
type outcome struct {
	effect string // the row that it made or changed, as "kind:name"
	page   string // where the operator goes next
	notice string // a key of notices
}

// submission runs a form's action, and after a refusal shows its page again.
func submission(name string, act, show handler) handler {
	return func(r *request) error {
		r.form = name
		err := r.readFields()
		if err == nil {
			err = act(r)
		}
		if err == nil {
			return nil
		}
		r.refusal = reply.Refusal(err)
		r.credit(r.refusal.Layer)
		switch r.refusal.Code {
		case errs.TokenInvalid:
			r.refusal = errs.New(errs.TokenInvalid, "this form had expired, so nothing was done; what you typed is still here, so check it and send it again")
		case errs.TokenUsed:
			r.refusal = errs.New(errs.TokenUsed, "a form of this page was sent before, and this one was not acted on; check what the first one did before you send it again")
		case errs.Forbidden:
		default:
			// The outcome may be unknown. With the same token, sending it again cannot act twice.
			r.token = r.field("token")
		}
		return cmp.Or(show(r), err)
	}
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
	} else if err != nil {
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

// spend runs an effect once for the form's token, and returns the address that follows it.
func (r *request) spend(effect func(*db.Tx) (outcome, error)) (next string, repeat bool, err error) {
	if err := r.checkCSRF(); err != nil {
		return "", false, err
	}
	if r.field("token") == "" { // its page was made while Redis was down
		return "", false, errs.New(errs.Unavailable, "forms need Redis, which was not answering, so nothing was done; send it again")
	}
	content := maps.Clone(r.typed)
	content.Del("csrf")
	form := token.Form{
		BizType: formType, Caller: r.actor(), Token: r.field("token"), Hash: ident.Derive("", r.http.Request().URL.Path, content.Encode()),
	}
	response, err := r.Tokens.Do(r.ctx, form, func(tx *db.Tx) (idempotent.Response, error) {
		done, err := effect(tx)
		return idempotent.Response{Status: http.StatusSeeOther, Body: []byte(done.page + "?done=" + done.notice), Effect: done.effect}, err
	})
	r.credit(response.Layer)
	if response.Layer != "" {
		return string(response.Body) + "&repeat=1", true, err
	}
	return string(response.Body), false, err
}

// once is a form whose work is all in the database.
func (r *request) once(effect func(*db.Tx) (outcome, error)) error {
	next, _, err := r.spend(effect)
	if err != nil {
		return err
	}
	return r.redirect(next)
}

// onceOutside is a form whose work cannot be in a transaction, and does no harm if it is done
// again. The token is spent first, so a repeat is sent to page without waiting for the work.
func (r *request) onceOutside(page string, work func() (next string, err error)) error {
	next, repeat, err := r.spend(func(*db.Tx) (outcome, error) { return outcome{page: page}, nil })
	if err == nil && !repeat {
		r.typed.Del("token") // if the work fails, the next try needs a new one
		next, err = work()
	}
	if err != nil {
		return err
	}
	return r.redirect(next)
}

func (r *request) credit(layer errs.Layer) {
	if layer != "" {
		r.http.Response().Header().Set("Idempotency-Layer", string(layer))
		r.Metrics.Duplicate(layer)
	}
}
