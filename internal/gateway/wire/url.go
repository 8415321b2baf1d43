package wire

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// ASCII spells a web address as a browser sends it: the host in Punycode, and spaces and other letters
// percent-encoded. Stripe takes no other spelling. All else stays as it is, such as {CHECKOUT_SESSION_ID}.
func ASCII(address string) string {
	if u, err := url.Parse(address); err == nil && strings.ContainsFunc(u.Hostname(), needsEncoding) {
		if host, err := idna.Lookup.ToASCII(u.Hostname()); err == nil {
			address = strings.Replace(address, u.Hostname(), host, 1)
		}
	}
	var spelled strings.Builder
	for _, b := range []byte(address) {
		if needsEncoding(rune(b)) {
			fmt.Fprintf(&spelled, "%%%02X", b)
		} else {
			spelled.WriteByte(b)
		}
	}
	return spelled.String()
}

func needsEncoding(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }
