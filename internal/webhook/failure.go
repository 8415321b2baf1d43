package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"orderd/internal/platform/job"
)

// refusal is the status of an answer that is not a success.
type refusal int

func (status refusal) Error() string { return fmt.Sprintf("the receiver answered %d", int(status)) }

// errGone is how a receiver says that it wants no more webhooks.
const errGone = refusal(http.StatusGone)

// errUnanswered stands for a try that was not made, or that has no answer yet.
var errUnanswered = job.ErrNotYet

// failureOf returns nil for an answer that accepts the event.
func failureOf(response *http.Response) error {
	status := response.StatusCode
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return job.Postponed{Cause: refusal(status), Pause: retryAfter(response.Header.Get("Retry-After"))}
	default:
		return refusal(status)
	}
}

// retryAfter reads a number of seconds or an HTTP date. Anything else asks for no pause.
func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	seconds, err := strconv.ParseUint(header, 10, 32)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0
	}
	return time.Duration(seconds) * time.Second // A number out of range was read as the largest.
}

// plainWords puts the network's errors into an operator's words. The first row that fits is used.
var plainWords = []struct{ mark, words string }{
	{"proxyconnect", "the proxy could not be reached"},
	{"connection refused", "connection refused"},
	{"no such host", "host name not found"},
	{"lookup ", "the host name could not be looked up"},
	{"certificate has expired", "its certificate has expired"},
	{"certificate is valid for", "its certificate is for another host"},
	{"x509: ", "its certificate is not trusted"},
	{"HTTP response to HTTPS client", "it speaks http, but the URL says https"},
	{"tls: ", "no secure connection could be made"},
	{"deadline exceeded", "no answer in time"},
	{"timeout", "no answer in time"},
	{"timed out", "no answer in time"},
	{"unreachable", "host unreachable"},
	{"no route to host", "host unreachable"},
	{"malformed", "its answer was not HTTP"},
	{"connection reset", "connection closed without an answer"},
	{"broken pipe", "connection closed without an answer"},
	{"server closed", "connection closed without an answer"},
	{"EOF", "connection closed without an answer"},
}

// Failure says in plain words why the last try failed, or is empty.
func (d Delivery) Failure() string {
	if d.LastError == "" {
		return ""
	}
	if status, ok := strings.CutPrefix(d.LastError, "the receiver answered "); ok {
		return "answered " + status
	}
	for _, row := range plainWords {
		if strings.Contains(d.LastError, row.mark) {
			return row.words
		}
	}
	return "the request failed; the log says how"
}
