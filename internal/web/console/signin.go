package console

import (
	"cmp"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"time"

	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/limit"
	"orderd/internal/web"
)

const (
	signInPath    = home + "/sign-in"
	sessionCookie = "orderd_session"
	failuresMax   = 5
	failureWindow = 15 * time.Minute
)

func (r *request) resume() (err error) {
	cookie, err := r.http.Cookie(sessionCookie)
	if err != nil {
		return errs.New(errs.Unauthorized, "nobody is signed in")
	}
	r.session = cookie.Value
	if r.operator, err = auth.Resume(r.ctx, r.DB, r.session); err != nil {
		return err
	}
	r.http.Set("caller", r.operator.Caller()) // This is for the request's line in the log.
	return nil
}

func (r *request) askToSignIn() error {
	visit := r.http.Request()
	back := visit.URL
	if visit.Method != http.MethodGet {
		back, _ = url.Parse(visit.Referer())
	}
	if back == nil || !inConsole(back.RequestURI()) {
		return r.redirect(signInPath)
	}
	return r.redirect(signInPath + "?next=" + url.QueryEscape(back.RequestURI()))
}

func inConsole(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return strings.HasPrefix(address, home+"/") && strings.HasPrefix(path.Clean(u.Path), home+"/") && !strings.Contains(u.Path, `\`)
}

func (r *request) showSignIn() error {
	return render(r, "sign-in", "Sign in", struct{ Next, Name string }{
		Next: cmp.Or(r.field("next"), r.http.QueryParam("next")),
		Name: r.field("name"),
	})
}

func (r *request) signIn() error {
	if err := r.readFields(); err != nil {
		return err
	}
	secret, err := r.checkPassword()
	if err != nil {
		r.refusal = refusalOf(err)
		if code := r.refusal.Code; code == errs.RateLimited || code == errs.Unavailable {
			web.SetRetryAfter(r.http, r.refusal.RetryAfter)
		}
		_ = r.showSignIn()
		return err
	}
	r.setCookie(secret, int(auth.SessionTTL.Seconds()))
	if next := r.field("next"); inConsole(next) {
		return r.redirect(next)
	}
	return r.redirect(home)
}

// checkPassword counts the try before it looks at the password, so that racing guesses cannot
// slip past the limit, and takes it back unless it was a wrong one.
func (r *request) checkPassword() (secret string, err error) {
	lockout := limit.Window{Redis: r.Tokens.Redis, Name: r.DB.ID + " sign-ins", Turns: failuresMax, Length: failureWindow}
	turn, err := lockout.Take(r.ctx, network(r.http.RealIP()))
	if err != nil {
		return "", errs.New(errs.Unavailable, "signing in needs Redis, which is not answering; try again in a moment").Because(err)
	}
	if turn.Wait > 0 {
		refusal := errs.New(errs.RateLimited, "too many failed sign-ins from your address; try again in %.0f min", math.Ceil(turn.Wait.Minutes()))
		refusal.RetryAfter = turn.Wait
		return "", refusal
	}
	secret, err = auth.SignIn(r.ctx, r.DB, r.field("name"), r.typed.Get("password"))
	if errs.CodeOf(err) != errs.Unauthorized {
		_ = lockout.Forgive(r.ctx, turn) // At worst it counts as a failure.
	}
	return secret, err
}

// network counts an IPv6 address with its neighbours, since one machine commonly holds a whole /64.
func network(ip string) string {
	address, err := netip.ParseAddr(ip)
	if err != nil {
		return ip
	}
	if address.Unmap().Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return ip
}

func (r *request) signOut() error {
	if err := r.readFields(); err != nil {
		return err
	}
	if err := r.checkCSRF(); err != nil {
		return err
	}
	if err := auth.SignOut(r.ctx, r.DB, r.session); err != nil {
		return err
	}
	r.setCookie("", -1)
	return r.redirect(signInPath + "?done=signed-out")
}

func (r *request) setCookie(secret string, maxAge int) {
	r.http.SetCookie(&http.Cookie{
		Name:     sessionCookie,
		Value:    secret,
		Path:     home,
		MaxAge:   maxAge,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   strings.HasPrefix(r.PublicURL, "https:"),
	})
}
