// Package wire holds the plumbing that the gateway clients share: bounded reads, errors that are
// safe to show, and checks of settings.
package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"orderd/internal/gateway"
	"orderd/internal/money"
	"orderd/internal/payment"
)

const (
	// AnswerBytesMax bounds one answer of an API.
	AnswerBytesMax = 8 << 20
	// StatementBytesMax bounds a downloaded statement.
	StatementBytesMax = 512 << 20
	// MessageBytesMax bounds a gateway's own words in an error.
	MessageBytesMax = 300
)

// China is the zone of Alipay's and WeChat Pay's clocks and statements. It has no summer time.
var China = time.FixedZone("UTC+8", 8*60*60)

// ErrExpired refuses to open an attempt whose time has passed.
var ErrExpired = &payment.Rejection{Reason: "the attempt has expired", OnlyThisAttempt: true}

// Fetch sends a request and reads its whole answer, whatever the status.
func Fetch(client *http.Client, request *http.Request) (status int, header http.Header, body []byte, err error) {
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, nil, WithoutURL(err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, AnswerBytesMax))
	return response.StatusCode, response.Header, body, describeLimit(err)
}

// StatusError is an HTTP status that the caller did not want.
type StatusError int

func (s StatusError) Error() string { return fmt.Sprintf("HTTP %d", int(s)) }

// Download streams a file to w. After an error, what w received is not the file.
func Download(client *http.Client, request *http.Request, w io.Writer) error {
	response, err := client.Do(request)
	if err != nil {
		return WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return StatusError(response.StatusCode)
	}
	_, err = io.Copy(w, http.MaxBytesReader(nil, response.Body, StatementBytesMax))
	return describeLimit(err)
}

func describeLimit(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the answer is over the limit of %d MiB", tooLarge.Limit>>20)
	}
	return err
}

// WithoutURL drops the URL that net/http puts into its errors: it may carry a signature or a token.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// Clip makes text one line of at most bytesMax bytes. It leaves out emoji and other characters
// beyond the Basic Multilingual Plane, which not every gateway can store.
func Clip(text string, bytesMax int) string {
	var line strings.Builder
	for _, r := range text {
		if r > 0xFFFF || r == utf8.RuneError {
			continue
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		if line.Len()+utf8.RuneLen(r) > bytesMax {
			break
		}
		line.WriteRune(r)
	}
	return strings.TrimSpace(line.String())
}

// Subject is what the customer is shown as bought. No gateway takes an empty one.
func Subject(a gateway.AttemptRequest, bytesMax int) string {
	return cmp.Or(Clip(a.Subject, bytesMax), a.OrderNo)
}

// PayParams is the checkout of a customer whose app takes these parameters.
func PayParams(params map[string]string) payment.Checkout {
	object, _ := json.Marshal(params) // A map of strings always encodes.
	return payment.Checkout{PayParams: object}
}

// PayBy is the expiry to give Alipay and WeChat Pay, which want at least a minute. It depends on
// stored values alone, because a repeat must spell it the same way.
func PayBy(a gateway.AttemptRequest) time.Time {
	if earliest := a.CreatedAt.Add(2 * time.Minute); a.ExpiresAt.Before(earliest) {
		return earliest.In(China)
	}
	return a.ExpiresAt.In(China)
}

// OtherAmount reports a refund that the gateway has under the same number but for another amount.
// That is neither a success nor a failure, so a person must look at it.
func OtherAmount(amount int64, currency string) payment.RefundReport {
	return payment.RefundReport{
		Status: payment.RefundPending,
		Stuck:  true,
		Reason: "the gateway has a refund of " + money.Display(amount, currency) + " under this number",
	}
}
