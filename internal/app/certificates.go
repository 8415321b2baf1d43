package app

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"orderd/internal/platform/db"
)

// certificates reads the files for TLS to MySQL.
func (s Storage) certificates() (c db.Certificates, err error) {
	if s.MySQLCA != "" {
		authorities, err := os.ReadFile(s.MySQLCA)
		if err != nil {
			return c, fmt.Errorf("ORDERD_MYSQL_CA: %w", err)
		}
		c.Authorities = x509.NewCertPool()
		if !c.Authorities.AppendCertsFromPEM(authorities) {
			return c, fmt.Errorf("ORDERD_MYSQL_CA: %s holds no certificate in PEM", s.MySQLCA)
		}
	}
	if (s.MySQLCert == "") != (s.MySQLKey == "") {
		return c, errors.New("ORDERD_MYSQL_CERT and ORDERD_MYSQL_KEY must be set together")
	}
	if s.MySQLCert != "" {
		client, err := tls.LoadX509KeyPair(s.MySQLCert, s.MySQLKey)
		if err != nil {
			return c, fmt.Errorf("ORDERD_MYSQL_CERT and ORDERD_MYSQL_KEY: %w", err)
		}
		c.Client = &client
	}
	return c, nil
}
