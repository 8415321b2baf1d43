package gatewaytest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"sync"
	"time"

	"orderd/internal/gateway/rsakey"
)

// Key is an RSA key in the forms in which consoles hand it out.
type Key struct{ *rsa.PrivateKey }

// The keys of a test run. Each is made once, since that is slow.
var (
	MerchantKey = sync.OnceValue(newKey)
	GatewayKey  = sync.OnceValue(newKey)
	// SpareKey is a stranger's, or the gateway's next.
	SpareKey = sync.OnceValue(newKey)
)

func newKey() Key { return Key{Must(rsa.GenerateKey(rand.Reader, 2048))} }

// Must is for a stand-in's own work, such as signing, which no input can make fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Signature signs message as Alipay and WeChat Pay do.
func (k Key) Signature(message string) string { return Must(rsakey.Sign(k.PrivateKey, message)) }

// PrivatePEM is the private key in PKCS #8.
func (k Key) PrivatePEM() string {
	return PEM("PRIVATE KEY", Must(x509.MarshalPKCS8PrivateKey(k.PrivateKey)))
}

// PublicPEM is the public key in PKIX.
func (k Key) PublicPEM() string {
	return PEM("PUBLIC KEY", Must(x509.MarshalPKIXPublicKey(&k.PublicKey)))
}

// CertificatePEM is a self-signed certificate of the key.
func (k Key) CertificatePEM(serial int64, notAfter time.Time) string {
	template := &x509.Certificate{
		SerialNumber: big.NewInt(serial),
		Subject:      pkix.Name{Country: []string{"CN"}, Organization: []string{"Stand-in"}, CommonName: "Test CA"},
		NotBefore:    notAfter.AddDate(-5, 0, 0),
		NotAfter:     notAfter,
	}
	return PEM("CERTIFICATE", Must(x509.CreateCertificate(rand.Reader, template, template, &k.PublicKey, k.PrivateKey)))
}

// PEM encodes one block.
func PEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// Bare turns a PEM block into one line of base64.
func Bare(text string) string {
	block, _ := pem.Decode([]byte(text))
	return base64.StdEncoding.EncodeToString(block.Bytes)
}
