//go:build unix

package faults

import (
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"orderd/test/rig"
)

// site is three instances and their servers. The first reaches MySQL through toxiproxy, the second
// through the relay that loses commits' replies, and the third reaches Redis through toxiproxy.
type site struct {
	*rig.Deployment
	t                    *testing.T
	mysql                *rig.MySQL
	redis                *rig.Redis
	relay                *rig.Relay
	mysqlLink, redisLink *toxiproxy.Proxy
}

func startSite(t *testing.T) *site {
	s := &site{t: t, mysql: rig.StartMySQL(t, "--skip-log-bin", "--performance-schema=OFF"), redis: rig.StartRedis(t)}
	s.mysql.CreateDatabase(t)
	s.relay, s.mysqlLink, s.redisLink = rig.StartRelay(t, s.mysql.Addr), startLink(t, s.mysql.Addr), startLink(t, s.redis.Addr)
	s.Deployment = rig.Deploy(t, rig.Env{"ORDERD_MYSQL": rig.DSN(s.mysql.Addr), "ORDERD_REDIS": s.redis.URL(), "ORDERD_EXPIRY_GRACE": "2s"})
	s.Add(rig.Env{"ORDERD_MYSQL": rig.DSN(s.mysqlLink.Listen)})
	s.Add(rig.Env{"ORDERD_MYSQL": rig.DSN(s.relay.Addr)})
	s.Add(rig.Env{"ORDERD_REDIS": "redis://" + s.redisLink.Listen})
	return s
}

func startLink(t *testing.T, upstream string) *toxiproxy.Proxy {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	link := toxiproxy.NewProxy(server, upstream, rig.FreeAddr(), upstream)
	require.NoError(t, link.Start())
	t.Cleanup(link.Stop)
	return link
}
