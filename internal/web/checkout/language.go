package checkout

import (
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/text/language"
)

const (
	languageCookie = "orderd_language"
	wishBytesMax   = 256
)

var languages = map[string]*text{"en": english, "zh": chinese}

// chooseText follows the page's own switch, which a cookie remembers across the trip to a gateway,
// and else the browser's first wish that is English or Chinese.
func chooseText(ec echo.Context) *text {
	if chosen, ok := textFor(ec.QueryParam("lang")); ok {
		ec.SetCookie(&http.Cookie{Name: languageCookie, Value: chosen.Tag, HttpOnly: true, SameSite: http.SameSiteLaxMode})
		return chosen
	}
	if cookie, err := ec.Cookie(languageCookie); err == nil {
		if chosen, ok := textFor(cookie.Value); ok {
			return chosen
		}
	}
	if chosen, ok := textFor(ec.Request().Header.Get("Accept-Language")); ok {
		return chosen
	}
	return english
}

// textFor reads a list in the form of Accept-Language. One that is malformed wishes for nothing.
func textFor(wishes string) (*text, bool) {
	tags, _, _ := language.ParseAcceptLanguage(wishes[:min(len(wishes), wishBytesMax)])
	for _, tag := range tags {
		base, _, _ := tag.Raw()
		if chosen, ok := languages[base.String()]; ok {
			return chosen, true
		}
	}
	return nil, false
}
