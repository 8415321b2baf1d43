package wechat

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"orderd/internal/gateway/rsakey"
	"orderd/internal/gateway/wire"
)

const clockSkewMax = 5 * time.Minute

// apiError is an answer that is not a success.
type apiError struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *apiError) Error() string {
	return wire.Clip(fmt.Sprintf("HTTP %d %s %s", e.status, e.Code, e.Message), wire.MessageBytesMax)
}

// answered reports whether err is WeChat's answer with one of these codes. Whatever its code, a
// server error settles nothing.
func answered(err error, codes ...string) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && e.status < http.StatusInternalServerError && slices.Contains(codes, e.Code)
}

// get and post decode a verified answer into a T.
func get[T any](ctx context.Context, g *Gateway, path string) (T, error) {
	return call[T](ctx, g, http.MethodGet, path, nil)
}

func post[T, R any](ctx context.Context, g *Gateway, path string, request R) (answer T, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	return call[T](ctx, g, http.MethodPost, path, body)
}

func call[T any](ctx context.Context, g *Gateway, method, path string, request []byte) (answer T, err error) {
	header, body, err := g.exchange(ctx, method, path, request)
	if err != nil {
		return answer, fmt.Errorf("wechat: %s %s: %w", method, path, err)
	}
	if err := g.verify(ctx, header, body); err != nil {
		return answer, fmt.Errorf("wechat: the answer to %s %s: %w", method, path, err)
	}
	if len(body) == 0 {
		return answer, nil
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, fmt.Errorf("wechat: the answer to %s %s: %w", method, path, err)
	}
	return answer, nil
}

// exchange returns a successful answer that is not verified yet.
func (g *Gateway) exchange(ctx context.Context, method, path string, body []byte) (http.Header, []byte, error) {
	request, err := g.signedRequest(ctx, method, g.baseURL+path, body)
	if err != nil {
		return nil, nil, err
	}
	status, header, answer, err := wire.Fetch(g.client, request)
	if err != nil {
		return nil, nil, err
	}
	if status/100 != 2 {
		failure := &apiError{status: status}
		_ = json.Unmarshal(answer, failure) // A proxy's error page leaves just the status.
		return nil, nil, failure
	}
	return header, answer, nil
}

func (g *Gateway) signedRequest(ctx context.Context, method, url string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, wire.WithoutURL(err)
	}
	timestamp, nonce := stamp()
	signature, err := rsakey.Sign(g.privateKey, lines(method, request.URL.RequestURI(), timestamp, nonce, string(body)))
	if err != nil {
		return nil, err
	}
	const authorization = "WECHATPAY2-SHA256-RSA2048 mchid=%q,nonce_str=%q,timestamp=%q,serial_no=%q,signature=%q"
	request.Header.Set("Authorization", fmt.Sprintf(authorization, g.merchantID, nonce, timestamp, g.serial, signature))
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "orderd")
	if g.publicKeyID != "" {
		request.Header.Set("Wechatpay-Serial", g.publicKeyID)
	}
	return request, nil
}

func stamp() (timestamp, nonce string) { return strconv.FormatInt(time.Now().Unix(), 10), rand.Text() }

// lines builds the text that a signature covers: each part on a line of its own.
func lines(parts ...string) string { return strings.Join(parts, "\n") + "\n" }

// verify checks the signature of an answer or a callback.
func (g *Gateway) verify(ctx context.Context, header http.Header, body []byte) error {
	timestamp := header.Get("Wechatpay-Timestamp")
	serial := header.Get("Wechatpay-Serial")
	signature := header.Get("Wechatpay-Signature")
	if serial == "" || signature == "" {
		return errors.New("it is not signed")
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil {
		return errors.New("its timestamp is not a number")
	}
	if time.Since(time.Unix(seconds, 0)).Abs() >= clockSkewMax {
		return errors.New("its timestamp is 5 minutes or more from this machine's clock")
	}
	key, err := g.keys.find(ctx, serial)
	if err != nil {
		return err
	}
	if !rsakey.Verify(lines(timestamp, header.Get("Wechatpay-Nonce"), string(body)), signature, key) {
		return errors.New("its signature is wrong")
	}
	return nil
}

// sealed is a text that is encrypted with AEAD_AES_256_GCM under the APIv3 key.
type sealed struct {
	Ciphertext     string `json:"ciphertext"`
	Nonce          string `json:"nonce"`
	AssociatedData string `json:"associated_data"`
}

func (g *Gateway) unseal(s sealed) ([]byte, error) {
	ciphertext, err := base64.StdEncoding.DecodeString(s.Ciphertext)
	if err != nil {
		return nil, errors.New("the ciphertext is malformed")
	}
	if len(s.Nonce) != g.apiKeys[0].NonceSize() {
		return nil, errors.New("the nonce is malformed")
	}
	for _, key := range g.apiKeys {
		if text, err := key.Open(nil, []byte(s.Nonce), ciphertext, []byte(s.AssociatedData)); err == nil {
			return text, nil
		}
	}
	return nil, errors.New("no key in ORDERD_WECHAT_API_KEY decrypts it")
}

// parseTime returns zero for a time that is absent or unreadable: money is not refused over its date.
func parseTime(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at.UTC()
}
