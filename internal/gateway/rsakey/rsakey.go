// Package rsakey reads RSA keys as the consoles of Alipay and WeChat Pay hand them out, in PEM or
// as bare base64, and signs as both do: PKCS #1 v1.5 over SHA-256, in base64.
// Its errors never quote their input.
package rsakey

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

const bitsMin = 2048

// Blocks returns the DER of each PEM block of text, or of the whole text if it is bare base64.
// It returns at least one.
func Blocks(text string) ([][]byte, error) {
	var blocks [][]byte
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block.Bytes)
	}
	if len(blocks) > 0 {
		return blocks, nil
	}
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, errors.New("is neither PEM nor base64; to name a file, add _FILE to the setting")
	}
	return [][]byte{der}, nil
}

// Private reads a private key in PKCS #1 or PKCS #8.
func Private(text string) (*rsa.PrivateKey, error) {
	blocks, err := Blocks(text)
	if err != nil {
		return nil, err
	}
	if key, err := x509.ParsePKCS1PrivateKey(blocks[0]); err == nil {
		return key, checkSize(&key.PublicKey)
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(blocks[0])
	if key, ok := parsed.(*rsa.PrivateKey); ok {
		return key, checkSize(&key.PublicKey)
	}
	return nil, errors.New("is not an RSA private key in PKCS #1 or PKCS #8")
}

// Public reads a public key in PKIX or PKCS #1, or takes that of a certificate.
func Public(text string) (*rsa.PublicKey, error) {
	blocks, err := Blocks(text)
	if err != nil {
		return nil, err
	}
	parsed, _ := x509.ParsePKIXPublicKey(blocks[0])
	if key, ok := parsed.(*rsa.PublicKey); ok {
		return key, checkSize(key)
	}
	if key, err := x509.ParsePKCS1PublicKey(blocks[0]); err == nil {
		return key, checkSize(key)
	}
	if _, key, err := Certificate(text); err == nil {
		return key, nil
	}
	return nil, fmt.Errorf("is not an RSA public key or certificate of at least %d bits", bitsMin)
}

// Certificate reads the first certificate of text. Any others are its issuers, whose keys must
// not be trusted with messages.
func Certificate(text string) (*x509.Certificate, *rsa.PublicKey, error) {
	blocks, err := Blocks(text)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(blocks[0])
	if err != nil {
		return nil, nil, errors.New("is not an X.509 certificate")
	}
	key, ok := certificate.PublicKey.(*rsa.PublicKey)
	if !ok {
		return nil, nil, errors.New("is not the certificate of an RSA key")
	}
	return certificate, key, checkSize(key)
}

func checkSize(key *rsa.PublicKey) error {
	if bits := key.N.BitLen(); bits < bitsMin {
		return fmt.Errorf("has %d bits, and needs at least %d", bits, bitsMin)
	}
	return nil
}

// Sign returns the signature of message.
func Sign(key *rsa.PrivateKey, message string) (string, error) {
	digest := sha256.Sum256([]byte(message))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	return base64.StdEncoding.EncodeToString(signature), err
}

// Verify reports whether one of the keys signed message.
func Verify(message, signature string, keys ...*rsa.PublicKey) bool {
	raw, err := base64.StdEncoding.DecodeString(signature)
	if err != nil {
		return false
	}
	digest := sha256.Sum256([]byte(message))
	for _, key := range keys {
		if rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], raw) == nil {
			return true
		}
	}
	return false
}
