//go:build unix

package crash

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// selfSigned writes a certificate for 127.0.0.1 that is its own authority, and its key.
func selfSigned(t *testing.T, name string) (certFile, keyFile string) {
	key := gt.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(time.Hour),
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), name+".pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	certificate := gt.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return write("CERTIFICATE", certificate), write("PRIVATE KEY", gt.Must(x509.MarshalPKCS8PrivateKey(key)))
}

func checkTLS(t *testing.T, mysql *rig.MySQL) {
	server, serverKey := selfSigned(t, "server")
	client, clientKey := selfSigned(t, "client")
	mysql.Exec(t, "SET GLOBAL ssl_ca = '"+client+"', GLOBAL ssl_cert = '"+server+"', GLOBAL ssl_key = '"+serverKey+"'",
		"ALTER INSTANCE RELOAD TLS", "CREATE USER certified REQUIRE X509", "GRANT ALL ON orderd.* TO certified")
	named := "certified@tcp(" + mysql.Addr + ")/orderd"
	unnamed := "certified@tcp(localhost:" + rig.Port(mysql.Addr) + ")/orderd"
	settings := func(dsn, ca, cert, key string) rig.Env {
		return rig.Env{"ORDERD_MYSQL": dsn, "ORDERD_MYSQL_CA": ca, "ORDERD_MYSQL_CERT": cert, "ORDERD_MYSQL_KEY": key}
	}

	for _, c := range []struct {
		env  rig.Env
		want string
	}{
		{settings(named, server, client, clientKey), "up to date"},
		{settings(unnamed+"?tls=skip-verify", server, client, clientKey), "up to date"},
		{settings(named, server, "", ""), "Access denied"},
		{settings(unnamed, server, client, clientKey), "localhost"},
		{settings(named, client, client, clientKey), "unknown authority"},
		{settings(named+"?tls=skip-verify", client, client, clientKey), "unknown authority"},
		{settings(named, serverKey, client, clientKey), "ORDERD_MYSQL_CA"},
		{settings(named, server, client, ""), "ORDERD_MYSQL_KEY"},
	} {
		output, err := rig.Deploy(t, c.env).Command("migrate")
		assert.Contains(t, output, c.want, c.env)
		assert.Equal(t, c.want == "up to date", err == nil, output)
	}

	d := rig.Deploy(t, settings(named, server, client, clientKey))
	instance := d.Add(rig.Env{"ORDERD_REDIS": rig.StartRedis(t).URL()})
	require.True(t, instance.Send(t.Context(), newOrder("over TLS")).OK())
}
