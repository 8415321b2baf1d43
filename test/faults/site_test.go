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
	mysql                *database
	redis                *rig.Redis
	mysqlLink, redisLink *toxiproxy.Proxy
}

func startSite(t *testing.T) *site {
	s := &site{t: t, mysql: startDatabase(t), redis: rig.StartRedis(t)}
	s.mysqlLink = startLink(t, s.mysql.entrance)
	s.redisLink = startLink(t, s.redis.Addr)
	s.Deployment = rig.Deploy(t, rig.Env{
		"ORDERD_MYSQL":        dsn(s.mysql.entrance),
		"ORDERD_REDIS":        s.redis.URL(),
		"ORDERD_EXPIRY_GRACE": "2s",
	})
	s.Add(rig.Env{"ORDERD_MYSQL": dsn(s.mysqlLink.Listen)})
	s.Add(rig.Env{"ORDERD_MYSQL": dsn(s.mysql.lossy.Addr)})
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
