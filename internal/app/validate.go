package app

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"orderd/internal/gateway/wire"
	"orderd/internal/platform/valid"
)

const apiKeyLengthMin = 24

// tidy trims the lists, and refuses settings that cannot work with one line that names the setting.
func (s *Settings) tidy() error {
	for _, list := range []*[]string{&s.APIKey, &s.CORSOrigins, &s.TrustedProxies, &s.WebhookURLs, &s.WebhookSecret} {
		*list = wire.Entries(*list)
	}
	s.PublicURL = strings.TrimRight(s.PublicURL, "/")
	switch {
	case s.Storage.MySQL != "" && s.Redis.URL == "":
		return errors.New("ORDERD_MYSQL needs ORDERD_REDIS too: instances must share their tokens and locks")
	case len(s.WebhookURLs) > 0 && len(s.WebhookSecret) == 0:
		return errors.New("ORDERD_WEBHOOK_URLS needs ORDERD_WEBHOOK_SECRET too")
	case s.EraseAfter < 0:
		return errors.New("ORDERD_ERASE_AFTER must be a positive duration, such as 17520h, or left unset")
	case s.MaxInFlight < 1:
		return errors.New("ORDERD_MAX_IN_FLIGHT must be at least 1")
	}
	s.KeyRetention = cmp.Or(s.KeyRetention, forEver)
	for name, span := range map[string]time.Duration{
		"TOKEN_TTL": s.TokenTTL, "ORDER_TTL": s.OrderTTL, "EXPIRY_GRACE": s.ExpiryGrace, "KEY_RETENTION": s.KeyRetention, "RETRY_BASE": s.RetryBase,
	} {
		if span < time.Millisecond {
			return fmt.Errorf("ORDERD_%s must be a positive duration, such as 30s", name)
		}
	}
	for _, key := range s.APIKey {
		if len(key) < apiKeyLengthMin {
			return fmt.Errorf("ORDERD_API_KEY must have at least %d characters", apiKeyLengthMin)
		}
	}
	for _, address := range s.WebhookURLs {
		if err := valid.WebURL("each of ORDERD_WEBHOOK_URLS", address); err != nil {
			return err
		}
	}
	for i, origin := range s.CORSOrigins {
		s.CORSOrigins[i] = strings.ToLower(strings.TrimRight(origin, "/"))
		if u, err := url.Parse(s.CORSOrigins[i]); origin != "*" && (err != nil || u.Host == "" || u.Path != "") {
			return fmt.Errorf("ORDERD_CORS_ORIGINS: %q is not an origin, such as https://shop.example", origin)
		}
	}
	if s.SupportURL != "" && !strings.HasPrefix(s.SupportURL, "mailto:") && valid.WebURL("", s.SupportURL) != nil {
		return errors.New("ORDERD_SUPPORT_URL must be an http, https or mailto URL")
	}
	if s.PublicURL != "" {
		return valid.WebURL("ORDERD_PUBLIC_URL", s.PublicURL)
	}
	return nil
}

func parseProxies(list []string) (ranges []*net.IPNet, err error) {
	for _, entry := range list {
		if ip := net.ParseIP(entry); ip.To4() != nil {
			entry += "/32"
		} else if ip != nil {
			entry += "/128"
		}
		_, network, err := net.ParseCIDR(entry)
		if err != nil {
			return nil, fmt.Errorf("ORDERD_TRUSTED_PROXIES: %q is not an address or a CIDR range", entry)
		}
		ranges = append(ranges, network)
	}
	return ranges, nil
}

// ownURL is how this machine reaches the listen address.
func ownURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}
