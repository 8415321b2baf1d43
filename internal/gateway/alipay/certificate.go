package alipay

import (
	"crypto/md5"
	"crypto/rsa"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"orderd/internal/gateway/rsakey"
)

// certificateHead is the start of an X.509 certificate. crypto/x509 cannot read Alipay's file of
// roots, one of which is on the SM2 curve.
type certificateHead struct {
	Signed struct {
		Version   int `asn1:"optional,explicit,tag:0"`
		Serial    *big.Int
		Algorithm pkix.AlgorithmIdentifier
		Issuer    pkix.RDNSequence
	}
}

const rsaAlgorithms = "1.2.840.113549.1.1."

// sn is the name by which Alipay knows a certificate. Its MD5 protects nothing.
func (c certificateHead) sn() string {
	return fmt.Sprintf("%x", md5.Sum([]byte(c.Signed.Issuer.String()+c.Signed.Serial.String())))
}

func readHead(der []byte) (head certificateHead, err error) {
	if _, err := asn1.Unmarshal(der, &head); err != nil {
		return head, errors.New("is not an X.509 certificate")
	}
	return head, nil
}

// appSN names the app's certificate, which must be that of the private key.
func appSN(text string, privateKey *rsa.PrivateKey) (string, error) {
	certificate, key, err := rsakey.Certificate(text)
	if err != nil {
		return "", err
	}
	if !key.Equal(privateKey.Public()) {
		return "", errors.New("does not belong to ORDERD_ALIPAY_PRIVATE_KEY")
	}
	head, err := readHead(certificate.Raw)
	if err != nil {
		return "", err
	}
	return head.sn(), nil
}

// rootSN joins the names of Alipay's RSA roots, as every request in certificate mode must.
func rootSN(text string) (string, error) {
	blocks, err := rsakey.Blocks(text)
	if err != nil {
		return "", err
	}
	var names []string
	for _, der := range blocks {
		head, err := readHead(der)
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(head.Signed.Algorithm.Algorithm.String(), rsaAlgorithms) {
			names = append(names, head.sn())
		}
	}
	if len(names) == 0 {
		return "", errors.New("holds no RSA certificate")
	}
	return strings.Join(names, "_"), nil
}
