package rsakey_test

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/rsakey"
)

func spellings(pems ...string) (all []string) {
	for _, text := range pems {
		all = append(all, text, strings.ReplaceAll(text, "\n", "\r\n"), " "+gt.Bare(text)+"\n")
	}
	return all
}

func TestKeysAreReadInEveryForm(t *testing.T) {
	key := gt.MerchantKey()
	for _, text := range spellings(key.PrivatePEM(), gt.PEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key.PrivateKey))) {
		read, err := rsakey.Private(text)
		require.NoError(t, err)
		require.True(t, key.Equal(read))
		_, err = rsakey.Public(text)
		require.ErrorContains(t, err, "not an RSA public key")
	}
	chain := key.CertificatePEM(1, time.Now()) + gt.SpareKey().CertificatePEM(2, time.Now())
	for _, text := range spellings(key.PublicPEM(), gt.PEM("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&key.PublicKey)), chain) {
		read, err := rsakey.Public(text)
		require.NoError(t, err)
		require.True(t, key.PublicKey.Equal(read))
		_, err = rsakey.Private(text)
		require.ErrorContains(t, err, "not an RSA private key")
	}
	_, err := rsakey.Private("keys/app.pem")
	require.ErrorContains(t, err, "_FILE")
}
