package db

import (
	"crypto/tls"
	"crypto/x509"

	"github.com/go-sql-driver/mysql"
)

// Certificates are what TLS needs and a DSN cannot say. With either of them, TLS is required.
type Certificates struct {
	Authorities *x509.CertPool // These replace the system's.
	Client      *tls.Certificate
}

func (c Certificates) addTo(config *mysql.Config) {
	if c == (Certificates{}) {
		return
	}
	config.AllowFallbackToPlaintext = false
	config.TLS = &tls.Config{RootCAs: c.Authorities}
	if c.Client != nil {
		config.TLS.Certificates = []tls.Certificate{*c.Client}
	}
	if config.TLSConfig == "skip-verify" {
		config.TLS.InsecureSkipVerify = true
		config.TLS.VerifyConnection = c.verifyIssuer
	}
}

// verifyIssuer checks who signed the server's certificate, and not whom it names. Those that MySQL
// generates for itself name no host.
func (c Certificates) verifyIssuer(state tls.ConnectionState) error {
	if c.Authorities == nil {
		return nil
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: c.Authorities, Intermediates: intermediates})
	return err
}
