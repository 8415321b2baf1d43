package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	keyHeader = "Idempotency-Key"

	defaultTries = 6
	// orderd gives up on a request after 25 seconds, so its own answer normally comes first.
	defaultTimeout = 30 * time.Second
)

// Config says where orderd is and how to call it.
type Config struct {
	// BaseURL is orderd's address, such as http://127.0.0.1:8080.
	BaseURL string
	// Bearer is an API key or a customer token.
	Bearer string
	// Tries is how often one request is sent at most; 6 by default.
	Tries uint
	// Timeout is how long one try may take; 30 seconds by default.
	Timeout time.Duration
	// Transport is http.DefaultTransport by default.
	Transport http.RoundTripper
}

// Connect returns the generated client, made safe to call. A write gets a new idempotency key
// unless it has one, and every request is sent again, unchanged, until its answer is final.
// Any outcome but a 2xx answer is an *Error.
func Connect(config Config) (*ClientWithResponses, error) {
	base, err := url.Parse(config.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("orderd: BaseURL: %w", err)
	}
	if base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("orderd: BaseURL must start with http:// or https://, and is %q", base.Redacted())
	}
	if config.Tries == 0 {
		config.Tries = defaultTries
	}
	if config.Timeout == 0 {
		config.Timeout = defaultTimeout
	}
	return NewClientWithResponses(config.BaseURL, WithHTTPClient(&sender{
		bearer: strings.TrimSpace(config.Bearer), // A key that is read from a file ends with a newline.
		tries:  config.Tries,
		client: &http.Client{
			Transport: config.Transport,
			Timeout:   config.Timeout,
			// Following a redirect can turn a write into a GET, whose 200 would pass for success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}))
}

// WithKey gives one call your own idempotency key. It works as the last argument of any write.
func WithKey(key string) RequestEditorFn {
	return func(_ context.Context, request *http.Request) error {
		request.Header.Set(keyHeader, key)
		return nil
	}
}
