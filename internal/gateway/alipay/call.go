package alipay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"orderd/internal/gateway/rsakey"
	"orderd/internal/gateway/wire"
	"orderd/internal/money"
)

// tooManyCalls is the code that Alipay gives where others answer with a 429.
const tooManyCalls = "40005"

// request is a call of one API method. Fields that are empty are not sent.
type request struct {
	method               string
	notifyURL, returnURL string
	content              content
}

// content is the biz_content of every method that orderd uses.
type content struct {
	OutTradeNo   string   `json:"out_trade_no,omitempty"`
	TradeNo      string   `json:"trade_no,omitempty"`
	TotalAmount  string   `json:"total_amount,omitempty"`
	Subject      string   `json:"subject,omitempty"`
	ProductCode  string   `json:"product_code,omitempty"`
	TimeExpire   string   `json:"time_expire,omitempty"`
	QuitURL      string   `json:"quit_url,omitempty"`
	OutRequestNo string   `json:"out_request_no,omitempty"`
	RefundAmount string   `json:"refund_amount,omitempty"`
	RefundReason string   `json:"refund_reason,omitempty"`
	QueryOptions []string `json:"query_options,omitempty"`
	BillType     string   `json:"bill_type,omitempty"`
	BillDate     string   `json:"bill_date,omitempty"`
	Secure       string   `json:"secure,omitempty"`
}

// apiError is an answer whose code is not that of success.
type apiError struct {
	Code       string `json:"code"`
	Message    string `json:"msg"`
	SubCode    string `json:"sub_code"`
	SubMessage string `json:"sub_msg"`
}

func (e *apiError) Error() string {
	return wire.Clip(fmt.Sprintf("%s %s: %s %s", e.Code, e.Message, e.SubCode, e.SubMessage), wire.MessageBytesMax)
}

// answered reports whether err is Alipay's answer with one of these sub-codes.
func answered(err error, subCodes ...string) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(subCodes, e.SubCode)
}

// signed returns the parameters of a request, with their signature.
func (g *Gateway) signed(r request) (url.Values, error) {
	encoded, err := json.Marshal(r.content)
	if err != nil {
		return nil, err
	}
	params := url.Values{
		"app_id":              {g.appID},
		"method":              {r.method},
		"format":              {"JSON"},
		"charset":             {"utf-8"},
		"sign_type":           {"RSA2"},
		"version":             {"1.0"},
		"timestamp":           {time.Now().In(wire.China).Format(time.DateTime)},
		"biz_content":         {string(encoded)},
		"notify_url":          {r.notifyURL},
		"return_url":          {r.returnURL},
		"app_cert_sn":         {g.appSN},
		"alipay_root_cert_sn": {g.rootSN},
	}
	maps.DeleteFunc(params, isEmpty)
	signature, err := rsakey.Sign(g.privateKey, signedText(params))
	if err != nil {
		return nil, err
	}
	params.Set("sign", signature)
	return params, nil
}

func isEmpty(_ string, values []string) bool { return values[0] == "" }

// signedText is what a signature covers: the fields in order, unescaped.
func signedText(fields url.Values) string {
	pairs := make([]string, 0, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, key+"="+fields.Get(key))
	}
	return strings.Join(pairs, "&")
}

// call sends a request and decodes the answer's verified object into a T.
func call[T any](ctx context.Context, g *Gateway, r request) (answer T, err error) {
	object, err := g.exchange(ctx, r)
	if err != nil {
		return answer, fmt.Errorf("%s: %w", r.method, err)
	}
	if err := json.Unmarshal(object, &answer); err != nil {
		return answer, fmt.Errorf("%s: %w", r.method, err)
	}
	return answer, nil
}

func (g *Gateway) exchange(ctx context.Context, r request) (json.RawMessage, error) {
	params, err := g.signed(r)
	if err != nil {
		return nil, err
	}
	// Alipay needs the charset before it reads the body, so the common parameters go in the query.
	form := url.Values{"biz_content": params["biz_content"]}
	params.Del("biz_content")
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, g.endpoint+"?"+params.Encode(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, wire.WithoutURL(err)
	}
	post.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	status, _, body, err := wire.Fetch(g.client, post)
	if err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d", status)
	}
	return g.verifiedObject(r.method, body)
}

// verifiedObject checks the signature over the object's own bytes. Only an error may come unsigned.
func (g *Gateway) verifiedObject(method string, body []byte) (json.RawMessage, error) {
	var envelope map[string]json.RawMessage
	if json.Unmarshal(body, &envelope) != nil {
		return nil, errors.New("the answer is not JSON")
	}
	object, ok := envelope[strings.ReplaceAll(method, ".", "_")+"_response"]
	if !ok {
		object = envelope["error_response"]
	}
	var outcome apiError
	if err := json.Unmarshal(object, &outcome); err != nil {
		return nil, errors.New("the answer has no result")
	}
	if outcome.Code == "" {
		return nil, errors.New("the answer has no result code")
	}
	var signature string
	_ = json.Unmarshal(envelope["sign"], &signature) // Anything but a string counts as unsigned.
	succeeded := outcome.Code == "10000"
	mustVerify := succeeded || signature != ""
	if mustVerify && !rsakey.Verify(string(object), signature, g.alipayKeys...) {
		return nil, errors.New("the answer is not signed with ORDERD_ALIPAY_PUBLIC_KEY")
	}
	if !succeeded {
		if outcome.Code == tooManyCalls {
			g.pacer.Pause(0)
		}
		// After a bad signature Alipay quotes the whole request back, which helps nobody in a log.
		if outcome.SubCode == "isv.invalid-signature" {
			outcome.SubMessage = "Alipay does not know the key in ORDERD_ALIPAY_PRIVATE_KEY"
		}
		return nil, &outcome
	}
	return object, nil
}

var errNotYuan = errors.New("is not a positive amount of yuan")

// parseYuan reads a positive amount as fen.
func parseYuan(yuan string) (int64, error) {
	fen, err := money.Parse(yuan, currency)
	if err != nil {
		return 0, errNotYuan
	}
	if fen <= 0 || !money.InRange(fen) {
		return 0, errNotYuan
	}
	return fen, nil
}

// parseTime returns zero for a time that is absent or unreadable: money is not refused over its date.
func parseTime(text string) time.Time {
	at, _ := time.ParseInLocation(time.DateTime, text, wire.China)
	return at.UTC()
}
