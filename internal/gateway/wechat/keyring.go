package wechat

import (
	"context"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"orderd/internal/gateway/rsakey"
	"orderd/internal/platform/errs"
)

const (
	certificatesAgeMax = 12 * time.Hour
	// Anyone can post a callback that names an unknown serial, so downloads are spaced out.
	downloadGap        = time.Minute
	downloadGapOnError = 5 * time.Second
	// WeChat waits five seconds for the answer to a callback.
	downloadTimeout = 3 * time.Second
)

type certificate struct {
	key      *rsa.PublicKey
	notAfter time.Time
}

// keyring finds the key that a Wechatpay-Serial header names: one from the settings, or a platform
// certificate. During a merchant's switch from certificates to a public key, both kinds sign.
type keyring struct {
	configured map[string]*rsa.PublicKey
	download   func(context.Context) (map[string]certificate, error)

	mu           sync.Mutex
	certificates map[string]certificate
	downloadedAt time.Time
	nextTry      time.Time
	lastErr      error
	running      chan struct{} // It is closed when the latest download has ended.
}

// normalSerial makes serials comparable. They are hexadecimal, and come with and without leading zeros.
func normalSerial(serial string) string { return strings.TrimLeft(strings.ToUpper(serial), "0") }

// find waits for a download only if it does not know the serial.
func (k *keyring) find(ctx context.Context, serial string) (*rsa.PublicKey, error) {
	serial = normalSerial(serial)
	if key := k.configured[serial]; key != nil {
		return key, nil
	}
	if strings.HasPrefix(serial, "PUB_KEY_ID_") {
		return nil, errors.New("it is signed with a public key that ORDERD_WECHAT_PUBLIC_KEY_ID does not list")
	}
	key, running := k.lookUp(ctx, serial)
	if key != nil {
		return key, nil
	}
	select {
	case <-running:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if key := k.valid(serial); key != nil {
		return key, nil
	}
	if k.lastErr != nil {
		// The error is not wrapped, or its code would pass for the answer to the caller's own request.
		return nil, fmt.Errorf("download the platform certificates: %s", k.lastErr.Error())
	}
	return nil, errors.New("its serial is not that of a valid platform certificate")
}

// lookUp returns the key if it is known, and a channel that closes when the latest download ends.
// It starts a download if one is due.
func (k *keyring) lookUp(ctx context.Context, serial string) (*rsa.PublicKey, <-chan struct{}) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := k.valid(serial)
	now := time.Now()
	wanted := key == nil || now.Sub(k.downloadedAt) > certificatesAgeMax
	allowed := !now.Before(k.nextTry)
	if wanted && allowed {
		k.nextTry = now.Add(downloadGap)
		k.running = make(chan struct{})
		// Other callers wait for this download too, so it must outlive this one.
		go k.refresh(context.WithoutCancel(ctx), k.running)
	}
	return key, k.running
}

func (k *keyring) valid(serial string) *rsa.PublicKey {
	if c := k.certificates[serial]; time.Now().Before(c.notAfter) {
		return c.key
	}
	return nil
}

func (k *keyring) refresh(ctx context.Context, done chan<- struct{}) {
	defer close(done)
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	var certificates map[string]certificate
	err := errs.CatchPanic(func() (err error) {
		certificates, err = k.download(ctx)
		return err
	})
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lastErr = err
	if err != nil {
		k.nextTry = time.Now().Add(downloadGapOnError)
		return
	}
	k.certificates = certificates
	k.downloadedAt = time.Now()
}

// downloadCertificates has no key yet to check the answer's signature with. What vouches for each
// certificate is its encryption under the APIv3 key, which only WeChat shares.
func (g *Gateway) downloadCertificates(ctx context.Context) (map[string]certificate, error) {
	_, body, err := g.exchange(ctx, http.MethodGet, "/v3/certificates", nil)
	if err != nil {
		return nil, err
	}
	var list struct {
		Data []struct {
			Certificate sealed `json:"encrypt_certificate"`
		} `json:"data"`
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	certificates := map[string]certificate{}
	for _, entry := range list.Data {
		text, err := g.unseal(entry.Certificate)
		if err != nil {
			return nil, err
		}
		parsed, key, err := rsakey.Certificate(string(text))
		if err != nil {
			return nil, fmt.Errorf("a platform certificate %w", err)
		}
		certificates[normalSerial(parsed.SerialNumber.Text(16))] = certificate{key: key, notAfter: parsed.NotAfter}
	}
	return certificates, nil
}
