package release

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"orderd/internal/payment"
)

// A release leaves each database with a recording of the same name, beside its api.zip. One that had a second
// storage format leaves each once more, with a word added to its name.
const (
	sqliteSuffix    = ".db.gz"
	mysqlSuffix     = ".sql.gz"
	recordingSuffix = ".json.gz"
)

// publicURL is in stored answers. Nothing is ever sent to it.
const publicURL = "http://127.0.0.1:11986"

// recording is what the world outside a stored database knew when it was written.
type recording struct {
	At time.Time
	// Writes are the requests that had a key or a form token, with their first answers.
	Writes []exchange
	// Reads are what the release itself showed of the stored database.
	Reads []exchange
	// Metrics are the series that it had, as seriesOf spells them.
	Metrics []string
	// Delivered are the events that the webhook receiver had taken.
	Delivered []string
	// Attempts and Refunds are the provider's books, in the order in which it numbered them.
	Attempts []providerAttempt
	Refunds  []providerRefund
}

type providerAttempt struct {
	AttemptNo string
	OrderNo   string
	Amount    int64
	PayNo     string
	Paid      bool
	Held      bool
	Captured  int64
}

type providerRefund struct {
	RefundNo string
	PayNo    string
	Amount   int64
	Status   payment.RefundStatus
}

// The operator whom the recording leaves.
const (
	operatorName     = "clerk"
	operatorPassword = "a password for tests only"
)

// The orders whose work is left half done, each named after what it waits for.
const (
	refundUnsent    = "refund-unsent"    // its refund has not reached the provider
	refundUnheard   = "refund-unheard"   // the provider has made its refund, and orderd has not heard
	refundFailed    = "refund-failed"    // its refund has an open case
	paidUnheard     = "paid-unheard"     // the provider has been paid, and orderd has not heard
	sandboxUnheard  = "sandbox-unheard"  // the same, in the sandbox
	attemptUnopened = "attempt-unopened" // its attempt has not reached the provider
	expiring        = "expiring"         // it holds a cup and an open attempt, and is due to expire
	noticeEarly     = "notice-early"     // a refund was reported before its payment
	orderMissing    = "order-missing"    // its payment came, and it does not exist yet
	mismatched      = "mismatched"       // it was paid the wrong amount, which has an open case
	disputed        = "disputed"         // its payment has an open dispute
)

const (
	currency    = "CNY"
	orderAmount = 10000
	// partAmount is that of every partial refund and wrong payment.
	partAmount = 3000
	// dueWithin is how long after a recording all that waits for a time has fallen due.
	dueWithin = 30 * time.Minute
)

type request struct {
	Method string
	Path   string
	Header map[string]string
	Body   string
}

type answer struct {
	Status   int
	ETag     string
	Location string
	Body     string

	header http.Header
}

type exchange struct {
	Request request
	Answer  answer
	// Shows is set for a page, whose looks may change. It is text that must be on it.
	Shows string
}

func (r request) String() string { return r.Method + " " + r.Path }

func signIn() request {
	fields := url.Values{"name": {operatorName}, "password": {operatorPassword}}
	return request{
		Method: http.MethodPost,
		Path:   "/console/sign-in",
		Header: map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
		Body:   fields.Encode(),
	}
}

// send follows no redirect, since that is a console form's answer.
func (r request) send(t *testing.T, baseURL string) answer {
	t.Helper()
	sent, err := http.NewRequestWithContext(t.Context(), r.Method, baseURL+r.Path, strings.NewReader(r.Body))
	require.NoError(t, err)
	sent.Close = true
	for name, value := range r.Header {
		sent.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(sent)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return answer{
		Status:   response.StatusCode,
		ETag:     response.Header.Get("ETag"),
		Location: response.Header.Get("Location"),
		Body:     string(body),
		header:   response.Header,
	}
}

func decode[Model any](t *testing.T, text string) (decoded Model) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &decoded), text)
	return decoded
}

func readPacked(t *testing.T, path string) []byte {
	t.Helper()
	packed, err := os.ReadFile(path)
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	return content
}

// seriesOf lists what a dashboard can name: each of orderd's metrics with its type, its labels, and
// the values of the labels that do not depend on traffic.
func seriesOf(t *testing.T, exposition string) []string {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(exposition))
	require.NoError(t, err)
	var series []string
	for name, family := range families {
		if !strings.HasPrefix(name, "orderd_") {
			continue
		}
		series = append(series, name+" "+family.GetType().String())
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				spelled := label.GetName()
				if spelled == "queue" || spelled == "layer" {
					spelled += "=" + label.GetValue()
				}
				series = append(series, name+"{"+spelled+"}")
			}
		}
	}
	slices.Sort(series)
	return slices.Compact(series)
}
